"""What is expected of the price, the weather and the inputs, from messages and from the tariff.

A law takes what is missing here from the days that it has measured. It measures no price, so the
last day's prices are repeated here.
"""

import bisect
import itertools
import math
from typing import Literal, NamedTuple

from edge.config.rig import Rig
from edge.config.schedule import MAX_PRICE, Tariff
from edge.control.law import AMBIENT, INPUT, PRICE, Outlook, Series
from edge.durations import DAY_S
from edge.errors import InputError
from edge.hardware.sensors.node import LARGEST_INPUT, excerpt
from edge.messages import Forecast
from edge.service.local_time import AHEAD_S, LocalTime

STALE_S = DAY_S
"""A forecast of the weather that came longer ago than this is dropped."""
LONGEST_PRICE_S, LONE_PRICE_S = DAY_S, 3600
"""A message's last price holds as long as the one before it, or for an hour if it is alone."""
AMBIENT_RANGE_C = -90.0, 60.0
"""The world's records, which shut out kelvins and most summer forecasts in °F."""
MAX_PRICES = 5000
FURTHEST_S = 45 * DAY_S
"""From now, for any time in a message. A thousand hours are 42 days."""
NOT_SENT = math.nan

Steps = list[tuple[float, float]]


class _Weather(NamedTuple):
    heard_s: float
    unix_s: tuple[float, ...]
    values: tuple[float, ...]


class Forecasts:
    def __init__(self, rig: Rig, clock: LocalTime) -> None:
        self.outlook: Outlook = {}
        self.sources: dict[str, Literal["forecast", "tariff"]] = {}
        self._clock, self._tariff, self._week = clock, rig.tariff, rig.tariff.week()
        self._channels = {AMBIENT: AMBIENT} | {
            s.name: INPUT + s.name for s in rig.with_role("input")
        }
        self._weather: dict[str, _Weather] = {}
        self._sent: Steps = [(-math.inf, NOT_SENT)]
        """The messages' prices, with `NOT_SENT` before, between and after them."""
        self._renew()

    @property
    def price(self) -> float | None:
        if (prices := self.outlook.get(PRICE)) is None:
            return None
        return prices.values[max(bisect.bisect(prices.times_s, self._clock.time_s) - 1, 0)]

    def take(self, forecast: Forecast) -> None:
        """Whole or not at all. Raises InputError."""
        self._check(forecast)
        for name, values in forecast.series.items():
            if name == PRICE:
                self._take_prices(forecast.unix_s, values)
            else:
                self._weather[name] = _Weather(self._clock.time_s, forecast.unix_s, values)
        self._renew()

    def retariff(self, tariff: Tariff) -> None:
        if tariff != self._tariff:
            self._tariff, self._week = tariff, tariff.week()
            self._renew()

    def advance(self) -> None:
        if self._clock.renewed:
            self._renew()

    def _check(self, forecast: Forecast) -> None:
        for name, values in forecast.series.items():
            if name != PRICE and name not in self._channels:
                known = ", ".join([PRICE, *self._channels])
                raise InputError(f"This rig has no use for {excerpt(name)!r}. Send {known}.")
            ranges = {PRICE: (-MAX_PRICE, MAX_PRICE), AMBIENT: AMBIENT_RANGE_C}
            low, high = ranges.get(name, (-LARGEST_INPUT, LARGEST_INPUT))
            if not all(low <= value <= high for value in values):
                unit = " °C" * (name == AMBIENT)
                raise InputError(f"The values of {name} must be from {low:g} to {high:g}{unit}.")
        now_s, times_s = self._clock.unix_s, forecast.unix_s
        near = times_s and times_s[0] < now_s + 2 * DAY_S and times_s[-1] > now_s - DAY_S
        if not (near and all(abs(time_s - now_s) < FURTHEST_S for time_s in times_s)):
            raise InputError(
                "It has times that are days from now. Check that each is in seconds, and check "
                "the rig's clock."
            )

    def _take_prices(self, times_s: tuple[float, ...], prices: tuple[float, ...]) -> None:
        """Tomorrow's prices leave today's in place, and today's tomorrow's."""
        last_s = times_s[-1] - times_s[-2] if times_s[1:] else LONE_PRICE_S
        end_s = times_s[-1] + min(last_s, LONGEST_PRICE_S)
        kept = _between(self._sent, self._clock.unix_s - 3 * DAY_S, times_s[0])
        steps = [*kept, *zip(times_s, prices, strict=True), *_between(self._sent, end_s, math.inf)]
        self._sent = [(-math.inf, NOT_SENT), *steps[-MAX_PRICES:]]

    def _renew(self) -> None:
        clock, outlook, self.sources = self._clock, {}, {}
        for name, (heard_s, times_s, values) in self._weather.items():
            if clock.time_s - heard_s < STALE_S and times_s[-1] > clock.unix_s:
                outlook[self._channels[name]] = Series([*map(clock.time_at, times_s)], values)
                self.sources[name] = "forecast"
        if prices := self._coming_prices():
            outlook[PRICE] = Series([clock.time_at(s) for s, _ in prices], [p for _, p in prices])
        if not math.isnan(_between(self._sent, clock.unix_s, math.inf)[0][1]):
            self.sources[PRICE] = "forecast"
        elif self._week:
            self.sources[PRICE] = "tariff"
        self.outlook = outlook

    def _coming_prices(self) -> Steps:
        """Those that were sent, and where they give out the tariff, or else their own last day."""
        clock, end_s = self._clock, self._sent[-1][0]
        now_s, horizon_s = clock.unix_s, clock.unix_s + AHEAD_S
        usual: Steps = []
        if self._tariff.price is not None and not clock.is_set:
            usual = [(now_s, self._tariff.price)]
        elif self._week:
            usual = self._week.from_now(now_s, AHEAD_S, clock.zone)
        elif known := [step for step in self._sent if not math.isnan(step[1])]:
            day = _between(known, end_s - DAY_S, end_s)
            first = int((now_s - end_s) // DAY_S)
            usual = [(s + n * DAY_S, p) for n in range(first, first + 4) for s, p in day]
        spans = itertools.pairwise([*_between(self._sent, now_s, horizon_s), (horizon_s, NOT_SENT)])
        return [
            step
            for (from_s, price), (to_s, _) in spans
            for step in (_between(usual, from_s, to_s) if math.isnan(price) else [(from_s, price)])
        ]


def _between(steps: Steps, from_s: float, to_s: float) -> Steps:
    """The steps of that span, the first at its start. Before the first of all, its value holds."""
    if not steps or from_s >= to_s:
        return []
    following = bisect.bisect(steps, from_s, key=lambda step: step[0])
    rest = [step for step in steps[following:] if step[0] < to_s]
    return [(from_s, steps[max(following - 1, 0)][1]), *rest]
