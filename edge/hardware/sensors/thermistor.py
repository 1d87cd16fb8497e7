"""A thermistor's curve, after Steinhart and Hart: 1/T = a + b ln R + c (ln R)³, in K and Ω."""

import math
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from edge.errors import InputError
from edge.table import Celsius, Positive, Table
from edge.units import KELVIN

LEAST_BETA_K, MOST_BETA_K = 1000, 10_000
NEWTON_STEPS = 5


class Point(Table, frozen=True, kw_only=True):
    at_c: Celsius
    ohm: Positive


class SteinhartHart(NamedTuple):
    a: float
    b: float
    c: float

    @classmethod
    def of_beta(cls, r25_ohm: float, beta_k: float) -> Self:
        return cls(1 / (25 + KELVIN) - math.log(r25_ohm) / beta_k, 1 / beta_k, 0.0)

    @classmethod
    def through(cls, points: Sequence[Point]) -> Self:
        """Exactly through three, and by least squares through more."""
        terms = np.log([[point.ohm] for point in points]) ** [0, 1, 3]
        inverses = [1 / (point.at_c + KELVIN) for point in points]
        coefficients, _, rank, _ = np.linalg.lstsq(terms, inverses)
        if rank < 3:
            raise InputError("A calibration needs three different resistances")
        return cls(*coefficients.tolist())

    def celsius(self, ohm: float) -> float:
        return 1 / self._per_k(math.log(ohm)) - KELVIN

    def ohm(self, value_c: float) -> float:
        wanted = 1 / (value_c + KELVIN)
        x = (wanted - self.a) / self.b
        for _ in range(NEWTON_STEPS if self.c else 0):
            x -= (self._per_k(x) - wanted) / self._slope(x)
        return math.exp(x)

    def is_plausible(self, ohm: float) -> bool:
        """Whether a real thermistor could have this temperature and this β at that resistance."""
        x = math.log(ohm)
        return 0 < self._per_k(x) < 0.01 and 1 / MOST_BETA_K <= self._slope(x) <= 1 / LEAST_BETA_K

    def _per_k(self, x: float) -> float:
        return self.a + self.b * x + self.c * x**3

    def _slope(self, x: float) -> float:
        """d(1/T)/d(ln R), which is 1/β."""
        return self.b + 3 * self.c * x**2
