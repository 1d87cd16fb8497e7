"""Tables whose rows are not all of one source: those of several points, or of several rigs."""

import shlex
from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from edge.errors import InputError
from edge.learn.logs.column import Column, find_column, label_of, numbered, split_words

MAX_POINTS = 5000
MAX_SOURCES = 64
VALUE_WORDS = split_words("value val state reading payload")
UNIT_WORDS = split_words("unit units scale")
_SOURCE_WORDS = split_words("id device rig node host")
_POINT_WORDS = split_words("entity point tag tagname topic sensor field variable channel metric")
_KEY_WORDS = _POINT_WORDS | _SOURCE_WORDS | {"name", "key"}
_SMOOTHER = 3.0
"""Apart, interleaved readings step by less than a third of what they do together."""


def select_rows(columns: list[Column], name: str, value: str) -> list[Column]:
    """Those in which a column has this value. That column is then left out."""
    key = find_column(columns, name)
    if not (kept := key.labels == label_of(value)).any():
        has = key.describe_labels()
        raise InputError(f"No row has {value!r} in {key}. For --where, it has {has}.")
    parts = [replace(column, cells=column.cells[kept]) for column in columns if column is not key]
    return [column for column in parts if column.sample]


def find_keys(columns: Sequence[Column]) -> list[Column]:
    """The columns that say which point each row is of, if the table has one value to a row."""
    if entities := [column for column in columns if _is_home_assistants(column)]:
        return entities
    if not any(column.name for column in columns):  # a time, a topic and its value
        return [c for c in columns[1:2] if len(columns) == 3 and not (c.has_numbers or c.is_stamp)]
    value = _value_column(columns)
    others = [column for column in columns if column is not value and not column.is_stamp]
    if value is None or any(column.in_degrees for column in others):
        return []
    named = [c for c in others if c.words & _KEY_WORDS and 2 * c.cells.nunique() < len(c.cells)]
    named.sort(key=lambda column: (not column.is_text, not column.words & _POINT_WORDS))
    keys, count = list[Column](), 1
    for key in named:
        if (more := len(_grouped([*keys, key]))) > count:  # a point's id adds nothing to its name
            keys, count = [*keys, key], more
    lone = [c for c in named[:1] if c.is_text and not any(other.varies for other in others)]
    return sorted(keys, key=columns.index) or lone


def split(columns: Sequence[Column], keys: Sequence[Column], every_field: bool) -> list[Column]:
    """A column for each point's value, and with `every_field` one for each other: `den.power`."""
    fields = [column for column in columns if column not in keys and column.has_numbers]
    value = _value_column(fields) or (fields[0] if len(fields) == 1 else None)
    polled = not _is_home_assistants(keys[0])
    if value and polled and not every_field:
        fields = [value]  # the rest is its quality or the like
    groups, units = _grouped(keys), [c for c in columns if c.words & UNIT_WORDS and c.is_text]
    if len(groups) > MAX_POINTS:
        raise InputError(f"It has over {MAX_POINTS:,} points. Export only those that you need.")
    points = []
    for name, rows in groups.items():
        said = tuple(unit for column in units for unit in column.cells[rows].dropna()[:1])
        for field in fields:
            point = replace(field, cells=field.cells[rows], is_polled=polled)
            if field is not value:
                points.append(replace(point, name=f"{name}.{field.name}"))
            elif not name.startswith("climate."):  # whose state is its mode, not its action
                points.append(replace(point, name=name, units=said))
    return numbered([point for point in points if point.sample], 2)


def check_one_source(temperature: Column, unused: Sequence[Column]) -> None:
    readings = temperature.numbers.dropna()
    for column in unused:
        if not 1 < column.cells.nunique() <= min(MAX_SOURCES, len(readings) / 10):
            continue
        labels = column.labels[readings.index]
        apart = readings.groupby(labels).diff().abs().mean()
        mixed = (labels != labels.shift()).mean() > 0.3
        mixed = mixed and readings.diff().abs().mean() > _SMOOTHER * apart
        if mixed or (column.words & _SOURCE_WORDS and labels.nunique() > 1):
            raise InputError(
                f"Its rows seem to be of several rigs or sensors, as {column} has "
                f"{column.describe_labels()}. Choose one, as in --where {column.option}="
                f"{shlex.quote(labels.iloc[0])}; or give --points {column.option} for a column "
                f"each; or --ignore {column.option}."
            )


def _is_home_assistants(column: Column) -> bool:
    return column.words == {"entity", "id"} and "." in column.sample[0]


def _value_column(columns: Sequence[Column]) -> Column | None:
    """`Value` or `present_value`, but not `Valve State`."""
    plain = VALUE_WORDS | split_words("point present data raw")
    found = (c for c in columns if c.words & VALUE_WORDS and split_words(c.name) <= plain)
    return next(found, None)


def _grouped(keys: Sequence[Column]) -> dict[str, pd.Index]:
    """Each point's rows, by its name."""
    names = [key.cells.str.strip() if key.is_text else key.labels.replace("", None) for key in keys]
    groups = pd.concat(names, axis=1, ignore_index=True).groupby([*range(len(keys))], sort=False)
    return {".".join(name): rows.index for name, rows in groups}
