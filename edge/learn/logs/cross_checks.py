"""Questions that arise where one column speaks against the reading of another."""

import re
import shlex
from collections.abc import Sequence

import numpy as np
import pandas as pd

from edge.errors import InputError
from edge.learn.logs.column import SWITCH_STATES, Column, split_words
from edge.learn.logs.drives import Drives
from edge.learn.logs.temperatures import stated_unit
from edge.learn.logs.timeline import Timeline

_FASTEST_AMBIENT_C_PER_MIN = 3.0
"""Weather and rooms seldom move this far in a minute, and never in most minutes."""
_COLDER_C = 3.0
"""A heated zone is not this far under its ambient for long, whatever the sensors' errors."""
_STRAY_ROWS = 10
_MAX_LABELS = 6
"""Heat, cool, off, brake, a blank and a repeated header."""
_ENABLE_WORDS = split_words("enable enabled en")
_DIRECTION_WORDS = split_words("dir direction polarity sign")
_SIGNIFICANT = 3.5
"""In standard errors. Above the usual 2, as the residuals are correlated."""
_BLOCKS = 2000, 500, 120, 40
"""The log is tried in so many blocks. Short ones drown in noise or lag, long ones blur changes."""


def check_pace(times_s: pd.Series, column: Column, ambients_c: pd.Series) -> None:
    """Hours that are taken as seconds make the surroundings race."""
    by_ten_s = ambients_c.reindex(times_s.index).groupby(times_s // 10).median().dropna()
    steps_c = by_ten_s.diff().abs()[np.diff(by_ten_s.index, prepend=0) == 1]
    if len(steps_c) > 5 and 6 * steps_c.median() > _FASTEST_AMBIENT_C_PER_MIN:
        raise InputError(
            f"If its time is in seconds, the ambient in {column} moves by "
            f"{6 * steps_c.median():.0f} °C a minute. Give --time-unit s, min, h or d."
        )


def check_heated(readings_c: pd.Series, ambient: Column, ambients_c: pd.Series) -> None:
    """For a zone with only a heater."""
    below_c = ambients_c.median() - readings_c.median()
    if below_c > _COLDER_C and not stated_unit(ambient):
        raise InputError(
            f"The ambient in {ambient.describe()} has no unit, and would be {below_c:.0f} °C "
            "warmer than the zone that is heated. Give --ambient-unit C, F or K; or --cooling, if "
            f"the drive cools; or --ignore {ambient.option} and no --ambient."
        )


def check_drives(
    drives: Drives, readings_c: pd.Series, unused: Sequence[Column], timeline: Timeline
) -> None:
    """No unused column may disable or reverse a drive. Of a building's points, most cannot."""
    rows, telling = readings_c.index, _ENABLE_WORDS | _DIRECTION_WORDS | {"mode"}
    suspects = [column for column in unused if column.words & telling or not timeline.of_points]
    for drive in drives.columns.values():
        sizes = timeline.held(drive.numbers, rows).abs()
        for column in suspects:
            if column.words & _ENABLE_WORDS:
                _check_applied(drive, column, sizes[timeline.held(column.numbers, rows) == 0])
            if drives.only_heats and 1 < column.cells.nunique(dropna=False) <= _MAX_LABELS:
                labels = timeline.held(column.labels, rows).fillna("")
                _check_one_way(drive, column, readings_c, sizes, labels)


def read_watts(column: Column, notes: list[str]) -> pd.Series:
    numbers, steps = column.numbers, column.numbers.dropna().diff()
    counts_up = not (steps < 0).any() and (steps > 0).sum() > 10
    if re.search(r"(?<![a-z])[km]?wh(?![a-z])", column.name.lower()) or counts_up:
        raise InputError(
            f"The power in {column.describe()} seems to be energy, added up. Give a column of "
            "watts as --power, or leave that out."
        )
    if numbers.mean() <= 0:
        raise InputError(f"No power is drawn in {column.describe()}. Give another --power COL.")
    factor = 1e3 if column.words & {"kw", "kilowatts"} else 1e-3 if "mw" in column.words else 1.0
    watts = factor * numbers.clip(lower=0)
    notes.append(f"Power is {column}: {watts.min():g} to {watts.max():g} W.")
    return watts


def _check_applied(drive: Column, column: Column, while_off: pd.Series) -> None:
    """A driver may go on logging what its loop asks for while its output is disabled."""
    if (count := (while_off > 0).sum()) > _STRAY_ROWS:
        raise InputError(
            f"The drive in {drive} is on in {count:,} rows where {column} is off. If it "
            f"was not applied then, give --enable {column.option}. If it was, give "
            f"--ignore {column.option}."
        )


def _check_one_way(
    drive: Column, column: Column, readings_c: pd.Series, sizes: pd.Series, labels: pd.Series
) -> None:
    """A drive may be logged as a size, beside a column that says whether it heats or cools."""
    counts = labels[sizes > 0].value_counts()
    driven = [str(label) for label in counts.index[counts >= _STRAY_ROWS]]
    if len(driven) < 2:
        return
    parts = [sizes * (labels == label) for label in driven]
    tried = (_effects(readings_c, parts, blocks) for blocks in _BLOCKS)
    reversal, worst = max((min(t.max(), -t.min()), t.argmin()) for t in tried)
    said = [label for label in driven if SWITCH_STATES.get(label) == -1]
    if reversal > _SIGNIFICANT or said or column.words & _DIRECTION_WORDS:
        label = [*said, driven[worst]][0]
        spelled = column.cells[column.labels == label].dropna() if column.is_text else []
        cooling = shlex.quote(next(iter(spelled), label).strip())
        raise InputError(
            f"The drive in {drive} has no sign, and seems to cool while {column} is {cooling}. If "
            f"so, give --direction {column.option} --cool-when {cooling}. If not, give "
            f"--ignore {column.option}."
        )


def _effects(readings_c: pd.Series, drives: Sequence[pd.Series], blocks: int) -> np.ndarray:
    """The t statistic of each b in the least-squares fit ΔT = Σ b·drive + a·T + c."""
    rows = max(len(readings_c) // blocks, 1)
    means = [drive.rolling(rows).mean().shift(1 - rows) for drive in drives]
    table = pd.concat([readings_c.shift(-rows) - readings_c, *means, readings_c], axis=1)
    samples = table.iloc[::rows].dropna().to_numpy()
    if len(samples) < 2 * _STRAY_ROWS:
        return np.zeros(len(drives))
    rises, regressors = np.hsplit(samples - samples.mean(axis=0), [1])
    inverse = np.linalg.pinv(regressors)
    weights = inverse @ rises
    errors = np.std(rises - regressors @ weights) * np.linalg.norm(inverse, axis=1)
    return (weights[:, 0] / np.maximum(errors, 1e-12))[: len(drives)]
