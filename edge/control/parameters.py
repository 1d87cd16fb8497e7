"""The parameter vector z, on which every matrix of `Horizon` acts.

It is packed so that a prediction is one matrix product. Anyone may read it, and each part has one
writer:

    state       x  Estimator   temperatures, disturbance and past efforts
    residuals   r  ModelLaw    what the linearisation leaves out, at each step of the horizon
    moves       v  Mpc         the latest plan
    targets     t  Mpc         the temperature wanted at each step past the dead time
    requested      ModelLaw    the effort decided in the last period
    applied        ModelLaw    the mean effort that the actuator gave in the last period
"""

from typing import NamedTuple

import numpy as np

from edge.arrays import Floats


class Parts(NamedTuple):
    """Where each part lies in z. Within a part, the zone varies fastest."""

    state: slice
    residuals: slice
    moves: slice
    targets: slice
    requested: slice
    applied: slice


class Parameters:
    def __init__(self, parts: Parts) -> None:
        storage = np.zeros(parts[-1].stop)
        self._unclaimed = {name: storage[part] for name, part in parts._asdict().items()}
        self.vector = storage.view()
        """All of z, read-only and always current."""
        self.vector.flags.writeable = False

    def claim(self, part: str) -> Floats:
        """The only writable view of a part. A second claim raises KeyError."""
        return self._unclaimed.pop(part)
