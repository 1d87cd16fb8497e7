"""Forecast one signal, such as the ambient, from its recent days and from any forecast given.

See "Least cost" in docs/theory.md.
"""

import math
from collections import defaultdict, deque
from collections.abc import Sequence

import numpy as np

from edge.arrays import Floats
from edge.control.law import Series
from edge.durations import DAY_S, HOUR_S

SLOT_S = 900.0
"""The past is kept as means over at least this long."""
DAYS, DAY_WEIGHT = 7, 0.7
"""The daily profile is the mean of this many days, each weighing this share of the one after."""
TRIAL_LEADS_S = np.array([1.0, 3.0, 6.0]) * HOUR_S
"""A given forecast is scored at these leads, over which a building's heating is committed."""
PRIOR_DEPARTURE = 0.1
"""A given forecast starts as if it had been right once, about this share of `max_departure`."""

_SLOTS = round(DAYS * DAY_S / SLOT_S) + 1
_AGES_S = np.arange(0, DAY_S + 1, SLOT_S)


class RecentDays:
    """A signal's daily profile. It repeats its last days for as long as there are no newer."""

    def __init__(self) -> None:
        self._times_s: Floats = np.empty(0)
        self.values: Floats = np.empty(0)
        """Each slot's mean."""
        self._profile: Floats = np.empty(0)
        """At each of `_AGES_S` before the latest slot."""
        self._opened_s, self._sum, self._count = -math.inf, 0.0, 0

    @property
    def complete(self) -> bool:
        """Whether a whole day has been seen."""
        return len(self._profile) > 0

    def add(self, time_s: float, value: float) -> None:
        if time_s >= self._opened_s + SLOT_S:
            if self._count:
                self._close_slot()
            self._opened_s, self._sum, self._count = time_s, 0.0, 0
        self._sum += value
        self._count += 1

    def at(self, times_s: Floats) -> Floats:
        """The weighted mean at the same time of day. It needs a `complete` day."""
        return np.interp((self._times_s[-1] - times_s) % DAY_S, _AGES_S, self._profile)

    @property
    def slots(self) -> list[tuple[float, float]]:
        """The middle and the mean of each."""
        return list(zip(self._times_s.tolist(), self.values.tolist(), strict=True))

    def restore(self, slots: Sequence[tuple[float, float]]) -> None:
        self._keep(*np.reshape(slots, (-1, 2)).T)

    def expire(self, time_s: float) -> None:
        """Forget them all once the latest is as old as the oldest could be, as after a summer."""
        if len(self._times_s) and abs(time_s - self._times_s[-1]) > DAYS * DAY_S:
            self.forget()

    def forget(self) -> None:
        self._opened_s, self._sum, self._count = -math.inf, 0.0, 0
        self.restore([])

    def shift(self, change: float) -> None:
        self._sum += change * self._count
        self._keep(self._times_s, self.values + change)

    def _close_slot(self) -> None:
        middle_s, mean = self._opened_s + SLOT_S / 2, self._sum / self._count
        earlier = self._times_s < middle_s
        self._keep(
            np.append(self._times_s[earlier], middle_s), np.append(self.values[earlier], mean)
        )

    def _keep(self, times_s: Floats, values: Floats) -> None:
        """Only numbers are kept, or one law's failure would pass to all that follow it."""
        known = np.isfinite(values)
        self._times_s = seen_s = times_s[known][-_SLOTS:]
        self.values, self._profile = values[known][-_SLOTS:], np.empty(0)
        if len(seen_s) and seen_s[-1] - seen_s[0] >= DAY_S:
            days = np.arange(DAYS)[:, None]
            same_time_s = seen_s[-1] - _AGES_S - DAY_S * days
            weights = DAY_WEIGHT**days * (same_time_s >= seen_s[0])
            past = np.interp(same_time_s, seen_s, self.values)
            self._profile = np.average(past, axis=0, weights=weights)


Patterns = defaultdict[str, RecentDays]
"""By signal. They outlast any one law."""


class Signal:
    def __init__(
        self, days: RecentDays, usual: float, memory_s: float, max_departure: float = math.inf
    ) -> None:
        """`usual` stands in until there is a reading.

        A forecast's error at the latest reading is taken to decay with the time constant
        `memory_s`. A given forecast may differ from the signal's own by `max_departure`.
        """
        self.latest, self.read_at_s = usual, -math.inf
        self.days = days
        self._memory_s, self._max_departure = memory_s, max_departure
        self._trials: list[deque[tuple[float, float, float]]] = [deque() for _ in TRIAL_LEADS_S]
        """For each lead: when it is due, the signal's own forecast, and the given departure."""
        self._tried_at_s = -math.inf
        self._covariance = self._variance = 0.0

    @property
    def trust(self) -> float:
        """The share of the given departures that came true, by least squares over about a day."""
        prior = (PRIOR_DEPARTURE * self._max_departure) ** 2
        return min(max((self._covariance + prior) / (self._variance + prior), 0.0), 1.0)

    def inherit(self, predecessor: "Signal") -> None:
        self.latest, self.read_at_s = predecessor.latest, predecessor.read_at_s
        self.days, self._trials = predecessor.days, predecessor._trials
        self._covariance, self._variance = predecessor._covariance, predecessor._variance
        self._tried_at_s = predecessor._tried_at_s

    def observe(self, time_s: float, value: float) -> None:
        self.latest, self.read_at_s = value, time_s
        self.days.add(time_s, value)

    def expected(self, time_s: float, times_s: Floats, given: Series | None = None) -> Floats:
        """The values at `times_s`, as they look at `time_s`."""
        known = None if given is None else finite_part(given)
        if known is None:
            return self._own(times_s)
        if time_s >= self._tried_at_s + SLOT_S:
            self._score(time_s, known)
        return self._own(times_s) + self.trust * self._departure(times_s, known)

    def fading(self, times_s: Floats) -> Floats:
        """The share of an error at the latest reading that is left at these times."""
        return np.exp(-np.maximum(times_s - self.read_at_s, 0) / self._memory_s)

    def _own(self, times_s: Floats) -> Floats:
        """The daily profile, joined to the latest reading. On the first day, that reading."""
        if not self.days.complete:
            return np.full(len(times_s), self.latest)
        if math.isinf(self.read_at_s):  # the days are an earlier law's, and this one has no reading
            return self.days.at(times_s)
        profile = self.days.at(np.append(times_s, self.read_at_s))
        return profile[:-1] + (self.latest - profile[-1]) * self.fading(times_s)

    def _departure(self, times_s: Floats, given: Series) -> Floats:
        """The given forecast, joined to the latest reading, less the own. It fades past its end."""
        within_s = np.minimum(times_s, given.times_s[-1])
        values = np.interp(within_s, *given)
        values += (self.latest - np.interp(self.read_at_s, *given)) * self.fading(within_s)
        departures = (values - self._own(within_s)).clip(-self._max_departure, self._max_departure)
        return departures * np.exp((within_s - times_s) / self._memory_s)

    def _score(self, time_s: float, given: Series) -> None:
        """Compare the forecasts that are due with the reading, and enter new ones."""
        kept = math.exp((self._tried_at_s - time_s) / DAY_S)
        self._covariance, self._variance = kept * self._covariance, kept * self._variance
        self._tried_at_s, due_s = time_s, time_s + TRIAL_LEADS_S
        entries = zip(due_s, self._own(due_s), self._departure(due_s, given), strict=True)
        for trials, entry in zip(self._trials, entries, strict=True):
            while trials and trials[0][0] <= time_s:
                was_due_s, own, departure = trials.popleft()
                if abs(self.read_at_s - was_due_s) <= HOUR_S:
                    self._covariance += departure * (self.latest - own)
                    self._variance += departure**2
            trials.append(entry)


def finite_part(series: Series) -> Series | None:
    """The points that are numbers, if there are any."""
    points = np.array(series, dtype=float)
    points = points[:, np.isfinite(points).all(axis=0)]
    return Series(*points) if points.size else None
