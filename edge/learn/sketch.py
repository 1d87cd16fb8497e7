"""A first look at a zone: two lags and a dead time. It sets the period and starts every fit."""

import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import linalg, optimize, signal

from edge.arrays import Floats
from edge.learn.record import Record

MAX_SAMPLES = 6000
STRETCHES = 8
SHORTEST_STRETCH = 100


class Sketch(NamedTuple):
    gain_c: float
    slow_s: float
    fast_s: float
    delay_s: float

    @property
    def lag_s(self) -> float:
        return self.fast_s + self.delay_s


def sketch(records: Sequence[Record], zone: int) -> Sketch:
    """Each stretch has its own level and start, so that drift does not pass for dynamics."""
    records = _affordable(records)
    period_s = records[0].period_s
    longest = max(map(len, records))

    def misfit(x: Sequence[float]) -> Floats:
        return _explain(records, zone, math.exp(x[0]), math.exp(x[1]), x[2])[1]

    starts = [
        (math.log(slow), math.log(slow * fast), min(slow * delay, longest / 5))
        for slow in np.geomspace(3, longest / 2, 7)
        for fast, delay in itertools.product((0.03, 0.2), (0.001, 0.05, 0.2, 0.8))
    ]
    starts.sort(key=lambda x: np.square(misfit(x)).sum())
    bounds = (-1, -3, 0), (math.log(5 * longest), math.log(5 * longest), longest / 4)
    fits = [optimize.least_squares(misfit, x, bounds=bounds, max_nfev=25) for x in starts[:3]]
    best = min(fits, key=lambda fit: fit.cost).x
    fast, slow = sorted(np.exp(best[:2]))
    gain_c = _explain(records, zone, slow, fast, best[2])[0]
    return Sketch(gain_c, slow * period_s, fast * period_s, best[2] * period_s)


def _affordable(records: Sequence[Record]) -> list[Record]:
    """The longest records, thinned no further than the drive's own changes allow."""
    records = sorted(records, key=len, reverse=True)[:STRETCHES]
    total = sum(map(len, records))
    drives = records[0].drives
    spans = 2 ** np.arange(max(int(math.log2(len(drives))) - 1, 1))
    moved = [np.square(drives[span:] - drives[:-span]).mean() for span in spans]
    steady_for = spans[np.argmax(moved >= 0.5 * np.max(moved))]
    factor = max(min(math.ceil(total / MAX_SAMPLES), steady_for // 8), 1)
    share = min(MAX_SAMPLES * factor / total, 1.0)
    thinned = [record[: int(share * len(record))].thinned(factor) for record in records]
    return [record for record in thinned if len(record) > 4] or records[:1]


def _explain(
    records: Sequence[Record], zone: int, slow: float, fast: float, delay: float
) -> tuple[float, Floats]:
    """The gain, and what is left of the readings, for these times in samples."""
    stretch = max(sum(map(len, records)) // STRETCHES, SHORTEST_STRETCH)
    centre = records[0].drives[:, zone].mean()
    tables = []
    for record in records:
        samples = np.arange(len(record))
        drive = record.drives[:, zone] - centre
        causes = [drive, drive**2, *np.delete(record.drives, zone, axis=1).T]
        columns = [np.interp(samples - 1 - delay, samples, cause) for cause in causes]
        columns += [] if record.ambients_c is None else [record.ambients_c]
        effects = _lag(_lag(np.array(columns), slow), fast)
        table = np.column_stack([*effects, record.temperatures_c[:, zone]])
        for part in np.array_split(table, max(len(table) // stretch, 1)):
            own = np.exp(-np.arange(len(part))[:, None] / [np.inf, slow, fast])
            tables.append(part - own @ linalg.lstsq(own, part, cond=1e-9)[0])
    table = np.concatenate(tables)
    causes_c, readings_c = table[:, :-1], table[:, -1]
    weights = linalg.lstsq(causes_c, readings_c, cond=1e-7)[0]
    driven_c = causes_c[:, :2] @ weights[:2]
    gain_c = driven_c @ causes_c[:, 0] / max(causes_c[:, 0] @ causes_c[:, 0], 1e-30)
    return float(gain_c), readings_c - causes_c @ weights


def _lag(rows: Floats, samples: float) -> Floats:
    """A first-order lag on signals that run straight from sample to sample."""
    pole = math.exp(-1 / samples)
    now = 1 - samples * (1 - pole)
    return rows[:, :1] + signal.lfilter([now, 1 - pole - now], [1, -pole], rows - rows[:, :1])
