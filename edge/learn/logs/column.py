"""One column of a log: the words of its header, and its cells as numbers."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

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
_SYMBOLS = str.maketrans(
    {"℃": " C", "℉": " F", "\N{MICRO SIGN}": "u", "\N{GREEK SMALL LETTER MU}": "u"}
)
_LARGEST = 1e20
_PLACEHOLDERS = (-99.9, -999.0, -999.9, -9999.0, -99999.0, -32768.0)
"""What loggers write for no value. No time, drive or weather rests on one of these."""


@dataclass(frozen=True, eq=False)
class Column:
    name: str
    position: int
    cells: pd.Series
    """Indexed by data row, from 1."""
    decimal: str = "."
    units: tuple[str, ...] = ()
    """Those that its cells were written with, if they are now bare numbers."""

    def __str__(self) -> str:
        return f"column {self.position}" + (f" ({self.name[:60]!r})" if self.name else "")

    @cached_property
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
        """Those of the header in lower case, and a unit written in the cells."""
        return split_words(" ".join([self.name, *self.cell_units]))

    @cached_property
    def numbers(self) -> pd.Series:
        """NaN where a cell holds no number."""
        if self.is_text:
            codes, spellings = pd.factorize(self.cells, use_na_sentinel=False)
            values = np.array([_to_number(str(cell), self.decimal) for cell in spellings.tolist()])
            numbers = pd.Series(values[codes], self.cells.index)
        else:
            numbers = self.cells.astype(float)
        return numbers.where((numbers.abs() < _LARGEST) & ~numbers.isin(_PLACEHOLDERS))

    @cached_property
    def labels(self) -> pd.Series:
        """Each cell as `label_of` spells it."""
        codes, spellings = pd.factorize(self.cells, use_na_sentinel=False)
        labels = np.array([label_of(cell) for cell in spellings.tolist()], dtype=object)
        return pd.Series(labels[codes], self.cells.index)

    @property
    def is_stamp(self) -> bool:
        """By most of its first cells, since a logger may start with a line of its own."""
        return 2 * sum(map(is_stamp, self.sample)) > len(self.sample)

    @property
    def key(self) -> str:
        """What a model calls it."""
        return self.name or f"column_{self.position}"

    @property
    def option(self) -> str:
        """How to name it on the command line."""
        return self.name if re.fullmatch(r"[A-Za-z_][\w.]*", self.name) else str(self.position)

    @property
    def is_switch(self) -> bool:
        return any(cell.lower() in SWITCH_STATES for cell in self.sample)

    @property
    def has_numbers(self) -> bool:
        return bool(self.numbers.notna().any())

    def describe(self) -> str:
        if self.is_stamp or not self.has_numbers:
            return f"{self}: {self.sample[0][:40]!r}, ..."
        return f"{self}: {self.numbers.min():g} to {self.numbers.max():g}"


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
    pattern = (
        r"\d:\d\d|\d[-/]\w+[-/]\d|\d\.\d\d?\.\d\d|\d{8}[T_ ]\d|[a-z]{3}.*\b(19|20)\d\d$"
        r"|^20\d\d[01]\d[0-3]\d[0-2]\d[0-5]\d([0-5]\d)?(\.0)?$"
    )
    separator = r"[;|\t]|,(?! |\d+[^,.]*$)"  # a comma may come before a year or a fraction
    return len(cell) < 60 and not re.search(separator, cell) and bool(re.search(pattern, cell))


def _to_number(cell: str, decimal: str) -> float:
    match = match_quantity(cell)
    if match is None:
        return SWITCH_STATES.get(cell.strip().lower(), np.nan)
    digits = match[1]
    group = "," if decimal == "." else "."
    if re.match(rf"[-+]?[1-9]\d{{0,2}}([{group}]\d{{3}})+([{decimal}]|$)", digits):
        digits = digits.replace(group, "")
    try:
        return float(digits.replace(",", "."))
    except ValueError:
        return np.nan
