"""Put rows in order of time, lay signals on one even grid, and cut it wherever one has a gap."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from edge.arrays import Floats
from edge.errors import InputError
from edge.learn.logs.column import Column

MAX_SAMPLES = 20_000_000
MIN_SAMPLES = 5
GAP_PERIODS = 4.5
"""Up to three missing samples are filled in. More is a gap, which nothing crosses."""
_JITTER = 0.2
_HABIT_STEPS = 8
"""Fewer do not show how often a point reports."""


class Signal(NamedTuple):
    times_s: Floats
    values: Floats
    spans: Floats
    """The start and end of each stretch in which it is known, one after another."""

    def at(self, grid_s: Floats) -> Floats:
        return np.interp(grid_s, self.times_s, self.values)

    def mean(self, grid_s: Floats, period_s: float) -> Floats:
        """The mean over the period from each time, with every value held until the next."""
        times_s = np.append(self.times_s, self.times_s[-1] + 2 * period_s)
        area = np.append(0.0, np.cumsum(self.values * np.diff(times_s)))
        gained = np.interp(grid_s + period_s, times_s, area) - np.interp(grid_s, times_s, area)
        return np.round(gained / period_s, 8)


class Timeline:
    def __init__(self, seconds: pd.Series, of_points: bool) -> None:
        self.of_points = of_points
        self.seconds = seconds.sort_values(kind="stable") if of_points else _straighten(seconds)
        self.seconds -= self.seconds.min()
        self._ranks = pd.Series(np.arange(len(seconds)), self.seconds.index)

    def order(self, values: pd.Series) -> pd.Series:
        """Those that have a time, in its order."""
        return values[self._ranks.reindex(values.index).dropna().sort_values().index]

    def rows_of(self, *columns: Column | None) -> pd.Index:
        rows = self.seconds.index
        return rows[np.any([rows.isin(column.cells.index) for column in columns if column], axis=0)]

    def held(self, values: pd.Series, rows: pd.Index) -> pd.Series:
        """In each of `rows`, the value of that row or else of the last one before it."""
        by_rank = (own := self.order(values)).set_axis(self._ranks[own.index])
        return by_rank.reindex(self._ranks[rows], method="ffill").set_axis(rows)

    def signal(self, values: pd.Series, gap_s: float, silence_s: float) -> Signal:
        """Known between values up to `gap_s` apart, and a point's for `silence_s` after each."""
        values = self.order(values if self.of_points else values.dropna())
        values = values.set_axis(self.seconds[values.index])
        values, longest_s = values[~values.index.duplicated(keep="last")], np.array(gap_s)
        if self.of_points:  # whose last value holds until it is lost, or the log ends
            values = pd.concat([values, pd.Series(np.nan, [self.seconds.max()])])
            values = values[values.ffill(limit=1).notna()]
            longest_s = np.where(values.notna(), max(silence_s, gap_s), gap_s)
        times_s = values.index.to_numpy(float)
        bridged = np.diff(times_s, append=np.nan) <= longest_s
        return Signal(times_s, values.ffill().to_numpy(), times_s[np.diff(bridged, prepend=False)])

    def outside(self, grids: Sequence[Floats], period_s: float) -> pd.Series:
        edges_s = np.ravel([(grid[0], grid[-1] + period_s) for grid in grids]) - 1e-6
        return pd.Series(np.searchsorted(edges_s, self.seconds) % 2 == 0, self.seconds.index)


def common_grids(signals: Sequence[Signal], period_s: float) -> list[Floats]:
    """The times of the samples, in each stretch in which all are known for long enough."""
    edges_s = np.concatenate([signal.spans for signal in signals])
    order = np.argsort(edges_s, kind="stable")
    starts = np.flatnonzero(np.cumsum(np.where(order % 2, -1, 1)) == len(signals))
    starts_s, ends_s = edges_s[order[starts]], edges_s[order[starts + 1]]
    counts = np.floor((ends_s - starts_s) / period_s + 1e-6) + 1
    if counts.sum() > MAX_SAMPLES:
        raise InputError(f"It spans over {MAX_SAMPLES:,} samples of {period_s:g} s. Give a part.")
    spans = zip(starts_s, counts, strict=True)
    return [at_s + period_s * np.arange(count) for at_s, count in spans if count >= MIN_SAMPLES]


def with_silence(point: Column, seconds: pd.Series, joined: bool) -> Column:
    """A point that reports at a steady rate has a gap where it stops. Any other logs changes.

    Such a one holds until its file ends. Beyond, only for as long as it has been seen to.
    """
    own_s = seconds.reindex(point.cells.index).dropna()
    if own_s.max() < 1e8 and 0 < (own_s.diff() < 0).mean() < 0.02:  # a counter, and not a date
        raise InputError(f"Time starts again at data row {own_s.diff().idxmin()}. Split it there.")
    if len(steps := np.diff(np.unique(own_s))) < _HABIT_STEPS:
        return point
    if point.is_polled and np.mean(np.abs(steps / np.median(steps) - 1) < _JITTER) > 0.9:
        return replace(point, silence_s=GAP_PERIODS * np.median(steps))
    return replace(point, silence_s=1.01 * steps.max()) if joined else point


def usual_period_s(seconds: pd.Series) -> float:
    """The mean of the ordinary steps, to three figures."""
    steps = seconds.diff().abs().loc[lambda steps: steps > 0]
    median = steps.quantile(0.5, interpolation="lower")
    return float(f"{steps[steps.between(median / 2, 1.6 * median)].mean():.3g}")


def _straighten(seconds: pd.Series) -> pd.Series:
    """Rising times with no jitter, for the rows of a log that was sampled at a steady rate."""
    newest_first = np.sign(seconds.diff()).sum() < 0
    seconds = _spread_shared_stamps(_put_in_order(seconds[::-1] if newest_first else seconds))
    period_s = usual_period_s(seconds)
    steps = seconds.diff().fillna(0) / period_s
    whole = steps.round()
    on_the_beat = ((steps - whole).abs() < _JITTER) & (whole > 0)
    if on_the_beat[steps > 0].mean() > 0.9:
        steps = whole.where(on_the_beat | (whole > GAP_PERIODS), steps)
    return steps.cumsum() * period_s


def _put_in_order(seconds: pd.Series) -> pd.Series:
    """Sort, but where the logger's clock starts again, keep what follows as a later run."""
    steps, gap_s = seconds.diff(), GAP_PERIODS * usual_period_s(seconds)
    restarts = steps < -gap_s
    if 0 < restarts.mean() < 0.02:
        seconds = seconds + restarts.cumsum() * (seconds.max() - seconds.min() + 2 * gap_s)
    elif restarts.any() and (seconds.duplicated() & (steps != 0)).mean() > 0.6:
        raise InputError(
            "Its times start again and again, as if a part of them were in another column. Give "
            "another --time COL, or --log-period SECONDS."
        )
    return seconds.sort_values(kind="stable")


def _spread_shared_stamps(seconds: pd.Series) -> pd.Series:
    """Where the clock is coarser than the sampling, space each stamp's rows evenly."""
    if seconds.duplicated().mean() < 0.3:
        return seconds
    groups = seconds.groupby(seconds)
    counts = groups.transform("size")
    slots = np.maximum(counts, groups.size().median())
    late_start = (slots - counts).where(seconds == seconds.iloc[0], 0)
    return seconds + usual_period_s(seconds) * (groups.cumcount() + late_start) / slots
