"""Linearise the model along the last plan, as a real-time iteration does.

The QP's matrices are those of the mean gain. So it solves for v = Γ·u, where Γ is each move's local
gain over that mean, and only its bounds and linear term change. See "MPC" in docs/theory.md.
"""

import numpy as np

from edge.arrays import Floats
from edge.control.horizon import Horizon
from edge.model.state_space import StateSpace

NUDGE = 0.2
"""The finite difference, as a share of the actuator's span. It must span many steps of int8."""
LEAST_GAIN = 0.02
"""A model that has no gain left, or the wrong sign, is being extrapolated."""


class Trajectory:
    def __init__(self, horizon: Horizon, spans: Floats, uniform: bool) -> None:
        """If `uniform`, all moves take the first one's gain, as limits on their changes need."""
        system, layout = horizon.system, horizon.system.layout
        acting = layout.delay + np.array(horizon.starts) * (not uniform)
        self.steps = np.append(np.arange(horizon.steps), acting)
        """Of each regressor: all of the horizon, and then where each move first acts."""
        moves, places = horizon.parts.moves, horizon.places
        last = np.vstack([horizon.rows(moves), horizon.rows(horizon.parts.requested)])
        self._to_path = horizon.shifted(np.vstack([last, horizon.path]))
        self._places = len(last) + places[self.steps]
        self._path = np.zeros(len(self._to_path))
        self.last_plan = self._path[: len(last)]
        """Its moves, a step on, and then the efforts that were last requested."""
        self._last_moves = self.last_plan[: -layout.zones]

        weights, nudge = system.jacobian[:, layout.efforts], _nudge(system, NUDGE * spans)
        by_moves = horizon.path[:, moves]
        self._by_moves = np.vstack([weights @ by_moves[each[layout.efforts]] for each in places])
        self._nudges = np.zeros((len(self.steps), layout.width))
        self._nudges[horizon.steps :, layout.efforts] = nudge
        rows = np.eye(len(self.steps))
        differences = rows[horizon.steps :] - rows[acting]
        differences = np.vstack([differences, differences[0]])
        self._to_excess = np.kron(differences, np.diag(1 / (weights @ nudge).clip(1e-12)))

    def regressors(self, parameters: Floats) -> Floats:
        """Along the last plan moved a step on, and then nudged. They have no signals."""
        return self._to_path.dot(parameters, out=self._path).take(self._places) + self._nudges

    def excess(self, residuals: Floats) -> Floats:
        """Γ - 1 for each entry of `last_plan`, from the residuals at those regressors."""
        return np.maximum(self._to_excess.dot(residuals.ravel()), LEAST_GAIN - 1)

    def added_c(self, excess: Floats, moves: Floats) -> Floats:
        """What the residuals gain, to first order, as these moves replace the last plan's."""
        return self._by_moves.dot(excess[: len(moves)] * (moves - self._last_moves))


def gains_at(system: StateSpace, local: StateSpace) -> Floats:
    """Each zone's Γ, where the model's Jacobian is `local`'s."""
    nudge, efforts = _nudge(system, np.ones(system.layout.zones)), system.layout.efforts
    mean, here = (each.jacobian[:, efforts] @ nudge for each in (system, local))
    return np.maximum(here / mean.clip(1e-12), LEAST_GAIN)


def _nudge(system: StateSpace, sizes: Floats) -> Floats:
    """The weights on successive efforts may nearly cancel, so it is along each zone's own."""
    zones = len(sizes)
    own = system.jacobian[:, system.layout.efforts].reshape(zones, -1, zones).diagonal(0, 0, 2)
    return (sizes * own / np.abs(own).max(axis=0).clip(1e-12)).ravel()
