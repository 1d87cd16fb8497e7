"""A genetic algorithm and a particle swarm, plain and improved, on many scenarios at once."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from edge.arrays import Floats
from edge.learn.gains.objective import Objective
from edge.learn.gains.surrogate import Helper

MEMBERS = 12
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


METHODS = {
    "ga": Method(swarm=False),
    "pso": Method(swarm=True),
    "improved-ga": Method(False, True, True, True, generations=10),
    "improved-pso": Method(True, True, True, True, generations=10),
    "seeded-pso": Method(swarm=True, neighbours=True, generations=16),
    "min-max": Method(True, True, True, True, generations=10, worst_case=True),
}
DEFAULT = "seeded-pso"
"""Here a simulation is so cheap that the networks cost more time than they save."""


class Solved(NamedTuple):
    features: Floats
    places: Floats
    costs: Floats


class Search(ABC):
    """`places` and `costs` hold each member's best so far, indexed by scenario and member."""

    def __init__(
        self,
        objective: Objective,
        method: Method,
        random: np.random.Generator,
        known: Solved | None,
    ) -> None:
        self._objective, self._method, self._random = objective, method, random
        self._surrogate = Helper(random) if method.surrogate else None
        self.places: Floats = random.random((len(objective.features), MEMBERS, 3))
        if method.neighbours and known:
            distances = np.linalg.norm(objective.features[:, None] - known.features, axis=-1)
            nearest = np.argsort(distances, axis=1)[:, : MEMBERS * 2 // 3]
            self.places[:, : nearest.shape[1]] = known.places[nearest]
        self.costs = objective(self.places)
        self._teach(self.places, self.costs)
        self._age = 0

    @property
    def best(self) -> Solved:
        index = self.costs.argmin(axis=1)[:, None]
        return Solved(
            self._objective.features, _take(self.places, index)[:, 0], self.costs.min(axis=1)
        )

    def advance(self) -> None:
        self._age += 1
        candidates = np.stack([self._propose() for _ in range(SCREENED if self._surrogate else 1)])
        picks = np.zeros(self.costs.shape, int)
        if self._surrogate:
            inputs = np.stack([self._objective.described(each[..., :3]) for each in candidates])
            picks = self._surrogate(inputs).argmin(axis=0)
        chosen = np.take_along_axis(candidates, picks[None, ..., None], axis=0)[0]
        costs = self._objective(chosen[..., :3])
        self._accept(chosen, costs)
        self._teach(chosen[..., :3], costs)

    @abstractmethod
    def _propose(self) -> Floats:
        """A new place for each member, followed by whatever `_accept` needs to know of it."""

    @abstractmethod
    def _accept(self, proposals: Floats, costs: Floats) -> None: ...

    def _diversity(self) -> Floats:
        return self.places.std(axis=1, keepdims=True).mean(axis=2, keepdims=True)

    def _teach(self, places: Floats, costs: Floats) -> None:
        if self._surrogate:
            excess = np.log(costs / self.costs.min(axis=1, keepdims=True))
            self._surrogate.learn(self._objective.described(places), np.sqrt(excess.clip(0, 2)))


class Genetic(Search):
    """Tournaments, blend crossover and Gaussian mutation. The best of parents and children live."""

    def _propose(self) -> Floats:
        random, shape = self._random, self.places.shape
        mother, father = self._tournament(), self._tournament()
        crossing, mutating, reach = 0.8, 0.2, 0.1
        if self._method.adaptive:  # a population that has closed in mutates more, and more finely
            spread = (self._diversity() / 0.2).clip(0, 1)
            crossing, mutating, reach = 0.6 + 0.35 * spread, 0.6 - 0.4 * spread, 0.02 + 0.1 * spread
        blend = random.uniform(-0.5, 1.5, shape) * (random.random((*shape[:2], 1)) < crossing)
        mutation = reach * random.normal(size=shape) * (random.random(shape) < mutating)
        return (mother + blend * (father - mother) + mutation).clip(0, 1)

    def _accept(self, proposals: Floats, costs: Floats) -> None:
        places, costs = np.hstack([self.places, proposals]), np.hstack([self.costs, costs])
        kept = costs.argsort(axis=1)[:, :MEMBERS]
        self.places, self.costs = _take(places, kept), np.take_along_axis(costs, kept, axis=1)

    def _tournament(self) -> Floats:
        one, other = self._random.integers(MEMBERS, size=(2, *self.costs.shape))
        wins = np.take_along_axis(self.costs, one, 1) < np.take_along_axis(self.costs, other, 1)
        return _take(self.places, np.where(wins, one, other))


class Swarm(Search):
    """The coefficient network learns from the moves that improved a particle's best."""

    INERTIA, PULL = 0.6, 1.5

    def __init__(
        self,
        objective: Objective,
        method: Method,
        random: np.random.Generator,
        known: Solved | None,
    ) -> None:
        super().__init__(objective, method, random, known)
        self._positions = self.places.copy()
        self._velocities: Floats = random.normal(0, 0.05, self.places.shape)
        self._coach = Helper(random, (8,)) if method.adaptive else None

    def _propose(self) -> Floats:
        random, positions = self._random, self._positions
        pulls = np.full((*self.costs.shape, 2), self.PULL)
        if self._coach:
            advice = self._coach(self._situation()) if self._coach.trained else 0
            pulls = (pulls + advice + random.normal(0, 0.4, pulls.shape)).clip(0.2, 3)
        own = pulls[..., :1] * random.random(positions.shape) * (self.places - positions)
        shared = (
            pulls[..., 1:]
            * random.random(positions.shape)
            * (self.best.places[:, None] - positions)
        )
        moved = (positions + self.INERTIA * self._velocities + own + shared).clip(0, 1)
        return np.concatenate([moved, pulls], axis=-1)

    def _accept(self, proposals: Floats, costs: Floats) -> None:
        better, moved = costs < self.costs, proposals[..., :3]
        if self._coach:
            self._coach.learn(self._situation()[better], proposals[better, 3:] - self.PULL)
        self._velocities, self._positions = moved - self._positions, moved
        self.places[better], self.costs[better] = moved[better], costs[better]

    def _situation(self) -> Floats:
        """A particle's distance from the best and its rank, and the swarm's diversity and age."""
        away = np.linalg.norm(self._positions - self.best.places[:, None], axis=-1)
        rank = self.costs.argsort(axis=1).argsort(axis=1) / MEMBERS
        age = self._age / self._method.generations
        return np.stack(
            np.broadcast_arrays(3 * away, rank, 5 * self._diversity()[..., 0], age), axis=-1
        )


def start_search(
    objective: Objective, method: Method, random: np.random.Generator, known: Solved | None = None
) -> Search:
    return (Swarm if method.swarm else Genetic)(objective, method, random, known)


def _take(places: Floats, members: np.ndarray) -> Floats:
    return np.take_along_axis(places, members[..., None], axis=1)
