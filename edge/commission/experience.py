"""Decide when a rig with no bundle has had enough ordinary use to fit one."""

import logging
import math
from collections.abc import Callable
from concurrent.futures import Future

from edge.control.adaptive.dither import Dither
from edge.control.adaptive.standby import AdaptiveZones
from edge.errors import InputError
from edge.model.bundle import Bundle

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

log = logging.getLogger(__name__)


class Travel:
    """The distance that a reading has covered, through a backlash."""

    def __init__(self) -> None:
        self.distance_c = 0.0
        self._at_c, self._low_c, self._high_c = math.nan, math.inf, -math.inf

    def add(self, value_c: float, range_c: float) -> None:
        slack_c = BACKLASH * range_c
        before_c = value_c if math.isnan(self._at_c) else self._at_c
        self._at_c = min(max(before_c, value_c - slack_c), value_c + slack_c)
        self.distance_c += abs(self._at_c - before_c)
        self._low_c, self._high_c = min(self._low_c, value_c), max(self._high_c, value_c)

    def crossings(self, range_c: float) -> float:
        span_c = self._high_c - self._low_c - 2 * BACKLASH * range_c
        return self.distance_c / max(span_c, LEAST_SPAN * range_c)


class Experience:
    def __init__(self, law: AdaptiveZones, fit: Callable[[], Future[Bundle]]) -> None:
        """`fit` starts a job on the history since this began."""
        self._law, self._fit = law, fit
        self._travels = [Travel() for _ in law.banks]
        self._age_s, self._tried_s, self._tries = 0.0, 0.0, 0
        self._job: Future[Bundle] | None = None

    @property
    def fitting(self) -> bool:
        return self._job is not None

    @property
    def share(self) -> float:
        """Of the time and the travel that the next fit waits for."""
        return min(self._waited, self._crossed, 1.0)

    def advance(self, elapsed_s: float) -> Bundle | None:
        """A bundle that has forecast this rig better than the law's own models, if there is one.

        If the time has passed with too little travel, the law excites the rig for as long again.
        """
        self._age_s += elapsed_s
        for travel, bank in zip(self._travels, self._law.banks, strict=True):
            if not math.isnan(bank.temperature_c):
                travel.add(bank.temperature_c, bank.range_c)
        if self._job:
            return self._collect(self._job) if self._job.done() else None
        dither = self._law.dither
        if self.share >= 1 or (dither and dither.has_acted and self._waited >= 2):
            self._law.dither, self._tried_s, self._tries = None, self._age_s, self._tries + 1
            for travel in self._travels:
                travel.distance_c = 0.0
            self._job = self._fit()
        elif self._waited >= 1 and not dither and self._tries < DITHERED_TRIES:
            self._law.dither = Dither(HOLD_LAGS * self._lag_s)
        return None

    @property
    def _lag_s(self) -> float:
        return max(max(bank.lag_s for bank in self._law.banks), LEAST_S / FIRST_LAGS)

    @property
    def _waited(self) -> float:
        lags = min(FIRST_LAGS * 2 ** min(self._tries, 10), MOST_LAGS)
        return (self._age_s - self._tried_s) / (lags * self._lag_s)

    @property
    def _crossed(self) -> float:
        pairs = zip(self._travels, self._law.banks, strict=True)
        return min(travel.crossings(bank.range_c) for travel, bank in pairs) / CROSSINGS

    def _collect(self, job: Future[Bundle]) -> Bundle | None:
        self._job = None
        try:
            return job.result()
        except InputError as refusal:
            log.info("No bundle from ordinary use yet. %s", refusal)
            return None
