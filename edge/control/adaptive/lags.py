"""The grid of dead times and small lags on which the bank's models lie, and their responses."""

import math
from typing import NamedTuple

import numpy as np

from edge.arrays import Floats

SHAPES = (
    (0.0, 0.98, 0.02),
    (0.04, 0.88, 0.08),
    (0.05, 0.7, 0.25),
    (0.08, 0.46, 0.46),
    (0.2, 0.72, 0.08),
    (0.27, 0.43, 0.3),
    (0.42, 0.5, 0.08),
    (0.55, 0.25, 0.2),
    (0.75, 0.2, 0.05),
    (0.92, 0.06, 0.02),
)
"""How a total lag divides into the dead time, the longer lag and the shorter."""
LAG_RATIO = 1.2
"""Between neighbouring total lags, so that the nearest is within 10 % of any rig's."""
SHORTEST_LAG, LONGEST_LAG = 1 / 1000, 20.0
"""The grid's ends, in respond_s. Its default of 300 s then covers lags from 0.3 s to 100 min."""
MAX_LAG_S = 6 * 3600.0
FULLY_DECAYED = 12.0
"""Time constants in a step, beyond which a lag counts as this fast. It keeps exp() in range."""


class Lags(NamedTuple):
    """An entry for each model."""

    delay_s: Floats
    long_s: Floats
    short_s: Floats

    @property
    def total_s(self) -> Floats:
        return self.delay_s + self.long_s + self.short_s

    def take(self, models: np.ndarray) -> "Lags":
        return Lags(*(each[models] for each in self))


def lag_grid(period_s: float, respond_s: float) -> Lags:
    shortest_s = max(period_s / 2, SHORTEST_LAG * respond_s)
    longest_s = max(min(LONGEST_LAG * respond_s, MAX_LAG_S), LONGEST_LAG * shortest_s)
    count = math.ceil(math.log(longest_s / shortest_s, LAG_RATIO)) + 1
    totals_s = np.geomspace(shortest_s, longest_s, count)
    return Lags(*(np.outer(totals_s, shares).ravel() for shares in zip(*SHAPES, strict=True)))


def advance_lag(state: Floats, mean_input: Floats, ratio: Floats) -> Floats:
    """Move τ·x' = input - x on by `ratio` time constants, in place. Return x's mean meanwhile."""
    change = (state - mean_input) * np.expm1(-ratio)
    state += change
    return mean_input - change / ratio


def run_lag(start: Floats, mean_inputs: Floats, ratio: Floats) -> tuple[Floats, Floats]:
    """`advance_lag` for each step down axis 0: x at the end of each, and its mean over each.

    x(j) = ρʲ·(x(0) + (1 - ρ)·Σ input(i)/ρⁱ) for i = 1 … j, where ρ = exp(-ratio).
    """
    ratio = np.minimum(ratio, FULLY_DECAYED)
    decays = np.exp(-ratio * np.arange(1, len(mean_inputs) + 1)[:, None, None])
    ends = decays * (start - np.expm1(-ratio) * (mean_inputs / decays).cumsum(axis=0))
    return ends, mean_inputs + (ends - mean_inputs) * (np.expm1(ratio) / ratio)
