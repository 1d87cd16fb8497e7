"""From a log's own numbers to a fraction of full drive."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from edge.errors import InputError
from edge.learn.logs.column import Column, label_of
from edge.learn.logs.options import LogOptions
from edge.learn.logs.roles import Roles
from edge.learn.logs.timeline import Timeline

_PHYSICAL = {"w", "kw", "mw", "watts", "v", "volts", "voltage", "a", "ma", "amps", "current"}
_PERCENT = {"%", "percent", "pct"}
_FULL_SCALES = 100, 255, 1023, 4095, 65535
_RESTING_SHARE = 0.05

Range = tuple[float, float]
Ranges = dict[int, Range]
"""What a zone's actuators can do, in the log's units, by sign as in `Roles.drives`."""


class Drives:
    """One zone's heater and cooler in one log, as numbers in the order of time."""

    def __init__(self, roles: Roles, options: LogOptions, timeline: Timeline) -> None:
        self.roles, self.options, self._timeline = roles, options, timeline
        self.columns = {sign: self._clean(column) for sign, column in roles.drives.items()}
        idle = next(iter(self.columns.values())).numbers.dropna() == 0
        self.rests = bool(idle.iloc[0] or idle.mean() > _RESTING_SHARE)
        one_way = -1 not in roles.drives and not roles.direction
        self.only_heats = one_way and self.columns[1].numbers.min() >= 0

    def fractions(self, ranges: Ranges, notes: list[str]) -> dict[Column, pd.Series]:
        """The parts of the zone's drive. Positive heats."""
        direction, enable, parts = self.roles.direction, self.roles.enable, {}
        for sign, column in self.columns.items():
            low, high = ranges[sign]
            rows = self._timeline.rows_of(column, direction, enable)
            fraction = sign * to_fraction(self._timeline.held(column.numbers, rows), low, high)
            effect = ("positive " if low < 0 else "it ") + ("heats" if sign > 0 else "cools")
            if direction:
                signs = self._timeline.held(_signs(direction, self.options.cool_when), rows)
                signs = signs.ffill() if self.options.hold_drive else signs
                fraction = (fraction.abs() * signs).mask(fraction == 0, 0.0)
                effect = f"{direction} says whether it heats or cools"
            if enable:
                fraction = fraction.mask(self._timeline.held(enable.numbers, rows) == 0, 0.0)
                effect += f", unless {enable} is off"
            stated = column.words & _PERCENT or column.name == "drive" or column.is_on_off
            doubt = " (if not, give --drive-range)" * (not (stated or self.options.drive_range))
            notes.append(f"Drive is {column}, from {low:g} to {high:g}{doubt}; {effect}.")
            parts[column] = fraction
        return parts

    def ends(self, ranges: Ranges) -> Range:
        """The zone's least and most drive."""
        ends = [sign * end for sign, r in ranges.items() for end in to_fraction(pd.Series(r), *r)]
        return (-1.0, 1.0) if self.roles.direction else (min(0.0, *ends), max(0.0, *ends))

    def _clean(self, column: Column) -> Column:
        """A row with no time, such as a spreadsheet's totals, says nothing of the drive's range."""
        numbers = self._timeline.order(column.numbers)
        odd = column.is_text and (column.numbers.isna() & (column.labels != "")).mean() > 0.1
        if numbers.isna().all() or (odd and column.is_on_off):
            raise InputError(
                f"Many rows lack a time or a level in {column}: {column.describe_labels()}. "
                "Write levels as numbers, or on and off; or give another --drive."
            )
        if numbers.max() >= 10 and set(numbers[numbers < 0]) == {-1}:
            numbers = numbers.mask(numbers == -1)  # for no value, on a scale with no other sign
        if self.options.hold_drive:
            column, numbers = replace(column, silence_s=np.inf), numbers.ffill()
        return replace(column, cells=numbers, units=column.cell_units)


def shared_ranges(logs: Sequence[Drives]) -> Ranges:
    """One scale for all the logs, as each may use only a part. A relay beside it keeps its own."""
    given, ranges = logs[0].options.drive_range, {}
    for sign in (signs := {sign for log in logs for sign in log.columns}):
        columns = [log.columns[sign] for log in logs if sign in log.columns]
        lone = len(signs) == 1 or not all(column.is_on_off for column in columns)
        ranges[sign] = _range(columns, given if given and (lone or max(given) <= 1) else None)
    return ranges


def to_fraction(numbers: pd.Series, low: float, high: float) -> pd.Series:
    """Zero is off. A range without zero, such as 4 to 20 mA, is off at its nearer end.

    One that runs down, as 1 to 0 does for an active-low relay, is off at its first.
    """
    if low > high:
        return (low - numbers.clip(high, low)) / (low - high)
    off = min(max(low, 0.0), high)
    return (numbers.clip(low, high) - off) / max(high - off, off - low)


def _range(columns: Sequence[Column], given: Range | None) -> Range:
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
            "Peltier driver. Or give another --drive."
        )
    return -full if lowest < 0 else 0.0, full if highest > 0 or lowest == 0 else 0.0


def _full_scale(column: Column, peak: float) -> float | None:
    if column.words & _PERCENT:
        return 100.0 if peak <= 100 else None
    if column.words & _PHYSICAL:
        return None
    if peak <= 1 or peak in _FULL_SCALES:
        return max(float(peak), 1.0)
    is_tclab = column.name.upper() in ("Q1", "Q2")
    if "pwm" in column.words:  # up to 100, it may be per cent or counts
        return 255.0 if 100 < peak < 255 else None
    return 100.0 if peak < 100 and (is_tclab or column.words & {"duty", "valve"}) else None


def _signs(column: Column, cool_when: str | None) -> pd.Series:
    """-1 in each row that cools, 1 in the others, and NaN where the column does not say."""
    labels = column.labels
    seen = [label for label in labels.unique() if label]
    spelled = [label for label in seen if label[:4] == "cool"]
    cooling = spelled if cool_when is None else [label_of(cool_when)]
    if not labels.isin(cooling).any():
        has = column.describe_labels()
        raise InputError(f"Give --cool-when VALUE, the one in {column} that cools. It has {has}.")
    signs = pd.Series(np.where(labels.isin(cooling), -1.0, 1.0), labels.index)
    return signs.mask(labels == "") if len(seen) > 1 and cooling[0] else signs
