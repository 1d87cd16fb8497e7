"""The rule that Klipper's configuration reference gives for `verify_heater`, as a rival guard."""

import math

from edge.safety import Guards, Trip

MAX_ERROR, HYSTERESIS_C, HEATING_GAIN_C, CHECK_GAIN_S = 120.0, 5.0, 2.0, 60.0
"""Its defaults for a heated bed, which are the more patient ones."""


class VerifyHeater(Guards):
    """It takes the place of the probe and output tests. Limits and lost sensors stay as ours."""

    def __init__(self, rig) -> None:
        super().__init__(rig)
        self._target_c, self._error = None, 0.0
        self._goal_c, self._due_s = math.inf, -math.inf

    def check(self, view, elapsed_s, applied, setpoints_c, on) -> None:
        super().check(view, elapsed_s, applied, setpoints_c, on)
        (value_c,), (target_c,) = view.temperatures_c, setpoints_c
        if target_c is None or math.isnan(value_c):
            return
        new, self._target_c = target_c != self._target_c, target_c
        if value_c >= target_c - HYSTERESIS_C:
            self._error, self._goal_c, self._due_s = 0.0, math.inf, -math.inf
            return
        self._error += elapsed_s * (target_c - HYSTERESIS_C - value_c)
        if new or value_c >= self._goal_c:
            self._error = 0.0
            self._goal_c, self._due_s = value_c + HEATING_GAIN_C, view.time_s + CHECK_GAIN_S
        elif view.time_s >= self._due_s and self._error >= MAX_ERROR:
            raise Trip("no-heating", "The heater is not heating at the expected rate.", "")
