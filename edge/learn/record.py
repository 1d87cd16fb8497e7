"""Measurements in the form that fitting takes, whatever file they came from."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import numpy as np

from edge.arrays import Floats
from edge.model.manifest import AMBIENT

Resample = Callable[[Floats], Floats]


@dataclass(frozen=True)
class Record:
    """An unbroken stretch of evenly spaced, finite samples. A long gap starts a new record.

    A temperature is the value at sample k. Anything else is the mean from sample k to k + 1.
    """

    period_s: float
    temperatures_c: Floats
    """A row for each sample and a column for each zone, as in `drives`."""
    drives: Floats
    """From -1 to 1; positive heats."""
    ambients_c: Floats | None = None
    inputs: Mapping[str, Floats] = field(default_factory=dict)
    """Measured disturbances by name, each in its own unit."""
    powers_w: Floats | None = None
    """The metered electric power of the whole plant."""
    inners_c: Mapping[int, Floats] = field(default_factory=dict)
    """The readings of inner sensors, by their zone's column."""
    of_a_building: bool = False
    """Known to be of rooms that were under control, so that the drive's sign is proven too."""

    def __len__(self) -> int:
        return len(self.temperatures_c)

    def __getitem__(self, span: slice | np.ndarray) -> "Record":
        return self._mapped(self.period_s, lambda values: values[span], lambda means: means[span])

    @property
    def signals(self) -> dict[str, Floats]:
        """The ambient, if there is one, and then the inputs."""
        return ({} if self.ambients_c is None else {AMBIENT: self.ambients_c}) | dict(self.inputs)

    def thinned(self, factor: int) -> "Record":
        """Decimate: every `factor`-th sample, with the means between them."""
        count = len(self) // factor
        return self._mapped(
            factor * self.period_s,
            lambda values: values[: count * factor : factor],
            lambda means: means[: count * factor].reshape(count, factor, *means.shape[1:]).mean(1),
        )

    def resampled(self, period_s: float) -> "Record":
        """At any period. Temperatures are interpolated, and each mean keeps its integral."""
        ratio = period_s / self.period_s
        edges = ratio * np.arange(int(len(self) / ratio) + 1)

        def at(places: Floats, values: Floats) -> Floats:
            rows = np.arange(len(values))
            return np.apply_along_axis(lambda column: np.interp(places, rows, column), 0, values)

        def averaged(means: Floats) -> Floats:
            integral = np.insert(means.cumsum(axis=0), 0, 0, axis=0)
            return np.diff(at(edges, integral), axis=0) / ratio

        return self._mapped(period_s, lambda values: at(edges[:-1], values), averaged)

    def _mapped(self, period_s: float, sampled: Resample, averaged: Resample) -> "Record":
        return Record(
            period_s,
            sampled(self.temperatures_c),
            averaged(self.drives),
            None if self.ambients_c is None else sampled(self.ambients_c),
            {name: averaged(means) for name, means in self.inputs.items()},
            None if self.powers_w is None else averaged(self.powers_w),
            {zone: sampled(values) for zone, values in self.inners_c.items()},
            self.of_a_building,
        )
