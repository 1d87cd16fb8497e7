"""The MPC's predictions, as constant matrices on the parameter vector z.

The network enters through the residuals: what it predicts, along the planned path, beyond the
model's linearisation. So forecasts are the nonlinear model's, while the QP's matrices never change.
See "MPC" in docs/theory.md.
"""

import itertools
import math

import numpy as np

from edge.arrays import Floats
from edge.control.parameters import Parts
from edge.model.manifest import Tuning
from edge.model.state_space import StateSpace

MIN_MOVES = 9
BLOCK_GROWTH = 1.3
"""The greatest ratio between the lengths of successive move blocks, before rounding."""
LAST_MOVE_AT = 0.7
"""As a share of the horizon."""


class Horizon:
    """Each matrix's last axis runs over z, and `parts` says where each part of z lies."""

    def __init__(self, system: StateSpace, tuning: Tuning) -> None:
        layout, zones = system.layout, system.layout.zones
        self.system, self.tuning = system, tuning
        self.steps = layout.delay + tuning.horizon
        self.starts = _move_starts(tuning.horizon)
        """The step at which each move begins. The last is held to the end."""
        sizes = [system.size, zones * self.steps, zones * len(self.starts), zones * tuning.horizon]
        ends = list(itertools.accumulate([0, *sizes, zones, zones]))
        self.parts = Parts(*itertools.starmap(slice, itertools.pairwise(ends)))
        self.size = ends[-1]
        self.identity = np.eye(self.size)

        states, self.regressors = self._simulate()
        """The predictor's input at each step, with zeros in place of the signals."""
        self.states = states
        self.temperatures = system.c @ states[1:]
        slopes = system.c @ np.diff(states, axis=0, prepend=self._step_back(states[:1]))
        self.controlled = (system.c @ states + tuning.lead * slopes)[layout.delay :]
        """w(j) = y(j) + lead·(y(j) - y(j-1)), from the last step that no move can affect."""
        self.transition = self._transition()
        self.shift = self._shift()
        forcing = self.identity[system.disturbance] + self.by_step(self.parts.residuals)[-1]
        self.undriven = np.linalg.solve(system.loss, forcing)
        """Each zone's steady temperature with no drive."""

    def by_step(self, part: slice) -> Floats:
        """The rows that pick a part out of z, indexed by step and zone."""
        return self.identity[part].reshape(-1, self.system.layout.zones, self.size)

    def cost_rows(self) -> Floats:
        """The M for which the cost is |M·z|²: tracking errors, then weighted changes of effort."""
        parts = self.parts
        errors = self.controlled[1:] - self.by_step(parts.targets)
        changes = np.diff(self.by_step(parts.moves), axis=0, prepend=self.by_step(parts.requested))
        return np.concatenate([errors, self.tuning.move_weight_c * changes]).reshape(-1, self.size)

    def _move_at(self, step: int) -> Floats:
        return self.by_step(self.parts.moves)[np.searchsorted(self.starts, step, side="right") - 1]

    def _simulate(self) -> tuple[Floats, Floats]:
        """The state and the regressor at each step, by x(j+1) = A·x(j) + B·u(j) + E·r(j)."""
        system = self.system
        states, regressors = [self.identity[self.parts.state]], []
        signals = np.zeros((system.layout.width - system.layout.efforts.stop, self.size))
        for step, residual in enumerate(self.by_step(self.parts.residuals)):
            move = self._move_at(step)
            lagged = system.to_regressor @ np.vstack([states[-1], move])
            regressors.append(np.vstack([lagged, signals]))
            states.append(system.a @ states[-1] + system.b @ move + system.e @ residual)
        return np.array(states), np.array(regressors)

    def _step_back(self, states: Floats) -> Floats:
        """The state a period earlier. Only its newest temperatures are valid."""
        return np.roll(states, -self.system.layout.zones, axis=1)

    def _transition(self) -> Floats:
        """The next state, under the effort that was applied."""
        system, parts = self.system, self.parts
        state, applied = self.identity[parts.state], self.identity[parts.applied]
        return system.a @ state + system.b @ applied + system.e @ self.by_step(parts.residuals)[0]

    def _shift(self) -> Floats:
        """Moves the plan and the residuals one period on, and repeats the last of each."""
        shift, residuals = self.identity.copy(), self.by_step(self.parts.residuals)
        shift[self.parts.residuals] = np.vstack([*residuals[1:], residuals[-1]])
        shift[self.parts.moves] = np.vstack([self._move_at(start + 1) for start in self.starts])
        return shift


def _move_starts(horizon: int) -> list[int]:
    """Move blocking: start + 3 grows geometrically, so the first blocks are one step long."""
    last = LAST_MOVE_AT * horizon + 3
    count = max(MIN_MOVES, round(1 + math.log(last / 3, BLOCK_GROWTH)))
    starts = np.maximum((np.geomspace(3, last, count) - 3).round(), np.arange(count)).astype(int)
    return [int(start) for start in starts if start < horizon]
