"""Find the table in a text file: its separator, its decimal mark, its header and its rows."""

import csv
import io
import re
import warnings
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import pandas as pd

from edge.errors import InputError
from edge.learn.logs import named_values
from edge.learn.logs.column import NO_VALUE, SWITCH_STATES, Column, is_stamp, match_quantity

MAX_BYTES = 512 * 2**20
MAX_ROWS = 10_000_000
MAX_COLUMNS = 256
MAX_CELLS = 60_000_000
HEAD_LINES = 500
"""The table must start within this many lines."""

_SPACES = " "
_SEPARATORS = "\t;|," + _SPACES
_STATES = {*NO_VALUE, *SWITCH_STATES}
_UNIT = re.compile(r"\W*(|m?s|sec|min|h|(deg)? ?[cfk]|k?w|m?[va]|pwm)\W*", re.IGNORECASE)
_NO_UNIT = {"TS", "RN", "Avg", "Smp", "Tot", "Max", "Min"}
"""What a Campbell logger writes in the rows under its header, beside units."""

Row = list[str]


@dataclass(frozen=True)
class Table:
    columns: list[Column]
    title: str
    """The lines above the header."""
    skipped: dict[str, int]
    """How many lines were left out of the table, for each reason."""


def read_table(path: Path) -> Table:
    text, unnamed = named_values.one_object_a_line(read_text(path)), 0
    if names := named_values.names_in(text):
        _check_size(text.count("\n"), len(names))
        text, unnamed = named_values.as_csv(text, names)
    *head, rest = text.split("\n", HEAD_LINES)
    separator = max(_SEPARATORS, key=lambda candidate: _plausibility(head, candidate))
    rows = [_split(line, separator) for line in head]
    data = [row for row in rows if _is_data(row)]
    if not data:
        raise InputError(
            f"There is no table of numbers in its first {HEAD_LINES} lines. A log has a row for "
            "each sample, with commas, semicolons, tabs or spaces between the columns, or a line "
            "such as temp=21.5 duty=40."
        )
    width = Counter(map(len, data)).most_common(1)[0][0]
    if 2 * sum(_is_figure(row[0]) for row in data) > len(data):
        data = [row for row in data if not row[0][:1].isalpha() or _is_figure(row[0])]  # settings
    whole = (row for row in data if len(row) >= width or _count(row) == len(row))
    start = rows.index(next(whole, data[0]))
    names = _header(rows[:start], median(map(_filled, data)))
    if names[:1] == ["#"] and len(names) > width:  # a comment's mark, not the rows' numbers
        del names[0]
    names = [name.lstrip("# ") for name in names]
    if separator == "," and names and len(names) + 1 < median(map(_filled, data)):
        raise InputError(
            "Its rows have more cells than its header. If commas are both the separator and the "
            "decimal mark, save it again with semicolons between the columns."
        )
    if names and len(names) == min(map(_filled, data)) - 1:
        names.insert(0, "")  # row labels, or a date, with no heading
    decimal = _decimal_mark(data)
    tidy = [row for row in data if not names or _filled(row) <= max(len(names), width)]
    width = max(len(names), len(rows[start]), *map(len, tidy))
    frame, overlong = _parse("\n".join([*head[start:], rest]), separator, decimal, width)
    names += [""] * width
    columns = [Column(names[i], i + 1, frame[i], decimal) for i in frame]
    title = "\n".join(head[: max(start - bool(names[0] or names[1]), 0)])
    skipped = {"with too many cells": overlong, "with no named value": unnamed}
    return Table([column for column in columns if column.sample], title, skipped)


def read_text(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"It is over {MAX_BYTES // 2**20} MiB. Give a part of it.")
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            text = file.read(MAX_BYTES)
    except OSError as error:
        raise InputError(f"{error.strerror}.") from error
    if "\0" in text[:200]:
        raise InputError("It is not UTF-8 text. Save it as CSV, in UTF-8.")
    return text.replace("\0", "") + "\n"  # a power cut leaves a run of zero bytes


def _split(line: str, separator: str) -> Row:
    try:
        cells = next(csv.reader([line.strip(" ")], delimiter=separator, skipinitialspace=True), [])
    except csv.Error:
        return []
    return [cell.strip() for cell in cells[: MAX_COLUMNS + 1]]


def _count(row: Row) -> int:
    """How many cells hold a measurement or a time."""
    return sum(_is_figure(cell) or cell.lower() in _STATES for cell in row)


def _is_figure(cell: str) -> bool:
    return bool(match_quantity(cell)) or is_stamp(cell)


def _filled(row: Row) -> int:
    """The width without empty cells at the end."""
    return max((index + 1 for index, cell in enumerate(row) if cell), default=0)


def _is_data(row: Row) -> bool:
    """Words such as heat and cool are states only beside a number. Alone, they are headers."""
    enough = _count(row) >= max(2, sum(map(bool, row)) / 3)
    return enough and any(map(_is_figure, row)) and not row[0].startswith("#")


def _plausibility(lines: list[str], separator: str) -> float:
    """The share of cells that make sense when the lines are cut at `separator`."""
    rows = [_split(line, separator) for line in [*filter(str.strip, lines)][-40:]]
    share = sum(_count(row) / sum(map(bool, row)) for row in rows if _is_data(row))
    return 0.7 * share if separator == _SPACES else share  # spaces also occur inside cells


def _header(above: list[Row], width: float) -> Row:
    """The nearest row above the data that is wide enough, joined with the units under it."""
    rows = [row for row in above if sum(map(bool, row)) >= max(2, width / 2)]
    rows = [row for row in rows if 2 * sum(map(_is_figure, row)) < len(row)]  # not a spoilt sample
    if not rows:
        return []
    names = rows[-1]
    while len(rows) > 1 and _holds_units(rows[-1]):
        units = ["" if cell in _NO_UNIT else cell for cell in rows.pop()] + [""] * len(rows[-1])
        names = [f"{n} ({u})" if u else n for n, u in zip(rows[-1], units, strict=False)]
    return names


def _holds_units(row: Row) -> bool:
    """By two thirds of its cells after the time's, since no list has every unit."""
    known = sum(bool(_UNIT.fullmatch(cell)) or cell in _NO_UNIT for cell in row[1:])
    return 3 * known > 2 * len(row[1:])


def _decimal_mark(rows: list[Row]) -> str:
    """1.234 may be a thousand and more, so such cells count only where there are no others."""
    numbers = [match[1] for row in rows for cell in row if (match := match_quantity(cell))]

    def evidence(mark: str) -> tuple[int, int]:
        marked = [n for n in numbers if re.search(rf"^[^{mark}]*[{mark}][^.,]*$", n)]
        return sum(not re.fullmatch(r"-?[1-9]\d{0,2}.\d{3}", n) for n in marked), len(marked)

    return max(".,", key=evidence)


def _check_size(lines: int, width: int) -> None:
    if width > MAX_COLUMNS or lines > MAX_ROWS or lines * width > MAX_CELLS:
        raise InputError(
            f"It is past the limit of {MAX_ROWS:,} rows, {MAX_COLUMNS} columns or "
            f"{MAX_CELLS:,} cells. Give a part of it."
        )


def _parse(text: str, separator: str, decimal: str, width: int) -> tuple[pd.DataFrame, int]:
    _check_size(text.count("\n"), width)
    try:
        with warnings.catch_warnings(record=True, action="always") as skipped:
            frame = pd.read_csv(
                io.BytesIO(text.encode()),
                sep=r"\s+" if separator == _SPACES else separator,
                decimal=decimal,
                names=range(width),
                skipinitialspace=True,
                on_bad_lines="warn",
                low_memory=False,
            )
    except (ValueError, OverflowError) as error:
        raise InputError(f"Its rows cannot be read ({error}). Look for a stray quote.") from error
    frame = frame.dropna(thresh=1)
    overlong = sum(str(warning.message).count("Skipping line") for warning in skipped)
    return frame.set_axis(range(1, len(frame) + 1)), overlong
