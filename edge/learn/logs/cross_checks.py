"""What physics says of the columns beside the temperature and the drive."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from edge.errors import InputError
from edge.learn.logs.column import Column

_FASTEST_AMBIENT_C_PER_MIN = 3.0
"""Weather and rooms seldom move this far in a minute, and never in most minutes."""
_STRAY_ROWS = 10


def check_pace(times_s: pd.Series, column: Column, ambients_c: pd.Series) -> None:
    """Hours that are taken as seconds make the surroundings race."""
    by_ten_s = ambients_c.reindex(times_s.index).groupby(times_s // 10).median().dropna()
    steps_c = by_ten_s.diff().abs()[np.diff(by_ten_s.index, prepend=0) == 1]
    if len(steps_c) > 5 and 6 * steps_c.median() > _FASTEST_AMBIENT_C_PER_MIN:
        raise InputError(
            f"If its time is in seconds, the ambient in {column} moves by "
            f"{6 * steps_c.median():.0f} °C a minute. Give --time-unit s, min, h or d."
        )


def check_applied(drive: Column, unused: Sequence[Column]) -> None:
    """A driver may go on logging what its loop asks for while its output is disabled."""
    for column in unused:
        if column.words & {"enable", "enabled", "en"}:
            disabled = column.numbers.reindex(drive.cells.index) == 0
            if (count := (disabled & (drive.numbers.abs() > 0)).sum()) > _STRAY_ROWS:
                raise InputError(
                    f"The drive in {drive} is on in {count:,} rows where {column} is off. If it "
                    f"was not applied then, give --enable {column.option}. If it was, give "
                    f"--ignore {column.option}."
                )


def read_watts(column: Column, notes: list[str]) -> pd.Series:
    numbers = column.numbers
    steps = numbers.dropna().diff()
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
