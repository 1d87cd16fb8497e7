"""Inner sensors, such as a fridge's air, as further states of the model that the MPC bounds.

Each adds x(k), x(k-1) and a constant forcing, which holds the bias, the ambient's part and an
integral of the innovations. The zones do not depend on them: their model has that mass as a lag.
"""

from collections.abc import Sequence

import numpy as np

from edge.arrays import Floats
from edge.control.estimator import Estimator
from edge.control.law import INNER, Reading, Zone, latest_values
from edge.model.manifest import Dynamics
from edge.model.state_space import StateSpace

FORCING_GAIN = 0.3
"""The most of each innovation that goes to the forcing. Above 1 it would ring.

A slow sensor's gets less, so that no forecast moves by more than the innovation.
"""


class WithInners(StateSpace):
    """It has the inner sensors that both the model knows and the rig bounds. There may be none."""

    def __init__(self, dynamics: Dynamics, jacobian: Floats, zones: Sequence[Zone]) -> None:
        super().__init__(dynamics.layout, jacobian)
        self.inners = [inner for inner in dynamics.inners if zones[inner.zone].inner_c]
        self.inner_bounds_c = np.reshape(
            [zones[each.zone].inner_c for each in self.inners], (-1, 2)
        )
        base, count, added = self.size, len(zones), 3 * len(self.inners)
        self.size += added
        self.inner = slice(base, self.size)
        self.a = np.pad(self.a, (0, added))
        self.b = np.pad(self.b, ((0, added), (0, 0)))
        self.c = np.eye(count, self.size)
        self.e = self.c.T
        self.c_inner = np.eye(self.size)[self.inner][::3]
        self.to_regressor = np.insert(self.to_regressor, [base] * added, 0, axis=1)
        for row, inner in zip(range(base, self.size, 3), self.inners, strict=True):
            self.a[row : row + 3, row : row + 3] = np.array([[*inner.own, 1], [1, 0, 0], [0, 0, 1]])
            self.a[row, :count] = inner.zones
            self.b[row], self.a[row, self.past][:count] = inner.efforts


class InnerObserver:
    def __init__(self, system: WithInners, estimator: Estimator, zones: Sequence[Zone]) -> None:
        self._system, self._estimator = system, estimator
        self._channels = [INNER + zones[inner.zone].name for inner in system.inners]
        self._offsets_c = [0.0] * len(system.inners)

    def correct(self, readings: Sequence[Reading], ambient_c: float, restarted: bool) -> None:
        """A reading replaces the estimate. With none, the model runs on."""
        system, latest_c = self._system, latest_values(readings)
        states = self._estimator.state[system.inner].reshape(-1, 3).copy()
        for index, (inner, state) in enumerate(zip(system.inners, states, strict=True)):
            reading_c = latest_c.get(self._channels[index])
            if restarted:
                state[:2] = self._estimator.state[inner.zone] if reading_c is None else reading_c
            elif reading_c is not None:
                innovation_c = reading_c - state[0]
                self._offsets_c[index] += min(FORCING_GAIN, 1 - sum(inner.own)) * innovation_c
                state[:2] += innovation_c  # both, or it would be taken for a slope
            state[2] = inner.bias + inner.ambient * ambient_c + self._offsets_c[index]
        self._estimator.overwrite(system.inner, states.ravel())
