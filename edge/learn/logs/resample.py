"""Lay signals on one even grid, and cut it into records wherever one of them has a gap."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from edge.arrays import Floats
from edge.errors import InputError
from edge.learn.record import Record

MAX_SAMPLES = 20_000_000
MIN_SAMPLES = 5


@dataclass(frozen=True)
class Signal:
    times_s: Floats
    values: Floats
    bridged: NDArray[np.bool_]
    """Whether the signal is known from each sample to the next. The last is False."""

    @classmethod
    def sampled(cls, times_s: pd.Series, values: pd.Series, gap_s: float) -> "Signal":
        """Known between samples that are at most `gap_s` apart."""
        times, numbers = _align(times_s, values.dropna())
        return cls(times, numbers, np.diff(times, append=np.inf) <= gap_s)

    @classmethod
    def on_change(
        cls, times_s: pd.Series, values: pd.Series, gap_s: float, silence_s: float
    ) -> "Signal":
        """Known for `silence_s` after each change, unless it is unavailable for over `gap_s`."""
        times, numbers = _align(times_s, values)
        times, numbers = np.append(times, times_s.max()), np.append(numbers, np.nan)
        good = ~np.isnan(numbers)
        keep = good | np.append(False, good[:-1])  # the last value holds until it is lost
        times, good, held = times[keep], good[keep], pd.Series(numbers[keep]).ffill().to_numpy()
        return cls(times, held, np.diff(times, append=np.inf) < np.where(good, silence_s, gap_s))

    def spans(self) -> Floats:
        """The start and end of each unbroken stretch, as rows."""
        edges = np.flatnonzero(np.diff(self.bridged, prepend=False))
        return self.times_s[edges].reshape(-1, 2)

    def at(self, grid_s: Floats) -> Floats:
        return np.interp(grid_s, self.times_s, self.values)

    def mean_after(self, grid_s: Floats, period_s: float) -> Floats:
        """The mean over the period from each time, with every value held until the next."""
        times_s = np.append(self.times_s, self.times_s[-1] + 2 * period_s)
        area = np.append(0.0, np.cumsum(self.values * np.diff(times_s)))
        gained = np.interp(grid_s + period_s, times_s, area) - np.interp(grid_s, times_s, area)
        return np.round(gained / period_s, 8)


@dataclass(frozen=True)
class Signals:
    """Those of one log, as `Record` has them."""

    temperatures: Sequence[Signal]
    drives: Sequence[Sequence[Signal]]
    """For each zone, those whose sum is its drive."""
    ambient: Signal | None
    inners: Mapping[int, Signal]
    inputs: Mapping[str, Signal]
    power: Signal | None

    def spans(self, period_s: float) -> Floats:
        """The start and end of each stretch in which all are known, if it is long enough."""
        every = [*self.temperatures, *chain(*self.drives), self.ambient, self.power]
        spans = _common_spans([*filter(None, every), *self.inners.values(), *self.inputs.values()])
        return spans[_samples_in(spans, period_s) >= MIN_SAMPLES]

    def records(self, spans: Floats, period_s: float) -> list[Record]:
        counts = _samples_in(spans, period_s)
        if counts.sum() > MAX_SAMPLES:
            raise InputError(
                f"It spans over {MAX_SAMPLES:,} samples of {period_s:g} s. Give a part."
            )
        grids = [at + period_s * np.arange(n) for at, n in zip(spans[:, 0], counts, strict=True)]
        grid_s = np.concatenate(grids)

        def mean(signal: Signal) -> Floats:
            return signal.mean_after(grid_s, period_s)

        whole = Record(
            period_s,
            np.column_stack([signal.at(grid_s) for signal in self.temperatures]),
            np.column_stack([sum(map(mean, parts)) for parts in self.drives]).clip(-1, 1),
            self.ambient.at(grid_s) if self.ambient else None,
            inputs={name: mean(signal) for name, signal in self.inputs.items()},
            powers_w=mean(self.power) if self.power else None,
            inners_c={zone: signal.at(grid_s) for zone, signal in self.inners.items()},
        )
        ends = np.cumsum(counts).astype(int)
        return [whole[end - len(grid) : end] for end, grid in zip(ends, grids, strict=True)]


def _samples_in(spans: Floats, period_s: float) -> Floats:
    return np.floor((spans[:, 1] - spans[:, 0]) / period_s + 1e-6) + 1


def _align(times_s: pd.Series, values: pd.Series) -> tuple[Floats, Floats]:
    times_s = times_s[times_s.index.isin(values.index)]
    return times_s.to_numpy(float), values[times_s.index].to_numpy(float)


def _common_spans(signals: Sequence[Signal]) -> Floats:
    edges = np.concatenate([signal.spans() for signal in signals]).ravel()
    order = np.argsort(edges, kind="stable")
    depth = np.cumsum(np.where(order % 2, -1, 1))
    starts = np.flatnonzero(depth == len(signals))
    return np.column_stack([edges[order[starts]], edges[order[starts + 1]]])
