"""A genetic algorithm and a particle swarm, plain and improved, on many scenarios at once."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from edge.arrays import Floats
from edge.learn.gains.objective import Objective
from edge.learn.gains.surrogate import OnlineRegressor

POPULATION = 12
INERTIA = 0.6
ACCELERATION = 1.5
"""Of the swarm, towards a particle's own best and towards the swarm's best."""
SCREENED = 4
"""Candidates that the surrogate sees for each one that is simulated."""


class Method(NamedTuple):
    swarm: bool
    surrogate: bool = False
    adaptive: bool = False
    """Rates that follow diversity for the GA; coefficients from a network for the swarm."""
    neighbours: bool = False
    generations: int = 30
    worst_case: bool = False


_IMPROVED = Method(swarm=True, surrogate=True, adaptive=True, neighbours=True, generations=10)
METHODS = {
    "ga": Method(swarm=False),
    "pso": Method(swarm=True),
    "improved-ga": _IMPROVED._replace(swarm=False),
    "improved-pso": _IMPROVED,
    "seeded-pso": Method(swarm=True, neighbours=True, generations=16),
    "min-max": _IMPROVED._replace(worst_case=True),
}
DEFAULT = "seeded-pso"
"""Here a simulation is so cheap that the networks cost more time than they save."""


class Solved(NamedTuple):
    features: Floats
    points: Floats
    costs: Floats


class Search(ABC):
    """`points` and `costs` hold each member's best so far, indexed by scenario and member."""

    def __init__(
        self,
        objective: Objective,
        method: Method,
        random: np.random.Generator,
        known: Solved | None,
    ) -> None:
        self._objective, self._method, self._random = objective, method, random
        self._surrogate = OnlineRegressor(random) if method.surrogate else None
        self.points: Floats = random.random((len(objective.features), POPULATION, 3))
        if method.neighbours and known:
            distances = np.linalg.norm(objective.features[:, None] - known.features, axis=-1)
            nearest = np.argsort(distances, axis=1)[:, : POPULATION * 2 // 3]
            self.points[:, : nearest.shape[1]] = known.points[nearest]
        self.costs = objective(self.points)
        self._train_surrogate(self.points, self.costs)
        self._generation = 0

    @property
    def best(self) -> Solved:
        index = self.costs.argmin(axis=1)[:, None]
        return Solved(
            self._objective.features, _take(self.points, index)[:, 0], self.costs.min(axis=1)
        )

    def advance(self) -> None:
        self._generation += 1
        candidates = np.stack([self._propose() for _ in range(SCREENED if self._surrogate else 1)])
        picks = np.zeros(self.costs.shape, int)
        if self._surrogate:
            inputs = np.stack(
                [self._objective.network_inputs(each[..., :3]) for each in candidates]
            )
            picks = self._surrogate(inputs).argmin(axis=0)
        chosen = np.take_along_axis(candidates, picks[None, ..., None], axis=0)[0]
        costs = self._objective(chosen[..., :3])
        self._accept(chosen, costs)
        self._train_surrogate(chosen[..., :3], costs)

    @abstractmethod
    def _propose(self) -> Floats:
        """A new point for each member, followed by whatever `_accept` needs to know of it."""

    @abstractmethod
    def _accept(self, proposals: Floats, costs: Floats) -> None: ...

    def _diversity(self) -> Floats:
        return self.points.std(axis=1, keepdims=True).mean(axis=2, keepdims=True)

    def _train_surrogate(self, points: Floats, costs: Floats) -> None:
        if self._surrogate:
            excess = np.log(costs / self.costs.min(axis=1, keepdims=True))
            self._surrogate.learn(
                self._objective.network_inputs(points), np.sqrt(excess.clip(0, 2))
            )


class Genetic(Search):
    """Tournament selection, blend crossover and Gaussian mutation, with elitist survival."""

    def _propose(self) -> Floats:
        random, shape = self._random, self.points.shape
        first_parent, second_parent = self._tournament(), self._tournament()
        crossover_rate, mutation_rate, mutation_std = 0.8, 0.2, 0.1
        if self._method.adaptive:  # low diversity raises the mutation rate and lowers its size
            diversity = (self._diversity() / 0.2).clip(0, 1)
            crossover_rate, mutation_rate, mutation_std = (
                0.6 + 0.35 * diversity,
                0.6 - 0.4 * diversity,
                0.02 + 0.1 * diversity,
            )
        blend = random.uniform(-0.5, 1.5, shape) * (random.random((*shape[:2], 1)) < crossover_rate)
        mutation = mutation_std * random.normal(size=shape) * (random.random(shape) < mutation_rate)
        return (first_parent + blend * (second_parent - first_parent) + mutation).clip(0, 1)

    def _accept(self, proposals: Floats, costs: Floats) -> None:
        points, costs = np.hstack([self.points, proposals]), np.hstack([self.costs, costs])
        kept = costs.argsort(axis=1)[:, :POPULATION]
        self.points, self.costs = _take(points, kept), np.take_along_axis(costs, kept, axis=1)

    def _tournament(self) -> Floats:
        one, other = self._random.integers(POPULATION, size=(2, *self.costs.shape))
        wins = np.take_along_axis(self.costs, one, 1) < np.take_along_axis(self.costs, other, 1)
        return _take(self.points, np.where(wins, one, other))


class Swarm(Search):
    """Particle swarm. The coefficient network learns from moves that improved a particle."""

    def __init__(
        self,
        objective: Objective,
        method: Method,
        random: np.random.Generator,
        known: Solved | None,
    ) -> None:
        super().__init__(objective, method, random, known)
        self._positions = self.points.copy()
        self._velocities: Floats = random.normal(0, 0.05, self.points.shape)
        self._coefficient_model = OnlineRegressor(random, (8,)) if method.adaptive else None

    def _propose(self) -> Floats:
        random, positions = self._random, self._positions
        accelerations = np.full((*self.costs.shape, 2), ACCELERATION)
        if self._coefficient_model:
            adjustment = (
                self._coefficient_model(self._particle_features())
                if self._coefficient_model.trained
                else 0
            )
            accelerations = (
                accelerations + adjustment + random.normal(0, 0.4, accelerations.shape)
            ).clip(0.2, 3)
        cognitive = (
            accelerations[..., :1] * random.random(positions.shape) * (self.points - positions)
        )
        social = (
            accelerations[..., 1:]
            * random.random(positions.shape)
            * (self.best.points[:, None] - positions)
        )
        moved = (positions + INERTIA * self._velocities + cognitive + social).clip(0, 1)
        return np.concatenate([moved, accelerations], axis=-1)

    def _accept(self, proposals: Floats, costs: Floats) -> None:
        better, moved = costs < self.costs, proposals[..., :3]
        if self._coefficient_model:
            self._coefficient_model.learn(
                self._particle_features()[better], proposals[better, 3:] - ACCELERATION
            )
        self._velocities, self._positions = moved - self._positions, moved
        self.points[better], self.costs[better] = moved[better], costs[better]

    def _particle_features(self) -> Floats:
        """A particle's distance from the best and its rank, and the swarm's diversity and age."""
        away = np.linalg.norm(self._positions - self.best.points[:, None], axis=-1)
        rank = self.costs.argsort(axis=1).argsort(axis=1) / POPULATION
        age = self._generation / self._method.generations
        return np.stack(
            np.broadcast_arrays(3 * away, rank, 5 * self._diversity()[..., 0], age), axis=-1
        )


def start_search(
    objective: Objective, method: Method, random: np.random.Generator, known: Solved | None = None
) -> Search:
    return (Swarm if method.swarm else Genetic)(objective, method, random, known)


def _take(points: Floats, members: np.ndarray) -> Floats:
    return np.take_along_axis(points, members[..., None], axis=1)
