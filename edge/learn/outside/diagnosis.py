"""Refuse a network that fits the log far better under another meaning than its user's."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from edge.arrays import Floats
from edge.errors import InputError
from edge.learn.outside.meaning import Expression, Meaning, as_text, names_of
from edge.learn.record import Record
from edge.model.rollout import Predict
from edge.units import KELVIN

WINDOW, WINDOWS = 10, 200
"""One step's error is mostly the sensor's noise, which cancels in a sum over successive steps."""
CLEARLY = 0.5
"""Another meaning must halve the error, and leave under half of that of expecting no change."""
MOST_PERMUTED, MOST_SWAPPED, MOST_PERIODS = 5, 24, 30

Series = Mapping[str, Floats]


class _Reading(NamedTuple):
    """One way to read the log and the network."""

    meaning: Meaning
    series: Series

    @np.errstate(all="ignore")
    def error(self, predict: Predict) -> float:
        """Of the change over each window, summed step by step, as a share of that change."""
        meaning, series = self
        first, last = meaning.oldest, len(next(iter(series.values()))) - WINDOW - 1
        if last - first < WINDOW:
            return np.inf
        starts = np.linspace(first, last, WINDOWS).astype(int)
        samples = (starts[:, None] + np.arange(WINDOW)).ravel()
        rows, wanted = (
            np.transpose([each.at(series, samples) for each in part])
            for part in (meaning.rows, meaning.gives)
        )
        misses = np.linalg.solve(meaning.coming, (predict(rows) - wanted).T)
        zones = [series[name] for name in names_of("y", meaning.zones)]
        changes = [values[starts + WINDOW] - values[starts] for values in zones]
        summed = misses.reshape(meaning.zones, WINDOWS, WINDOW).sum(axis=2)
        return float(np.nan_to_num(np.linalg.norm(summed) / np.linalg.norm(changes), nan=np.inf))


def check_meaning(predict: Predict, meaning: Meaning, record: Record, factor: int) -> None:
    """`predict` is the bare network, and its period is `factor` times the record's."""
    given = _Reading(meaning, _series(record.thinned(factor)))
    others = dict(_other_readings(given))
    for other in range(1, MOST_PERIODS + 1):
        words = f"with --period {other * record.period_s:g}"
        others[words] = given._replace(series=_series(record.thinned(other)))
    errors = {words: reading.error(predict) for words, reading in others.items()}
    best, own = min(errors, key=errors.__getitem__), given.error(predict)
    if errors[best] < CLEARLY * min(own, 1):
        raise InputError(
            "The network does not fit this log as described. Its error is "
            f"{own / errors[best]:.3g} times less {best}."
        )


def _series(record: Record) -> Series:
    zones = record.drives.shape[1]
    names = [*names_of("y", zones), *names_of("u", zones)]
    columns = [*record.temperatures_c.T, *record.drives.T]
    return record.signals | dict(zip(names, columns, strict=True))


def _other_readings(given: _Reading) -> Iterator[tuple[str, _Reading]]:
    meaning, series = given
    ys, us = (names_of(letter, meaning.zones) for letter in "yu")
    for rows in _orders(meaning.rows):
        yield f'with --rows "{as_text(rows)}"', _Reading(meaning._replace(rows=rows), series)
    for gives in (
        [Expression(f"{y}(k+1)", {(y, -1): 1}) for y in ys],
        [Expression(f"{y}(k+1) - {y}(k)", {(y, -1): 1, (y, 0): -1}) for y in ys],
    ):
        yield f'with --gives "{as_text(gives)}"', _Reading(meaning._replace(gives=gives), series)
    changes = {
        "if the drive is in percent, as 100 * u(k)": {u: 100 * series[u] for u in us},
        "if the drive runs from -1 to 1, as 2 * u(k) - 1": {u: 2 * series[u] - 1 for u in us},
        "if the drive has the other sign, as -u(k)": {u: -series[u] for u in us},
        "if temperatures are in kelvin, as y(k) + 273.15": {y: series[y] + KELVIN for y in ys},
        "if temperatures are in °F, as 1.8 * y(k) + 32": {y: 1.8 * series[y] + 32 for y in ys},
    }
    for shift in (*range(-MOST_PERIODS, 0), *range(1, MOST_PERIODS + 1)):
        words = f"if each drive is {abs(shift)} period(s) {'older' if shift > 0 else 'newer'}"
        changes[words] = {u: np.roll(series[u], shift) for u in us}
    for words, changed in changes.items():
        yield words, _Reading(meaning, {**series, **changed})


def _orders(rows: Sequence[Expression]) -> Iterator[Sequence[Expression]]:
    """Every order of a few rows. Of more: by series or by lag, either way round, and each swap."""
    if len(rows) <= MOST_PERMUTED:
        yield from itertools.permutations(rows)
        return
    firsts = {row.text: next((t for t in row.weights if t[0]), ("", 0)) for row in rows}
    names = [*dict.fromkeys(name for name, _ in firsts.values())]
    for by_name, by_lag, step in itertools.product((1, -1), repeat=3):
        keys = {
            text: (by_name * names.index(name), by_lag * lag)[::step]
            for text, (name, lag) in firsts.items()
        }
        yield sorted(rows, key=lambda row: keys[row.text])
    for one, other in itertools.combinations(range(min(len(rows), MOST_SWAPPED)), 2):
        swapped = [*rows]
        swapped[one], swapped[other] = rows[other], rows[one]
        yield swapped
