"""Times of the week as people write them, and the moments at which they come round."""

import bisect
import contextlib
import itertools
import re
from collections.abc import Callable, Iterable, Sequence
from datetime import date, datetime, time, timedelta, tzinfo
from typing import Generic, TypeVar

from msgspec import field

from edge.errors import InputError
from edge.quantities import seconds
from edge.table import Table

DAY_MINUTES = 1440
WEEK_MINUTES = 7 * DAY_MINUTES
DAYS = "monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"
_GROUPS = {"daily": "mon-sun", "weekdays": "mon-fri", "weekend": "sat-sun", "weekends": "sat-sun"}
_THROUGH = re.compile(r"\.?\s*(?:[-\u2013]|\.\.|\bto\b)\s*")
_TIME = re.compile(r"(\d\d?)(?:[:.](\d\d)(?::00)?)?\s*([ap]m)?")

T = TypeVar("T")
When = TypeVar("When", int, float)
P = TypeVar("P", bound="Period")


class Period(Table, frozen=True, kw_only=True):
    """Some hours of some days, by the local clock. With no keys, it is the whole week."""

    days: str | tuple[str, ...] = "daily"
    """On which it starts."""
    start: str = field(default="00:00", name="from")
    end: str = field(default="24:00", name="to")
    """A time before `from` is on the next day."""

    def __post_init__(self) -> None:
        if _minute(self.start) == _minute(self.end):
            raise InputError("from and to are the same time. For a whole day, leave both out")
        if not _weekdays(self.days):
            raise InputError("days is empty. For every day, leave it out")

    def spans(self) -> list[tuple[int, int]]:
        """Each one's first minute from Monday's midnight, and its length."""
        start = _minute(self.start) % DAY_MINUTES
        length = (_minute(self.end) - start) % DAY_MINUTES or DAY_MINUTES
        return [(day * DAY_MINUTES + start, length) for day in _weekdays(self.days)]


class Week(Generic[T]):
    """A value for every minute of the week."""

    def __init__(self, periods: Sequence[P], value: Callable[[list[P]], T]) -> None:
        """`value` is given the periods that cover a moment, in their order."""
        spans = [(period, *span) for period in periods for span in period.spans()]
        ends = {(start + n) % WEEK_MINUTES for _, start, length in spans for n in (0, length)}
        edges = sorted(ends | {0})
        covering: list[list[P]] = [[] for _ in edges]
        for period, start, length in spans:
            first, last = (
                bisect.bisect_left(edges, (start + n) % WEEK_MINUTES) for n in (0, length)
            )
            for index in range(first if first < last else first - len(edges), last):
                covering[index].append(period)  # an index below 0 is before Monday's midnight
        self.steps = _changes(zip(edges, map(value, covering), strict=True))
        """From each of these minutes until the next."""

    def from_now(self, unix_s: float, ahead_s: float, zone: tzinfo | None) -> list[tuple[float, T]]:
        """The value now, and then each change with its time. A `zone` of None is this machine's.

        Where the clocks go back, a time counts as it first comes. One that they skip counts as
        they skip it.
        """
        today = datetime.fromtimestamp(unix_s, zone).date()
        steps = []
        for day in (today + timedelta(n) for n in range(int(ahead_s // 86_400) + 3)):
            midnight = day.weekday() * DAY_MINUTES
            first = bisect.bisect(self.steps, midnight, key=lambda step: step[0]) - 1
            steps += [
                (_unix_s(day, max(minute - midnight, 0), zone), value)
                for minute, value in self.steps[first:]
                if minute < midnight + DAY_MINUTES
            ]
        latest = {max(time_s, unix_s): v for time_s, v in steps if time_s <= unix_s + ahead_s}
        return _changes(latest.items())


def moment(text: str, now_unix_s: float, zone: tzinfo | None) -> float:
    """The Unix time of "03:00" or "sat 7am" as it next comes, of a date, or of "in 2 h"."""
    words = text.strip().lower()
    with contextlib.suppress(ValueError, OverflowError):
        if re.match(r"\d{4}-", words):
            given = datetime.fromisoformat(words.upper())
            return given.replace(tzinfo=given.tzinfo or zone).timestamp()
        if words.startswith("in "):
            return now_unix_s + seconds(words.removeprefix("in "))
        day, _, hour = words.partition(" ") if words[:1].isalpha() else ("daily", "", words)
        minute, weekdays = _minute(hour or "00:00") % DAY_MINUTES, _weekdays(day)
        today = datetime.fromtimestamp(now_unix_s, zone).date()
        dates = (today + timedelta(n) for n in range(8))
        times_s = (_unix_s(each, minute, zone) for each in dates if each.weekday() in weekdays)
        return min(time_s for time_s in times_s if time_s > now_unix_s and words)
    raise InputError(
        f'{text!r} is not a time. Write "03:00", "sat 07:00", "2030-12-24 18:00" or "in 2 h".'
    )


def name_minute(minute: int) -> str:
    day, minute = divmod(minute, DAY_MINUTES)
    return f"{DAYS[day].title()} at {minute // 60:02}:{minute % 60:02}"


def _changes(steps: Iterable[tuple[When, T]]) -> list[tuple[When, T]]:
    return [next(run) for _, run in itertools.groupby(steps, key=lambda step: step[1])]


def _unix_s(day: date, minute: int, zone: tzinfo | None) -> float:
    local = datetime.combine(day, time(*divmod(minute, 60)), zone)
    while datetime.fromtimestamp(local.timestamp(), zone).time() != local.time():
        local += timedelta(minutes=1)
    return local.timestamp()


def _minute(text: str) -> int:
    if found := _TIME.fullmatch(text.strip().lower()):
        hour, minute, half = int(found[1]), int(found[2] or 0), found[3]
        total = 60 * (hour % 12 + 12 * (half == "pm") if half else hour) + minute
        if minute < 60 and total <= DAY_MINUTES and (not half or 1 <= hour <= 12):
            return total
    raise InputError(f'{text!r} is not a time of day. Write it as "06:30" or "22:00"')


def _weekdays(days: str | tuple[str, ...]) -> list[int]:
    chosen: set[int] = set()
    text = days if isinstance(days, str) else ",".join(days)
    for part in re.findall(r"[^\s,;.]+", _THROUGH.sub("-", text.lower())):
        first, dash, last = _GROUPS.get(part, part).partition("-")
        start, end = _weekday(first), _weekday(last if dash else first)
        chosen |= {(start + n) % 7 for n in range((end - start) % 7 + 1)}
    return sorted(chosen)


def _weekday(word: str) -> int:
    for number, name in enumerate(DAYS):
        if len(word) >= 2 and name.startswith(word.removesuffix("days")):
            return number
    raise InputError(f'{word!r} is not a day. Write days as "mon-fri" or "sat, sun"')
