"""Find the time of each row. Its unit is stated, is seconds by custom, or is asked for."""

import re
from collections.abc import Sequence
from enum import IntEnum
from itertools import takewhile
from typing import NamedTuple

import pandas as pd

from edge.durations import DAY_S, HOUR_S
from edge.errors import InputError
from edge.learn.logs import stamps
from edge.learn.logs.column import Column, split_words
from edge.learn.logs.timeline import usual_period_s

SECONDS_IN = {
    **dict.fromkeys(["ns", "nanos", "nanoseconds"], 1e-9),
    **dict.fromkeys(["us", "usec", "micros", "microseconds"], 1e-6),
    **dict.fromkeys(["ms", "msec", "msecs", "millis", "millisec", "milliseconds"], 1e-3),
    **dict.fromkeys(["s", "sec", "secs", "second", "seconds", "sek", "sekunden"], 1.0),
    **dict.fromkeys(["min", "mins", "minute", "minutes", "minuten"], 60.0),
    **dict.fromkeys(["h", "hr", "hrs", "hour", "hours", "stunden"], HOUR_S),
    **dict.fromkeys(["d", "day", "days"], DAY_S),
}
_CALENDAR = "year", "month", "day", "hour", "minute", "second"
_TIME_WORDS = split_words("time timestamp datetime date elapsed epoch unix ts zeit uptime")
_UNITS = SECONDS_IN.keys() - {"d"}
_EXCEL_1970_S = 25_569 * DAY_S
_AGREEMENT = 0.05
"""Two clocks agree within this share. A microcontroller's resonator is off by under 1 %."""

Source = tuple[Column, ...]
"""One column, a date with a time of day, or the fields of `_CALENDAR` in that order."""
Kind = IntEnum("Kind", "ASSUMED ELAPSED LOCAL UTC")
"""What a clock is known to mean, from least to most. Only custom gives the first one's unit."""


class Times(NamedTuple):
    source: Source
    seconds: pd.Series
    """For each row that has a time, in the file's order."""
    kind: Kind = Kind.ELAPSED
    how: str = ""
    """How it was read, for the user."""
    question: str | None = None
    """What the user must answer before it can be used."""

    def __str__(self) -> str:
        return " with ".join(map(str, self.source))


def read_times(free: Sequence[Column], given: Column | None, unit_s: float | None) -> Times | None:
    """That of the clock `given`, or else of the one of which most is known, if the others agree."""
    if given:
        chosen = _read(next((s for s in _sources([given, *free]) if given in s), (given,)), unit_s)
    else:
        clocks = [_read(source, unit_s) for source in _sources(free)]
        clocks = [clock for clock in clocks if clock.seconds.nunique() > 2] or clocks[:1]
        named = [c for c in clocks if c.source[0].name or c.source[0].position == 1]
        if not (named or any(clock.kind is not Kind.ASSUMED for clock in clocks)):
            return None  # with no header, only a first column is the time by custom
        chosen = max(clocks, key=lambda clock: clock.kind)
        for other in clocks:
            _check_agreement(chosen, other)
    _check_readable(chosen)
    if chosen.question:
        raise InputError(chosen.question)
    return chosen


def _sources(columns: Sequence[Column]) -> list[Source]:
    """Whatever may be the time."""
    stamped = [c for c in columns if c.is_stamp]
    dates = [c for c in stamped if not re.search(r":|\d{8}[T_ \d]", c.sample[0])]
    times = [c for c in stamped if stamps.is_clock(c.sample[0])]
    headless = not any(column.name for column in columns)
    counters = [c for c in columns if c.varies and not c.in_degrees and _keeps_time(c, headless)]
    named = {column.name.lower().removesuffix("s"): column for column in columns}
    fields = takewhile(bool, (named.get(name) or named.get(name[:3]) for name in _CALENDAR))
    whole: list[Source] = [(dates[0], times[0])] if dates and times else []
    whole += [calendar] if len(calendar := tuple(filter(None, fields))) >= 4 else []
    single = [c for c in stamped + counters if c not in dates and not any(c in w for w in whole)]
    return [*whole, *((column,) for column in single)] or [(column,) for column in dates[:1]]


def _keeps_time(column: Column, headless: bool) -> bool:
    """It moves one way, and is named as a time, or has a date's size, or moves in every row."""
    steps = column.numbers.dropna().diff().dropna()
    moves = steps[steps != 0]
    plain = column.words & _TIME_WORDS or column.name == "t" or column.name.lower() in _UNITS
    hinted = headless or column.words & (_UNITS | {"t", "runtime"})
    likely = plain or (hinted and len(moves) > 0.9 * len(steps)) or _date_unit_s(column.numbers)
    return bool(likely and max((moves > 0).mean(), (moves < 0).mean()) > 0.9)


def _check_agreement(chosen: Times, other: Times) -> None:
    """A counter with no unit cannot speak against a date, since it may count only the rows."""
    dated = chosen.kind >= Kind.LOCAL or (chosen.kind is Kind.ELAPSED and chosen.source[0].is_stamp)
    both = pd.concat([chosen.seconds, other.seconds], axis=1).dropna().std()
    ratio = both.max() / max(both.min(), 1e-12)
    if ratio > 1 + _AGREEMENT and not (dated and other.kind is Kind.ASSUMED):
        raise InputError(
            f"{chosen} and {other} disagree on how much time passes, by a factor of {ratio:.3g}. "
            "Name the right one with --time COL."
        )


def _read(source: Source, unit_s: float | None) -> Times:
    if len(source) > 2:
        fields = pd.DataFrame({key: c.numbers for key, c in zip(_CALENDAR, source, strict=False)})
        text = pd.to_datetime(fields, errors="coerce").dropna().astype(str)
    elif not source[0].is_stamp:
        return _read_numbers(source[0], unit_s)
    else:
        cells = [column.cells.dropna().astype(str).str.strip() for column in source]
        text = (cells[0] + " " + cells[1] if len(cells) == 2 else cells[0]).dropna()
    first, usual = text.iloc[[0, len(text) // 2]] if len(text) else ("", "")
    if any(re.fullmatch(r"\d+:\d\d", cell) for cell in (first, usual)):
        return _read_two_fields(source[0], text, unit_s)
    if stamps.is_clock(usual) or not usual:
        return Times(source, stamps.read_clock(text, 1.0))
    seconds = stamps.read_stamps(text).dropna()
    kind = Kind.UTC if re.search(r":\d\d[\d.,APM ]*(Z|UTC|GMT|[-+]\d\d)", usual) else Kind.LOCAL
    return Times(source, seconds, kind if seconds.median() > 1e8 else Kind.ELAPSED)


def _read_two_fields(column: Column, text: pd.Series, unit_s: float | None) -> Times:
    """04:30 is mm:ss or hh:mm. Hours start again after 23, and minutes run on or gain an hour."""
    firsts = pd.to_numeric(text.str.partition(":")[0], errors="coerce").dropna()
    as_minutes, header = stamps.read_clock(text, 1.0), column.name.lower()
    fine = firsts.max() > 24 and usual_period_s(as_minutes) < 10
    wraps = firsts.max() < 25 and firsts.diff().min() <= -23
    if unit_s == 60 or (not unit_s and (wraps or "h:m" in header) and "m:s" not in header):
        return Times((column,), stamps.read_clock(text, 60.0), how=", as hh:mm")
    runs_on = fine or text.str.count(":").max() > 1 or re.search(r"m(in)?:s", header)
    if unit_s == 1 or (not unit_s and runs_on):
        return Times((column,), as_minutes, how=", as mm:ss (if not, give --time-unit min)")
    question = (
        f"The times in {column}, such as {text.iloc[-1]!r}, may be mm:ss or hh:mm. Give "
        "--time-unit s for mm:ss, or --time-unit min for hh:mm."
    )
    return Times((column,), as_minutes, Kind.ASSUMED, question=question)


def _read_numbers(column: Column, given_s: float | None) -> Times:
    numbers, stated_s = column.numbers.dropna(), _stated_unit_s(column)
    date_s, step = _date_unit_s(numbers), usual_period_s(numbers)
    for digits in [numbers] * (not stated_s) + [100 * numbers] * (stated_s in (None, 60, HOUR_S)):
        if given_s in (None, 1, 60) and _is_packed(digits):
            text = digits.map("{:06.0f}".format).str.replace(r"(..)(?=.)", r"\1:", regex=True)
            if digits.max() >= 10_000:
                return Times((column,), stamps.read_clock(text, 1.0), how=", as hhmmss")
            return _read_two_fields(column, text.str[3:], given_s or (stated_s and stated_s / 60))
    if not (unit_s := given_s or stated_s or date_s):
        hinted = re.search(r"[(\[]|tick|count|cycle|step|index|sample", column.name.lower())
        doubted = hinted or column.words & SECONDS_IN.keys() or not _is_usual_in_seconds(step)
        question = (
            f"The time in {column} goes up by {step:g} a row, in no plain unit. Give --time-unit "
            "ms, s, min, h or d, or the seconds in one unit, such as 0.1."
        )
        how = ", taken as seconds (if not, give --time-unit)"
        return Times((column,), numbers, Kind.ASSUMED, how, question if doubted else None)
    names = {1e-3: "ms", 1: "seconds", 60: "minutes", HOUR_S: "hours", DAY_S: "days"}
    numbers = numbers[numbers < 2 * numbers.median()] if date_s else numbers  # not their total
    seconds, how = numbers * unit_s, f", in {names.get(unit_s, f'units of {unit_s:g} s')}"
    if unit_s == date_s == DAY_S:
        return Times((column,), seconds - _EXCEL_1970_S, Kind.LOCAL, how)
    if 0.9 * DAY_S < seconds.max() <= DAY_S:  # it may be the time of day
        seconds = stamps.unwrap(seconds, DAY_S)
    return Times((column,), seconds, Kind.UTC if unit_s == date_s else Kind.ELAPSED, how)


def _stated_unit_s(column: Column) -> float | None:
    """None for two units, or for a multiple of one such as 100 ms."""
    units_s = {SECONDS_IN[word] for word in column.words & SECONDS_IN.keys()}
    multiple = re.search(r"[(\[_ /x]\d*[.,]?\d*(0|[.,/]\d+) ?m?s", column.name.lower())
    return units_s.pop() if len(units_s) == 1 and not multiple else None


def _date_unit_s(numbers: pd.Series) -> float | None:
    """The unit in which they are dates of this age: since 1970, 1904 (LabVIEW) or 1900 (Excel)."""
    size = numbers.median()
    if 36_000 < size < 73_000 and usual_period_s(numbers) < 0.05:
        return DAY_S
    return next((unit for unit in (1.0, 1e-3, 1e-6, 1e-9) if 9e8 < size * unit < 4.5e9), None)


def _is_packed(numbers: pd.Series) -> bool:
    """A clock with no colons: 130559 is followed by 130600, or 1.55 by 2.00."""
    hundreds, rest = divmod(numbers.round(6), 100)
    runs_on = hundreds.nunique() > 3 and numbers.diff().quantile(0.4) < 40
    return bool(runs_on and rest.max() < 60 and hundreds.max() < 2400 and (rest % 1 == 0).all())


def _is_usual_in_seconds(step: float) -> bool:
    """Not 262 or 5,000, which suggest milliseconds, nor 0.0167 or 0.0833, which are sixtieths."""
    if step >= 100:
        return round(step, -1) % 60 == 0 and DAY_S % round(step, -1) == 0
    return step >= 0.01 and not any(abs(60 * step / n - 1) < 0.025 for n in (1, 2, 5, 10))


def _check_readable(times: Times) -> None:
    cells = times.source[0].cells.dropna()
    unread = cells.drop(times.seconds.index, errors="ignore")
    if len(unread) > 10 + len(cells) / 20 or times.seconds.empty:
        row, cell = next(iter((unread if len(unread) else cells).items()))
        raise InputError(
            f"The times in {times} cannot be followed: data row {row} has {str(cell)[:60]!r}. "
            "Write them in one form, such as 2026-01-31 14:05:00, or give another --time COL, or "
            "--log-period SECONDS."
        )
