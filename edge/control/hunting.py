"""Notice a loop that cycles. See "Who is in charge" in docs/laws.md."""

import math

from edge.control.law import Reference
from edge.control.model_law import ModelLaw
from edge.durations import DAY_S
from edge.model.manifest import Response

MEAN_CHECKS = 6
"""The time constant, in checks, of the disturbance's moving average."""
MIN_AMPLITUDE = 0.06
"""The least excursion from that average that counts, as a share of the actuator's span."""
NOISE_SIGMAS = 3
"""An excursion must also exceed this many standard deviations of the estimate's error."""
LOAD_REVERSALS, MAX_REVERSALS = 3, 9
"""A load that comes and goes makes no more than the first. Beyond it, the rate is in doubt."""
REVERSAL_CHECKS = 150
"""The time constant, in checks, with which reversals are forgotten.

It is a day at most, since the sun and the occupants reverse a building's load each day.
"""
JUMP_C = 0.1
"""A larger change of setpoint excuses half of the reversals."""


class HuntingWatch:
    """Counts reversals of one zone's estimated disturbance about its moving average.

    A real load seldom alternates, so repeated reversals at a steady setpoint are model error.
    """

    def __init__(self, law: ModelLaw, zone: int, response: Response | None, check_s: float) -> None:
        self._law, self._zone = law, zone
        row, (least, most) = law.system.disturbance.start + zone, law.effort_limits[zone]
        noise_c = response.noise_c if response else 0.0
        self._threshold_c = max(
            MIN_AMPLITUDE * (most - least) * abs(law.system.input_gain[zone, zone]),
            NOISE_SIGMAS * noise_c * math.sqrt(law.estimator.steady_covariance[row, row]),
        )
        self._forgetting = min(max(1 / REVERSAL_CHECKS, check_s / DAY_S), 1)
        self._mean_c = self._setpoint_c = self._reversals = self._last_excursion_c = 0.0

    def check(self, reference: Reference, reset: bool) -> bool:
        """Update the count, and say whether the loop hunts.

        Within comfort bounds nothing is counted, since the drive is meant to come and go.
        """
        disturbance_c = self._law.estimator.disturbance_c(self._zone)
        if reset or reference.comfort:
            self._mean_c, self._reversals = disturbance_c, 0.0
        if self._reversals < MAX_REVERSALS:
            excursion_c = disturbance_c - self._mean_c
            self._mean_c += excursion_c / MEAN_CHECKS
            jumped = abs(reference.setpoint_c - self._setpoint_c) > JUMP_C
            self._reversals *= 0.5 if jumped else 1 - self._forgetting
            if abs(excursion_c) > self._threshold_c and excursion_c * self._last_excursion_c <= 0:
                self._last_excursion_c, self._reversals = excursion_c, self._reversals + 1
                if self._reversals > LOAD_REVERSALS:
                    self._law.expect_change()
        self._setpoint_c = reference.setpoint_c
        return self._reversals >= MAX_REVERSALS
