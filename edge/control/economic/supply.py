"""One zone's heating or cooling: what it costs, and how it may run.

See "Least cost" in docs/theory.md.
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
START_S = 60.0
"""A start costs as much as running for this long: what a heat pump loses as it gets going."""
WEAR_S = 120.0
"""The same for a relay or a compressor, which it also wears."""
RIPPLE_C = 1.0
"""The swing that people accept of a thermostat. A plant that can modulate runs lower to keep it."""
MOST_START_SHARE = 0.1
"""A start costs at most this share of a run that makes that swing, which it then about keeps."""


class Supply:
    """Times are in periods."""

    def __init__(
        self, index: int, sign: int, zone: Zone, curve: Curve, power: Power | None, day: Day
    ) -> None:
        self.zone, self.sign, self._power = index, sign, power
        self._full_drive = zone.max_drive if sign > 0 else -zone.min_drive
        self.full_effort = effort_at(curve, sign * self._full_drive)
        self._stated_w = (zone.heating_w if sign > 0 else zone.cooling_w) or UNSTATED_W
        self._usual_w = power.at(index, sign, power.ambient_c) if power else None
        """The fixed draw and that of the drive, if they were metered."""
        self.source = source = next((each for each in zone.sources if each.sign == sign), None)
        self._source_w = source.fixed_w if source and not self._usual_w else 0.0
        self.source_share = self._source_w / (self._stated_w * self._full_drive)
        """The source's fixed draw over this supply's own power, unless a meter has both."""
        switches = [switch for switch in zone.switches if switch.sign == sign and switch.wears]
        ons_s, offs_s = [each.min_on_s for each in switches], [each.min_off_s for each in switches]
        if source:
            ons_s, offs_s = [*ons_s, source.min_on_s], [*offs_s, source.min_off_s, source.dwell_s]
        self.min_on, self.min_off = (
            periods_in(max(s, default=0), day.period_s) for s in (ons_s, offs_s)
        )

        run_c, step_c = (
            abs(self.full_effort) * day.response_c(index, n) for n in (self.min_on, math.inf)
        )
        self.level = 1.0 if switches else self._efficient_level(curve)
        """The least share of `full_effort` at which it runs. At 0 it needs no blocks."""
        self.modulates = self.level == 0
        if source:
            least_drive = min(source.least_drive, self._full_drive)
            self.level = max(self.level, effort_at(curve, sign * least_drive) / self.full_effort)
        if self.min_on == self.min_off == 1 and not self.modulates:  # it can give part of a period
            self.level *= RIPPLE_C / max(self.level * run_c.max(), RIPPLE_C)
        self.swing_c = float(self.level * run_c.max())
        """What its shortest run does."""
        self.reaction = int(day.checks[day.response_c(index, 1).argmax()]) + self.min_off
        """From a stop until the next start can have its full effect."""
        self.reaction_checks = int((day.checks <= self.reaction).sum())
        self.rise_c = float(np.interp(1, day.weights.cumsum(), step_c).clip(1e-3))
        """What full effort does in a part of the horizon."""
        ripple_run = np.interp(RIPPLE_C, np.maximum.accumulate(step_c), day.lengths.cumsum())
        start_s = WEAR_S if switches else START_S
        self.start_periods = min(start_s / day.period_s, MOST_START_SHARE * float(ripple_run))
        """What a start costs, as a time at full effort."""

    def watts(self, ambients_c: Floats) -> Floats:
        """The power that `full_effort` costs at each ambient.

        No heat pump loses efficiency as the weather gets milder. If its compressor then draws more,
        it is delivering more in proportion, so the power for each effort still falls.
        """
        if not (self._power and self._usual_w):
            return np.full(len(ambients_c), self._stated_w * self._full_drive)
        usual_fixed_w, usual_drive_w = self._usual_w
        fixed_w, drive_w = self._power.at(self.zone, self.sign, ambients_c) or self._usual_w
        output = (drive_w / max(usual_drive_w, 1e-9)).clip(0.5, 2)
        milder = self.sign * (ambients_c - self._power.ambient_c)
        output = np.where(milder * (output - 1) > 0, output, 1.0)
        least_w = (usual_fixed_w + self._full_drive * usual_drive_w) / 4  # a line may reach zero
        return ((fixed_w + self._full_drive * drive_w) / output).clip(max(least_w, 1e-3))

    def _efficient_level(self, curve: Curve) -> float:
        fixed_w, drive_w = self._usual_w or (self._source_w, self._stated_w)
        if fixed_w <= DEAR_FIXED_SHARE * (fixed_w + self._full_drive * drive_w):
            return 0.0
        drives = self._full_drive * np.linspace(0.1, 1, 10)
        levels = np.interp(self.sign * drives, curve.drives, curve.efforts) / self.full_effort
        watts = (fixed_w + drives * drive_w) / levels.clip(1e-9)
        return min(float(levels[watts <= AS_EFFICIENT * watts.min()].max()), 1.0)


def periods_in(time_s: float, period_s: float) -> int:
    """Rounded up, and at least one."""
    return max(math.ceil(time_s / period_s - 1e-6), 1)
