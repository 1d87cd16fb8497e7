"""Reduce a step response to K·exp(-θs)/((τ₁s + 1)(τ₂s + 1)), which gives a zone's time scales."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import optimize

from edge.arrays import Floats

RESPONSE_PERIODS = 60
"""Past the dead time. Feedback acts on the start of a response, so a slow mass is left out."""


class SecondOrder(NamedTuple):
    gain_c: float
    slow_s: float
    fast_s: float
    delay_s: float

    @property
    def lag_s(self) -> float:
        return self.fast_s + self.delay_s


def reduced(rises_c: Floats, period_s: float) -> SecondOrder:
    """From the rise at each sample after a unit step at the first, by separable least squares."""
    samples, delay = np.arange(len(rises_c)), int(np.argmax(rises_c != 0)) - 1
    weights = 1 / (np.abs(samples - delay) + 10)  # so a ramp's start counts as much as its end
    weighted_c = weights * rises_c

    def shape(x: Sequence[float]) -> Floats:
        """`x` is the logs of τ₂ and of τ₁ - τ₂, and then θ, in periods."""
        fast, gap, since = math.exp(x[0]), math.exp(x[1]), (samples - x[2]).clip(0)
        slow = fast + gap
        return weights * (fast * np.expm1(-since / fast) - slow * np.expm1(-since / slow))

    def misses(x: Sequence[float]) -> Floats:
        unit = shape(x)
        return (weighted_c - unit * (unit @ weighted_c) / (unit @ unit)) / np.ptp(weighted_c)

    starts = [(math.log(fast), math.log(gap), delay) for fast in (1, 6) for gap in (5, 100)]
    start = min(starts, key=lambda x: np.linalg.norm(misses(x)))
    x = optimize.least_squares(misses, start, bounds=((-3, -3, 0), (6, 10, len(samples) - 5))).x
    fast, gap, unit = math.exp(x[0]), math.exp(x[1]), shape(x)
    gain_c = gap * float(unit @ weighted_c / (unit @ unit))
    return SecondOrder(gain_c, (fast + gap) * period_s, fast * period_s, float(x[2]) * period_s)
