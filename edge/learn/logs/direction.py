"""A drive that is logged as a size, beside a column that says whether it heats or cools."""

import shlex
from collections.abc import Sequence

import numpy as np
import pandas as pd

from edge.errors import InputError
from edge.learn.logs.column import SWITCH_STATES, Column, label_of, split_words

MAX_LABELS = 4
"""Heat, cool, off and brake."""
_NAMES = split_words("dir direction polarity sign")
_SIGNIFICANT = 3.5
"""In standard errors. Above the usual 2, as the residuals are correlated."""
_MIN_ROWS = 10
_BLOCKS = 2000, 500, 120, 40
"""The log is tried in so many blocks. Short ones drown in noise or lag, long ones blur changes."""


def read_signs(column: Column, cool_when: str | None) -> pd.Series:
    """-1 in each row that cools, 1 in the others, and NaN where the column does not say."""
    labels = column.labels
    seen = [label for label in labels.unique() if label]
    spelled = [label for label in seen if label[:4] == "cool"]
    cooling = spelled if cool_when is None else [label_of(cool_when)]
    if not cooling or not (labels == cooling[0]).any():
        listed = ", ".join(repr(label[:20]) for label in seen[:MAX_LABELS])
        raise InputError(
            f"Give --cool-when VALUE, the one in {column} that cools. It has {listed}."
        )
    signs = pd.Series(np.where(labels.isin(cooling), -1.0, 1.0), labels.index)
    return signs.mask(labels == "") if len(seen) > 1 and cooling[0] else signs


def check_one_way(readings_c: pd.Series, drive: Column, unused: Sequence[Column]) -> None:
    """Refuse a drive of one sign where an unused column seems to reverse it.

    `readings_c` is in order of time.
    """
    sizes = drive.numbers.reindex(readings_c.index)
    for column in unused:
        if column.cells.nunique() > MAX_LABELS + 1:  # one may be a repeated header
            continue
        labels = column.labels.reindex(sizes.index).fillna("")
        counts = labels[sizes > 0].value_counts()
        driven = [str(label) for label in counts.index[counts >= _MIN_ROWS]]
        if len(driven) < 2:
            continue
        parts = [sizes * (labels == label) for label in driven]
        tried = (_effects(readings_c, parts, blocks) for blocks in _BLOCKS)
        scores = max(tried, key=_reversal)
        said = [label for label in driven if SWITCH_STATES.get(label) == -1]
        if _reversal(scores) > _SIGNIFICANT or said or column.words & _NAMES:
            label = said[0] if said else driven[scores.argmin()]
            cooling = shlex.quote(_as_written(column, label)[:40])
            raise InputError(
                f"The drive in {drive} has no sign, and seems to cool while {column} is "
                f"{cooling}. If so, give --direction {column.option} --cool-when {cooling}. If "
                f"not, give --ignore {column.option}."
            )


def _as_written(column: Column, label: str) -> str:
    cell = column.cells[column.labels == label].iloc[0]
    return cell.strip() if label and isinstance(cell, str) else label


def _reversal(scores: np.ndarray) -> float:
    return min(scores.max(), -scores.min())


def _effects(readings_c: pd.Series, drives: Sequence[pd.Series], blocks: int) -> np.ndarray:
    """The t statistic of each b in the least-squares fit ΔT = Σ b·drive + a·T + c."""
    rows = max(len(readings_c) // blocks, 1)
    means = [drive.rolling(rows).mean().shift(1 - rows) for drive in drives]
    table = pd.concat([readings_c.shift(-rows) - readings_c, *means, readings_c], axis=1)
    samples = table.iloc[::rows].dropna().to_numpy()
    if len(samples) < 2 * _MIN_ROWS:
        return np.zeros(len(drives))
    rises, regressors = np.hsplit(samples - samples.mean(axis=0), [1])
    inverse = np.linalg.pinv(regressors)
    weights = inverse @ rises
    errors = np.std(rises - regressors @ weights) * np.linalg.norm(inverse, axis=1)
    return (weights[:, 0] / np.maximum(errors, 1e-12))[: len(drives)]
