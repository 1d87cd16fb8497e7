"""The records at the model's period, end to end, as training and scoring take them."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from edge.arrays import Floats
from edge.learn.record import Record
from edge.model.manifest import Curve, Layout, ZoneEntry

MAX_SAMPLES, MAX_RECORDS = 8000, 40
"""Training's time grows with each. A model has too few weights to gain from more."""
CURVE_SEGMENTS = 12
"""For heating, and as many for cooling."""


@dataclass(frozen=True, eq=False)
class Samples:
    """Each array has a row for each sample. Before its first, a record is taken to have stood."""

    period_s: float
    temperatures_c: Floats
    knots: Floats
    segment_drives: Floats
    """By sample, zone and segment: the mean part of the drive that lay between two `knots`.

    The effort is the sum of these parts, each times its segment's slope.
    """
    signal_names: tuple[str, ...]
    signals: Floats
    firsts: np.ndarray
    """The row at which each record starts."""
    of_a_building: bool = False

    def __len__(self) -> int:
        return len(self.temperatures_c)

    @property
    def zones(self) -> int:
        return self.temperatures_c.shape[1]

    @cached_property
    def drives(self) -> Floats:
        return self.segment_drives.sum(axis=2)

    @cached_property
    def owners(self) -> np.ndarray:
        """Each sample's record."""
        return np.searchsorted(self.firsts, np.arange(len(self)), side="right") - 1

    @cached_property
    def ages(self) -> np.ndarray:
        """How many samples of its record come before each."""
        return np.arange(len(self)) - self.firsts[self.owners]

    @cached_property
    def remaining(self) -> np.ndarray:
        """And how many come after."""
        return np.append(self.firsts[1:], len(self))[self.owners] - np.arange(len(self)) - 1

    def lagged(self, values: Floats, count: int, first: int = 0) -> Floats:
        """`values` as they were `first`, `first` + 1, … periods earlier, on a new first axis."""
        lags = np.arange(first, first + count)[:, None]
        return values.take(np.arange(len(self)) - np.minimum(lags, self.ages), axis=0)

    def swings(self, values: Floats) -> Floats:
        """How often each column crosses three standard deviations, in steps too long for noise."""
        stride = max(len(self) // 200, 1)
        travels = np.abs(np.diff(values[::stride], axis=0)).sum(axis=0)
        return travels / (3 * values.std(axis=0) + 1e-12)

    def efforts(self, curves: Sequence[Curve]) -> Floats:
        return np.einsum("nzs,zs->nz", self.segment_drives, [curve.slopes for curve in curves])

    def regressors(self, layout: Layout) -> Floats:
        """With the drives for efforts."""
        parts = (
            self.lagged(self.temperatures_c, layout.lags),
            self.lagged(self.drives, layout.drive_lags, layout.delay),
            self.lagged(self.signals, layout.signal_lags),
        )
        return np.hstack([lag for part in parts for lag in part])


def knots_of(zones: Sequence[ZoneEntry]) -> Floats:
    ends = min(zone.min_drive for zone in zones), max(zone.max_drive for zone in zones)
    return np.unique([np.linspace(0, end, CURVE_SEGMENTS + 1) for end in ends]) + 0.0


def samples_of(records: Sequence[Record], factor: int, knots: Floats) -> Samples:
    """At `factor` times the records' period."""
    records = _liveliest([record for record in records if len(record) >= 2 * factor], factor)
    thinned = [record.thinned(factor) for record in records]
    names, lengths = tuple(records[0].signals), list(map(len, thinned))
    signals = [np.reshape([r.signals[name] for name in names], (-1, len(r))) for r in thinned]
    return Samples(
        period_s=factor * records[0].period_s,
        temperatures_c=np.concatenate([record.temperatures_c for record in thinned]),
        knots=knots,
        segment_drives=np.concatenate([_by_segment(r.drives, factor, knots) for r in records]),
        signal_names=names,
        signals=np.hstack(signals).T,
        firsts=np.cumsum(lengths) - lengths,
    )


def _liveliest(records: Sequence[Record], factor: int) -> Sequence[Record]:
    """All of them, or of too much data the pieces in which drive and temperature move most."""
    if sum(map(len, records)) <= MAX_SAMPLES * factor and len(records) <= MAX_RECORDS:
        return records
    longest = MAX_SAMPLES * factor // 8
    pieces = [r[at : at + longest] for r in records for at in range(0, len(r) - factor, longest)]
    movement = [len(p) * p.drives.std(axis=0) @ p.temperatures_c.std(axis=0) for p in pieces]
    ranked = np.argsort(np.negative(movement))[:MAX_RECORDS]
    fitting = np.cumsum([len(pieces[index]) for index in ranked]) <= MAX_SAMPLES * factor
    return [pieces[index] for index in sorted(ranked[fitting])]


def _by_segment(drives: Floats, factor: int, knots: Floats) -> Floats:
    periods = drives[: len(drives) // factor * factor].reshape(-1, factor, drives.shape[1])
    parts = [
        periods.clip(low, high).mean(axis=1) - np.clip(0, low, high)
        for low, high in itertools.pairwise(knots)
    ]
    return np.stack(parts, axis=-1)
