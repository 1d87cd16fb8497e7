"""What training finds for one zone. See "Model" in docs/theory.md.

What cannot be negative in a thermal rig is kept as its logarithm, so no weights give a wrong sign.
"""

import itertools
from typing import NamedTuple

import numpy as np

from edge.arrays import Floats


class Weights(NamedTuple):
    log_lags: Floats
    log_disturbances: Floats
    log_gains: Floats
    """The steady rise for a unit of effort, and the share of that which skips the first lag."""
    log_links: Floats
    """The conductance from each neighbour and the ambient to each lag, over all other losses'."""
    inputs: Floats
    """The steady rise for a standard deviation of each input, before each lag."""
    rest_c: Floats
    """The undriven rise above the usual ambient."""
    waste: Floats
    """Heat into the slow mass, in efforts, for the square of the effort's swing about its mean.

    A Peltier's current warms its sink whichever way it flows. It comes with the network.
    """

    log_delay: Floats
    log_crossings: Floats
    """The effect of each neighbour's effort, as a share of that of the zone's own."""
    curve: Floats
    """The coefficients of `Heat.shapes` in the log of the actuator's slope."""
    hidden: Floats
    hidden_bias: Floats
    output: Floats
    """A row for the heat that the network adds, and one for its change of the effort's gain."""

    def flat(self) -> Floats:
        return np.concatenate([array.ravel() for array in self])

    def split(self, flat: Floats) -> "Weights":
        """Views of `flat`, shaped like these weights."""
        pairs = zip(self, itertools.accumulate(array.size for array in self), strict=True)
        return Weights(*(flat[end - like.size : end].reshape(like.shape) for like, end in pairs))

    @property
    def in_chain(self) -> int:
        """How many come before `log_delay`. The rest are those of `Heat`."""
        return sum(array.size for array in self[: self._fields.index("log_delay")])
