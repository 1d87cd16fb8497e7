"""Everything the MPC needs along its horizon, as constant matrices on one vector of knowns.

The network enters through `extras`: what it predicts, along the planned path, beyond the model's
linearisation. So forecasts are the full nonlinear model's, while the QP's matrices never change.
"""

import itertools
import math

import numpy as np

from edge.arrays import Floats
from edge.model.manifest import Tuning
from edge.model.state_space import StateSpace

MOVES, SPACING = 9, 1.3


class Horizon:
    """Slices say where each known lies. A matrix's last axis runs over the knowns."""

    def __init__(self, system: StateSpace, tuning: Tuning) -> None:
        layout, zones = system.layout, system.layout.zones
        self.system, self.tuning = system, tuning
        self.steps = layout.delay + tuning.horizon
        self.starts = _move_starts(tuning.horizon)
        """The step at which each move begins. The last is held to the end."""
        sizes = [system.size, zones * self.steps, zones * len(self.starts), zones * tuning.horizon]
        ends = list(itertools.accumulate([0, *sizes, zones, zones, 1]))
        slices = list(itertools.starmap(slice, itertools.pairwise(ends)))
        self.state, self.extras, self.moves, self.targets, self.asked, self.applied = slices[:6]
        self.ambient = ends[-2]
        self.size = ends[-1]
        self.pick = np.eye(self.size)

        states, self.inputs = self._simulate()
        self.temperatures = system.c @ states[1:]
        slopes = system.c @ np.diff(states, axis=0, prepend=self._step_back(states[:1]))
        self.steered = (system.c @ states + tuning.lead * slopes)[layout.delay :]
        """What is held to the target, from the last step that the drive cannot reach."""
        self.advance = self._advance()
        self.shift = self._shift()
        drift = self.pick[system.disturbance] + self.by_step(self.extras)[-1]
        self.undriven = np.linalg.solve(system.leak, drift)
        """Where each zone would settle with no drive."""

    def by_step(self, part: slice) -> Floats:
        return self.pick[part].reshape(-1, self.system.layout.zones, self.size)

    def costs(self) -> Floats:
        """The rows whose squares the MPC minimises: errors, then changes of effort."""
        errors = self.steered[1:] - self.by_step(self.targets)
        changes = np.diff(self.by_step(self.moves), axis=0, prepend=self.by_step(self.asked))
        return np.concatenate([errors, self.tuning.move_c * changes]).reshape(-1, self.size)

    def _move_at(self, step: int) -> Floats:
        return self.by_step(self.moves)[np.searchsorted(self.starts, step, side="right") - 1]

    def _simulate(self) -> tuple[Floats, Floats]:
        system = self.system
        states, inputs = [self.pick[self.state]], []
        ambient = self.pick[self.ambient :][: system.layout.ambient]
        for step, extra in enumerate(self.by_step(self.extras)):
            move = self._move_at(step)
            inputs.append(np.vstack([system.inputs @ np.vstack([states[-1], move]), ambient]))
            states.append(system.a @ states[-1] + system.b @ move + system.e @ extra)
        return np.array(states), np.array(inputs)

    def _step_back(self, states: Floats) -> Floats:
        """Enough of the state a period earlier to read its temperatures."""
        return np.roll(states, -self.system.layout.zones, axis=1)

    def _advance(self) -> Floats:
        system, extra = self.system, self.by_step(self.extras)[0]
        return (
            system.a @ self.pick[self.state] + system.b @ self.pick[self.applied] + system.e @ extra
        )

    def _shift(self) -> Floats:
        """From the knowns of one period to a first guess at the next one's."""
        shift, extras = self.pick.copy(), self.by_step(self.extras)
        shift[self.extras] = np.vstack([*extras[1:], extras[-1]])
        shift[self.moves] = np.vstack([self._move_at(start + 1) for start in self.starts])
        return shift


def _move_starts(horizon: int) -> list[int]:
    """Every step at first, then ever further apart."""
    last = 0.7 * horizon + 3
    count = max(MOVES, round(1 + math.log(last / 3, SPACING)))
    starts = np.maximum((np.geomspace(3, last, count) - 3).round(), np.arange(count)).astype(int)
    return [int(start) for start in starts if start < horizon]
