"""Notice a sensor that stands still to the last digit while its zone moves, or
whose noise has stopped.
"""

import math

from edge.config.rig import Rig
from edge.hardware.sensors import Sensor, WiredSensor
from edge.safety.noise import Noise
from edge.safety.trip import frozen
from edge.safety.view import View

MOVE_SHARE, LEAST_MOVE_C = 0.1, 3.0
FEWEST_REPORTS = 5


class FrozenSensor:
    """It latches a fault. A good heat sink hardly moves, so its sensor only warns."""

    def __init__(self, rig: Rig, sensor: Sensor) -> None:
        self.warning: str | None = None
        self._sensor, self._zone = sensor, rig.zone_names.index(sensor.zone)
        table = rig.zones[self._zone]
        self._respond_s = table.respond_s
        self._move_c = max(MOVE_SHARE * table.range_c, LEAST_MOVE_C)
        self._move_c += rig.step_c(table.name)
        self._zone_c = math.nan
        self._moved_s = math.inf
        self._reports = 0
        self._noise = Noise(sensor.step_c)

    def check(self, view: View, on: bool) -> None:
        for name, time_s, value_c, _ in view.samples:
            if name != self._sensor.name:
                continue
            others_c = [c for probe, c in view.probes_c[self._zone].items() if probe != name]
            zone_c = sum(others_c) / len(others_c) if others_c else math.nan
            self._noise.add(value_c)
            if not self._noise.repeats or math.isnan(self._zone_c):
                self._zone_c, self.warning = zone_c, None
                self._moved_s, self._reports = math.inf, 0
            elif abs(zone_c - self._zone_c) >= self._move_c:
                self._moved_s, self._reports = min(self._moved_s, time_s), self._reports + 1
            left_behind = (
                self._reports >= FEWEST_REPORTS and time_s - self._moved_s >= self._respond_s
            )
            if left_behind or (self._noise.stopped and isinstance(self._sensor, WiredSensor)):
                trip = frozen(name, value_c)
                if on and self._sensor.role != "sink":
                    raise trip
                self.warning = trip.what


def frozen_sensor_guards(rig: Rig) -> list[FrozenSensor]:
    """A zone's only probe has nothing to be set against, and is left to the probe test."""
    watched = [sensor for sensor in rig.sensors if sensor.trips]
    return [FrozenSensor(rig, each) for each in watched if rig.controlled(each.zone) != [each]]
