"""What a search minimises, for every scenario and every member of its population at once."""

import numpy as np

from edge.arrays import Floats
from edge.learn.gains.problem import Problem
from edge.learn.gains.simulation import CORNERS, LIVELY, NOMINAL, pid_costs, with_start
from edge.learn.gains.surrogate import Helper

SUSPECTS = 3
"""The corners that are simulated for each candidate, of those predicted to be worst."""


class Objective:
    """The mean cost over `plants`. Places are indexed by scenario, member and gain."""

    def __init__(self, problem: Problem, scenarios: Floats, plants: Floats | None = None) -> None:
        self.problem = problem
        self.simulations = 0
        self._rows = with_start(problem, scenarios)
        self._plants = np.vstack([NOMINAL, LIVELY]) if plants is None else plants
        low_c, high_c = problem.range_c
        middle_c, half_c = (low_c + high_c) / 2, (high_c - low_c) / 2
        centre, spread = (
            [middle_c, middle_c, problem.ambient_c, 0],
            [half_c, half_c, 20, problem.authority],
        )
        self.features = (scenarios - centre) / spread

    def __call__(self, places: Floats) -> Floats:
        return self.of_gains(self.problem.to_logs(places))

    def of_gains(self, logs: Floats) -> Floats:
        return self.costs(logs, self._plants).mean(axis=-1)

    def costs(self, logs: Floats, plants: Floats) -> Floats:
        """With one more axis, for the plants."""
        shape = (*logs.shape[:2], plants.shape[-2])
        self.simulations += int(np.prod(shape))
        parts = self._rows[:, None, None], plants, logs[:, :, None]
        flat = [np.broadcast_to(p, (*shape, p.shape[-1])).reshape(-1, p.shape[-1]) for p in parts]
        return pid_costs(self.problem, *flat).reshape(shape)

    def described(self, places: Floats) -> Floats:
        """A network's input for each place."""
        features = np.broadcast_to(self.features[:, None], (*places.shape[:2], 4))
        return np.concatenate([features, 4 * (places - 0.5)], axis=-1)


class WorstCase(Objective):
    """The inner search of min-max: a network names the likely worst corners, and those are run."""

    def __init__(self, problem: Problem, scenarios: Floats, random: np.random.Generator) -> None:
        super().__init__(problem, scenarios)
        self._random, self._guide = random, Helper(random)

    def __call__(self, places: Floats) -> Floats:
        inputs = self.described(places)
        taught = places[
            :, self._random.integers(places.shape[1], size=1 if self._guide.trained else 4)
        ]
        logs = np.log(self.costs(self.problem.to_logs(taught), CORNERS))
        self._guide.learn(
            self.described(taught), 3 * (logs - logs.max(axis=-1, keepdims=True)).clip(-1)
        )
        suspects = np.argsort(-self._guide(inputs), axis=-1)[..., :SUSPECTS]
        return self.costs(self.problem.to_logs(places), CORNERS[suspects]).max(axis=-1)
