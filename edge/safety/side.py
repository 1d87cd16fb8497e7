"""One direction of one zone, as the guards see it.

Temperatures carry the direction's sign, so "rise", "above" and "limit" read the same for cooling.
Effort is the share of full drive in that direction.
"""

import math

from edge.config.rig import Rig
from edge.safety.current_limit import CurrentLimit
from edge.safety.noise import Noise
from edge.safety.signal import Signal
from edge.safety.view import View

LAGS_IN_A_RESPONSE = 6
"""A guess at dead time and small lags together. Tests lengthen if it is too short."""
RESPONSE_C = 0.5
"""What full drive does within `respond_s`, by that key's definition."""
KNOTS_IN_A_LAG, LAGS_KEPT = 4, 300
DRAUGHT_C = 0.2
"""What the air does to a probe within a short test."""


class Side:
    def __init__(self, rig: Rig, index: int, rated_drive: float, current: CurrentLimit) -> None:
        zone, table = rig.law_zones()[index], rig.zones[index]
        self.zone, self.table, self.sign = index, table, math.copysign(1, rated_drive)
        self.limit_c = table.max_c if rated_drive > 0 else -table.min_c
        self.full_drive = self._rated_drive = rated_drive
        """What can be had now, under a Peltier's current limit."""
        self.opposite_drive = zone.min_drive if rated_drive > 0 else zone.max_drive
        """The other output's full drive, or zero if there is none."""
        relay = next((s for s in zone.switches if s.sign == self.sign and s.wears), None)
        self.cycle_s, self.min_on_s = (relay.window_s, relay.min_on_s) if relay else (0.0, 0.0)
        """Of a relay. Only over a whole cycle has its effort a mean."""
        self.slowest_rate, self.step_c = RESPONSE_C / table.respond_s, rig.step_c(table.name)
        waits_s = [max(s.min_on_s, s.min_off_s) / 2 for s in zone.switches]
        self.lag_s = self._lag_s = table.respond_s / LAGS_IN_A_RESPONSE + max(waits_s, default=0)
        self._current = current

        self.time_s = self.elapsed_s = self.age_s = self.effort = 0.0
        """`age_s` counts from the first reading."""
        self.lowest_c = self.highest_c = math.nan
        """Of the zone's probes. The lowest is the one that could hide a danger."""
        self.setpoint_c: float | None = None
        self.reports = 0
        self.unchanged_s = 0.0
        self.readings, self.efforts = (Signal(KNOTS_IN_A_LAG * LAGS_KEPT) for _ in range(2))
        self.knot_s = 0.0
        """At a knot, the time since the last one. Zero on other ticks."""
        self.smooth_c = math.nan
        """The mean reading since the knot before, which differs from that one's by `change_c`."""
        self.change_c = self.slope = 0.0
        self.most_effort = 0.0
        """Of its means over each of the last three lags: the most that may still be acting."""
        self.noise = Noise(self.step_c)
        self.scatter_c = 2 * self.step_c
        """What rounding and noise can do to a change of the reading."""
        self.knot_sigma_c = 0.0
        """The standard deviation that the sensor's noise leaves in `smooth_c`."""
        self._reports_at_knot = 0
        self._knot_at_s = math.nan

    @property
    def evident_c(self) -> float:
        """The least change that neither scatter nor a draught explains."""
        return DRAUGHT_C + self.scatter_c

    @property
    def at_setpoint(self) -> bool:
        """Or beyond it."""
        band_c = 2 * self.evident_c + self.table.comfort_c
        return self.setpoint_c is not None and self.smooth_c >= self.setpoint_c - band_c

    @property
    def coast_c(self) -> float:
        """Where the hottest probe would go if the zone stopped gaining now."""
        return self.highest_c + max(self.slope, 0.0) * self.lag_s

    def effort_of(self, drive: float) -> float:
        return max(drive / self.full_drive, 0.0) if self.full_drive else 0.0

    def module_loss(self, value_c: float) -> float:
        """The effort that a Peltier leaks at this temperature, by its datasheet."""
        return self._current.holding_share(self.full_drive, self.sign * value_c)

    def update(self, view: View, elapsed_s: float, drive: float, setpoint_c: float | None) -> None:
        self.time_s, self.elapsed_s, self.knot_s = view.time_s, elapsed_s, 0.0
        self.effort, self.full_drive = self.effort_of(drive), self._current.limit(self._rated_drive)
        self.setpoint_c = None if setpoint_c is None else self.sign * setpoint_c
        self.unchanged_s += elapsed_s
        self.age_s += elapsed_s * bool(self.reports)
        if view.fresh[self.zone] and view.probes_c[self.zone]:
            self._hear([self.sign * value_c for value_c in view.probes_c[self.zone].values()])
        if not self.reports:
            return
        self.readings.add(elapsed_s, self.lowest_c)
        self.efforts.add(elapsed_s, self.effort)
        if not view.time_s - self._knot_at_s < self.lag_s / KNOTS_IN_A_LAG:
            self._add_knot(view.time_s)

    def _hear(self, values_c: list[float]) -> None:
        self.lowest_c, self.highest_c = min(values_c), max(values_c)
        self.reports += 1
        self.noise.add(self.lowest_c)
        if not self.noise.repeats:
            self.unchanged_s = 0.0

    def _add_knot(self, time_s: float) -> None:
        self.readings.add_knot(time_s)
        self.efforts.add_knot(time_s)
        knot_s, self._knot_at_s = time_s - self._knot_at_s, time_s
        if knot_s > 0:
            report_s = min(self.age_s / max(self.reports - 1, 1), self.table.respond_s / 2)
            self.knot_s, self.lag_s = knot_s, max(self._lag_s, 2 * self.elapsed_s, 2 * report_s)
            smooth_c, lag_s = self.readings.mean(knot_s), self.lag_s
            self.change_c = 0.0 if math.isnan(self.smooth_c) else smooth_c - self.smooth_c
            self.smooth_c, self.slope = smooth_c, self.readings.slope(min(lag_s, self.age_s))
            self.scatter_c = 2 * self.step_c + 2 * self.noise.sigma_c
            reports, self._reports_at_knot = self.reports - self._reports_at_knot, self.reports
            self.knot_sigma_c = self.noise.sigma_c / math.sqrt(max(reports, 1))
            self.most_effort = max(self.efforts.mean(lag_s, ago * lag_s) for ago in range(3))


def sides_of(rig: Rig, index: int, current: CurrentLimit) -> list[Side]:
    """Thermostat contacts give no slope to test, so they need a limit sensor instead."""
    zone = rig.law_zones()[index]
    fulls = () if rig.symbolic else filter(None, (zone.max_drive, zone.min_drive))
    return [Side(rig, index, full, current) for full in fulls]


def foremost(sign: float, others: list[Side]) -> tuple[float, float]:
    """Of other zones, in this direction: the highest reading, and the steepest rise."""
    heard = [(sign * other.sign, other) for other in others if other.reports]
    value_c = max((way * other.lowest_c for way, other in heard), default=-math.inf)
    return value_c, max([0.0, *(way * other.slope for way, other in heard)])
