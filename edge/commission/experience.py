"""Decide when a rig with no bundle has had enough ordinary use to fit one."""

import logging
import math
from collections.abc import Callable
from concurrent.futures import Future

from edge.control.adaptive.dither import Dither
from edge.control.adaptive.zones import AdaptiveZones
from edge.durations import DAY_S
from edge.errors import InputError
from edge.model.bundle import Bundle
from edge.storage.lessons import Gathered, Travel

FIRST_LAGS, MOST_LAGS = 60, 2000
"""The time under control before a first fit, which is about a commissioning's. It doubles with
each refusal, up to the second."""
LEAST_S = 600.0
CROSSINGS = 2.0
"""Of the range visited: a first heat-up, and as much again on which to test what it taught."""
BACKLASH = 0.01
"""Of the zone's range. Smaller movements of the reading, such as its noise, are no travel."""
LEAST_SPAN = 0.05
HOLD_LAGS = 4
DITHERED_TRIES = 3
BUILDING_S = 1.9 * DAY_S
"""A building's schedule is its excitation. It is fitted after this long, and as often again."""

log = logging.getLogger(__name__)


def travel_on(travel: Travel, value_c: float, range_c: float) -> None:
    slack_c, before_c = BACKLASH * range_c, travel.at_c
    travel.at_c = min(max(before_c, value_c - slack_c), value_c + slack_c)
    travel.distance_c += abs(travel.at_c - before_c)
    travel.low_c, travel.high_c = min(travel.low_c, value_c), max(travel.high_c, value_c)


def crossings(travel: Travel, range_c: float) -> float:
    span_c = travel.high_c - travel.low_c - 2 * BACKLASH * range_c
    return travel.distance_c / max(span_c, LEAST_SPAN * range_c)


class Experience:
    def __init__(
        self,
        law: AdaptiveZones,
        gathered: Gathered,
        fit: Callable[[float], Future[Bundle]],
        building: bool = False,
    ) -> None:
        """It adds to `gathered`. `fit` starts a job on the history since a Unix time."""
        self._law, self._gathered, self._fit, self._building = law, gathered, fit, building
        self._job: Future[Bundle] | None = None

    @property
    def fitting(self) -> bool:
        return self._job is not None

    @property
    def share(self) -> float:
        """Of the time and the travel that the next fit waits for."""
        return min(self._waited, 1.0 if self._building else self._crossed, 1.0)

    def advance(self, elapsed_s: float) -> Bundle | None:
        """A bundle that has forecast this rig better than the law's own models, if there is one.

        If the time has passed with too little travel, the law excites the rig for as long again.
        """
        gathered, travels = self._gathered, self._gathered.travels
        gathered.waited_s += elapsed_s
        for zone, bank in self._law.banks.items():
            if math.isfinite(value_c := bank.temperature_c):
                travels[zone] = travels.get(zone) or Travel(value_c, value_c, value_c)
                travel_on(travels[zone], value_c, bank.range_c)
        if self._job:
            return self._collect(self._job) if self._job.done() else None
        dither = self._law.dither
        if self.share >= 1 or (dither and dither.has_acted and self._waited >= 2):
            self._law.dither, gathered.waited_s, gathered.tries = None, 0.0, gathered.tries + 1
            for travel in travels.values():
                travel.distance_c = 0.0
            self._job = self._fit(gathered.since_unix_s)
        elif self._waited >= 1 and not dither and gathered.tries < DITHERED_TRIES:
            self._law.dither = Dither(HOLD_LAGS * self._lag_s)
        return None

    @property
    def _lag_s(self) -> float:
        return max(max(bank.lag_s for bank in self._law.banks.values()), LEAST_S / FIRST_LAGS)

    @property
    def _waited(self) -> float:
        if self._building:
            return self._gathered.waited_s / BUILDING_S
        lags = min(FIRST_LAGS * 2 ** min(self._gathered.tries, 10), MOST_LAGS)
        return self._gathered.waited_s / (lags * self._lag_s)

    @property
    def _crossed(self) -> float:
        travels, banks = self._gathered.travels, self._law.banks.items()
        counts = [crossings(travels[z], bank.range_c) if z in travels else 0 for z, bank in banks]
        return min(counts) / CROSSINGS

    def _collect(self, job: Future[Bundle]) -> Bundle | None:
        self._job = None
        try:
            return job.result()
        except InputError as refusal:
            log.info("No bundle from ordinary use yet. %s", refusal)
            return None
