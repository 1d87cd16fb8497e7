"""Notice a temperature that keeps swinging about a steady setpoint, under any law."""

import math
from collections import deque

from edge.config.zone import ZoneTable
from edge.control.law import Reference

SWINGS = 8
"""Four whole cycles. A load that comes and goes once makes two or three swings."""
SMOOTHING_RESPONDS = 1 / 20
"""It keeps noise from counting, and is well under any loop's period, which is several lags."""
STABLE_BANDS, SENSOR_STEPS = 1.5, 2
"""A swing counts beyond both so many times `stable_c` and so many steps of the sensor."""
LAPSE = 3.0
"""The cycle is over when a swing is this many times later than they were."""


class CycleWatch:
    def __init__(self, table: ZoneTable, step_c: float) -> None:
        self._beyond_c = max(STABLE_BANDS * table.stable_c, SENSOR_STEPS * step_c)
        self._smoothing_s = SMOOTHING_RESPONDS * table.respond_s
        self._setpoint_c = math.nan
        self._error_c = self._peak_c = self._age_s = 0.0
        self._swings: deque[tuple[float, float]] = deque(maxlen=SWINGS)
        """The size and the length of each."""

    @property
    def swing_c(self) -> float | None:
        return min(self._swings)[0] if len(self._swings) == SWINGS else None

    def update(self, elapsed_s: float, value_c: float, reference: Reference | None) -> None:
        """Within bounds a zone is free to swing."""
        held = reference and not reference.comfort and math.isfinite(value_c)
        if not (reference and held and reference.setpoint_c == self._setpoint_c):
            self._setpoint_c = reference.setpoint_c if reference else math.nan
            self._error_c = self._peak_c = self._age_s = 0.0
            self._swings.clear()
            return
        share = min(elapsed_s / self._smoothing_s, 1)
        self._error_c += share * (value_c - reference.setpoint_c - self._error_c)
        self._age_s += elapsed_s
        if abs(self._error_c) > self._beyond_c + reference.band_c:
            if self._error_c * self._peak_c < 0:
                self._swings.append((abs(self._peak_c), self._age_s))
                self._peak_c = self._age_s = 0.0
            self._peak_c = max(self._peak_c, self._error_c, key=abs)
        if self._swings and self._age_s > LAPSE * max(for_s for _, for_s in self._swings):
            self._swings.clear()
