"""Expect comfort bounds to tighten when they did on recent days, for a caller with no schedule."""

from collections import deque

from edge.control.economic.signal import DAYS
from edge.control.law import Comfort
from edge.durations import DAY_S

LEAST_CHANGE_C = 0.25
"""A bound that creeps by less at a time needs no preheating."""
MOST_CHANGES = 100


class Routine:
    def __init__(self) -> None:
        self._last: Comfort | None = None
        self._tightenings: deque[Comfort] = deque(maxlen=MOST_CHANGES)

    def expected(self, now: Comfort) -> list[Comfort]:
        """The present bounds and those to expect in the coming day, which lie within them."""
        time_s, low_c, high_c = now
        last, self._last = self._last or now, now
        if low_c > last.low_c + LEAST_CHANGE_C or high_c < last.high_c - LEAST_CHANGE_C:
            self._tightenings.append(now)
        coming = [
            past._replace(time_s=time_s + DAY_S - (time_s - past.time_s) % DAY_S)
            for past in self._tightenings
            if time_s - past.time_s <= DAYS * DAY_S
        ]
        comfort = [now]
        for starts_s, past_low_c, past_high_c in sorted(coming):
            low_c = min(max(low_c, past_low_c), high_c)
            high_c = max(min(high_c, past_high_c), low_c)
            if (low_c, high_c) != comfort[-1][1:]:
                comfort.append(Comfort(starts_s, low_c, high_c))
        return comfort
