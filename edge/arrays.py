"""The array type that the numerical modules share."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
