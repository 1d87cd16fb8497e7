"""Measurements in the form that fitting takes, whatever file they came from."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Record:
    """An unbroken stretch of evenly spaced, finite samples. A long gap starts a new record."""

    period_s: float
    temperatures_c: NDArray[np.float64]
    drives: NDArray[np.float64]
    """From -1 to 1; positive heats. `drives[k]` is the mean from sample k to sample k + 1."""
    ambients_c: NDArray[np.float64] | None = None

    def __len__(self) -> int:
        return len(self.temperatures_c)

    def __getitem__(self, span: slice) -> "Record":
        ambients_c = None if self.ambients_c is None else self.ambients_c[span]
        return Record(self.period_s, self.temperatures_c[span], self.drives[span], ambients_c)
