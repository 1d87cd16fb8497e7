"""The rig file's [[schedules]] and [tariff]: comfort bounds and prices by the local clock."""

import math
from collections.abc import Sequence
from typing import Annotated, NamedTuple

from msgspec import Meta

from edge.config.week import WEEK_MINUTES, Period, Week, name_minute
from edge.errors import InputError
from edge.table import Celsius, Name, Table

MAX_PRICE = 1e6
Price = Annotated[float, Meta(ge=-MAX_PRICE, le=MAX_PRICE)]


class Band(NamedTuple):
    """Either side may be infinite."""

    low_c: float
    high_c: float

    def outside_c(self, value_c: float) -> float:
        """Negative within it."""
        return max(self.low_c - value_c, value_c - self.high_c)


UNBOUNDED = Band(-math.inf, math.inf)


class Entry(Period, frozen=True, kw_only=True):
    """Where entries overlap, each bound is the last one given."""

    zone: Name | None = None
    """None is every zone."""
    low_c: Celsius | None = None
    high_c: Celsius | None = None
    away: bool = False
    """These are the bounds while the rig is told that everyone is away."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.low_c is None and self.high_c is None:
            raise InputError("Give it low_c, high_c or both")
        if self.away and sum(length for _, length in self.spans()) < WEEK_MINUTES:
            raise InputError("The bounds for being away hold all week. Remove days, from and to")


class Schedule:
    """One zone's."""

    def __init__(self, entries: Sequence[Entry]) -> None:
        self._usual = [entry for entry in entries if not entry.away]
        self.week = Week(self._usual, _band)
        lows_c, highs_c = zip(*(band for _, band in self.week.steps), strict=True)
        self.away = _band([e for e in entries if e.away], Band(min(lows_c), max(highs_c)))
        low_c, high_c = max(lows_c), min(highs_c)
        self.tightest = Band(min(low_c, high_c), max(low_c, high_c))
        """For when the time is not known."""

    def check(self, zone: str, heats: bool, cools: bool) -> None:
        times = [(f"on {name_minute(minute)}", band) for minute, band in self.week.steps]
        for when, (low_c, high_c) in [*times, ("while away", self.away)]:
            for key, bound_c, needed in ("low_c", low_c, heats), ("high_c", high_c, cools):
                if needed and math.isinf(bound_c):
                    raise InputError(
                        f"The schedule of the zone {zone} has no {key} {when}. Put first an entry "
                        f"with {key} and no days or times, for all other times."
                    )
            if low_c > high_c:
                raise InputError(
                    f"The schedule of the zone {zone} has low_c ({low_c:g}) above high_c "
                    f"({high_c:g}) {when}. Give both in that entry."
                )


class Rate(Period, frozen=True, kw_only=True):
    price: Price


class Tariff(Table, frozen=True, kw_only=True):
    currency: Annotated[str, Meta(max_length=8)] = ""
    price: Price | None = None
    """Of a kWh, outside the periods. None leaves prices to MQTT."""
    periods: Annotated[tuple[Rate, ...], Meta(max_length=200)] = ()

    def __post_init__(self) -> None:
        if self.periods and self.price is None:
            raise InputError("Give it a price too, for the times outside its periods")
        used = [last for _, last in Week(self.periods, lambda rates: rates[-1:]).steps]
        for number, rate in enumerate(self.periods, 1):
            if [rate] not in used:
                raise InputError(f"Later periods cover all of period #{number}. Put it after them")

    def week(self) -> Week[float] | None:
        if (usual := self.price) is None:
            return None
        return Week(self.periods, lambda rates: rates[-1].price if rates else usual)


def check_all_count(entries: Sequence[Entry], zones: Sequence[str]) -> None:
    """An entry for the whole week, written last, would otherwise undo the rest without a word."""
    used = set()
    for usual in {
        tuple(entry for entry in entries if entry.zone in (None, zone) and not entry.away)
        for zone in zones
    }:
        for _, covering in Week(usual, list).steps:
            used |= {*[e for e in covering if e.low_c is not None][-1:]}
            used |= {*[e for e in covering if e.high_c is not None][-1:]}
    for number, entry in enumerate(entries, 1):
        if entry not in used and not entry.away:
            raise InputError(
                f"In schedules #{number}: later entries overrule it at all its times. "
                "Put it after them."
            )


def _band(entries: Sequence[Entry], otherwise: Band = UNBOUNDED) -> Band:
    return Band(
        next((e.low_c for e in reversed(entries) if e.low_c is not None), otherwise.low_c),
        next((e.high_c for e in reversed(entries) if e.high_c is not None), otherwise.high_c),
    )
