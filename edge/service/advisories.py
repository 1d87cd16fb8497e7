"""Warnings about control: a drive saturated to no avail or unlike the model's, a steady cycle."""

from collections.abc import Iterator, Sequence

from edge.config.rig import Rig
from edge.config.zone import ZoneTable
from edge.control.actuator import drive_for, effort_at
from edge.control.law import INPUT, Reference, Zone
from edge.model.manifest import Curve, Dynamics
from edge.safety.view import View
from edge.service.cycle_watch import CycleWatch
from edge.service.setpoints import aim_of
from edge.service.stall import Stall

SATURATED = 0.98
SATURATED_RESPONDS = 3
HOLDING_RESPONDS = 3
"""The drive is averaged over this many times `respond_s` near the setpoint."""
NEAR_SHARE = 0.02
"""Of the zone's range. It is wide enough for a relay's ripple."""
HOLDING_FACTOR = 1.5
"""A probe that is a third out reads two thirds of the rise, and so takes this much more heat."""


class Advisories:
    def __init__(self, rig: Rig) -> None:
        self._zones = list(map(_ZoneAdvisories, rig.zones, rig.law_zones()))

    def update(
        self,
        view: View,
        elapsed_s: float,
        allowed: Sequence[float],
        applied: Sequence[float],
        references: Sequence[Reference | None],
        model: Dynamics | None,
    ) -> None:
        """Under bounds a zone stores heat and gives it back, so its drive is not compared."""
        for index, (zone, reference) in enumerate(zip(self._zones, references, strict=True)):
            value_c = view.temperatures_c[index]
            if (aim_c := aim_of(reference, value_c)) is not None:
                zone.update(elapsed_s, aim_c - value_c, allowed[index], applied[index])
            zone.cycle.update(elapsed_s, value_c, reference)
            if reference is None or reference.comfort:
                zone.held_s = 0.0
            if zone.held_s >= HOLDING_RESPONDS * zone.table.respond_s:
                zone.held_s = 0.0
                if model:
                    means = [each.mean_drive for each in self._zones]
                    zone.compare(model.curves[index], holding_effort(model, index, view, means))

    def warnings(self) -> Iterator[str]:
        for zone in self._zones:
            yield from zone.warnings()


class _ZoneAdvisories:
    def __init__(self, table: ZoneTable, zone: Zone) -> None:
        self.table, self._zone = table, zone
        self.held_s = self.mean_drive = 0.0
        self._near_c = NEAR_SHARE * table.range_c + table.comfort_c
        self._saturation = Stall()
        self.cycle = CycleWatch(table, zone.step_c)
        self._mismatch: tuple[float, float] | None = None

    def update(self, elapsed_s: float, error_c: float, allowed: float, applied: float) -> None:
        full = self._zone.max_drive if error_c > 0 else self._zone.min_drive
        saturated = full and allowed / full >= SATURATED
        self._saturation.update(elapsed_s, abs(error_c) if saturated else None)
        self.held_s = self.held_s + elapsed_s if abs(error_c) <= self._near_c else 0.0
        self.mean_drive += (applied - self.mean_drive) * (self.held_s and elapsed_s / self.held_s)

    def compare(self, curve: Curve, learned: float) -> None:
        """Small efforts differ by large factors for no cause, so the difference must count too."""
        held = effort_at(curve, self.mean_drive)
        full = max(effort_at(curve, self._zone.max_drive), -effort_at(curve, self._zone.min_drive))
        by_factor = (HOLDING_FACTOR - 1) * min(abs(held), abs(learned))
        far = abs(held - learned) > max(by_factor, full * self.table.outside_load / 3)
        self._mismatch = (self.mean_drive, drive_for(curve, learned)) if far else None

    def warnings(self) -> Iterator[str]:
        name = self.table.name
        if self._saturation.for_s > SATURATED_RESPONDS * self.table.respond_s:
            yield (
                f"The zone {name} has long had full drive, and comes no nearer to its "
                "setpoint. The setpoint may be out of reach, a door open, or the output dead."
            )
        if swing_c := self.cycle.swing_c:
            yield (
                f"The zone {name} cycles by ±{swing_c:.2g} °C about its setpoint. Look for a load "
                "that comes and goes, shorten a relay's times, or raise stable_c to accept it."
            )
        if self._mismatch:
            held, learned = self._mismatch
            yield (
                f"The zone {name} takes a drive of {held:.0%} to hold, where it learned "
                f"{learned:.0%}. If nothing changed, is the probe fully in?"
            )


def holding_effort(model: Dynamics, zone: int, view: View, drives: Sequence[float]) -> float:
    """The effort at which the model's linearisation holds this zone, the others staying put."""
    layout, slopes = model.layout, model.jacobian[zone]
    efforts = list(map(effort_at, model.curves, drives))
    ambient_c = model.ambient_c if view.ambient_c is None else view.ambient_c
    usual = zip(layout.inputs, model.input_means, strict=True)
    signals = [ambient_c] * layout.ambient + [view.others.get(INPUT + n, mean) for n, mean in usual]
    inputs = view.temperatures_c * layout.lags + efforts * layout.drive_lags
    inputs += signals * layout.signal_lags
    change_c = model.bias[zone] + sum(a * x for a, x in zip(slopes, inputs, strict=True))
    per_effort_c = sum(slopes[layout.efforts][zone :: layout.zones])
    return efforts[zone] - change_c / per_effort_c
