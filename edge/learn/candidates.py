"""Train, score and compare candidate models. See "Training" in docs/theory.md."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from edge.arrays import Floats
from edge.errors import InputError
from edge.learn.flaws import WRONG_AMBIENT, Inspector
from edge.learn.network import Network
from edge.learn.second_order import SecondOrder
from edge.learn.stability import chatters, runs_away
from edge.learn.structures import linear_start, with_tied_ambient
from edge.learn.train import cross_validate, train
from edge.learn.windows import Windows
from edge.model.manifest import AMBIENT, Layout

MAX_SIGNAL_LAGS = 4
SLOW_MODE_RATIO = 4
"""A second mass starts this many times slower than the first."""
WALL_RATIO = 30
"""Or this many, like a room's walls."""
WEIGHT_PENALTY = 0.002
"""The share by which each further weight must cut the error to be kept."""
LAG_PENALTY = 0.015
"""High orders fit poles and zeros that nearly cancel, which control worse."""
SHORT_DATA = 300
"""Samples. Both penalties are doubled at so few, since cross-validation itself is then noisy."""
DELAY_PENALTY = 0.005
CHATTER_PENALTY = 3.0
SIGNIFICANCE = 2.0
"""The standard errors, over the folds, by which a richer kind of model must beat a simpler one."""
MAX_SCORE_RATIO = 2


class Candidate(NamedTuple):
    network: Network
    squares: Floats
    """Each fold's squared error when it is left out of training."""
    flaw: str | None
    penalty: float = 0.0

    @property
    def score(self) -> float:
        return float(np.sqrt(self.squares.sum())) * (1 + self.penalty)

    def beats(self, other: "Candidate") -> bool:
        """By a paired test on the folds' log errors."""
        with np.errstate(all="ignore"):
            gains = np.log(other.squares / self.squares)
            return bool(gains.mean() > SIGNIFICANCE * gains.std(ddof=1) / np.sqrt(len(gains)))


@dataclass(frozen=True)
class Trainer:
    """Makes candidates on one set of windows."""

    windows: Windows
    second_orders: Sequence[SecondOrder]
    inspector: Inspector

    def layout(self, lags: int, delay: int) -> Layout:
        names = self.windows.signal_names
        inputs = tuple(name for name in names if name != AMBIENT)
        return Layout(
            zones=self.windows.zones,
            lags=lags,
            drive_lags=lags,
            delay=delay,
            ambient=AMBIENT in names,
            inputs=inputs,
            signal_lags=min(lags, MAX_SIGNAL_LAGS) if inputs else 1,
        )

    def start(self, layout: Layout, slow_mode: float = 0) -> Network:
        return linear_start(layout, self.second_orders, self.windows, slow_mode)

    def best_of(self, starts: Iterable[Network], iterations: int = 15) -> Network:
        def rank(network: Network) -> tuple[bool, float]:
            """A near tie goes to the shorter dead time, whose model can also express the longer."""
            error_c = network.error_c(self.windows) * (1 + DELAY_PENALTY * network.layout.delay)
            return self.inspector.flaw(network) not in (None, WRONG_AMBIENT), error_c

        return min((train(start, self.windows, iterations) for start in starts), key=rank)

    def candidate(self, start: Network, iterations: int = 40) -> Candidate:
        """If the ambient's own weight goes astray, it is tied to the heat loss."""
        network = train(start, self.windows, iterations)
        flaw, linear = self.inspector.flaw(network), not network.weights.hidden.size
        if flaw == WRONG_AMBIENT and linear:
            network = train(with_tied_ambient(network), self.windows, iterations)
            flaw = self.inspector.flaw(network)
        weights = np.count_nonzero(network.free) / network.layout.zones
        penalty = WEIGHT_PENALTY * weights + LAG_PENALTY * network.layout.lags
        penalty *= 1 + SHORT_DATA / self.windows.samples
        if not (flaw or linear):
            slowest = max(self.second_orders, key=lambda second_order: second_order.lag_s)
            erratic = runs_away(network, self.windows) or chatters(network, self.windows, slowest)
            penalty += CHATTER_PENALTY * erratic
        return Candidate(network, cross_validate(network, self.windows), flaw, penalty)


def promoted(simpler: Sequence[Candidate], richer: Iterable[Candidate]) -> list[Candidate]:
    """The simpler candidates, and those of the richer that beat the best of them."""
    incumbent = acceptable(simpler)[0]
    return [*simpler, *(each for each in richer if not each.flaw and each.beats(incumbent))]


def acceptable(candidates: Sequence[Candidate]) -> list[Candidate]:
    """Those with no flaw and a score within `MAX_SCORE_RATIO` of the best, in order."""
    ranked = sorted(candidates, key=lambda candidate: candidate.score)
    worst = MAX_SCORE_RATIO * ranked[0].score
    found = [each for each in ranked if each.flaw is None and each.score <= worst]
    if not found:
        raise InputError(ranked[0].flaw)
    return found
