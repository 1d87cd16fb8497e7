"""A table that holds the rows of several rigs or sensors, as a database's dump does."""

import shlex
from collections.abc import Sequence
from dataclasses import replace

from edge.errors import InputError
from edge.learn.logs.column import Column, label_of, split_words
from edge.learn.logs.roles import find_column

MAX_SOURCES = 64
_NAMES = split_words("id device rig node host")
_SMOOTHER = 3.0
"""Apart, interleaved readings step by less than a third of what they do together."""


def select_rows(columns: list[Column], where: str) -> list[Column]:
    """`where` is COL=VALUE. That column is then left out."""
    name, equals, value = where.rpartition("=")
    if not equals:
        raise InputError(f"Write --where as COL=VALUE, not {where!r}.")
    key = find_column(columns, name)
    kept = key.labels == label_of(value)
    if not kept.any():
        raise InputError(f"No row has {value!r} in {key}. For --where, it has {_values(key)}.")
    parts = [replace(column, cells=column.cells[kept]) for column in columns if column is not key]
    return [column for column in parts if column.sample]


def check_one_source(temperature: Column, unused: Sequence[Column]) -> None:
    readings = temperature.numbers.dropna()
    for column in unused:
        if not 1 < column.cells.nunique() <= min(MAX_SOURCES, len(readings) / 10):
            continue
        labels = column.labels[readings.index]
        apart = readings.groupby(labels).diff().abs().mean()
        mixed = (labels != labels.shift()).mean() > 0.3
        mixed = mixed and readings.diff().abs().mean() > _SMOOTHER * apart
        if mixed or (column.words & _NAMES and labels.nunique() > 1):
            where = shlex.quote(f"{column.option}={labels.iloc[0][:40]}")
            raise InputError(
                f"Its rows seem to be of several rigs or sensors, as {column} has "
                f"{_values(column)}. Choose one, as in --where {where}, or give "
                f"--ignore {column.option}."
            )


def _values(column: Column) -> str:
    return ", ".join(repr(label[:20]) for label in column.labels.unique()[:6])
