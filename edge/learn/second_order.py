"""Fit K·exp(-θs)/((τ₁s + 1)(τ₂s + 1)) to a zone. It sets the period and initialises training."""

import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import optimize

from edge.arrays import Floats
from edge.learn.filters import through_poles
from edge.learn.record import Record

MAX_SAMPLES = 6000
SEGMENTS = 8
SHORTEST_SEGMENT = 100
WRONG_SIGN_PENALTY = 2
"""A fit with a negative gain is taken only if its squared error is this many times less."""


class SecondOrder(NamedTuple):
    gain_c: float
    slow_s: float
    fast_s: float
    delay_s: float

    @property
    def lag_s(self) -> float:
        return self.fast_s + self.delay_s


def fit_second_order(records: Sequence[Record], zone: int) -> SecondOrder:
    """Separable least squares: search τ₁, τ₂ and θ, and solve for the gains at each trial.

    Each segment has its own offset and initial state, so that drift is not taken for dynamics.
    """
    records = _decimated(records)
    period_s = records[0].period_s
    longest = max(map(len, records))
    starts = [
        (math.log(slow), math.log(slow * fast), min(slow * delay, longest / 5))
        for slow in np.geomspace(3, longest / 2, 7)
        for fast, delay in itertools.product((0.03, 0.2), (0.001, 0.05, 0.2, 0.8))
    ]
    bounds = (-1, -3, 0), (math.log(5 * longest), math.log(5 * longest), longest / 4)

    def residuals(x: Sequence[float]) -> Floats:
        return _project(records, zone, x)[1]

    def cost(x: Sequence[float]) -> float:
        """A periodic drive fits as well half a cycle later with the opposite sign."""
        gain_c, residuals_c = _project(records, zone, x)
        return float(residuals_c @ residuals_c) * (1 if gain_c > 0 else WRONG_SIGN_PENALTY)

    starts.sort(key=cost)
    fits = [optimize.least_squares(residuals, x, bounds=bounds, max_nfev=25) for x in starts[:3]]
    best = min((fit.x for fit in fits), key=cost)
    gain_c = _project(records, zone, best)[0]
    fast, slow = sorted(np.exp(best[:2]))
    return SecondOrder(gain_c, slow * period_s, fast * period_s, best[2] * period_s)


def _decimated(records: Sequence[Record]) -> list[Record]:
    """The longest records, decimated by at most an eighth of the drive's correlation time."""
    records = sorted(records, key=len, reverse=True)[:SEGMENTS]
    total = sum(map(len, records))
    drives = records[0].drives
    spans = 2 ** np.arange(max(int(math.log2(len(drives))) - 1, 1))
    variogram = [np.square(drives[span:] - drives[:-span]).mean() for span in spans]
    correlation_time = spans[np.argmax(variogram >= 0.5 * np.max(variogram))]
    factor = max(min(math.ceil(total / MAX_SAMPLES), correlation_time // 8), 1)
    share = min(MAX_SAMPLES * factor / total, 1.0)
    thinned = [record[: int(share * len(record))].thinned(factor) for record in records]
    return [record for record in thinned if len(record) > 4] or records[:1]


def _project(records: Sequence[Record], zone: int, x: Sequence[float]) -> tuple[float, Floats]:
    """The least-squares gain and the residuals, for x = [log τ₁, log τ₂, θ] in samples."""
    slow, fast, delay = math.exp(x[0]), math.exp(x[1]), x[2]
    segment = max(sum(map(len, records)) // SEGMENTS, SHORTEST_SEGMENT)
    centre = records[0].drives[:, zone].mean()
    tables = []
    for record in records:
        samples = np.arange(len(record))
        drive = record.drives[:, zone] - centre
        inputs = [drive, drive**2, *np.delete(record.drives, zone, axis=1).T]
        columns = [np.interp(samples - 1 - delay, samples, values) for values in inputs]
        columns += record.signals.values()
        rows = np.vstack(
            [_lag(_lag(np.array(columns), slow), fast), record.temperatures_c[:, zone]]
        )
        count = max(len(record) // segment, 1)
        parts = rows[:, : len(record) // count * count].reshape(len(rows), count, -1)
        free = np.exp(-np.arange(parts.shape[2]) / np.array([[np.inf], [slow], [fast]]))
        tables.append((parts - parts @ np.linalg.pinv(free, 1e-9) @ free).reshape(len(rows), -1))
    table = np.hstack(tables)
    responses, readings_c = table[:-1], table[-1]
    sizes = np.linalg.norm(responses, axis=1) + 1e-9
    weights = np.linalg.lstsq(responses.T / sizes, readings_c, 1e-7)[0] / sizes
    gain_c = weights[:2] @ responses[:2] @ responses[0] / sizes[0] ** 2
    return float(gain_c), readings_c - weights @ responses


def _lag(rows: Floats, samples: float) -> Floats:
    """A first-order lag, discretised with a first-order hold."""
    pole = math.exp(-1 / samples)
    now = 1 - samples * (1 - pole)
    rises = rows - rows[:, :1]
    forcing = now * rises
    forcing[:, 1:] += (1 - pole - now) * rises[:, :-1]
    return rows[:, :1] + through_poles(np.array([1, -pole]), forcing.T).T
