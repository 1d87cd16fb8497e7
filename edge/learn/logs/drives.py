"""From a log's own numbers to a fraction of full drive."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from edge.errors import InputError
from edge.learn.logs.column import Column

_PHYSICAL = {"w", "kw", "mw", "watts", "v", "volts", "voltage", "a", "ma", "amps", "current"}
_PERCENT = {"%", "percent", "pct"}
_FULL_SCALES = 100, 255, 1023, 4095, 65535

Range = tuple[float, float]


def clean_drive(column: Column, rows: pd.Index, hold: bool) -> Column:
    """Its numbers in `rows`, which are in order of time. With `hold`, a blank is no change.

    A row with no time, such as a spreadsheet's totals, says nothing of the drive's range.
    """
    rows = rows[rows.isin(column.cells.index)]
    numbers = column.numbers[rows]
    if numbers.isna().all():
        raise InputError(f"No row has both a time and a number in {column}. Give another --drive.")
    if column.is_switch:
        unknown = column.labels[rows][numbers.isna() & (column.labels[rows] != "")]
        if len(unknown) > len(rows) / 10:
            raise InputError(
                f"The drive in {column} is often {unknown.mode()[0][:40]!r}, which is none of "
                "the usual words for on and off. Give a column of numbers as --drive; if this "
                f"one says which way it acts, add --direction {column.option}."
            )
    if numbers.max() >= 10 and set(numbers[numbers < 0]) == {-1}:
        numbers = numbers.mask(numbers == -1)  # for no value, on a scale that has no other sign
    return replace(column, cells=numbers.ffill() if hold else numbers, units=column.cell_units)


def drive_range(columns: Sequence[Column], given: Range | None) -> Range:
    """What the actuator can do, in the log's units. `columns` has its column from each log."""
    lowest = min(column.numbers.min() for column in columns)
    highest = max(column.numbers.max() for column in columns)
    found = f"The drive in {columns[0]} goes from {lowest:g} to {highest:g}"
    if given:
        slack = 0.02 * abs(given[1] - given[0])
        if lowest < min(*given, 0) - slack or highest > max(*given, 0) + slack:
            raise InputError(f"{found}, outside --drive-range {given[0]:g} {given[1]:g}. Widen it.")
        return given
    full = _full_scale(columns[0], max(highest, -lowest))
    if full is None:
        raise InputError(
            f"{found}, which does not say what the actuator can do. Give --drive-range LOW HIGH "
            "in the log's units: 0 100 for per cent, 0 255 for 8-bit PWM, -3 3 for a 3 A "
            "Peltier driver."
        )
    return -full if lowest < 0 else 0.0, full if highest > 0 or lowest == 0 else 0.0


def states_range(column: Column) -> bool:
    """Whether it is in per cent, a fraction under thermedge's own header, or on and off."""
    return bool(
        column.words & _PERCENT
        or column.name == "drive"
        or column.numbers.dropna().isin([-1, 0, 1]).all()
    )


def _full_scale(column: Column, peak: float) -> float | None:
    if column.words & _PERCENT:
        return 100.0 if peak <= 100 else None
    if column.words & _PHYSICAL:
        return None
    if peak <= 1:
        return 1.0
    if peak in _FULL_SCALES:
        return float(peak)
    is_tclab = column.name.upper() in ("Q1", "Q2")
    if "pwm" in column.words:  # up to 100, it may be per cent or counts
        return 255.0 if 100 < peak < 255 else None
    return 100.0 if peak < 100 and (is_tclab or column.words & {"duty", "valve"}) else None


def to_fraction(numbers: pd.Series, low: float, high: float) -> pd.Series:
    """Zero is off. A range without zero, such as 4 to 20 mA, is off at its nearer end.

    One that runs down, as 1 to 0 does for an active-low relay, is off at its first.
    """
    if low > high:
        return (low - numbers.clip(high, low)) / (low - high)
    off = min(max(low, 0.0), high)
    return (numbers.clip(low, high) - off) / max(high - off, off - low)
