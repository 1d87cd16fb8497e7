"""The alerts that one recipient has yet to get, and when the next message may go."""

from datetime import datetime, tzinfo
from itertools import accumulate

from msgspec import Struct

from edge.durations import HOUR_S
from edge.messages import Alert

MAX_WAITING = 30
FREE_IN_AN_HOUR = 10
"""Messages. After so many, each waits for `GAP_S` since the last, or a fault for `URGENT_GAP_S`."""
GAP_S, URGENT_GAP_S = 900.0, 60.0
FIRST_RETRY_S, LONGEST_RETRY_S = 10.0, 300.0


class Mailbag(Struct):
    """Spans of time are taken either way, so that a clock that was set back holds nothing up."""

    waiting: list[Alert] = []
    dropped: int = 0
    sent_unix_s: list[float] = []
    failed_unix_s: float = 0.0
    retry_s: float = 0.0
    """Zero unless the last try failed."""

    def add(self, alert: Alert) -> None:
        """When it is full, the oldest goes that is no fault."""
        self.waiting.append(alert)
        if len(self.waiting) > MAX_WAITING:
            self.waiting.remove(min(self.waiting, key=lambda each: each.urgent))
            self.dropped += 1

    def due(self, unix_s: float) -> bool:
        if not self.waiting or abs(unix_s - self.failed_unix_s) < self.retry_s:
            return False
        ages_s = [abs(unix_s - sent_s) for sent_s in self.sent_unix_s]
        gap_s = URGENT_GAP_S if any(alert.urgent for alert in self.waiting) else GAP_S
        return sum(age_s < HOUR_S for age_s in ages_s) < FREE_IN_AN_HOUR or ages_s[-1] >= gap_s

    def compose(self, room: int, zone: tzinfo | None) -> tuple[list[Alert], str]:
        """As many as fit in one message, faults first, and its text."""
        ranked = sorted(self.waiting, key=lambda alert: not alert.urgent)
        lines = [f"{datetime.fromtimestamp(a.unix_s, zone):%a %H:%M} {a.text}" for a in ranked]
        foot = [f"{self.dropped} more were dropped."] if self.dropped else []
        ends = accumulate(len(line) + 1 for line in lines)
        count = max(sum(end <= room - sum(map(len, foot)) for end in ends), 1)
        return ranked[:count], "\n".join([*lines[:count], *foot])

    def note_sent(self, alerts: list[Alert], unix_s: float) -> None:
        self.waiting = [alert for alert in self.waiting if alert not in alerts]
        self.sent_unix_s = [*self.sent_unix_s, unix_s][-FREE_IN_AN_HOUR:]
        self.dropped, self.retry_s = 0, 0.0

    def note_failed(self, unix_s: float) -> None:
        self.failed_unix_s = unix_s
        self.retry_s = min(max(2 * self.retry_s, FIRST_RETRY_S), LONGEST_RETRY_S)
