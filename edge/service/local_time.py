"""The wall clock at this tick, and how its times map to the monotonic clock that laws use."""

import math
from collections.abc import Callable
from datetime import tzinfo

from edge.config.week import moment
from edge.durations import DAY_S
from edge.errors import InputError
from edge.service import resumption

AHEAD_S = 36 * 3600
"""How far ahead a law is told of bounds and prices: half as far again as it plans."""
FURTHEST_S = 366 * DAY_S
RENEW_S = 900.0
ASK_EVERY_S = 10.0
"""Whether the clock is set, which may take a read of an RTC."""
CLOCK_STEP_S = 5.0
"""NTP corrects less than this by slewing, which moves the monotonic clock with it."""


class LocalTime:
    def __init__(self, zone: tzinfo | None, wall: Callable[[], float], trusted: bool) -> None:
        """A clock that is not `trusted` counts only once NTP or an RTC has set it."""
        self.zone, self.is_set = zone, trusted
        self.time_s = self.unix_s = math.nan
        self.renewed = True
        """On this tick, whatever was worked out from the time of day should be worked out again."""
        self._wall = wall
        self._offset_s = self._renew_s = self._ask_s = -math.inf

    def advance(self, time_s: float) -> None:
        """`unix_s` follows the monotonic clock between steps, so rows of history stay even."""
        unix_s, was_set = self._wall(), self.is_set
        if not was_set and time_s >= self._ask_s:
            self.is_set, self._ask_s = resumption.clock_is_set(unix_s), time_s + ASK_EVERY_S
        stepped = abs(unix_s - time_s - self._offset_s) > CLOCK_STEP_S
        if stepped:
            self._offset_s = unix_s - time_s
        self.time_s, self.unix_s = time_s, time_s + self._offset_s
        self.renewed = stepped or time_s >= self._renew_s or self.is_set != was_set
        if self.renewed:
            self._renew_s = time_s + RENEW_S

    def wait_s(self, text: str) -> float:
        """From now until a time as people write it. Raises InputError."""
        if not self.is_set:
            raise InputError("The rig's clock is not set, so it cannot keep to a time of day.")
        wait_s = moment(text, self.unix_s, self.zone) - self.unix_s
        if not 0 < wait_s <= FURTHEST_S:
            raise InputError(f"{text} is not within the coming year, by the rig's clock.")
        return wait_s

    def time_at(self, unix_s: float) -> float:
        return unix_s - self._offset_s

    def unix_at(self, time_s: float) -> float:
        return time_s + self._offset_s
