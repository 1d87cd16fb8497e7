"""Find the table in a text file: its separator, its decimal mark, its header and its rows."""

import csv
import io
import re
import warnings
from collections import Counter
from itertools import compress
from pathlib import Path
from statistics import mean, median, mode
from typing import NamedTuple

import pandas as pd

from edge.errors import InputError
from edge.learn.logs import named_values
from edge.learn.logs.column import Column, is_figure, is_stamp, is_value, match_quantity, numbered

MAX_BYTES = 512 * 2**20
MAX_ROWS = 10_000_000
MAX_COLUMNS = 256
MAX_CELLS = 60_000_000
HEAD_LINES = 500
"""The table must start within this many lines."""

_SEPARATORS = "\t;|, "
_UNIT = re.compile(r"\W*(|m?s|sec|min|h|(deg)? ?[cfk]|k?w|m?[va]|pwm)\W*", re.IGNORECASE)
_TIME = re.compile(r"\d.*:\d\d")
_NO_UNIT = {"TS", "RN", "Avg", "Smp", "Tot", "Max", "Min"}
"""What a Campbell logger writes in the rows under its header, beside units."""

Row = list[str]


class Table(NamedTuple):
    path: Path
    columns: list[Column]
    skipped: Counter[str]


def read_table(path: Path) -> Table:
    text, unnamed = named_values.one_object_a_line(read_text(path)), 0
    if names := named_values.names_in(text):
        _check_size(text.count("\n"), len(names))
        text, unnamed = named_values.as_csv(text, names)
    *head, rest = text.split("\n", HEAD_LINES)
    separator = "\t" if names else max(_SEPARATORS, key=lambda mark: _plausibility(head, mark))
    rows = [_split(line, separator) for line in head]
    names, start = (names, 0) if names else _find_header(rows, separator)
    data = [row for row in rows[start:] if any(map(is_figure, row))]
    decimal, longest = _decimal_mark(data), max(len(names), median(map(len, data or [[]])))
    tidy = [row for row in data if not names or _filled(row) <= longest]
    width = max(len(names), len(rows[start]), *map(len, tidy))
    frame, overlong = _parse("\n".join([*head[start:], rest]), separator, decimal, width)
    title, names = "\n".join(head[: max(start - bool(names), 0)]), names + [""] * width
    columns = numbered([Column(names[i], frame[i], None, decimal, title) for i in frame], 1)
    skipped = Counter({"with too many cells": overlong, "with no named value": unnamed})
    return Table(path, [column for column in columns if column.sample], skipped)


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


def _filled(row: Row) -> int:
    """The width without empty cells at the end."""
    return max((index + 1 for index, cell in enumerate(row) if cell), default=0)


def _is_data(row: Row) -> bool:
    """Words such as heat and cool are states only beside a number. Alone, they are headers."""
    return sum(map(is_value, row)) > 1 and any(map(is_figure, row)) and row[0][:1] != "#"


def _plausibility(lines: list[str], separator: str) -> float:
    """The share of cells that make sense when the lines are cut at `separator`."""
    rows = [_split(line, separator) for line in [*filter(str.strip, lines)][-40:]]
    share = sum(sum(map(is_value, row)) / sum(map(bool, row)) for row in rows if _is_data(row))
    return 0.7 * share if separator == " " else share  # spaces also occur inside cells


def _find_header(rows: list[Row], separator: str) -> tuple[Row, int]:
    """The names, if it has any, and the first row of data."""
    data = [row for row in rows if _is_data(row)]
    if not data:
        raise InputError(
            f"There is no table of numbers in its first {HEAD_LINES} lines. A log has a row for "
            "each sample, with commas, semicolons, tabs or spaces between the columns, or a line "
            "such as temp=21.5 duty=40. Leave out a file that has none."
        )
    width, filled = mode(map(len, data)), median(map(_filled, data))
    whole = [row for row in data if len(row) >= width]
    led = 2 * sum(is_figure(row[0]) for row in whole) > len(whole)  # as by a time
    samples = [row for row in whole if (is_figure(row[0]) or not led) and not _counts(row)]
    first = rows.index(next(iter(samples), whole[0]))
    names, last = _header(rows[:first], rows[first], filled)
    if names[:1] == ["#"] and len(names) > width:  # a comment's mark, not the rows' numbers
        del names[0]
    names = [name.lstrip("# ") for name in names]
    if separator == "," and names and len(names) + 1 < filled:
        raise InputError(
            "Its rows have more cells than its header. If commas are both the separator and the "
            "decimal mark, save it again with semicolons between the columns."
        )
    if names and len(names) == min(map(_filled, samples or whole)) - 1:
        names.insert(0, "")  # row labels, or a date, with no heading
    early = (k for k in range(last + 1, first) if names and _is_data(rows[k]))
    return names, next(early, first)


def _counts(row: Row) -> bool:
    """0, 1, 2 is the header of a table whose columns had no names."""
    return len(row) > 2 and row == [*map(str, range(len(row)))]


def _header(above: list[Row], sample: Row, width: float) -> tuple[Row, int]:
    """The nearest row above the data that is wide enough, with any units under it; and its place.

    Numbers, such as those of rooms, are names only where no full row of words stands above.
    """
    wide = {k: row for k, row in enumerate(above) if sum(map(bool, row)) >= max(2, width / 2)}
    timed = [*map(is_stamp, sample)]  # a row with a time where the samples have theirs is spoilt
    wide = {k: r for k, r in wide.items() if not any(map(_TIME.match, compress(r, timed)))}
    worded = [k for k, row in wide.items() if 2 * sum(map(is_figure, row)) < len(row)]
    if not any(_filled(wide[k]) >= width for k in worded):
        worded = [k for k, r in wide.items() if k in worded or _counts(r) or not is_figure(r[0])]
    rows = [wide[k] for k in worded]
    names = rows[-1] if rows else []
    while len(rows) > 1 and _holds_units(rows[-1]):
        units = ["" if cell in _NO_UNIT else cell for cell in rows.pop()] + [""] * len(rows[-1])
        names = [f"{n} ({u})" if u else n for n, u in zip(rows[-1], units, strict=False)]
    return names, max(worded, default=0)


def _holds_units(row: Row) -> bool:
    """By two thirds of its cells after the time's, since no list has every unit."""
    return mean(bool(_UNIT.fullmatch(cell)) or cell in _NO_UNIT for cell in row[1:]) > 2 / 3


def _decimal_mark(rows: list[Row]) -> str:
    """1.234 may be a thousand and more, so such cells count only where there are no others."""
    numbers = [match[1] for row in rows for cell in row if (match := match_quantity(cell))]

    def evidence(mark: str) -> tuple[int, int]:
        marked = [n for n in numbers if re.search(rf"^[^{mark}]*[{mark}][^.,]*$", n)]
        return sum(not re.fullmatch(r"-?[1-9]\d{0,2}.\d{3}", n) for n in marked), len(marked)

    return max(".,", key=evidence)


def _check_size(lines: int, width: int) -> None:
    if width > MAX_COLUMNS or lines > MAX_ROWS or lines * width > MAX_CELLS:
        limits = f"{MAX_ROWS:,} rows, {MAX_COLUMNS} columns or {MAX_CELLS:,} cells"
        raise InputError(f"It is past the limit of {limits}. Give a part of it.")


def _parse(text: str, separator: str, decimal: str, width: int) -> tuple[pd.DataFrame, int]:
    _check_size(text.count("\n"), width)
    data, sep = io.BytesIO(text.encode()), r"\s+" if separator == " " else separator
    lenient = {"skipinitialspace": True, "on_bad_lines": "warn", "low_memory": False}
    try:
        with warnings.catch_warnings(record=True, action="always") as skipped:
            frame = pd.read_csv(data, sep=sep, decimal=decimal, names=range(width), **lenient)
    except (ValueError, OverflowError) as error:
        raise InputError(f"Its rows cannot be read ({error}). Look for a stray quote.") from error
    frame = frame.dropna(thresh=1)
    overlong = sum(str(warning.message).count("Skipping line") for warning in skipped)
    return frame.set_axis(range(1, len(frame) + 1)), overlong
