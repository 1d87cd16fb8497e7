"""Find in a rig's snapshots what has been wrong for long enough to tell someone."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from edge.config.alerts import Alerts
from edge.durations import in_words
from edge.messages import Alert, Snapshot, ZoneReport
from edge.service.recorder import subject_of
from edge.service.stall import Stall

OFF_TARGET_STABLES, OFF_TARGET_RESPONDS, LEAST_OFF_TARGET_S = 10, 3, 900.0


class Vigil:
    def __init__(self, table: Alerts) -> None:
        self._table = table
        self._time_s: float | None = None
        self._warnings: dict[str, _Warning] = {}
        self._targets: dict[str, _Target] = {}

    def update(self, snapshot: Snapshot) -> list[Alert]:
        elapsed_s = 0.0 if self._time_s is None else snapshot.time_s - self._time_s
        self._time_s = snapshot.time_s
        texts: list[str | None] = [*self._judge_warnings(snapshot.warnings, elapsed_s)]
        for zone in snapshot.zones:
            if zone.name not in self._targets or not _is_controlled(zone, snapshot):
                self._targets[zone.name] = _Target(zone, self._table)
            else:
                texts.append(self._targets[zone.name].update(zone, elapsed_s))
        return [Alert(snapshot.unix_s, text) for text in texts if text]

    def _judge_warnings(self, warnings: tuple[str, ...], elapsed_s: float) -> Iterator[str]:
        """A warning's time counts up while it stands, and down while it does not. It is told at
        the top and withdrawn at the bottom, so one that comes and goes is told once."""
        standing, top_s = {subject_of(text): text for text in warnings}, self._table.warning_s
        for subject, text in standing.items():
            self._warnings.setdefault(subject, _Warning(text)).text = text
        for subject, warning in [*self._warnings.items()]:
            change_s = elapsed_s if subject in standing else -elapsed_s
            warning.stood_s = min(warning.stood_s + change_s, top_s)
            if warning.stood_s == top_s and not warning.told:
                warning.told = True
                yield warning.text
            elif warning.stood_s < 0 and self._warnings.pop(subject).told:
                yield f"No longer: {warning.text}"


@dataclass
class _Warning:
    text: str
    stood_s: float = 0.0
    told: bool = False


class _Target:
    """A zone that is far off is in order for as long as it comes nearer."""

    def __init__(self, zone: ZoneReport, table: Alerts) -> None:
        self._far_c = table.off_target_c or OFF_TARGET_STABLES * zone.stable_c
        usual_s = max(OFF_TARGET_RESPONDS * zone.respond_s, LEAST_OFF_TARGET_S)
        self._patience_s = table.off_target_s or usual_s
        self._stall, self._aim_c, self._told = Stall(), math.nan, False

    def update(self, zone: ZoneReport, elapsed_s: float) -> str | None:
        if (value_c := zone.temperature_c) is None or zone.setpoint_c is None:
            return None
        aim_c = _nearest_wanted_c(zone, value_c, zone.setpoint_c)
        if abs(aim_c - self._aim_c) > self._far_c:  # a new target, with a new distance to cover
            self._stall = Stall()
        self._aim_c, distance_c = aim_c, abs(value_c - aim_c)
        self._stall.update(elapsed_s, distance_c if distance_c > self._far_c else None)
        if self._told and distance_c < self._far_c / 2:
            self._told = False
            return f"The zone {zone.name} is back on its target, at {value_c:.1f} °C."
        if not self._told and self._stall.for_s >= self._patience_s:
            self._told = True
            return (
                f"The zone {zone.name} is at {value_c:.1f} °C and should be at {aim_c:.1f} °C. "
                f"It has come no nearer for {in_words(self._stall.for_s)}."
            )
        return None


def _is_controlled(zone: ZoneReport, snapshot: Snapshot) -> bool:
    waits = zone.following == "program" and snapshot.program_starts_unix_s
    return snapshot.mode == "on" and not (zone.switched_off or waits) and zone.manual_drive is None


def _nearest_wanted_c(zone: ZoneReport, value_c: float, setpoint_c: float) -> float:
    if not zone.bounds:
        return min(max(value_c, setpoint_c - zone.comfort_c), setpoint_c + zone.comfort_c)
    low_c, high_c = zone.bounds[0].low_c, zone.bounds[0].high_c
    value_c = value_c if low_c is None else max(value_c, low_c)
    return value_c if high_c is None else min(value_c, high_c)
