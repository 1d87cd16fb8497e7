"""Every check that can stop the rig or limit its drive. docs/guards.md has their equations."""

import random
from collections.abc import Iterator, Sequence

from edge.config.rig import Rig
from edge.control.law import Reference
from edge.safety.current_limit import CurrentLimit
from edge.safety.dew_point import DewPoint
from edge.safety.frozen_sensor import frozen_sensor_guards
from edge.safety.inner_bounds import InnerBounds
from edge.safety.limits import Limits
from edge.safety.probe import ProbeGuard, directions_of
from edge.safety.probe_comparison import ProbeComparison
from edge.safety.sensor_loss import SensorLoss
from edge.safety.side import sides_of
from edge.safety.still_reading import NOTICED, StillReading
from edge.safety.stuck_output import StuckOutput
from edge.safety.trip import Trip, frozen
from edge.safety.view import View

__all__ = ["Guards", "Trip"]


class Guards:
    """They know only the rig file and the readings, and no model that was learned from those."""

    def __init__(self, rig: Rig, seed: int | None = None) -> None:
        """A `seed` makes the tests of the probes repeatable."""
        zones, chance = range(len(rig.zones)), random.Random(seed)
        self.withheld_s = 0.0
        """The time for which a test or a bound has given a zone less than its law asked."""
        self._withholding = False
        self._asked = [0.0] * len(rig.zones)
        self._loss, self._limits = SensorLoss(), Limits(rig)
        self._dew_points = list(map(DewPoint, rig.zones, rig.law_zones()))
        self._inner_bounds = [InnerBounds(rig, zone) for zone in rig.law_zones()]
        self._currents = [CurrentLimit(rig, zone) for zone in zones]
        self._comparisons = list(map(ProbeComparison, rig.zones))
        self._frozen = frozen_sensor_guards(rig)
        by_zone = [sides_of(rig, zone, self._currents[zone]) for zone in zones]
        others = [[sides[0] for sides in by_zone if sides is not own] for own in by_zone]
        self._sides = [side for sides in by_zone for side in sides]
        self.probes = [
            ProbeGuard(directions_of(rig, sides), self._comparisons[zone], others[zone], chance)
            for zone, sides in enumerate(by_zone)
            if sides
        ]
        self._still = list(map(StillReading, self._sides))
        self._stuck = [StuckOutput(s, others[s.zone], rig.has_enable_line) for s in self._sides]

    @property
    def blind(self) -> bool:
        """Whether a sensor is lost without which nothing may be driven."""
        return self._loss.waiting

    @property
    def in_doubt(self) -> bool:
        """Whether a test of a probe or an output has yet to end."""
        return self._testing_outputs or any(probe.in_doubt for probe in self.probes)

    def check(
        self,
        view: View,
        elapsed_s: float,
        applied: Sequence[float],
        setpoints_c: Sequence[float | None],
        on: bool,
    ) -> None:
        """Raises `Trip`."""
        self.withheld_s += elapsed_s * self._withholding
        self._withholding = False
        self._loss.check(view, on)
        self._limits.check(view, on)
        for each in self._frozen:
            each.check(view, on)
        for zone, setpoint_c in enumerate(setpoints_c):
            self._comparisons[zone].update(view.probes_c[zone])
            self._dew_points[zone].update(view.temperatures_c[zone], view.dew_point_c, setpoint_c)
            self._currents[zone].update(view)
            self._inner_bounds[zone].update(view, applied[zone])
        active = on and not self.blind
        for side in self._sides:
            side.update(view, elapsed_s, applied[side.zone], setpoints_c[side.zone])
        for side, stuck, still in zip(self._sides, self._stuck, self._still, strict=True):
            probe = self.probes[side.zone]
            stuck.check(active, any(applied), self._asked[side.zone])
            if side.knot_s and still.is_frozen(probe.trust.pace, active, probe.testing):
                name = self._comparisons[side.zone].lowest(side.sign)
                raise frozen(name, side.sign * side.lowest_c)
        for probe in self.probes:
            probe.check(active and not self._testing_outputs, on)

    def narrowed(self, references: Sequence[Reference]) -> list[Reference]:
        """As a law should see them: above the dew point, and with the drives that can be had."""
        dry = map(DewPoint.raised, self._dew_points, references)
        pairs = zip(dry, self._currents, strict=True)
        return [reference._replace(drives=current.drives) for reference, current in pairs]

    def limit(self, drives: Sequence[float | None]) -> list[float] | None:
        """The drives that may be applied, or None while a test needs the enable line dropped.

        A zone that rests asks for None, and gets no test. The fixed rules bind what a law asks, and
        again the bursts that a test makes of it.
        """
        self._asked = asked = self._within_rules([drive or 0.0 for drive in drives])
        allowed = [0.0] * len(asked) if self._testing_outputs else asked[:]
        for still in self._still:
            allowed[still.side.zone] = still.limit(allowed[still.side.zone])
        for zone, probe in enumerate(self.probes):
            may_test = drives[zone] is not None and not self._testing_outputs
            allowed[zone] = probe.limit(allowed[zone], may_test)
        if allowed != asked:
            allowed = self._within_rules(allowed)
            pairs = zip(allowed, asked, strict=True)
            self._withholding = any(abs(given) < NOTICED * abs(drive) for given, drive in pairs)
        return None if any(stuck.cutting for stuck in self._stuck) else allowed

    def warnings(self) -> Iterator[str]:
        sensors = self._comparisons, self._frozen, self._still, self._inner_bounds
        bounds = [each.bound for probe in self.probes for each in probe.directions]
        groups = self._dew_points, *sensors, self.probes, bounds, self._stuck
        yield from (guard.warning for group in groups for guard in group if guard.warning)

    def _within_rules(self, drives: Sequence[float]) -> list[float]:
        bounded = map(InnerBounds.limit, self._inner_bounds, drives)
        dry = map(DewPoint.limit, self._dew_points, bounded)
        return list(map(CurrentLimit.limit, self._currents, dry))

    @property
    def _testing_outputs(self) -> bool:
        return any(stuck.testing for stuck in self._stuck)
