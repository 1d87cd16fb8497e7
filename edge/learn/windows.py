"""Cut records into the windows that a model is trained and validated on."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from edge.arrays import Floats
from edge.learn.record import Record
from edge.model.manifest import AMBIENT, Layout
from edge.model.rollout import WARM_UP

FOLDS = 6
HELD_OUT = FOLDS
"""The label of the samples that are never a training target, and give the reported error."""
_LABELS = np.array([0, 1, 2, HELD_OUT, 3, 4, 5])
_OUTSIDE = -1
STEP_WEIGHT_OFFSET = 4
"""The error j steps ahead has a weight of 1/√(j + this) in training."""


@dataclass(frozen=True)
class Windows:
    """Unless it says otherwise, each array is indexed by sample, then window, then channel."""

    period_s: float
    readings_c: Floats
    targets_c: Floats
    """The temperatures after `readings_c`."""
    knots: Floats
    segment_drives: Floats
    """The part of the drive within each segment between the `knots`.

    It is indexed by sample, zone, segment and window. The effort is the sum of these parts, each
    times its segment's slope.
    """
    lead_in: int
    """How many samples before the readings `segment_drives` starts."""
    signal_names: tuple[str, ...]
    signals: Floats
    labels: np.ndarray
    weights: Floats
    """Of each target's error. Their squares sum to one, so weighted errors give an RMS."""
    step_weights: Floats
    """How much each step ahead counts in training."""
    samples: int

    def select(self, *labels: int, uniform: bool = False) -> Self:
        """The windows with targets of these labels. `uniform` ignores `step_weights`."""
        chosen = np.isin(self.labels, labels)
        step_weights = np.ones(len(chosen)) if uniform else self.step_weights
        weights = (chosen * step_weights[:, None])[..., None] * np.ones(self.zones)
        return replace(
            self,
            weights=weights / np.linalg.norm(weights),
            samples=round(self.samples * chosen.sum() / (self.labels != _OUTSIDE).sum()),
        ).part(np.flatnonzero(chosen.any(axis=0)))

    def training(self) -> Self:
        return self.select(*range(FOLDS))

    def whole(self, uniform: bool = False) -> Self:
        return self.select(*range(FOLDS), HELD_OUT, uniform=uniform)

    def part(self, kept: np.ndarray) -> Self:
        """These windows, with their weights as they are."""
        if len(kept) == self.count:
            return self
        arrays = "readings_c", "targets_c", "signals", "labels", "weights"
        return replace(
            self,
            **{name: getattr(self, name).take(kept, axis=1) for name in arrays},
            segment_drives=self.segment_drives.take(kept, axis=-1),
        )

    def fold(self, label: int) -> Self:
        """Only the targets of this label, so the folds' squared errors sum to the whole's."""
        chosen = self.labels == label
        only = replace(self, weights=self.weights * chosen[..., None])
        return only.part(np.flatnonzero(chosen.any(axis=0)))

    def first_steps(self, count: int) -> Self:
        """With weight only on the start of each forecast."""
        weights = self.weights.copy()
        weights[count:] = 0
        return replace(self, weights=weights / np.linalg.norm(weights))

    def sparse(self, most: int) -> Self:
        """At most this many windows, evenly spread, which stand for them all."""
        few = self.part(np.linspace(0, self.count - 1, min(most, self.count)).astype(int))
        return replace(few, weights=few.weights / np.linalg.norm(few.weights))

    def segments_of(self, layout: Layout) -> Floats:
        return self.segment_drives[self.lead_in - layout.past_drives :]

    def signals_of(self, layout: Layout) -> Floats:
        return self.signals[..., [self.signal_names.index(name) for name in layout.signal_names]]

    def error_c(self, forecast_c: Floats) -> float:
        error_c = float(np.linalg.norm(self.weights * (forecast_c - self.targets_c)))
        return error_c if np.isfinite(error_c) else np.inf

    def errors_by_step_c(self, forecast_c: Floats) -> Floats:
        squares = (self.weights * (forecast_c - self.targets_c)) ** 2
        return np.sqrt(squares.sum(axis=(1, 2)) / (self.weights**2).sum(axis=(1, 2)).clip(1e-12))

    @property
    def count(self) -> int:
        return self.readings_c.shape[1]

    @property
    def zones(self) -> int:
        return self.readings_c.shape[2]


def cut_windows(
    records: Sequence[Record],
    factor: int,
    horizon: int,
    lead_in: int,
    knots: Floats,
    most: int,
    steps: int | None = None,
) -> Windows:
    """Up to `most` windows, at `factor` times the records' period and in every phase of it.

    Their forecasts stop after `steps`, if given. The samples' labels do not depend on that.
    """
    steps = steps or horizon
    lengths = np.array([len(record) for record in records])
    firsts = np.cumsum(lengths) - lengths
    room = (lengths - WARM_UP * factor).clip(0)
    picks = np.linspace(0, room.sum() - 1, min(most, room.sum())).astype(int)
    owner = np.searchsorted(np.cumsum(room), picks, side="right")
    starts = firsts[owner] + picks - (np.cumsum(room) - room)[owner]
    first, last = firsts[owner], firsts[owner] + lengths[owner] - 1
    wanted = starts + factor * np.arange(-lead_in, WARM_UP + steps)[:, None]
    rows = wanted.clip(first, last)

    temperatures_c = np.concatenate([record.temperatures_c for record in records])[rows[lead_in:]]
    drives = np.concatenate([record.drives for record in records])
    offsets = np.linspace(0, factor - 1, min(factor, 64)).round().astype(int)
    within = (wanted[:-1] + offsets[:, None, None]).clip(first, last)
    segment_drives = sum(_split_by_segment(drives[each], knots) for each in within)
    names = tuple(records[0].signals)
    signals = np.empty((WARM_UP + steps - 1, len(starts), len(names)))
    for index, name in enumerate(names):
        values = np.concatenate([record.signals[name] for record in records])
        signals[..., index] = values[within[: 1 if name == AMBIENT else None, lead_in:]].mean(0)

    targets = slice(lead_in + WARM_UP, None)
    rounds = np.clip(room.sum() // (horizon * factor * len(_LABELS)), 1, 4)
    place = (rows[targets] - starts + picks - WARM_UP * factor) / room.sum()
    labels = _LABELS[(place * rounds * len(_LABELS)).astype(int) % len(_LABELS)]
    return Windows(
        period_s=factor * records[0].period_s,
        readings_c=temperatures_c[:WARM_UP],
        targets_c=temperatures_c[WARM_UP:],
        knots=knots,
        segment_drives=np.moveaxis(np.divide(segment_drives, len(within)), 1, -1).astype("f4", "C"),
        lead_in=lead_in,
        signal_names=names,
        signals=signals,
        labels=np.where(wanted[targets] <= last, labels, _OUTSIDE),
        weights=np.zeros(0),
        step_weights=1 / np.sqrt(np.arange(steps) + STEP_WEIGHT_OFFSET),
        samples=min(int(lengths.sum()) // factor, len(starts) * steps),
    )


def _split_by_segment(drives: Floats, knots: Floats) -> Floats:
    lows, highs = knots[:-1], knots[1:]
    return drives[..., None].clip(lows, highs) - np.clip(0, lows, highs)
