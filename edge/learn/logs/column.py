"""One column of a log: the words of its header, and its cells as numbers."""

import math
import re
import shlex
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from edge.errors import InputError

SWITCH_STATES = {
    **dict.fromkeys(["on", "true", "yes", "high", "active", "running", "heat", "heating"], 1.0),
    **dict.fromkeys(["off", "false", "no", "low", "inactive", "stopped", "idle"], 0.0),
    **dict.fromkeys(["cool", "cooling"], -1.0),
}
NO_VALUE = {"nan", "unavailable", "unknown"}
_QUANTITY = re.compile(
    r"([-+]?[.,]?\d[\d.,]*(?:e[-+]?\d+)?)(%|[°º\ufffd]?[cfk]|deg[cf]|[mk]?[swva]|min|h)?"
)
_PADDING = str.maketrans(
    {"\N{MINUS SIGN}": "-", "\N{FULLWIDTH FULL STOP}": "."} | dict.fromkeys(" \t'’\"=\xa0\u202f")
)
_WORD = re.compile(r"kW|m[AVW]|[A-Z]+(?![a-z])|[A-Z]?[a-zß-ÿ]+|\d+|%")
_SYMBOLS = str.maketrans({"℃": " C", "℉": " F"} | dict.fromkeys("\N{MICRO SIGN}μ", "u"))
_STAMP = re.compile(
    r"\d:\d\d|\d[-/](\d\d?|[^\W\d]+)[-/]\d|\d\.\d\d?\.\d\d|\d{8}[T_ ]\d|[a-z]{3}.*\b(19|20)\d\d$"
    r"|^20\d\d[01]\d[0-3]\d[0-2]\d[0-5]\d([0-5]\d)?(\.0)?$"
)
_SEPARATOR = re.compile(r"[;|\t]|,(?! |\d+[^,.]*$)")  # a comma may precede a year or a fraction
_DEGREES = re.compile("temp(erature?|[cf])?|(deg)?[cf]|celsius|fahrenheit")
_LARGEST = 1e20
_PLACEHOLDERS = (-99.9, -999.0, -999.9, -9999.0, -99999.0, -32768.0)
"""What loggers write for no value. No time, drive or weather rests on one of these."""


@dataclass(frozen=True, eq=False)
class Column:
    name: str
    cells: pd.Series
    """Indexed by data row, from 1."""
    position: int | None = None
    decimal: str = "."
    title: str = ""
    """The lines above its header."""
    units: tuple[str, ...] = ()
    """Those that stand beside its cells, or stood in them."""
    is_polled: bool = True
    """False if it is known to log only its changes."""
    silence_s: float = math.inf
    """For a point, how long its value may be taken to hold."""

    def __str__(self) -> str:
        name = repr(self.name[:60]) * bool(self.name)
        return f"column {self.position or name}" + f" ({name})" * bool(name and self.position)

    @property
    def is_text(self) -> bool:
        return not pd.api.types.is_numeric_dtype(self.cells)

    @cached_property
    def sample(self) -> list[str]:
        return [str(cell).strip() for cell in self.cells.dropna().head(50)]

    @property
    def cell_units(self) -> tuple[str, ...]:
        return self.units or tuple({m[2] for m in map(match_quantity, self.sample) if m and m[2]})

    @cached_property
    def words(self) -> set[str]:
        """Those of the header in lower case, and a unit written with the cells."""
        return split_words(" ".join([self.name, *self.cell_units]))

    @cached_property
    def numbers(self) -> pd.Series:
        """NaN where a cell holds no number."""
        if self.is_text:
            numbers = _each(self.cells, lambda cell: _to_number(str(cell), self.decimal), float)
        else:
            numbers = self.cells.astype(float)
        return numbers.where((numbers.abs() < _LARGEST) & ~numbers.isin(_PLACEHOLDERS))

    @cached_property
    def labels(self) -> pd.Series:
        """Each cell as `label_of` spells it."""
        return _each(self.cells, label_of, object)

    @cached_property
    def is_stamp(self) -> bool:
        """By most of its first cells, since a logger may start with a line of its own."""
        return 2 * sum(map(is_stamp, self.sample)) > len(self.sample)

    @property
    def is_on_off(self) -> bool:
        return bool(self.numbers.dropna().isin([-1, 0, 1]).all())

    @property
    def in_degrees(self) -> bool:
        return any(map(_DEGREES.fullmatch, self.words))

    @cached_property
    def has_numbers(self) -> bool:
        return not self.is_stamp and bool(self.numbers.notna().any())

    @property
    def varies(self) -> bool:
        return bool(self.has_numbers and self.numbers.min() < self.numbers.max())

    @property
    def option(self) -> str:
        """How to name it on the command line."""
        plain = re.fullmatch(r"[A-Za-z_][\w.]*", self.name)
        return shlex.quote(self.name if plain or not self.position else str(self.position))

    def describe(self) -> str:
        if not self.has_numbers:
            return f"{self}: {self.sample[0][:40]!r}, ..."
        return f"{self}: {self.numbers.min():g} to {self.numbers.max():g}"

    def describe_labels(self) -> str:
        return ", ".join(repr(label[:20]) for label in self.labels.unique()[:6] if label)


def numbered(columns: Sequence[Column], first: int) -> list[Column]:
    """With their positions, unless a header could be taken for one: then all go by name."""
    places = dict(enumerate(columns, first))
    if any(column.name.isdecimal() and int(column.name) in places for column in columns):
        return [replace(c, name=c.name or f"column_{k}", position=None) for k, c in places.items()]
    return [replace(column, position=position) for position, column in places.items()]


def matching(columns: Sequence[Column], name: str) -> list[Column]:
    """By header, by position, or by a header with no unit or spacing, in that order."""
    wanted = name.strip().casefold()
    tests: list[Callable[[Column], bool]] = [
        lambda column: column.name == name,
        lambda column: wanted in (column.name.casefold(), str(column.position or "-")),
        lambda column: re.split(r"[(\[]", column.name.casefold())[0].strip() == wanted,
        lambda column: re.sub(r"[ _]", "", column.name.casefold()) == re.sub(r"[ _]", "", wanted),
    ]
    return next(filter(None, ([*filter(test, columns)] for test in tests)), [])


def find_column(columns: Sequence[Column], name: str) -> Column:
    if len(found := matching(columns, name)) > 1:
        raise InputError(f"Several columns are {name!r}. Give a position.{listing(found)}")
    if not found:
        raise InputError(f"It has no column {name!r} with values in it.{listing(columns)}")
    return found[0]


def without(columns: Sequence[Column], names: Iterable[str]) -> list[Column]:
    """A name that is not among them may be of another file."""
    named = {column for name in names for column in matching(columns, name)}
    return [column for column in columns if column not in named]


def listing(columns: Sequence[Column]) -> str:
    lines = [f"\n  {column.describe()}" for column in columns[:40]]
    if any("\ufffd" in column.name for column in columns):
        lines.append("\nIts encoding is not UTF-8. Save it as UTF-8, or give columns by position.")
    return "".join(lines)


def split_words(text: str) -> set[str]:
    return {word.lower() for word in _WORD.findall(text.translate(_SYMBOLS))}


def label_of(cell: object) -> str:
    """In lower case, with 1.0 as 1, and empty for no value."""
    text = "" if cell is None or cell != cell else str(cell).strip().casefold()
    return "" if text in NO_VALUE else re.sub(r"(?<=\d)[.,]0+$", "", text)


def match_quantity(cell: str) -> re.Match[str] | None:
    """A number, and the unit after it if there is one."""
    return _QUANTITY.fullmatch(cell.translate(_PADDING).lower())


def is_stamp(cell: str) -> bool:
    """Whether a cell is a date, a time of day or both."""
    return len(cell) < 60 and not _SEPARATOR.search(cell) and bool(_STAMP.search(cell))


def is_figure(cell: str) -> bool:
    return bool(match_quantity(cell)) or is_stamp(cell)


def is_value(cell: str) -> bool:
    return is_figure(cell) or cell.lower() in SWITCH_STATES or cell.lower() in NO_VALUE


def _each(cells: pd.Series, read: Callable[[object], object], kind: type) -> pd.Series:
    """Read each spelling only once."""
    codes, spellings = pd.factorize(cells, use_na_sentinel=False)
    return pd.Series(np.array([*map(read, spellings.tolist())], kind)[codes], cells.index, kind)


def _to_number(cell: str, decimal: str) -> float:
    if (match := match_quantity(cell)) is None:
        return SWITCH_STATES.get(cell.strip().lower(), np.nan)
    digits, group = match[1], "," if decimal == "." else "."
    if re.match(rf"[-+]?[1-9]\d{{0,2}}([{group}]\d{{3}})+([{decimal}]|$)", digits):
        digits = digits.replace(group, "")
    try:
        return float(digits.replace(",", "."))
    except ValueError:
        return np.nan
