"""From a log's own units to °C and to a fraction of full drive."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from edge.errors import InputError
from edge.learn.logs.column import Column

_UNIT_WORDS = {
    "C": {"c", "degc", "tempc", "celsius"},
    "F": {"f", "degf", "tempf", "fahrenheit"},
    "K": {"k", "kelvin"},
}
_PHYSICAL = {"w", "kw", "mw", "watts", "v", "volts", "voltage", "a", "ma", "amps", "current"}
_PERCENT = {"%", "percent", "pct"}
# What a DS18B20 gives at power-on, with a line shorted or open, or through Arduino's library.
_ERROR_CODES_C = (85.0, 0.0, -0.0625, 127.9375, -109.9375, -127.0)
_SMALLEST_GLITCH_C = 2.0


def stated_unit(column: Column) -> str | None:
    return next((unit for unit, words in _UNIT_WORDS.items() if column.words & words), None)


def check_celsius(temperature: Column, ambient: Column | None, drive: Column) -> None:
    """Ask for the unit where the numbers are those of a room in °F or in kelvin."""
    lowest = temperature.numbers.quantile(0.02)
    idle = drive.numbers.dropna() == 0
    rests = idle.iloc[0] or idle.mean() > 0.05
    outside = ambient.numbers.median() if ambient else None
    if 250 < lowest < 330 or (rests and 55 < lowest < 100) or (outside and outside > 45):
        raise InputError(
            f"The temperature in {temperature.describe()} has no unit, and may not be in °C. "
            "Give --unit C, F or K."
        )


def find_glitches(readings_c: pd.Series) -> pd.Series:
    """Impossible values, lone spikes, and error codes that come or go with a jump."""
    impossible = (readings_c <= -273) | (readings_c > 3000)
    good = readings_c[~impossible].dropna()
    steps = good.diff().abs()
    coded = np.isclose(good.to_numpy()[:, None], _ERROR_CODES_C, rtol=0, atol=0.005).any(axis=1)
    ordinary = steps[~coded & ~np.roll(coded, 1)].quantile(0.9)
    jump_c = np.fmax(_SMALLEST_GLITCH_C, 8 * ordinary)
    jumps = (steps > jump_c) | (steps.shift(-1) > jump_c)
    codes = jumps.groupby((steps != 0).cumsum()).transform("any") & coded
    rest = good[~codes]
    spikes = (rest - rest.rolling(7, center=True, min_periods=1).median()).abs() > jump_c
    return impossible | readings_c.index.isin(codes.index[codes].union(spikes.index[spikes]))


def drive_range(
    columns: Sequence[Column], given: tuple[float, float] | None
) -> tuple[float, float]:
    """What the actuator can do, in the log's units. `columns` has its column from each log."""
    lowest = min(column.numbers.min() for column in columns)
    highest = max(column.numbers.max() for column in columns)
    found = f"The drive in {columns[0]} goes from {lowest:g} to {highest:g}"
    if given:
        slack = 0.02 * (given[1] - given[0])
        if lowest < min(given[0], 0) - slack or highest > max(given[1], 0) + slack:
            raise InputError(f"{found}, outside --drive-range {given[0]:g} {given[1]:g}. Widen it.")
        return given
    full = _full_scale(columns[0], max(highest, -lowest))
    if full is None:
        raise InputError(
            f"{found}, which does not say what the actuator can do. Give --drive-range LOW HIGH "
            "in the log's units: 0 100 for per cent, 0 255 for 8-bit PWM."
        )
    return -full if lowest < 0 else 0.0, full if highest > 0 or lowest == 0 else 0.0


def _full_scale(column: Column, peak: float) -> float | None:
    if column.words & _PERCENT:
        return 100.0 if peak <= 100 else None
    if column.words & _PHYSICAL:
        return None
    if peak <= 1:
        return 1.0
    if peak in (100, 255, 1023, 4095, 65535):
        return float(peak)
    is_tclab = column.name.upper() in ("Q1", "Q2")
    if peak < 100 and (is_tclab or column.words & {"duty", "valve"}):
        return 100.0
    return 255.0 if 100 < peak < 255 and "pwm" in column.words else None


def to_fraction(numbers: pd.Series, low: float, high: float) -> pd.Series:
    """Zero is off. A range without zero, such as 4 to 20 mA, is off at its nearer end."""
    off = min(max(low, 0.0), high)
    return (numbers.clip(low, high) - off) / max(high - off, off - low)
