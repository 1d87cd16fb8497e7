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
        self._blocks = np.searchsorted(self.starts, range(self.steps + 1), side="right") - 1
        """The move that is in force at each step."""

        temperatures, self.inners = self._simulate()
        """The inner sensors' readings at each step, from the present."""
        self.temperatures = temperatures[layout.lags :]
        newest, before = temperatures[layout.lags - 1 :], temperatures[layout.lags - 2 : -1]
        self.controlled = (newest + tuning.lead * (newest - before))[layout.delay :]
        """w(j) = y(j) + lead·(y(j) - y(j-1)), from the last step that no move can affect."""
        self.path, self.places = self._path(temperatures)
        """path[places[j]] is the predictor's input at step j, with zeros for the signals."""
        self.transition = self._transition()
        forcing = self.rows(system.disturbance) + self.by_step(self.parts.residuals)[-1]
        self.undriven = np.linalg.solve(system.loss, forcing)
        """Each zone's steady temperature with no drive."""

    def rows(self, part: slice) -> Floats:
        """Those that pick a part out of z."""
        return np.eye(part.stop - part.start, self.size, part.start)

    def by_step(self, part: slice) -> Floats:
        """The same, indexed by step and zone."""
        return self.rows(part).reshape(-1, self.system.layout.zones, self.size)

    def shifted(self, matrix: Floats) -> Floats:
        """It acts on the plan and the residuals a period on, with the last of each repeated."""
        shifted, zones = matrix.copy(), self.system.layout.zones
        following = np.minimum(np.arange(self.steps) + 1, self.steps - 1)
        coming = self._blocks[np.add(self.starts, 1)]
        for part, sources in (self.parts.residuals, following), (self.parts.moves, coming):
            shifted[:, part] = matrix[:, part] @ np.kron(
                np.eye(len(sources))[sources], np.eye(zones)
            )
        return shifted

    def cost_rows(self) -> Floats:
        """The M for which the cost is |M·z|²: tracking errors, then weighted changes of effort."""
        parts = self.parts
        errors = self.controlled[1:] - self.by_step(parts.targets)
        changes = np.diff(self.by_step(parts.moves), axis=0, prepend=self.by_step(parts.requested))
        return np.concatenate([errors, self.tuning.move_weight_c * changes]).reshape(-1, self.size)

    def _simulate(self) -> tuple[Floats, Floats]:
        """By x(j+1) = A·x(j) + B·u(j) + E·r(j). The temperatures start with the state's oldest."""
        system, state = self.system, self.rows(self.parts.state)
        temperatures = [*self.by_step(system.layout.temperatures)[::-1]]
        moves, inners = self.by_step(self.parts.moves), [system.c_inner @ state]
        for block, residual in zip(self._blocks, self.by_step(self.parts.residuals), strict=False):
            state = system.a @ state + system.b @ moves[block] + system.e @ residual
            temperatures.append(system.c @ state)
            inners.append(system.c_inner @ state)
        return np.array(temperatures), np.array(inners)

    def _path(self, temperatures: Floats) -> tuple[Floats, np.ndarray]:
        """Each value once, as most of a regressor's entries are lags of an earlier one's."""
        layout, steps = self.system.layout, np.arange(self.steps)[:, None]
        past, moves = self.by_step(self.system.past)[::-1], self.by_step(self.parts.moves)
        in_force = len(temperatures) + np.r_[: len(past), len(past) + self._blocks]
        times = np.c_[
            steps + np.arange(layout.lags)[::-1],
            in_force[steps + np.arange(layout.drive_lags)[::-1]],
        ]
        places = (layout.zones * times[..., None] + np.arange(layout.zones)).reshape(self.steps, -1)
        signals = np.full((self.steps, layout.width - layout.efforts.stop), -1)
        path = np.vstack([*temperatures, *past, *moves, np.zeros(self.size)])
        return path, np.hstack([places, signals % len(path)])

    def _transition(self) -> Floats:
        """The next state, under the effort that was applied."""
        system, parts = self.system, self.parts
        state, applied = self.rows(parts.state), self.rows(parts.applied)
        return system.a @ state + system.b @ applied + system.e @ self.by_step(parts.residuals)[0]


def _move_starts(horizon: int) -> list[int]:
    """Move blocking: start + 3 grows geometrically, so the first blocks are one step long."""
    last = LAST_MOVE_AT * horizon + 3
    count = max(MIN_MOVES, round(1 + math.log(last / 3, BLOCK_GROWTH)))
    starts = np.maximum((np.geomspace(3, last, count) - 3).round(), np.arange(count)).astype(int)
    return [int(start) for start in starts if start < horizon]
