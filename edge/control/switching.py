"""Fit the MPC's continuous plan to an on/off output. See "Switching" in docs/theory.md."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from edge.arrays import Floats
from edge.control.horizon import Horizon
from edge.control.law import Switch

SHORTEST_CYCLE = 0.4
"""As a share of the switch's window."""
START_ERROR_C = 0.15
"""A start costs as much as this error does over the switch's minimum on and off times."""
LEAST_TIMED_PERIODS = 6
"""A shorter cycle is too coarse to time in whole periods."""
CHANGEOVER_MARGIN = 2.0
"""The opposite output starts only for a surplus of this many times the switching threshold."""
NEW_TARGET_C = 0.1
"""A larger change of target in one period biases the thresholds."""
BIAS_DECAY = 0.9
"""The share of the bias that is kept at each switching."""
NEGLIGIBLE_BIAS = 0.05
INTEGRAL_CYCLES = 4
"""The time constant, in cycles, of the integrator that removes the error of whole periods."""


class PulseCompensator:
    """For a switch whose minimum times fit within a period.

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


class ZonePlan(NamedTuple):
    """One zone's part of the MPC's solution."""

    moves: Floats
    target_c: float
    temperature_c: float
    last_effort: float


class CycleTimer:
    """For a switch that cycles over several periods: hysteresis on the heat deficit.

    The plan's last move is the steady duty, and the earlier moves' excess over it is the deficit.
    Each threshold is half of what the coming on or off time will change the deficit by, which
    centres the ripple on the setpoint. After a setpoint change, the threshold on the far side is
    biased to zero, so that the first cycles do not overshoot.
    """

    def __init__(
        self,
        switch: Switch,
        move_starts: Sequence[int],
        period_s: float,
        on_effort: float,
        rise_c: float,
    ) -> None:
        """Times are kept in periods, and the deficit in periods at `on_effort`.

        `rise_c` is the most that `on_effort` moves the temperature in a period.
        """
        self._on_effort = on_effort
        self._lengths = np.diff(move_starts)
        self._min_on, self._min_off = switch.min_on_s / period_s, switch.min_off_s / period_s
        self._cycle = SHORTEST_CYCLE * switch.window_s / period_s
        self._rise_c = rise_c
        self._start_cost = START_ERROR_C**2 * (self._min_on + self._min_off) * switch.wears
        worn = self._cheapest_cycle(0.5) > max(switch.window_s / period_s, LEAST_TIMED_PERIODS)
        self.needed = worn or max(self._min_on, self._min_off) > 1
        """Whether the output's own modulation would be too coarse, or start too often."""
        self._integral_periods = INTEGRAL_CYCLES * max(
            self._min_on + self._min_off, self._cycle, self._cheapest_cycle(0.5)
        )
        self._integral = 0.0
        self._target_c = math.inf
        self._bias = 0.0
        """1 after a setpoint change that needs the switch on, and -1 for one that needs it off."""

    def effort(self, plan: ZonePlan, wanted: float) -> float:
        """`on_effort` or zero. `wanted` passes only if it is for the opposite output."""
        on_effort = self._on_effort
        if abs(plan.target_c - self._target_c) > NEW_TARGET_C:
            self._bias = np.sign((plan.target_c - plan.temperature_c) * on_effort)
        self._target_c = plan.target_c

        duties = plan.moves / on_effort
        duty = duties[-1].clip(0, 1)
        deficit = (duties[:-1] - duty).dot(self._lengths)
        unbiased = abs(self._bias) < NEGLIGIBLE_BIAS
        integral = self._integral + deficit / self._integral_periods if unbiased else 0
        self._integral = min(max(integral, -1), 1)
        cycling = min(8 * duty * (1 - duty), 1)  # 1 for duties of 0.15 to 0.85; 0 at either end
        # Half a period's change of the deficit, averaged over on (duty - 1) and off (duty).
        deficit += cycling * self._integral + (duty - 0.5) / 2
        cycle = max(self._cycle, self._cheapest_cycle(duty))
        on_above = (1 - duty) * max(self._min_on, duty * cycle) / 2
        off_below = -duty * max(self._min_off, (1 - duty) * cycle) / 2
        was_on = plan.last_effort == on_effort
        if was_on:
            on = deficit > off_below * (1 - max(self._bias, 0))
        else:
            on = deficit > on_above * (1 + min(self._bias, 0))
        if on != was_on:
            self._bias *= BIAS_DECAY
        if on:
            return on_effort
        within_ripple = duty > 0 and deficit > -CHANGEOVER_MARGIN * max(on_above, -off_below)
        return 0.0 if within_ripple or wanted * on_effort > 0 else wanted

    def _cheapest_cycle(self, duty: float) -> float:
        """The T that minimises the ripple's mean square, (s·T)²/12, plus a start's cost over T."""
        swing_c = self._rise_c * duty * (1 - duty)
        return (6 * self._start_cost / swing_c**2) ** (1 / 3) if swing_c > 1e-9 else 0.0
