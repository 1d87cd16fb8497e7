"""What the model gets wrong: the load to expect, and how far inside the bounds to plan.

See "Least cost" in docs/theory.md.
"""

from collections.abc import Sequence

import numpy as np

from edge.arrays import Floats
from edge.control.economic.day import PARTS
from edge.control.economic.signal import RecentDays, Signal
from edge.control.estimator import Estimator
from edge.durations import HOUR_S
from edge.model.manifest import Tuning
from edge.model.state_space import StateSpace

IMPULSE_NOISES = 5.0
"""Unknown heat is taken to move a zone by this many times the sensor's noise in a reaction time."""
LOAD_REACTIONS = 6
"""The time constant with which a lasting load is then recognised, in reaction times."""
LOAD_MEMORY_S = 2 * HOUR_S
"""A load that differs from the usual one for its time of day is expected to fade this fast."""
MARGIN_SIGMAS = 0.3
"""The margin in standard deviations of the open-loop error, most of which feedback removes."""
LEAST_MARGIN_C = 0.02
"""What the soft bounds give way by. Each further 0.1 °C costs 1 to 2 % in a house."""
LEARNED_HORIZONS = 3
"""An excursion's area, spread over a part of the horizon, joins the margin and fades this slowly.

So a dip of minutes does not raise the temperature for days.
"""
MOST_AT_ONCE_C, MOST_LEARNED_C = 0.1, 0.4
"""A larger excursion is an open window or a cold start, which no margin would have prevented."""
FIRST_ERROR_C = 0.1
"""The forecast error that is assumed until some have been measured."""


def forecasting_gain(system: StateSpace, reaction: int) -> Floats:
    """A Kalman gain for long forecasts, where a surprise is mostly heat that has come and gone.

    The tracking MPC takes each surprise as a lasting load, which a day's forecast would magnify.
    `reaction` is the periods that a supply needs to take full effect.
    """
    pulse_c = np.abs(np.diff(system.step_response(reaction), axis=0)).max()
    impulse_std = IMPULSE_NOISES / max(pulse_c * reaction**0.5, 1e-6)
    step_std = impulse_std / (LOAD_REACTIONS * reaction)
    return Estimator(system, Tuning(step_std=step_std, impulse_std=impulse_std)).high_gain


class Loads:
    """Forecasts the estimator's disturbance, which has the occupants' habits in it."""

    def __init__(self, days: Sequence[RecentDays]) -> None:
        self._signals = [Signal(zones_days, 0.0, LOAD_MEMORY_S) for zones_days in days]

    def shift(self, changes_c: Floats) -> None:
        """Restate the recent days for a model whose disturbance is so much greater."""
        for signal, change_c in zip(self._signals, changes_c.tolist(), strict=True):
            signal.days.shift(change_c)

    def forget(self) -> None:
        for signal in self._signals:
            signal.days.forget()

    @property
    def means_c(self) -> Floats:
        """Over the recent days. With none it is zero, as the model was fitted."""
        seen = [signal.days.values for signal in self._signals]
        return np.array([values.mean() if len(values) else 0.0 for values in seen])

    def changes_c(self, time_s: float, disturbances_c: Floats, times_s: Floats) -> Floats:
        """How far each zone's disturbance will be from its present value, at each time."""
        columns = []
        for signal, now_c in zip(self._signals, disturbances_c.tolist(), strict=True):
            signal.observe(time_s, now_c)
            if signal.days.complete:
                columns.append(signal.expected(time_s, times_s) - now_c)
            else:
                mean_c = np.append(signal.days.values, now_c).mean()
                columns.append((mean_c - now_c) * (1 - signal.fading(times_s)))
        return np.column_stack(columns)


class Margins:
    """Runs the model open loop for a while, over and over, and notes each excursion too."""

    def __init__(self, system: StateSpace, periods: int, horizon: int) -> None:
        """Each trial lasts `periods`. Their errors are averaged over about `horizon` periods."""
        self._share = periods / horizon
        self._system, self._periods = system, periods
        self._variances = np.full((2, system.layout.zones), FIRST_ERROR_C**2)
        self._state: Floats | None = None
        self._left = 0
        self._learned_c, self._areas_c = np.zeros((2, *self._variances.shape))
        self._kept = 1 - 1 / (LEARNED_HORIZONS * horizon)
        self._parts_per_period = PARTS / horizon

    @property
    def inside_c(self) -> Floats:
        """By zone: a row for the lower bound, from errors on the cold side, and for the upper."""
        return (MARGIN_SIGMAS * np.sqrt(self._variances)).clip(LEAST_MARGIN_C) + self._learned_c

    def learn(self, outside_c: Floats) -> None:
        """Widen a margin by each excursion's area. `outside_c` is as `inside_c`."""
        added_c = self._parts_per_period * outside_c.clip(0)
        areas_c = np.minimum(self._areas_c + added_c, MOST_AT_ONCE_C)
        learned_c = self._kept * self._learned_c + areas_c - self._areas_c
        self._learned_c = learned_c.clip(0, MOST_LEARNED_C)
        self._areas_c = areas_c * (outside_c > 0)

    def inherit(self, predecessor: "Margins") -> None:
        self._variances, self._learned_c = predecessor._variances, predecessor._learned_c

    def restart(self) -> None:
        self._state = None

    def update(self, state: Floats, efforts: Floats, residuals: Floats) -> None:
        """Take the present estimate, and the efforts and residuals of the period that led to it."""
        system = self._system
        if self._state is not None:
            self._state = system.a @ self._state + system.b @ efforts + system.e @ residuals
            self._left -= 1
            if self._left > 0:
                return
            errors_c = np.outer([-1, 1], system.c @ (state - self._state))
            errors_c = errors_c.clip(0, 3 * np.sqrt(self._variances) + FIRST_ERROR_C)  # a window
            self._variances += self._share * (2 * errors_c**2 - self._variances)
        self._state, self._left = state.copy(), self._periods
