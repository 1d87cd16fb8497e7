"""A model's linearisation as x(k+1) = a·x + b·effort + e·residual, and reading = c·x.

The state holds the temperatures, newest first, then the disturbance, then the past efforts. The
residual is all that the linearisation leaves out of a period's change: bias, signals and network.
See "Model" in docs/theory.md.
"""

import numpy as np

from edge.arrays import Floats
from edge.model.manifest import Layout


class StateSpace:
    def __init__(self, layout: Layout, jacobian: Floats) -> None:
        zones = layout.zones
        self.layout = layout
        self.disturbance = slice(layout.temperatures.stop, layout.temperatures.stop + zones)
        self.size = self.disturbance.stop + layout.past_drives * zones
        self.past = slice(self.disturbance.stop, self.size)
        identity = np.eye(self.size + zones)
        efforts = np.vstack([identity[self.size :], identity[self.past]])
        self.to_regressor = np.vstack(
            [identity[layout.temperatures], efforts[layout.delay * zones :]]
        )
        """From the state and the present effort to the regressor, less the signals."""
        self.jacobian = jacobian[:, : layout.efforts.stop]
        self.signal_jacobian = jacobian[:, layout.measured]
        newest = identity[:zones] + self.jacobian @ self.to_regressor + identity[self.disturbance]
        older = identity[layout.temperatures][:-zones]
        step = np.vstack([newest, older, identity[self.disturbance], efforts[:-zones]])
        self.a, self.b = step[:, : self.size], step[:, self.size :]
        self.c = np.eye(zones, self.size)
        self.c_inner: Floats = self.c[:0]
        """A row for each inner sensor that has been added to the state."""
        self.e = self.c.T

    @property
    def loss(self) -> Floats:
        """The fall in each period for each steady °C. The DC gain is loss⁻¹·input_gain."""
        return -self._summed(self.layout.temperatures)

    @property
    def input_gain(self) -> Floats:
        """The rise in each period for each steady unit of effort."""
        return self._summed(self.layout.efforts)

    @property
    def signal_gain(self) -> Floats:
        """The rise in each period for each steady unit of each signal."""
        shape = self.layout.zones, self.layout.signal_lags, self.layout.signals
        return self.signal_jacobian.reshape(shape).sum(axis=1)

    def load_step_state(self) -> Floats:
        """For each zone, a state whose free response continues as a unit step of effort's does.

        This is how a step of load enters the estimator's process noise.
        """
        state = np.zeros_like(self.b)
        for _ in range(self.layout.past_drives):
            state = self.a @ state + self.b
        state[self.disturbance], state[self.past] = self.input_gain, 0
        return state

    def poles(self) -> np.ndarray:
        return np.linalg.eigvals(self.a[self.layout.temperatures, self.layout.temperatures])

    def step_response(self, steps: int) -> Floats:
        """Indexed by sample from 0, zone that is read, and zone that is driven."""
        states = [np.zeros_like(self.b)]
        for _ in range(steps):
            states.append(self.a @ states[-1] + self.b)
        return self.c @ np.array(states)

    def _summed(self, part: slice) -> Floats:
        zones = self.layout.zones
        return self.jacobian[:, part].reshape(zones, -1, zones).sum(axis=1)
