"""The ambient and the inputs, past and expected, as the model's regressor takes them."""

import math

import numpy as np

from edge.arrays import Floats
from edge.control.economic.signal import Patterns, RecentDays, Signal
from edge.control.horizon import Horizon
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
        self, dynamics: Dynamics, horizon: Horizon, period_s: float, spans: Floats, days: Patterns
    ) -> None:
        """`spans` is each zone's range of effort."""
        layout, system, self._period_s = dynamics.layout, horizon.system, period_s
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
        self._now, self._steps = layout.signal_lags - 1, np.arange(float(horizon.steps))
        self._table = np.zeros((self._now + horizon.steps, layout.signals))
        """The signals, oldest first: in past periods, and from row `_now` as they are expected."""
        self._lagged = _lagged(self._table.shape, layout.signal_lags)
        self.dynamic = bool(layout.inputs) or layout.signal_lags > 1
        """Whether `end_period` must be called."""
        self.outlook: Outlook = NO_OUTLOOK
        self._time_s = 0.0

    def inherit(self, predecessor: "Measured") -> None:
        for channel in self.by_channel.keys() & predecessor.by_channel:
            self.by_channel[channel].inherit(predecessor.by_channel[channel])
        if (self._modelled, self._now) == (predecessor._modelled, predecessor._now):
            self._table[: self._now + 1] = predecessor._table[: self._now + 1]

    def end_period(self, time_s: float) -> Floats | float:
        """What the inputs added to each zone's change of temperature, beyond what was expected."""
        misses_c = self._take_means(time_s) if self._inputs else 0.0
        self._table[: self._now] = self._table[1 : self._now + 1]
        return misses_c

    def begin_period(self, time_s: float, outlook: Outlook, restarted: bool) -> None:
        self._time_s, self.outlook = time_s, outlook
        self._expect(self._steps, self._table[self._now :])
        if restarted:
            self._table[: self._now] = self._table[self._now]

    def ambients_c(self, steps: Floats) -> Floats:
        times_s = self._time_s + self._period_s * steps
        return self.ambient.expected(self._time_s, times_s, self.outlook.get(AMBIENT))

    @property
    def present(self) -> Floats:
        """The regressor's signals in the present period."""
        return self._table.take(self._lagged[0])

    @property
    def coming(self) -> Floats:
        """The same at each step of the horizon."""
        return self._table.take(self._lagged)

    def ahead(self, periods: int) -> Floats:
        """The same for any number of steps."""
        table = np.pad(self._table[: self._now], [(0, periods), (0, 0)])
        self._expect(np.arange(float(periods)), table[self._now :])
        return table.take(_lagged(table.shape, self._now + 1))

    def _take_means(self, time_s: float) -> Floats:
        assumed = self._table[self._now, -len(self._inputs) :]
        means = np.array([signal.mean_until(time_s) for signal in self._inputs])
        measured = [signal.read_at_s >= self._time_s for signal in self._inputs]
        misses = np.where(measured, means - assumed, 0.0)
        assumed += misses
        return self._by_input @ misses

    def _expect(self, steps: Floats, table: Floats) -> None:
        """Fill in a row for each step: the ambient at its start, and each input at its middle."""
        for index, channel in enumerate(self._modelled):
            if channel == AMBIENT:
                table[:, index] = self.ambients_c(steps)
            else:
                signal, given = self.by_channel[channel], self.outlook.get(channel)
                seen = np.hstack([signal.latest, signal.days.values, given.values if given else []])
                middles_s = self._time_s + self._period_s * (steps + 0.5)
                expected = signal.expected(self._time_s, middles_s, given)
                table[:, index] = expected.clip(np.nanmin(seen), np.nanmax(seen))  # no negative sun


def _lagged(shape: tuple[int, ...], lags: int) -> np.ndarray:
    """For each row of a table that has so many lags, their places in it, newest first."""
    places = np.arange(math.prod(shape)).reshape(shape)
    return np.hstack([places[lags - 1 - lag : len(places) - lag] for lag in range(lags)])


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
