"""The array type that the numerical modules share."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]


def bridged(values: Floats) -> Floats:
    """With straight lines across the values that are not finite. At least one must be."""
    rows, known = np.arange(len(values)), np.isfinite(values)
    return np.interp(rows, rows[known], values[known])
