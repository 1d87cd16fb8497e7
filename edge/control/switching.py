"""Fit the MPC's continuous plan to on/off outputs. See "Switching" in docs/theory.md."""

import math

import numpy as np

from edge.arrays import Floats
from edge.control.adaptive.lags import Lags
from edge.control.adaptive.noise import ROUNDING
from edge.control.cycling import Cycling, Prospect, Swing
from edge.control.horizon import Horizon
from edge.control.law import Switch, Zone
from edge.model.manifest import Response


class PulseCompensator:
    """For a switch that its output modulates.

    Its modulator delivers later what it has not yet delivered. The QP is therefore given the state
    as if that deficit had been applied, or it would ask for the same heat twice.
    """

    def __init__(self, switch: Switch, zone: int, horizon: Horizon, period_s: float) -> None:
        parts, self._sign = horizon.parts, switch.sign
        self._requested, self._applied = parts.requested.start + zone, parts.applied.start + zone
        self._pulse = np.zeros(horizon.size)
        self._pulse[parts.state] = switch.sign * horizon.system.b[:, zone]
        self._decay = math.exp(-period_s / switch.window_s)
        self._limit = switch.window_s / period_s / 2
        self._deficit = 0.0

    def compensate(self, parameters: Floats) -> Floats:
        """A copy of the parameters with B·deficit added to the state. Call it once a period."""
        requested = max(self._sign * parameters.item(self._requested), 0)
        applied = max(self._sign * parameters.item(self._applied), 0)
        deficit = self._decay * self._deficit + requested - applied
        self._deficit = min(max(deficit, -self._limit), self._limit)
        return parameters + self._deficit * self._pulse


class Timing:
    """For a zone's switches that are on or off for whole periods, by the rule of `Cycling`."""

    def __init__(
        self,
        zone: Zone,
        index: int,
        response: Response,
        efforts: tuple[float, float],
        horizon: Horizon,
        period_s: float,
    ) -> None:
        """`efforts` are the zone's least and greatest."""
        self._period_s, self._cycling = period_s, Cycling(zone)
        self._noise_c = max(response.noise_c, ROUNDING * zone.step_c)
        zones = horizon.system.layout.zones
        self._moves = np.r_[horizon.parts.moves][index::zones]
        self._forecast = horizon.controlled[1:, index]
        self._on_efforts = {-1.0: efforts[0], 1.0: efforts[1]}
        small_s = max(response.lag_s - response.delay_s, 0.0)
        lags = Lags(*np.array([[response.delay_s], [small_s], [0.0]]))
        loss, lead_s = np.array([[1 / response.time_constant_s], [horizon.tuning.lead * period_s]])
        rates = {sign: response.gain_c * loss * abs(u) for sign, u in self._on_efforts.items()}
        swings = [Swing(each, rates[each.sign], loss, lags, lead_s) for each in zone.switches]
        self._swings = [swing for swing in swings if self._needs_timing(swing, zone)]
        self.switches = [swing.switch for swing in self._swings]

    def effort(self, parameters: Floats, aims_c: Floats, rate: float) -> float:
        """`parameters` hold the plan, and `rate` is the zone's θ."""
        moves = parameters[self._moves]
        by_move = self._forecast[:, self._moves]
        free_c = self._forecast.dot(parameters) - by_move.dot(moves) - aims_c
        prospects = []
        for swing in self._swings:
            sign = swing.switch.sign
            on_effort = self._on_efforts[sign]
            on_c = free_c + on_effort * by_move.sum(axis=1)
            duty = min(max(moves.item(-1) / on_effort, 0.0), 1.0)
            swing = swing._replace(rate=rate * swing.rate)
            prospects.append(Prospect(swing, duty, (sign * free_c).max(), (sign * on_c).min()))
        wanted = moves.item(0)
        sign = self._cycling.direction(prospects, self._period_s, self._noise_c, wanted)
        timed = any(switch.sign == sign for switch in self.switches)
        return self._on_efforts[sign] if timed else wanted * abs(sign)

    def _needs_timing(self, swing: Swing, zone: Zone) -> bool:
        """It is left to its output's window if a whole period on would ripple too much."""
        switch, period_s = swing.switch, self._period_s
        if max(switch.min_on_s, switch.min_off_s) > period_s:
            return True
        half_c = swing.half_ripple_c(0.5, self._noise_c, zone.stable_c)
        return switch.wears and swing.rise_c(period_s) / 2 < half_c
