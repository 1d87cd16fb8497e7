"""Find the time of each row. Its unit is stated, follows from another column, or is asked for."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

import pandas as pd

from edge.durations import DAY_S, HOUR_S
from edge.errors import InputError
from edge.learn.logs import stamps
from edge.learn.logs.column import Column, split_words

SECONDS_IN = {
    **dict.fromkeys(["ns", "nanos", "nanoseconds"], 1e-9),
    **dict.fromkeys(["us", "usec", "micros", "microseconds"], 1e-6),
    **dict.fromkeys(["ms", "msec", "msecs", "millis", "millisec", "milliseconds"], 1e-3),
    **dict.fromkeys(["s", "sec", "secs", "second", "seconds", "sek", "sekunden"], 1.0),
    **dict.fromkeys(["min", "mins", "minute", "minutes", "minuten"], 60.0),
    **dict.fromkeys(["h", "hr", "hrs", "hour", "hours", "stunden"], HOUR_S),
    **dict.fromkeys(["d", "day", "days"], DAY_S),
}
CALENDAR = "year", "month", "day", "hour", "minute", "second"
TIME_WORDS = split_words("time t timestamp datetime date elapsed epoch unix ts zeit uptime")
_UNREADABLE_SHARE = 0.05
_AGREEMENT = 0.05
"""Two clocks agree within this share. A microcontroller's resonator is off by under 1 %."""
_ASK = "Give --time-unit ms, s, min, h or d, or the seconds in one unit, such as 0.1."

Source = tuple[Column, ...]
"""One column, a date with a time of day, or the fields of `CALENDAR` in that order."""


@dataclass(frozen=True)
class Times:
    source: Source
    seconds: pd.Series
    """For each row that has a time, in the file's order."""
    assumed: bool = False
    """Whether only custom says what the unit is."""
    doubt: str | None = None
    """Why not even custom does."""
    notes: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        return " with ".join(map(str, self.source))


def read_times(sources: Sequence[Source], given: bool, unit_s: float | None) -> Times:
    """The first source is the likeliest, or was `given`. The others check it, or stand in."""
    chosen = _read(sources[0], unit_s)
    if unit_s is None:
        others = [_read(source, None) for source in sources[1:]]
        sure = [other for other in others if not other.assumed and _run_together(chosen, other)]
        if sure and chosen.assumed:
            chosen = _read(sources[0], _unit_by(chosen, sure[0])) if given else sure[0]
        for other in sure if not given else ():
            if abs(_rate(chosen, other) - 1) > _AGREEMENT:
                raise InputError(
                    f"{chosen} and {other} disagree on how much time passes, by a factor of "
                    f"{_rate(chosen, other):.3g}. Name the right one with --time COL."
                )
    _check_readable(chosen)
    if chosen.doubt:
        raise InputError(chosen.doubt)
    return chosen


def _read(source: Source, unit_s: float | None) -> Times:
    first, name = source[0], " with ".join(map(str, source))
    if len(source) > 2:
        fields = pd.DataFrame({key: c.numbers for key, c in zip(CALENDAR, source, strict=False)})
        text = pd.to_datetime(fields, errors="coerce").dropna().astype(str)
    elif not first.is_stamp:
        return _read_numbers(first, unit_s)
    else:
        cells = [column.cells.dropna().astype(str).str.strip() for column in source]
        text = (cells[0] + " " + cells[1] if len(cells) == 2 else cells[0]).dropna()
    notes = [f"Time is {name}."]
    if text.empty:
        return Times(source, pd.Series(dtype=float))
    usual = text.iloc[len(text) // 2]
    if len(source) == 1 and any(map(stamps.has_two_fields, (usual, first.sample[0]))):
        return _read_two_fields(first, text, unit_s)
    is_clock = stamps.is_clock(usual)
    seconds = stamps.read_clock(text, 1.0) if is_clock else stamps.read_stamps(text, notes)
    return Times(source, seconds.dropna(), notes=notes)


def _read_two_fields(column: Column, text: pd.Series, unit_s: float | None) -> Times:
    """Hours start again after 23, and minutes run on."""
    if unit_s not in (None, 1, 60):
        raise InputError(
            f"For {column}, give --time-unit s if it is mm:ss, or --time-unit min if it is hh:mm."
        )
    as_hours = stamps.read_clock(text, 60.0)
    firsts = pd.to_numeric(text.str.partition(":")[0], errors="coerce").dropna()
    header = column.name.lower()
    if unit_s is None:
        if re.search(r"m:s|min:s", header) or text.str.count(":").max() > 1:
            unit_s = 1.0  # which runs on as h:mm:ss
        elif re.search(r"h:m", header) or (firsts.max() < 25 and firsts.diff().min() <= -23):
            unit_s = 60.0
    assumed, doubt = unit_s is None, None
    if assumed and not (firsts.max() > 23 and _usual_step(as_hours) < 10 * 60):
        doubt = (
            f"The times in {column}, such as {text.iloc[-1]!r}, may be mm:ss or hh:mm. Give "
            "--time-unit s for mm:ss, or --time-unit min for hh:mm."
        )
    seconds = as_hours if unit_s == 60 else stamps.read_clock(text, 1.0)
    said = "as hh:mm" if unit_s == 60 else "as mm:ss" + " (if not, give --time-unit min)" * assumed
    return Times((column,), seconds, assumed, doubt, [f"Time is {column}, {said}."])


def _read_numbers(column: Column, unit_s: float | None) -> Times:
    numbers = column.numbers.dropna()
    stated_s = _stated_unit_s(column)
    if unit_s in (None, 1, 60) and not stated_s and _is_packed_clock(numbers):
        return _read_packed(column, numbers, unit_s)
    if stated_s in (None, 60, HOUR_S) and _is_pointed_clock(numbers):
        return _read_packed(column, 100 * numbers, unit_s or (stated_s and stated_s / 60))
    unit_s = unit_s or stated_s or _calendar_unit_s(numbers)
    if unit_s:
        names = [
            name for name in ("ms", "seconds", "minutes", "hours") if SECONDS_IN[name] == unit_s
        ]
        said = names[0] if names else f"units of {unit_s:g} s"
        seconds = numbers * unit_s
        if 0.9 * DAY_S < seconds.max() <= DAY_S:  # it may be the time of day
            seconds = stamps.unwrap(seconds, DAY_S)
        return Times((column,), seconds, notes=[f"Time is {column}, in {said}."])
    step, doubt = _usual_step(numbers), None
    hinted = re.search(r"[(\[]|tick|count|cycle|step|index|sample", column.name.lower())
    if hinted or column.words & SECONDS_IN.keys() or not _is_usual_in_seconds(step):
        doubt = f"The time in {column} goes up by {step:g} a row, in no plain unit. {_ASK}"
    notes = [f"Time is {column}, taken as seconds (if not, give --time-unit)."]
    return Times((column,), numbers, True, doubt, notes)


def _read_packed(column: Column, numbers: pd.Series, unit_s: float | None) -> Times:
    digits = numbers.map("{:06.0f}".format)
    text = digits.str[:2] + ":" + digits.str[2:4] + ":" + digits.str[4:]
    if numbers.max() < 10_000:
        return _read_two_fields(column, text.str[3:], unit_s)
    return Times((column,), stamps.read_clock(text, 1.0), notes=[f"Time is {column}, as hhmmss."])


def _stated_unit_s(column: Column) -> float | None:
    """None for two units, or for a multiple of one such as 100 ms."""
    units_s = {SECONDS_IN[word] for word in column.words & SECONDS_IN.keys()}
    multiple = re.search(r"[(\[_ /x]\d*[.,]?\d*(0|[.,/]\d+) ?m?s", column.name.lower())
    return units_s.pop() if len(units_s) == 1 and not multiple else None


def _calendar_unit_s(numbers: pd.Series) -> float | None:
    """The unit in which they are dates of this age: since 1970, 1904 (LabVIEW) or 1900 (Excel)."""
    size = numbers.median()
    if 36_000 < size < 73_000 and _usual_step(numbers) < 0.05:
        return DAY_S
    return next((unit for unit in (1.0, 1e-3, 1e-6, 1e-9) if 9e8 < size * unit < 4.5e9), None)


def _is_packed_clock(numbers: pd.Series) -> bool:
    """130559 is followed by 130600, and the last two digits never pass 59."""
    carries = (numbers // 100).nunique() > 3 and numbers.diff().quantile(0.4) < 40
    whole = (numbers % 1 == 0) & numbers.between(0, 235959)
    return bool(carries and (whole & (numbers % 100 < 60) & (numbers % 10_000 < 6000)).all())


def _is_pointed_clock(numbers: pd.Series) -> bool:
    """1.55 is followed by 2.00. Seconds with a jitter, such as 1.01 and 2.00, are not so."""
    hundredths = (100 * numbers).round(6)
    within = (hundredths // 100).diff() == 0
    return bool(numbers.max() < 100 and within.mean() > 0.6 and _is_packed_clock(hundredths))


def _is_usual_in_seconds(step: float) -> bool:
    """Not 262 or 5,000, which suggest milliseconds, nor 0.0167 or 0.0833, which are sixtieths."""
    if step >= 100:
        whole = round(step, -1)
        return whole % 60 == 0 and DAY_S % whole == 0
    sixtieths = any(abs(60 * step / n - 1) < 0.025 for n in (1, 2, 5, 10))
    return step >= 0.01 and not sixtieths


def _usual_step(values: pd.Series) -> float:
    steps = values.diff().abs()
    return float(steps[steps > 0].median())


def _run_together(one: Times, other: Times) -> bool:
    """Whether they are two clocks, and not a clock and the hour of the day or a timer."""
    both = pd.concat([one.seconds, other.seconds], axis=1).dropna()
    return bool(both.nunique().min() > 2 and both.corr().iloc[0, 1] > 0.9995)


def _rate(one: Times, other: Times) -> float:
    both = pd.concat([one.seconds, other.seconds], axis=1).dropna()
    return float(both.iloc[:, 1].std() / both.iloc[:, 0].std())


def _unit_by(assumed: Times, sure: Times) -> float:
    rate = _rate(assumed, sure)
    return next((unit for unit in SECONDS_IN.values() if abs(rate / unit - 1) < _AGREEMENT), rate)


def _check_readable(times: Times) -> None:
    first, seconds = times.source[0], times.seconds
    unread = first.cells.dropna().index.difference(seconds.index)
    if len(unread) > 10 + _UNREADABLE_SHARE * len(first.cells) or seconds.nunique() < 2:
        row = unread[0] if len(unread) else first.cells.first_valid_index()
        raise InputError(
            f"The times in {first} cannot be followed: data row {row} has "
            f"{str(first.cells[row])[:60]!r}. Write them in one form, such as "
            "2026-01-31 14:05:00, or give another --time COL, or --log-period SECONDS."
        )
