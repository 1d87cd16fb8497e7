"""The ambient and the inputs, past and expected, as the model's regressor takes them."""

import math

import numpy as np

from edge.arrays import Floats
from edge.control.economic.signal import Patterns, RecentDays, Signal
from edge.control.law import AMBIENT, INPUT, NO_OUTLOOK, Outlook
from edge.durations import HOUR_S
from edge.model.manifest import Dynamics
from edge.model.state_space import StateSpace

AMBIENT_MEMORY_S, INPUT_MEMORY_S = 12 * HOUR_S, 2 * HOUR_S
"""How long a forecast's error lasts: a cold spell outlasts a cloud."""
AMBIENT_DEPARTURE_C = 15.0
"""A forecast is believed to this far from the recent days, which a cold front seldom exceeds."""
INPUT_DEPARTURE, INPUT_RANGE = 2.0, 5.0
"""The same for an input, and the limit of its readings, by their effect in spans of the drive."""
EFFECT_PERIODS = 144
"""Effects are compared over this long: half a day in a building. It matters little."""


class Input(Signal):
    """The model takes its mean over each period, with each reading held until the next."""

    def __init__(self, days: RecentDays, usual: float, span: float) -> None:
        """A change by `span` acts as the whole range of the drive does."""
        super().__init__(days, usual, INPUT_MEMORY_S, INPUT_DEPARTURE * span)
        self._low, self._high = usual - INPUT_RANGE * span, usual + INPUT_RANGE * span
        self._opened_s = self._summed_s = math.nan
        self._integral = 0.0

    def observe(self, time_s: float, value: float) -> None:
        self._integrate(time_s)
        super().observe(time_s, min(max(value, self._low), self._high))

    def mean_until(self, time_s: float) -> float:
        """Since the last call."""
        self._integrate(time_s)
        span_s, integral = time_s - self._opened_s, self._integral
        self._opened_s, self._summed_s, self._integral = time_s, time_s, 0.0
        return integral / span_s if span_s > 0 else self.latest

    def _integrate(self, time_s: float) -> None:
        if time_s > self._summed_s:
            self._integral += self.latest * (time_s - self._summed_s)
            self._summed_s = time_s


class Measured:
    def __init__(
        self, dynamics: Dynamics, system: StateSpace, period_s: float, spans: Floats, days: Patterns
    ) -> None:
        """`spans` is each zone's range of effort."""
        layout, self._period_s = dynamics.layout, period_s
        self.ambient = Signal(
            days[AMBIENT], dynamics.ambient_c, AMBIENT_MEMORY_S, AMBIENT_DEPARTURE_C
        )
        """It is kept even if the model has no use for it, since the power may depend on it."""
        first = int(layout.ambient)
        input_spans = _input_spans(system, spans) if layout.inputs else []
        channels = [INPUT + name for name in layout.inputs]
        input_days = [days[channel] for channel in channels]
        self._inputs = list(map(Input, input_days, dynamics.input_means, input_spans))
        self.by_channel: dict[str, Signal] = dict(zip(channels, self._inputs, strict=True))
        self.by_channel[AMBIENT] = self.ambient
        self._modelled = [AMBIENT] * first + channels
        self._by_input = system.signal_jacobian[:, first : layout.signals]
        self._rows = np.zeros((layout.signal_lags, layout.signals))
        """The signals in the present period, as they were expected, and in those before it."""
        self.dynamic = bool(layout.inputs) or layout.signal_lags > 1
        """Whether `end_period` must be called."""
        self.outlook: Outlook = NO_OUTLOOK
        self._time_s = 0.0

    def inherit(self, predecessor: "Measured") -> None:
        for channel in self.by_channel.keys() & predecessor.by_channel:
            self.by_channel[channel].inherit(predecessor.by_channel[channel])
        if (self._modelled, self._rows.shape) == (predecessor._modelled, predecessor._rows.shape):
            self._rows = predecessor._rows

    def end_period(self, time_s: float) -> Floats:
        """What the inputs added to each zone's change of temperature, beyond what was expected."""
        assumed = self._rows[0, self._rows.shape[1] - len(self._inputs) :]
        means = np.array([signal.mean_until(time_s) for signal in self._inputs])
        measured = [signal.read_at_s >= self._time_s for signal in self._inputs]
        misses = np.where(measured, means - assumed, 0.0)
        assumed += misses
        self._rows[1:] = self._rows[:-1].copy()
        return self._by_input @ misses

    def begin_period(self, time_s: float, outlook: Outlook, restarted: bool) -> None:
        self._time_s, self.outlook = time_s, outlook
        self._rows[: None if restarted else 1] = self._expected(np.zeros(1))

    def ambients_c(self, steps: Floats) -> Floats:
        times_s = self._time_s + self._period_s * steps
        return self.ambient.expected(self._time_s, times_s, self.outlook.get(AMBIENT))

    @property
    def present(self) -> Floats:
        """The regressor's signals in the present period."""
        return self._rows.ravel()

    def ahead(self, steps: Floats) -> Floats:
        """The regressor's signals at each of these steps, which start at 0 and rise."""
        lags = len(self._rows)
        known = np.append(np.arange(1.0 - lags, 0), steps)
        table = np.vstack([self._rows[:0:-1], self._expected(steps)])
        columns = [np.interp(steps - lag, known, row) for lag in range(lags) for row in table.T]
        return np.reshape(columns, (-1, len(steps))).T

    def _expected(self, steps: Floats) -> Floats:
        """A row for each step: the ambient at its start, and each input at its middle."""
        table = np.empty((len(self._modelled), len(steps)))
        middles_s = self._time_s + self._period_s * (steps + 0.5)
        for row, channel in zip(table, self._modelled, strict=True):
            if channel == AMBIENT:
                row[:] = self.ambients_c(steps)
            else:
                signal, given = self.by_channel[channel], self.outlook.get(channel)
                seen = np.hstack([signal.latest, signal.days.values, given.values if given else []])
                expected = signal.expected(self._time_s, middles_s, given)
                row[:] = expected.clip(np.nanmin(seen), np.nanmax(seen))  # no sun below zero
        return table.T


def _input_spans(system: StateSpace, effort_spans: Floats) -> list[float]:
    """The step in each input whose response peaks as high as that to the whole range of the drive.

    The coefficients of successive lags nearly cancel, so only the responses can be compared.
    """
    layout = system.layout
    by_lag = system.signal_jacobian.reshape(layout.zones, layout.signal_lags, layout.signals)
    residuals = by_lag.cumsum(axis=1)[..., int(layout.ambient) :]
    states = [np.zeros((system.size, len(layout.inputs)))]
    for step in range(EFFECT_PERIODS):
        residual = residuals[:, min(step, layout.signal_lags - 1)]
        states.append(system.a @ states[-1] + system.e @ residual)
    input_peaks_c = np.abs(system.c @ np.array(states)).max(axis=0)
    drive_peaks_c = np.abs(system.step_response(EFFECT_PERIODS) @ effort_spans).max(axis=0)
    shares = input_peaks_c / drive_peaks_c[:, None].clip(1e-12)
    return (1 / shares.max(axis=0).clip(1e-9)).tolist()
