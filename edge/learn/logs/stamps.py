"""Dates and times of day, as seconds that a change of the clock does not disturb."""

import re
import warnings

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from edge.durations import DAY_S, HOUR_S

_CLOCK = (
    r"(?P<first>\d{1,6}):(?P<second>\d\d)(?::(?P<third>\d\d))?(?:[.,:](?P<fraction>\d+))?"
    r" ?(?:(?P<half>[AP])\.?M\.?)?"
)
_ZONE = r" ?(?:[A-Z]{1,5} ?)?(?:(?P<sign>[-+])(?P<hours>\d\d?):?(?P<minutes>\d\d)?)?"
_STAMP = rf"^(?P<before>.*?)[ T_,]*(?<!\d){_CLOCK}{_ZONE}(?P<after>[ ,].*)?$"
_COMPACT = r"^(\d{4})(\d\d)(\d\d)[T_ ]?(\d\d)(\d\d)(\d\d)?(?:\.0)?(?=Z?$)"
_TWO_DIGIT_YEAR = r"^(\d\d?[-./ ]\w{1,3}[-./ ])(\d\d)$"
_LEAP_YEAR = 2000
_FORMS_FROM = 20
"""How many of the dates suggest their form."""


def is_clock(cell: str) -> bool:
    """Whether it is a time with no date."""
    return bool(re.fullmatch(_CLOCK, cell, re.IGNORECASE))


def has_two_fields(cell: str) -> bool:
    """04:30 is hours and minutes or minutes and seconds, and nothing in it says which."""
    return bool(re.fullmatch(r"\d+:\d\d", cell))


def read_clock(text: pd.Series, last_field_s: float) -> pd.Series:
    """Elapsed times, or times of day, which start again at midnight.

    `last_field_s` is the unit of the second of two fields.
    """
    parts = text.str.upper().str.extract(f"^{_CLOCK}$")
    seconds = _since_midnight_s(parts, last_field_s).dropna()
    in_minutes = last_field_s == 1 and parts[["third", "half"]].isna().all(axis=None)
    turn_s: float = HOUR_S if in_minutes else DAY_S
    if parts["half"].isna().all() and not in_minutes and seconds.between(HOUR_S, 13 * HOUR_S).all():
        turn_s = DAY_S / 2  # 1:00 follows 12:59 on a twelve-hour clock
    return unwrap(seconds, turn_s)


def unwrap(seconds: pd.Series, turn_s: float) -> pd.Series:
    """Carry on where a clock starts again."""
    steps = seconds.diff()
    turns = (steps < -turn_s / 2).cumsum() - (steps > 0.9 * turn_s).cumsum()
    return seconds + turn_s * turns


def read_stamps(text: pd.Series, notes: list[str]) -> pd.Series:
    """Dates, with or without a time of day and a zone."""
    seconds = _to_seconds(text, "ISO8601")
    first = text.iloc[len(text) // 2]
    if seconds.notna().mean() < 0.95 or not re.match(r"\d{4}-", first):
        seconds = _read_spelled(text, notes)
    zoned = re.search(r":.*(Z|UTC|GMT|[-+]\d\d:?\d\d)$", first)
    return seconds if zoned else _undo_clock_changes(seconds.dropna(), notes)


def _read_spelled(text: pd.Series, notes: list[str]) -> pd.Series:
    text = text.str.upper().str.replace(r"\s+", " ", regex=True).str[:60]
    text = text.str.replace(_COMPACT, r"\1-\2-\3 \4:\5:\6", regex=True).str.rstrip(":")
    text = text.str.replace(r" (\d\d?)\.(\d\d)\.(\d\d)$", r" \1:\2:\3", regex=True)
    parts = text.str.extract(_STAMP)
    if parts["first"].isna().all():
        return _read_dates(text, notes)
    dates = (parts["before"] + parts["after"].fillna("")).str.strip(" ,").fillna(text)
    hours, minutes = (parts[name].astype(float).fillna(0) for name in ("hours", "minutes"))
    ahead_s = (HOUR_S * hours + 60 * minutes) * np.where(parts["sign"] == "-", -1, 1)
    # A spreadsheet writes midnight as the date alone.
    return _read_dates(dates, notes) + _since_midnight_s(parts, 60.0).fillna(0) - ahead_s


def _since_midnight_s(parts: pd.DataFrame, last_field_s: float) -> pd.Series:
    first, second, third = (parts[name].astype(float) for name in ("first", "second", "third"))
    fraction = ("0." + parts["fraction"]).astype(float).fillna(0)
    first = first.where(parts["half"].isna(), first % 12 + 12 * (parts["half"] == "P"))
    unit_s = np.where(third.notna() | parts["half"].notna(), 60.0, last_field_s)
    return (60 * first + second) * unit_s + third.fillna(0) + fraction


def _read_dates(text: pd.Series, notes: list[str]) -> pd.Series:
    codes, spellings = pd.factorize(text)
    dates = pd.Series(spellings).str.title()
    days = dates.str.extract(r"^(\d{1,4}) ?(?:Days?|D|\.)$")[0].astype(float)
    if days.notna().mean() >= 0.5:  # elapsed, as in 2 days 04:30:00
        return pd.Series(DAY_S * days.to_numpy()[codes], text.index)
    dates = dates.str.replace("[年月]", "-", regex=True).str.removesuffix("日")
    dates = dates.str.replace(_TWO_DIGIT_YEAR, r"\g<1>20\2", regex=True)
    dates = dates.str.replace(r"^(\d\d?/\d\d?|\w{3} \d\d?)$", rf"\1/{_LEAP_YEAR}", regex=True)
    spread = dates.iloc[:: max(1, len(dates) // _FORMS_FROM)]
    with warnings.catch_warnings(action="ignore"):  # that a date is not in the order asked for
        forms = {guess_datetime_format(s, dayfirst=d) for s in spread for d in (True, False)}
    readings = {form: _to_seconds(dates, form) for form in sorted(filter(None, forms))}
    if not readings:
        return pd.Series(np.nan, text.index)
    # 01/02 then 01/03 is a day or a month later: a log runs on, so the shorter reading is right.
    form = max(readings, key=lambda f: (readings[f].count(), -readings[f].diff().abs().sum()))
    if len(dates) > 1:
        notes.append(f"Dates are read as {form}.")
    return pd.Series(readings[form].to_numpy()[codes], text.index)


def _to_seconds(text: pd.Series, form: str) -> pd.Series:
    stamps = pd.to_datetime(text, format=form, errors="coerce", utc=True)
    return (stamps.dt.as_unit("us") - pd.Timestamp("1970", tz="UTC")).dt.total_seconds()


def _undo_clock_changes(seconds: pd.Series, notes: list[str]) -> pd.Series:
    """A step an hour off the usual one, in the small hours of a spring or autumn Sunday."""
    steps = seconds.diff()
    usual_s = steps.median()
    excess_s = steps - usual_s
    suspects = excess_s[(excess_s.abs() - HOUR_S).abs() <= min(abs(usual_s) / 2, 60)]
    when = pd.to_datetime(seconds[suspects.index], unit="s").dt
    in_season = when.month.isin([3, 4, 9, 10, 11]) & (when.day_of_week == 6) & (when.hour <= 4)
    changes = np.sign(suspects[in_season]) * HOUR_S
    if len(changes):
        notes.append(f"The clock changes by an hour at data row {changes.index[0]}; undone.")
    return seconds - changes.reindex(seconds.index, fill_value=0.0).cumsum()
