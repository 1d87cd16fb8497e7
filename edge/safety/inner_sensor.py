"""Whether an inner sensor can be believed. It cannot if the zone gains and it does not lead."""

from edge.hardware.sensors import Sensor
from edge.safety.frozen_sensor import FEWEST_REPORTS, LEAST_MOVE_C
from edge.safety.noise import Noise
from edge.safety.view import View


class InnerSensor:
    """In one direction. Temperatures carry its sign, so that "behind" reads the same for cooling.

    Heat reaches the zone through the inner point. So a zone that gains under drive must move it,
    and cannot be ahead of it.
    """

    def __init__(self, sensor: Sensor, zone: int, sign: float) -> None:
        self._name, self._zone, self._sign = sensor.name, zone, sign
        self._noise = Noise(sensor.step_c)
        self._zone_c: float | None = None
        self._gained_still_c = self._gained_behind_c = 0.0
        """By the zone, since the sensor last changed by a digit, and under drive since it led."""

    @property
    def warning(self) -> str | None:
        if self._gained_still_c >= LEAST_MOVE_C and self._noise.repeats >= FEWEST_REPORTS:
            doubt = "stands still while its zone moves. Is it frozen?"
        elif self._gained_behind_c >= LEAST_MOVE_C:
            doubt = "lags behind the zone that it should lead. Is it loose?"
        else:
            return None
        return f"The sensor {self._name} {doubt} The drive that it bounds is withheld."

    def update(self, view: View, applied: float) -> None:
        for sample in view.samples:
            if sample.sensor == self._name and view.probes_c[self._zone]:
                zone_c, inner_c = view.temperatures_c[self._zone], sample.value_c
                self._add(self._sign * zone_c, self._sign * inner_c, self._sign * applied > 0)

    def _add(self, zone_c: float, inner_c: float, driven: bool) -> None:
        gain_c, self._zone_c = 0.0 if self._zone_c is None else zone_c - self._zone_c, zone_c
        self._noise.add(inner_c)
        still, behind = self._noise.repeats > 0, zone_c - inner_c > LEAST_MOVE_C
        self._gained_still_c = _held(self._gained_still_c, gain_c) if still else 0.0
        self._gained_behind_c = _held(self._gained_behind_c, driven * gain_c) if behind else 0.0


def _held(sum_c: float, gain_c: float) -> float:
    """A one-sided sum that stays once it is evident, as the zone then falls for lack of drive."""
    return sum_c if sum_c >= LEAST_MOVE_C else max(sum_c + gain_c, 0.0)
