"""From a log's own numbers to °C, with no guess that physics speaks against."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from edge.errors import InputError
from edge.learn.logs.column import Column, split_words
from edge.learn.logs.options import LogOptions
from edge.learn.logs.points import UNIT_WORDS
from edge.learn.logs.roles import Roles
from edge.units import to_celsius

_UNIT_WORDS = {
    "C": {"c", "degc", "tempc", "celsius"},
    "F": {"f", "degf", "tempf", "fahrenheit"},
    "K": {"k", "kelvin"},
}
_RAW_WORDS = split_words("adc counts mv volts ohm ohms milli centi deci tenths")
_MULTIPLE = re.compile(r"[x*/] ?10+\b|\b0[.,]0*1 ?(°|deg|[CFK]\b)|(?<![A-Za-z])m(°?C|K|deg)")
HOTTEST_C = 1800.0
"""The end of a type B thermocouple's range."""
COLDEST_C = -200.0
"""Just under boiling nitrogen."""
HOTTEST_AMBIENT_C = 55.0
_HOT_DAY_C = 30.0
_ROOM_WORDS = split_words("zone zn room space indoor inside thermostat")
_ERROR_CODES = (85.0, 0.0, -0.0625, 127.9375, -109.9375, -127.0, -1.0, -99.0, 999.0, 9999.0)
"""What a DS18B20 gives at power-on, shorted, open or through Arduino's library; then stand-ins."""
_SMALLEST_GLITCH_C = 2.0
_FROZEN_ROWS, _FROZEN_JUMP = 10, 3
"""A frozen reading lasts longer than this, and ends in a step this many times the next and the
median one."""


class Scale(NamedTuple):
    """A temperature in `unit` is `factor` times the logged number, plus `offset`."""

    unit: str | None
    """None is °C by custom."""
    factor: float = 1.0
    offset: float = 0.0
    row_units: pd.Series | None = None
    """In place of `unit`, where that changes within the log."""

    def __str__(self) -> str:
        unit = {None: "taken as °C (if not, give --unit)", "K": "in kelvin"}.get(self.unit)
        unit = unit or f"in °{self.unit}" if self.row_units is None else "in each row's own unit"
        offset = f"plus {self.offset:g}, " if self.offset else ""
        return f"times {self.factor:g}, " * (self.factor != 1) + offset + unit

    def celsius(self, column: Column) -> pd.Series:
        values = _signed(column.numbers) * self.factor + self.offset
        if self.row_units is None:
            return to_celsius(values, self.unit or "C")
        parts = values.groupby(self.row_units.reindex(values.index))
        return parts.transform(lambda part: to_celsius(part, part.name))


def stated_unit(column: Column) -> str | None:
    words = column.words - ({"k"} if column.words & {"type", "tc", "thermocouple"} else set())
    return _unit_in(" ".join(words))


def _row_units(column: Column, columns: Sequence[Column]) -> pd.Series:
    """Each row's unit, from its cell or a column of units: someone may press the °C/°F button."""
    rows = column.numbers.dropna().index
    beside = [other for other in columns if other.is_text and other.words & UNIT_WORDS]
    for source in [column] * bool(column.cell_units) + beside:
        units = source.labels.map({label: _unit_in(label) for label in source.labels.unique()})
        if len(units := units.reindex(rows).dropna()):
            return units
    return pd.Series()


def _unit_in(text: str) -> str | None:
    words = split_words(text)
    return next((unit for unit, spelled in _UNIT_WORDS.items() if words & spelled), None)


def zone_scale(roles: Roles, options: LogOptions, columns: Sequence[Column], rests: bool) -> Scale:
    """A rig that `rests`, with no drive, is near the temperature of a room."""
    column, ambient = roles.temperature, roles.ambient
    by_row = _row_units(column, columns)
    titled = re.findall(r"\bunits?\b\W+(?:deg\w* ?)?([CFK])", column.title, re.IGNORECASE)
    said = options.unit, stated_unit(column), *by_row[:1], *titled, ambient and stated_unit(ambient)
    unit = next((unit.upper() for unit in said if unit), None)
    row_units = by_row if by_row.nunique() > 1 and not options.unit else None
    scale = Scale(unit, options.scale or 1.0, options.offset or 0.0, row_units)
    lowest_c, middle_c = scale.celsius(column).quantile([0.02, 0.5])
    subject = f"The temperature in {column.describe()}"
    in_tenths = _is_whole(column) and lowest_c > 150 and rests
    raw = column.words & _RAW_WORDS or _MULTIPLE.search(column.name) or lowest_c > HOTTEST_C
    tiny = abs(scale.factor) < 1 and (column.numbers * scale.factor).abs().max() < 1
    wild = not COLDEST_C < middle_c < 2 * HOTTEST_C and not (options.unit and options.scale)
    if tiny or wild or ((raw or in_tenths) and options.scale is None and options.offset is None):
        raise InputError(
            f"{subject} would be about {middle_c:.4g} °C, and may not be in degrees. Give --unit "
            "C, F or K with --temperature-scale, the degrees in one count (0.1 for tenths, 0.001 "
            "for thousandths, or 1), and if need be --temperature-offset."
        )
    elsewhere = {stated_unit(other) for other in columns if other.in_degrees} - {None, "C"}
    near_room = rests and 55 < lowest_c < 100
    lived_in = column.words & _ROOM_WORDS or (ambient and ambient.numbers.median() > _HOT_DAY_C)
    as_fahrenheit = near_room or (lived_in and 45 < middle_c < 100)
    if unit is None and (elsewhere or as_fahrenheit or lowest_c > 250):
        raise InputError(f"{subject} has no unit, and may not be in °C. Give --unit C, F or K.")
    return scale


def ambient_scale(column: Column, options: LogOptions, zone: Scale) -> Scale:
    """That of the zone's temperature, where its own header and numbers allow."""
    unit = options.ambient_unit or stated_unit(column) or zone.unit
    counts = options.ambient_scale is None and zone.factor != 1 and _is_whole(column)
    scale = Scale(unit, *((zone.factor, zone.offset) if counts else [options.ambient_scale or 1]))
    middle_c = scale.celsius(column).median()
    odd = not (-70 < middle_c < HOTTEST_AMBIENT_C or options.ambient_unit)
    if odd or (counts and column.numbers.abs().max() < 150):  # which may be whole degrees
        raise InputError(
            f"The ambient in {column.describe()}, {scale}, would be about {middle_c:.3g} °C. Give "
            "--ambient-unit C, F or K with --ambient-scale, the degrees in one count; or "
            f"--ignore {column.option} and no --ambient."
        )
    return scale


def find_glitches(column: Column, readings_c: pd.Series) -> pd.Series:
    """Impossible values, lone spikes, and error codes.

    A code is a known one that comes or goes with a jump, or any one value that does both.
    """
    impossible = (readings_c <= -273) | (readings_c > 2 * HOTTEST_C)
    good = readings_c[~impossible].dropna()
    both = np.array([good, column.numbers[good.index]])
    known = np.any([np.abs(both - code) <= 0.005 for code in _ERROR_CODES], axis=(0, 1))
    steps = good.diff()
    ordinary = steps[~known & ~np.roll(known, 1)].abs().quantile(0.9)
    jump_c = np.fmax(_SMALLEST_GLITCH_C, 8 * ordinary)
    runs = (steps != 0).cumsum()
    comes = steps.fillna(0).groupby(runs).transform("first")
    goes = steps.shift(-1).fillna(0).groupby(runs).transform("last")
    jumps = np.abs([comes, goes]) > jump_c
    codes = (known & jumps.any(axis=0)) | (jumps.all(axis=0) & (comes * goes < 0))
    rest = good[~codes]
    spikes = (rest - rest.rolling(7, center=True, min_periods=1).median()).abs() > jump_c
    return impossible | readings_c.index.isin(codes.index[codes].union(spikes.index[spikes]))


def find_frozen(readings_c: pd.Series) -> pd.Series:
    """Readings that repeat, and then catch up in one jump: a logger kept a lost probe's last."""
    known_c = readings_c.dropna()
    steps_c = known_c.diff().abs()
    runs = (steps_c != 0).cumsum()
    usual_c = np.maximum(steps_c[steps_c > 0].median(), steps_c.shift(-2))
    jumps = steps_c.shift(-1) > _FROZEN_JUMP * usual_c
    frozen = jumps.groupby(runs).transform("last") & (runs.map(runs.value_counts()) > _FROZEN_ROWS)
    return (frozen & (steps_c == 0)).reindex(readings_c.index, fill_value=False)


def _signed(numbers: pd.Series) -> pd.Series:
    """Undo a 16-bit register's wrap below zero, where -0.2 °C is logged as 65534 or 6553.4."""
    for top in 65_536, 6553.6:
        wrapped = numbers.between(0.95 * top, top)
        if wrapped.any() and numbers[~wrapped].max() < 0.05 * top:
            return numbers - top * wrapped
    return numbers


def _is_whole(column: Column) -> bool:
    return bool((column.numbers.dropna() % 1 == 0).all())
