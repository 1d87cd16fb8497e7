"""One zone's heating or cooling: what it costs, and how it may run.

See "Cost" in docs/buildings.md.
"""

import math

import numpy as np

from edge.arrays import Floats
from edge.control.actuator import effort_at
from edge.control.economic.day import Day
from edge.control.law import Zone
from edge.model.manifest import Curve
from edge.model.power import Power

UNSTATED_W = 1000.0
"""With no `watts` and no meter, every output is taken to draw the same."""
DEAR_FIXED_SHARE = 0.1
"""A plant runs in blocks if its fixed draw is over this share of its power at full drive."""
AS_EFFICIENT = 1.05
"""It runs at the highest drive whose power for each effort is within this factor of the best."""
START_S = 180.0
"""A start costs as much as running for this long, which a heat pump needs to reach its output."""
RIPPLE_C = 1.0
"""The swing that people accept of a thermostat. A plant that can modulate runs lower to keep it."""
MOST_START_SHARE = 0.04
"""In a light zone a start costs only this share of a run that long, or runs would swing it more."""


class Supply:
    def __init__(
        self, index: int, sign: int, zone: Zone, curve: Curve, power: Power | None, day: Day
    ) -> None:
        self.zone, self.sign, self._power = index, sign, power
        period_s = day.period_s
        full_drive = zone.max_drive if sign > 0 else zone.min_drive
        self.full_effort = effort_at(curve, full_drive)
        stated_w = zone.heating_w if sign > 0 else zone.cooling_w
        self._stated_w = (stated_w or UNSTATED_W) * abs(full_drive)
        switches = [switch for switch in zone.switches if switch.sign == sign and switch.wears]
        self.min_on = _periods(max((s.min_on_s for s in switches), default=0.0), period_s)
        self.min_off = _periods(max((s.min_off_s for s in switches), default=0.0), period_s)
        pulse_c, step_c = abs(self.full_effort) * np.array([day.pulses_c, day.steps_c])[..., index]
        self.reaction = int(day.checks[pulse_c.argmax()]) + self.min_off
        """The periods from a stop until the next start can have its full effect."""
        self.rise_c = float(np.interp(1, day.weights.cumsum(), step_c).clip(1e-3))
        """What full effort does in a part of the horizon."""
        swing = np.interp(RIPPLE_C, np.maximum.accumulate(step_c), day.lengths.cumsum())
        self.start_periods = min(START_S / period_s, MOST_START_SHARE * float(swing))
        """What a start costs, in periods of running."""
        self.level = float(bool(switches))
        """The least share of `full_effort` at which it runs. At 0 it needs no blocks."""
        self._drive = abs(full_drive)
        self._metered = power and power.at(index, sign, power.ambient_c)
        if self._metered and not switches:
            fixed_w, drive_w = self._metered
            if fixed_w > DEAR_FIXED_SHARE * (fixed_w + self._drive * drive_w):
                drives = full_drive * np.linspace(0.1, 1, 10)
                levels = np.interp(drives, curve.drives, curve.efforts) / self.full_effort
                watts = (fixed_w + np.abs(drives) * drive_w) / levels.clip(1e-9)
                self.level = float(levels[watts <= AS_EFFICIENT * watts.min()].max())
        if self.min_on == self.min_off == 1:  # it can give part of its effort for a period
            self.level *= RIPPLE_C / max(self.level * pulse_c.max(), RIPPLE_C)

    def watts(self, ambients_c: Floats) -> Floats:
        """The power that `full_effort` costs at each ambient.

        No heat pump loses efficiency as the weather gets milder. If its compressor then draws more,
        it is delivering more in proportion, so the power for each effort still falls.
        """
        if not (self._power and self._metered):
            return np.full(len(ambients_c), self._stated_w)
        usual_w = self._metered[0] + self._drive * self._metered[1]
        fixed_w, drive_w = self._power.at(self.zone, self.sign, ambients_c) or self._metered
        output = (drive_w / max(self._metered[1], 1e-9)).clip(0.5, 2)
        milder = self.sign * (ambients_c - self._power.ambient_c)
        output = np.where(milder * (output - 1) > 0, output, 1.0)
        return ((fixed_w + self._drive * drive_w) / output).clip(0.25 * usual_w).clip(1e-3)


def _periods(time_s: float, period_s: float) -> int:
    return max(math.ceil(time_s / period_s - 1e-6), 1)
