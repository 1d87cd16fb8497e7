"""Deliver alerts from a thread of their own, and keep on disk those that have not gone yet."""

import contextlib
import logging
import queue
import threading
import time
from collections.abc import Sequence
from datetime import tzinfo
from pathlib import Path

import msgspec

from edge.alerts.mailbag import Mailbag
from edge.alerts.recipients import Recipient
from edge.files import write_atomically
from edge.messages import Alert

LOOK_EVERY_S = 1.0
GOODBYE_S = 2.0

log = logging.getLogger(__name__)


class Outbox:
    """Each recipient has its own bag, so one that is down costs the others no repeats."""

    def __init__(
        self, recipients: Sequence[Recipient], title: str, zone: tzinfo | None, path: Path
    ) -> None:
        self._title, self._zone, self._path = title, zone, path
        kept: dict[str, Mailbag] = {}
        with contextlib.suppress(OSError, msgspec.DecodeError):
            kept = msgspec.json.decode(path.read_bytes(), type=dict[str, Mailbag])
        self._bags = {each: kept.get(each.key, Mailbag()) for each in recipients}
        self._posted: queue.SimpleQueue[Alert | None] = queue.SimpleQueue()
        self._thread = threading.Thread(target=self._work, name="alerts", daemon=True)
        self._thread.start()

    @property
    def warning(self) -> str | None:
        failing = "; ".join(each.name for each, bag in self._bags.items() if bag.retry_s)
        return f"Alerts are waiting, and will be tried again: {failing}." if failing else None

    def post(self, alert: Alert) -> None:
        """It never waits."""
        self._posted.put(alert)

    def close(self) -> None:
        self._posted.put(None)
        self._thread.join(GOODBYE_S)

    def _work(self) -> None:
        going_on = True
        while going_on:
            going_on = self._collect()
            for recipient, bag in self._bags.items():
                if bag.due(time.time()):
                    self._deliver(recipient, bag)

    def _collect(self) -> bool:
        """False once it is closed."""
        posted = []
        with contextlib.suppress(queue.Empty):
            posted.append(self._posted.get(timeout=LOOK_EVERY_S))
            while True:
                posted.append(self._posted.get_nowait())
        for alert in filter(None, posted):
            for bag in self._bags.values():
                bag.add(alert)
        if any(posted) and self._bags:
            self._save()
        return None not in posted

    def _deliver(self, recipient: Recipient, bag: Mailbag) -> None:
        alerts, body = bag.compose(recipient.room(self._title), self._zone)
        if recipient.send(self._title, body, urgent=alerts[0].urgent):
            bag.note_sent(alerts, time.time())
            self._save()
        else:
            bag.note_failed(time.time())

    def _save(self) -> None:
        bags = {recipient.key: bag for recipient, bag in self._bags.items()}
        try:
            write_atomically(self._path, msgspec.json.encode(bags))
        except OSError as error:
            log.warning("Alerts that wait would not outlast a restart: %s.", error.strerror)
