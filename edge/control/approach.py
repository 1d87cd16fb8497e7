"""Aim for a new setpoint along a first-order path. See "MPC" in docs/theory.md.

The quickest plan drives flat out and brakes at the last moment, so any error in the model becomes
overshoot. The path starts afresh in each period from where the zone is headed. So it leaves the
drive saturated while the setpoint is far, and softens only the arrival.
"""

import math

import numpy as np

from edge.arrays import Floats

PATH_LAGS = 0.5
"""The path's time constant, as a share of the zone's small lags."""
ARRIVED = 0.01
"""The share of the step that is left when the path ends, so that it slows no answer to a load."""


class Approach:
    def __init__(self, lag_periods: float, horizon: int) -> None:
        self._left = np.exp(-np.arange(1, horizon + 1) / max(PATH_LAGS * lag_periods, 1e-2))
        self.restart()

    def restart(self) -> None:
        self._aim_c, self._step_c = math.nan, 0.0

    @property
    def under_way(self) -> bool:
        return self._step_c != 0

    def shape(self, targets_c: Floats, headed_c: float) -> None:
        """Bend the targets in place. `headed_c` is the last forecast that no move can affect.

        Targets that move are a ramp, and are left alone.
        """
        aim_c = targets_c.item(0)
        gap_c = headed_c - aim_c
        if aim_c != self._aim_c:
            self._aim_c, self._step_c = aim_c, gap_c
        if aim_c == targets_c.item(-1) and gap_c * self._step_c > ARRIVED * self._step_c**2:
            targets_c += gap_c * self._left
        else:
            self._step_c = 0.0
