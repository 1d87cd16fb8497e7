"""Hard limits on each sensor."""

import math

from edge.config.rig import Rig
from edge.hardware.outputs import drive_limits
from edge.hardware.sensors import Node
from edge.safety.trip import Trip
from edge.safety.view import View

SLACK_C = 2.0
"""It allows for the coast of a rig that was driven until just before the start."""


class Limits:
    """A zone that starts outside its limits may come back, but not move `SLACK_C` further out."""

    def __init__(self, rig: Rig) -> None:
        self._sensors = {s.name: s for s in rig.sensors if s.trips}
        self._limits_c = {}
        for sensor in self._sensors.values():
            zone = rig.zone(sensor.zone)
            cools = drive_limits(rig.outputs, zone.name).min_drive and sensor.role != "sink"
            self._limits_c[sensor.name] = zone.min_c if cools else -math.inf, rig.trip_c(sensor)
        self._nearest_c: dict[str, float] = {}
        """How far outside each sensor has been at its best."""
        self._was_outside: dict[str, bool] = {}

    def check(self, view: View, on: bool) -> None:
        for name, _, value_c, _ in view.samples:
            if name not in self._sensors:
                continue
            low_c, high_c = self._limits_c[name]
            outside_c = max(value_c - high_c, low_c - value_c)
            outside, was_outside = outside_c > 0, self._was_outside.get(name, False)
            self._was_outside[name] = outside
            if outside and not was_outside and isinstance(self._sensors[name], Node):
                continue  # a radio's report has no check of its own, so the next must confirm it
            nearest_c = self._nearest_c[name] = min(self._nearest_c.get(name, math.inf), outside_c)
            excused = nearest_c > 0 and outside_c <= nearest_c + SLACK_C
            role = self._sensors[name].role
            if value_c > high_c and not (excused and (role == "controlled" or not on)):
                raise Trip(
                    "sink-too-hot" if role == "sink" else "too-hot",
                    f"{name} read {value_c:.1f} °C, above its limit of {high_c:g} °C.",
                    "Check the fan and the heat sink."
                    if role == "sink"
                    else "Cut the power by hand if it still rises, and look for a stuck output.",
                )
            if value_c < low_c and not on:
                del self._nearest_c[name]  # an idle rig may get as cold as its surroundings
            elif value_c < low_c and not excused:
                raise Trip(
                    "too-cold",
                    f"{name} read {value_c:.1f} °C, below its limit of {low_c:g} °C.",
                    "Cut the power by hand if it still falls, and look for a stuck output.",
                )
