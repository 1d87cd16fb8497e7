"""One column of a log: the words of its header, and its cells as numbers."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

SWITCH_STATES = {
    **dict.fromkeys(["on", "true", "yes", "high", "heating"], 1.0),
    **dict.fromkeys(["off", "false", "no", "low", "idle"], 0.0),
    "cooling": -1.0,
}
_QUANTITY = re.compile(
    r"([-+]?[.,]?\d[\d.,]*(?:e[-+]?\d+)?)(%|[°º\ufffd]?[cfk]|deg[cf]|[mk]?[swva]|min|h)?"
)
_PADDING = str.maketrans(
    {"\N{MINUS SIGN}": "-", "\N{FULLWIDTH FULL STOP}": "."} | dict.fromkeys(" \t'’\"=\xa0\u202f")
)
_WORD = re.compile(r"kW|m[AVW]|[A-Z]+(?![a-z])|[A-Z]?[a-zß-ÿ]+|\d+|%")
_LARGEST = 1e20


@dataclass(frozen=True, eq=False)
class Column:
    name: str
    position: int
    cells: pd.Series
    """Indexed by data row, from 1."""
    decimal: str = "."

    def __str__(self) -> str:
        return f"column {self.position}" + (f" ({self.name[:60]!r})" if self.name else "")

    @cached_property
    def is_text(self) -> bool:
        return not pd.api.types.is_numeric_dtype(self.cells)

    @cached_property
    def sample(self) -> list[str]:
        return [str(cell).strip() for cell in self.cells.dropna().head(50)]

    @cached_property
    def words(self) -> set[str]:
        """Those of the header in lower case, and a unit written in the cells."""
        units = {match[2] for cell in self.sample if (match := match_quantity(cell)) and match[2]}
        return split_words(" ".join([self.name, *units]))

    @cached_property
    def numbers(self) -> pd.Series:
        """NaN where a cell holds no number."""
        if self.is_text:
            codes, spellings = pd.factorize(self.cells, use_na_sentinel=False)
            values = np.array([_to_number(str(cell), self.decimal) for cell in spellings.tolist()])
            numbers = pd.Series(values[codes], self.cells.index)
        else:
            numbers = self.cells.astype(float)
        return numbers.where(numbers.abs() < _LARGEST)

    @property
    def is_switch(self) -> bool:
        return any(cell.lower() in SWITCH_STATES for cell in self.sample)

    @property
    def has_numbers(self) -> bool:
        return bool(self.numbers.notna().any())

    def describe(self) -> str:
        if is_stamp(self.sample[0]) or not self.has_numbers:
            return f"{self}: {self.sample[0][:40]!r}, ..."
        return f"{self}: {self.numbers.min():g} to {self.numbers.max():g}"


def split_words(text: str) -> set[str]:
    return {word.lower() for word in _WORD.findall(text.replace("℃", " C").replace("℉", " F"))}


def match_quantity(cell: str) -> re.Match[str] | None:
    """A number, and the unit after it if there is one."""
    return _QUANTITY.fullmatch(cell.translate(_PADDING).lower())


def is_stamp(cell: str) -> bool:
    """Whether a cell is a date, a time of day or both."""
    pattern = r"\d:\d\d|\d[-/]\w+[-/]\d|\d\.\d\d?\.\d\d|\d{8}T\d|[a-z]{3}.*\b(19|20)\d\d$"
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
