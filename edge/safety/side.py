"""One direction of one zone, as the guards see it.

Temperatures carry the direction's sign, so "rise", "above" and "limit" read the same for cooling.
"""

import math
from collections.abc import Sequence

from edge.config.rig import Rig
from edge.control.actuator import drive_for, effort_at
from edge.control.law import Zone
from edge.model.manifest import Response
from edge.safety.noise import Noise
from edge.safety.prior import prior_of
from edge.safety.signal import Signal
from edge.safety.view import View

KNOTS_IN_A_LAG, LAGS_KEPT = 6, 50
FEWEST_TICKS_IN_A_LAG = 2
LONGEST_CYCLE_LAGS = 16.0
"""A switch that goes longer without a start is not cycling."""
DRAUGHT_C = 0.2
"""What the air does to a loose probe within a short test."""
GUST_S, GUST_SIGMAS = 60.0, 10.0
"""Knots this far apart show the air's gusts as roughness, which extrapolation then magnifies."""


class Side:
    def __init__(self, rig: Rig, index: int, full_drive: float, response: Response | None) -> None:
        self.zone, self.sign = index, math.copysign(1, full_drive)
        self.table = table = rig.zones[index]
        zone = rig.law_zones()[index]
        self._switched = any(switch.sign == self.sign for switch in zone.switches)
        linear = bool(rig.tec(table.name)) or self._switched
        self.prior = prior_of(table, full_drive, response, linear)
        self.limit_c = table.max_c if full_drive > 0 else -table.min_c
        self.range_c = table.range_c
        self.open_door = rig.open_door(table)
        self._step_c = rig.step_c(table.name)
        self._full_effort = effort_at(self.prior.curve, full_drive)
        self.opposite_drive = zone.min_drive if full_drive > 0 else zone.max_drive
        """The other output's full drive, or zero if there is none."""
        self._lag_s = self.prior.lag_s + _switching_lag_s(zone)
        self.lag_s = self._lag_s

        self.elapsed_s = self.effort = 0.0
        self.cycle_s, self._started_s = 0.0, -math.inf
        """Between a switch's last two starts. Only over a whole cycle has its effort a mean."""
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
        self.change_c = self.unsmoothed_change_c = self.slope = 0.0
        self.most_effort = 0.0
        """Of its means over each of the last three lags: the most that may still be acting."""
        self.eased_effort = 0.0
        """How much of that has been taken away since, the opposite output's effort included."""
        self.noise = Noise(self._step_c)
        self.scatter_c = 2 * self._step_c
        """What rounding and noise can do to a change of the reading."""
        self.gusts_c = 0.0
        """What an answer must exceed `evident_c` by, in air as rough as the probe now feels."""
        self.knot_sigma_c = 0.0
        """The standard deviation that the sensor's noise leaves in `smooth_c`."""
        self._roughness = Noise(self._step_c)
        self._reports_at_knot = 0
        self._knot_at_s = self._at_knot_c = math.nan

    @property
    def evident_c(self) -> float:
        """The least change that neither scatter nor a draught explains."""
        return DRAUGHT_C + self.scatter_c

    @property
    def band_c(self) -> float:
        return 2 * self.evident_c + self.table.comfort_c

    @property
    def at_setpoint(self) -> bool:
        """Or beyond it."""
        return self.setpoint_c is not None and self.smooth_c >= self.setpoint_c - self.band_c

    def drive_for(self, effort: float) -> float:
        return drive_for(self.prior.curve, effort * self._full_effort)

    def update(self, view: View, elapsed_s: float, drive: float, setpoint_c: float | None) -> None:
        self.elapsed_s, self.knot_s = elapsed_s, 0.0
        before, self.effort = self.effort, effort_at(self.prior.curve, drive) / self._full_effort
        self._time_cycle(view.time_s, started=self._switched and before <= 0 < self.effort)
        self.setpoint_c = None if setpoint_c is None else self.sign * setpoint_c
        self.unchanged_s += elapsed_s
        if view.fresh[self.zone] and view.probes_c[self.zone]:
            self._hear([self.sign * value_c for value_c in view.probes_c[self.zone].values()])
        if not self.reports:
            return
        self.readings.add(elapsed_s, self.lowest_c)
        self.efforts.add(elapsed_s, self.effort)
        if not view.time_s - self._knot_at_s < self.lag_s / KNOTS_IN_A_LAG:
            self._add_knot(view.time_s)

    def _time_cycle(self, time_s: float, started: bool) -> None:
        since_s = time_s - self._started_s
        if started:
            self.cycle_s, self._started_s = since_s, time_s
        if since_s > LONGEST_CYCLE_LAGS * self.lag_s:
            self.cycle_s = 0.0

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
        self.unsmoothed_change_c, self._at_knot_c = self.lowest_c - self._at_knot_c, self.lowest_c
        if knot_s > 0:
            self.knot_s = knot_s
            self.lag_s = lag_s = max(self._lag_s, FEWEST_TICKS_IN_A_LAG * self.elapsed_s)
            smooth_c = self.readings.mean(knot_s)
            self.change_c = 0.0 if math.isnan(self.smooth_c) else smooth_c - self.smooth_c
            self.smooth_c, self.slope = smooth_c, self.readings.slope(lag_s)
            self._roughness.add(smooth_c)
            self.gusts_c = GUST_SIGMAS * self._roughness.sigma_c * min(knot_s / GUST_S, 1.0)
            self.scatter_c = 2 * self._step_c + 2 * self.noise.sigma_c
            reports, self._reports_at_knot = self.reports - self._reports_at_knot, self.reports
            self.knot_sigma_c = self.noise.sigma_c / math.sqrt(max(reports, 1))
            efforts = [self.efforts.mean(lag_s, ago * lag_s) for ago in range(3)]
            self.most_effort = max(*efforts, 0.0)
            self.eased_effort = (
                self.most_effort - min(efforts) if efforts[0] < self.most_effort else 0.0
            )


def sides_of(rig: Rig, responses: Sequence[Response | None]) -> list[list[Side]]:
    """By zone. Thermostat contacts give no slope to test, so they need a limit sensor instead."""
    return [
        [Side(rig, index, full, response) for full in (zone.max_drive, zone.min_drive) if full]
        for index, (zone, response) in enumerate(zip(rig.law_zones(), responses, strict=True))
        if not rig.symbolic
    ]


def _switching_lag_s(zone: Zone) -> float:
    """The mean wait of a new drive for a switch's minimum time to end."""
    return max((max(s.min_on_s, s.min_off_s) / 2 for s in zone.switches), default=0.0)
