"""Turn a time column into seconds that a change of the clock does not disturb."""

import re
import warnings

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from edge.errors import InputError
from edge.learn.logs.column import Column, is_stamp

HOUR_S = 3600.0
DAY_S = 24 * HOUR_S
SECONDS_IN = {
    **dict.fromkeys(["us", "micros", "microseconds"], 1e-6),
    **dict.fromkeys(["ms", "msec", "millis", "milliseconds"], 1e-3),
    **dict.fromkeys(["s", "sec", "secs", "second", "seconds"], 1.0),
    **dict.fromkeys(["min", "mins", "minute", "minutes"], 60.0),
    **dict.fromkeys(["h", "hr", "hrs", "hour", "hours"], HOUR_S),
    **dict.fromkeys(["day", "days"], DAY_S),
}
_UNREADABLE_SHARE = 0.05
_TWO_DIGIT_YEAR = r"^(\d\d?[-./]\w{1,3}[-./])(\d\d)\b"


def read_times(columns: tuple[Column, ...], *, given: bool, notes: list[str]) -> pd.Series:
    """Seconds for each row that has a time, oldest first unless the log is out of order."""
    first = columns[0]
    wall_clock = False
    if len(columns) == 1 and not is_stamp(first.sample[0]):
        seconds = first.numbers * _unit_s(first, given, notes)
    else:
        text = first.cells.astype(str).str.strip()
        if len(columns) == 2:
            text = text + " " + columns[1].cells.astype(str).str.strip()
        seconds = _parse_stamps(text.dropna(), notes)
        wall_clock = not re.search(r":.*(Z|UTC|GMT|[-+]\d\d:?\d\d)$", columns[-1].sample[0])
        notes.append(f"Time is {' with '.join(map(str, columns))}.")
    unread = first.cells.dropna().index.difference(seconds.dropna().index)
    if len(unread) > 10 + _UNREADABLE_SHARE * len(seconds) or seconds.nunique() < 2:
        row = unread[0] if len(unread) else first.cells.first_valid_index()
        raise InputError(
            f"The times in {first} cannot be followed: data row {row} has "
            f"{str(first.cells[row])[:60]!r}. Write them in one form, such as "
            "2026-01-31 14:05:00, or give another --time COL, or --log-period SECONDS."
        )
    seconds = seconds.dropna()
    if (seconds.diff() < 0).sum() > (seconds.diff() > 0).sum():
        seconds = seconds[::-1]
    return _undo_clock_changes(seconds, notes) if wall_clock else seconds


def _unit_s(column: Column, given: bool, notes: list[str]) -> float:
    steps = column.numbers.diff().abs()
    size, step = column.numbers.median(), steps[steps > 0].median()
    since_1970 = [unit for unit in (1.0, 1e-3, 1e-6, 1e-9) if 9e8 < size * unit < 4e9]
    if stated := sorted(column.words & SECONDS_IN.keys()):
        unit_s = SECONDS_IN[stated[0]]
    elif since_1970:
        unit_s = since_1970[0]
    elif 36_000 < size < 73_000 and step < 0.05:  # a spreadsheet's date
        unit_s = DAY_S
    elif step >= 100 and round(step, -1) % 60 and not given:
        raise InputError(
            f"The time in {column} goes up by {step:g} a row, which may be milliseconds. If so, "
            f"head it time_ms. If it is seconds, give --time {column.position}."
        )
    else:
        unit_s = 1.0
    notes.append(f"Time is {column}, in " + ("seconds." if unit_s == 1 else f"{unit_s:g} s units."))
    return unit_s


def _parse_stamps(text: pd.Series, notes: list[str]) -> pd.Series:
    if text.empty:
        return pd.Series(dtype=float)
    if re.fullmatch(r"\d+:[\d:.,]+ ?([AP]M)?", text.iloc[0], re.IGNORECASE):
        return _parse_clock(text)
    seconds = _to_seconds(text, "ISO8601")
    if seconds.notna().mean() > 0.5 and re.match(r"\d{4}", text.iloc[0]):
        return seconds
    text = text.str.replace(r"\s+", " ", regex=True)
    if re.match(_TWO_DIGIT_YEAR, text.iloc[0]):
        text = text.str.replace(_TWO_DIGIT_YEAR, r"\g<1>20\2", regex=True)
    spread = text.iloc[:: max(1, len(text) // 20)].str[:60]
    with warnings.catch_warnings(action="ignore"):  # that a date is not in the order asked for
        forms = {guess_datetime_format(s, dayfirst=d) for s in spread for d in (True, False)}
    readings = {form: _to_seconds(text, form) for form in sorted(filter(None, forms))}
    if not readings:
        return seconds
    # 01/02 then 01/03 is a day or a month later: a log runs on, so the shorter reading is right.
    form = max(readings, key=lambda f: (readings[f].count(), -readings[f].diff().abs().sum()))
    notes.append(f"Dates are read as {form}.")
    return readings[form]


def _to_seconds(text: pd.Series, form: str) -> pd.Series:
    stamps = pd.to_datetime(text, format=form, errors="coerce", utc=True)
    return (stamps.dt.as_unit("us") - pd.Timestamp("1970", tz="UTC")).dt.total_seconds()


def _parse_clock(text: pd.Series) -> pd.Series:
    """Times of day, which start again at midnight, or hours:minutes:seconds elapsed."""
    parts = text.str.upper().str.extract(r"^(\d{1,6}):(\d\d)(?::(\d\d))?([.,]\d+)? ?([AP]M)?$")
    hours, minutes, whole = (parts[i].astype(float) for i in range(3))
    fraction = parts[3].str.replace(",", ".").astype(float).fillna(0)
    hours = hours.where(parts[4].isna(), hours % 12 + 12 * (parts[4] == "PM"))
    if whole.isna().all() and parts[3].notna().any():  # minutes:seconds, as Excel shows them
        seconds, turn_s = 60 * hours + minutes + fraction, HOUR_S
    else:
        seconds, turn_s = HOUR_S * hours + 60 * minutes + whole.fillna(0) + fraction, DAY_S
    seconds = seconds.dropna()
    return pd.Series(np.unwrap(seconds, period=turn_s), seconds.index)


def _undo_clock_changes(seconds: pd.Series, notes: list[str]) -> pd.Series:
    """A step an hour off the usual one, in the small hours of a spring or autumn Sunday."""
    steps = seconds.diff()
    usual_s = steps.median()
    excess_s = steps - usual_s
    suspects = excess_s[(excess_s.abs() - HOUR_S).abs() <= min(usual_s / 2, 60)]
    when = pd.to_datetime(seconds[suspects.index], unit="s").dt
    in_season = when.month.isin([3, 4, 9, 10, 11]) & (when.day_of_week == 6) & (when.hour <= 4)
    changes = np.sign(suspects[in_season]) * HOUR_S
    if len(changes):
        notes.append(f"The clock changes by an hour at data row {changes.index[0]}; undone.")
    return seconds - changes.reindex(seconds.index, fill_value=0.0).cumsum()
