"""A model's linearisation as x' = a·x + b·effort + e·extra, and reading = c·x.

The state holds the temperatures, newest first, then the disturbance, then the past efforts.
`extra` is all that the linearisation leaves out of a period's change: bias, ambient and network.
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
        known = np.eye(self.size + zones)
        efforts = np.vstack([known[self.size :], known[self.past]])
        self.inputs = np.vstack([known[layout.temperatures], efforts[layout.delay * zones :]])
        """From the state and the present effort to the predictor's input, less the ambient."""
        self.slopes = jacobian[:, : layout.efforts.stop]
        newest = known[:zones] + self.slopes @ self.inputs + known[self.disturbance]
        older = known[layout.temperatures][:-zones]
        step = np.vstack([newest, older, known[self.disturbance], efforts[:-zones]])
        self.a, self.b = step[:, : self.size], step[:, self.size :]
        self.c = np.eye(zones, self.size)
        self.e = self.c.T

    @property
    def leak(self) -> Floats:
        """The steady push in each period that holds each zone a degree warmer."""
        return -self._summed(self.layout.temperatures)

    @property
    def push(self) -> Floats:
        """What a steady unit of effort adds in each period."""
        return self._summed(self.layout.efforts)

    def loaded(self) -> Floats:
        """For each zone, the state just after a load has begun that is worth one unit of effort."""
        state = np.zeros_like(self.b)
        for _ in range(self.layout.past_drives):
            state = self.a @ state + self.b
        state[self.disturbance], state[self.past] = self.push, 0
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
        return self.slopes[:, part].reshape(zones, -1, zones).sum(axis=1)
