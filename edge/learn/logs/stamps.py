"""Dates and times of day, as seconds."""

import re
from functools import partial
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd

from edge.durations import DAY_S, HOUR_S

_CLOCK = (
    r"(?P<first>\d{1,6}):(?P<second>\d\d)(?::(?P<third>\d\d))?(?:[.,:](?P<fraction>\d+))?"
    r" ?(?:(?P<half>[AP])\.?M\.?)?"
)
_ZONE = r" ?(?:[A-Z]{1,5} ?)?(?:(?P<sign>[-+])(?P<hours>\d\d?):?(?P<minutes>\d\d)?)?"
_STAMP = rf"^(?P<before>.*?)[ T_,]*(?<!\d){_CLOCK}{_ZONE}(?P<after>[ ,].*)?$"
_COMPACT = r"^(\d{4})(\d\d)(\d\d)[T_ ]?(\d\d)(\d\d)(\d\d)?(?:\.0)?(?=Z?$)"


def is_clock(cell: str) -> bool:
    """Whether it is a time with no date."""
    return bool(re.fullmatch(_CLOCK, cell, re.IGNORECASE))


def read_clock(text: pd.Series, last_field_s: float) -> pd.Series:
    """Elapsed times, or times of day. `last_field_s` is the unit of the second of two fields."""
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


def read_stamps(text: pd.Series) -> pd.Series:
    """Dates, with or without a time of day and a zone, as seconds since 1970."""
    seconds = _since_1970_s(pd.to_datetime(text, format="ISO8601", errors="coerce", utc=True))
    if seconds.notna().mean() >= 0.95 and re.match(r"\d{4}-", text.iloc[len(text) // 2]):
        return seconds
    text = text.str.upper().str.replace(r"\s+", " ", regex=True).str[:60]
    text = text.str.replace(_COMPACT, r"\1-\2-\3 \4:\5:\6", regex=True).str.rstrip(":")
    text = text.str.replace(r" (\d\d?)\.(\d\d)\.(\d\d)$", r" \1:\2:\3", regex=True)
    parts = text.str.extract(_STAMP)
    dates = (parts["before"] + parts["after"].fillna("")).str.strip(" ,").fillna(text)
    codes, spellings = pd.factorize(dates)
    hours, minutes = (parts[name].astype(float).fillna(0) for name in ("hours", "minutes"))
    ahead_s = (HOUR_S * hours + 60 * minutes) * np.where(parts["sign"] == "-", -1, 1)
    of_day_s = _since_midnight_s(parts, 60.0).fillna(0)  # a spreadsheet leaves midnight out
    return _read_dates(pd.Series(spellings)).to_numpy()[codes] + of_day_s - ahead_s


def from_local(seconds: pd.Series, zone: ZoneInfo) -> pd.Series:
    """A time in the hour that a change of the clocks repeats is left out."""
    local = pd.to_datetime(seconds, unit="s", errors="coerce").dt
    return _since_1970_s(local.tz_localize(zone, ambiguous="NaT", nonexistent="NaT")).dropna()


def _since_midnight_s(parts: pd.DataFrame, last_field_s: float) -> pd.Series:
    first, second, third = (parts[name].astype(float) for name in ("first", "second", "third"))
    fraction = ("0." + parts["fraction"]).astype(float).fillna(0)
    first = first.where(parts["half"].isna(), first % 12 + 12 * (parts["half"] == "P"))
    unit_s = np.where(third.notna() | parts["half"].notna(), 60.0, last_field_s)
    return (60 * first + second) * unit_s + third.fillna(0) + fraction


def _read_dates(dates: pd.Series) -> pd.Series:
    days = dates.str.extract(r"^(\d{1,4}) ?(?:DAYS?|D|\.)$")[0].astype(float)
    if days.notna().mean() >= 0.5:  # elapsed, as in 2 days 04:30:00
        return DAY_S * days
    dates = dates.str.replace("[年月]", "-", regex=True).str.removesuffix("日")
    dates = dates.str.replace(r"^(\d\d?/\d\d?|\w{3} \d\d?)$", r"\1/2000", regex=True)  # no year
    orders = (True, False) if re.match(r"\d\d?[-.]", dates[0]) else (False, True)
    read = partial(pd.to_datetime, dates, format="mixed", errors="coerce", utc=True)
    # 01/02 then 01/03 is a day or a month later: a log runs on, so the shorter reading is right.
    readings = (_since_1970_s(read(dayfirst=order)) for order in orders)
    return min(readings, key=lambda seconds: seconds.diff().abs().sum())


def _since_1970_s(stamps: pd.Series) -> pd.Series:
    return (stamps.dt.as_unit("us") - pd.Timestamp("1970", tz="UTC")).dt.total_seconds()


def undo_clock_changes(seconds: pd.Series, notes: list[str]) -> pd.Series:
    """A step an hour off the usual one, in the small hours of a spring or autumn Sunday."""
    excess_s = seconds.diff() - (usual_s := seconds.diff().median())
    suspects = excess_s[(excess_s.abs() - HOUR_S).abs() <= min(abs(usual_s) / 2, 60)]
    when = pd.to_datetime(seconds[suspects.index], unit="s").dt
    in_season = when.month.isin([3, 4, 9, 10, 11]) & (when.day_of_week == 6) & (when.hour <= 4)
    changes = np.sign(suspects[in_season]) * HOUR_S
    if len(changes):
        notes.append(f"The clock changes by an hour at data row {changes.index[0]}; undone.")
    return seconds - changes.reindex(seconds.index, fill_value=0.0).cumsum()
