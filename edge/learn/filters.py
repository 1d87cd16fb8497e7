"""A recursive filter. scipy.signal has one, but takes a tenth of a whole fit to import."""

import numpy as np
from scipy.linalg import lapack

from edge.arrays import Floats


def through_poles(denominator: Floats, columns: Floats) -> Floats:
    """Each column through 1/(a₀ + a₁·z⁻¹ + …), from rest, as a banded triangular solve."""
    bands = np.repeat(denominator[:, None], len(columns), axis=1)
    return lapack.dtbtrs(bands, columns, uplo="L")[0]
