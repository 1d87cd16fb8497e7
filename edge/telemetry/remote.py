"""The far end of MQTT: follow the rigs on a broker, and command them."""

import contextlib
import queue
import secrets
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import msgspec

from edge.errors import InputError
from edge.hardware.network import Message
from edge.messages import Answer, Command, Snapshot, decode
from edge.model.manifest import MAX_ZONES
from edge.telemetry.connection import Connection
from edge.telemetry.settings import MqttSettings
from edge.telemetry.topics import EVERY_RIG, OFFLINE, Leaf, key_of, topic
from edge.telemetry.wire import TaggedAnswer, TaggedCommand, Telemetry

MAX_RIGS = 500
ANSWER_S = 4.0
LATE_S = 3.0
"""A snapshot that is this much overdue makes the rig stale."""
LAST_UNIX_S = 1e11


class Unanswered(InputError):
    """The rig has not said what became of a message."""


@dataclass(frozen=True)
class Followed:
    snapshot: Telemetry
    seen_unix_s: float
    heard_s: float | None = None
    """On the monotonic clock. None if the rig has left, or only the broker's copy is known."""

    @property
    def age_s(self) -> float | None:
        return None if self.heard_s is None else time.monotonic() - self.heard_s

    @property
    def stale(self) -> bool:
        age_s, link = self.age_s, self.snapshot.link
        return age_s is None or age_s > (link.interval_s if link else 1.0) + LATE_S


class Remote:
    """It follows `key`, or every rig. `on_snapshot` runs on the network thread."""

    def __init__(
        self,
        settings: MqttSettings,
        key: str = EVERY_RIG,
        on_snapshot: Callable[[str, Snapshot], object] = lambda *_: None,
    ) -> None:
        self.rigs: dict[str, Followed] = {}
        self.connection = Connection(settings)
        self._prefix, self._on_snapshot = settings.prefix, on_snapshot
        self._inboxes: dict[tuple[str, str | None], queue.SimpleQueue[Any]] = {}
        handlers: dict[Leaf, Callable[[Message], None]] = {
            "state": self._on_state,
            "telemetry": self._on_telemetry,
            "availability": self._on_availability,
            "answer": self._on_answer,
        }
        for leaf, handler in handlers.items():
            self.connection.subscribe(topic(self._prefix, key, leaf), handler)
        self.connection.start()

    def command(self, key: str, command: Command) -> Answer:
        with self._inbox(key) as (tag, inbox):
            fields = msgspec.structs.asdict(command)
            self._send(key, "command", msgspec.json.encode(TaggedCommand(**fields, id=tag)))
            try:
                answer = inbox.get(timeout=ANSWER_S)
            except queue.Empty:
                raise Unanswered("The rig did not answer.") from None
        return Answer(answer.accepted, answer.reason)

    def close(self) -> None:
        self.connection.close()

    @contextlib.contextmanager
    def _inbox(self, key: str) -> Iterator[tuple[str, queue.SimpleQueue[Any]]]:
        """A new tag, and the queue of what the rig sends back under it."""
        tag = secrets.token_hex(8)
        self._inboxes[key, tag] = inbox = queue.SimpleQueue[Any]()
        try:
            yield tag, inbox
        finally:
            del self._inboxes[key, tag]

    def _send(self, key: str, leaf: Leaf, payload: bytes, *, retain: bool = False) -> None:
        if not self.connection.publish(topic(self._prefix, key, leaf), payload, retain=retain):
            raise Unanswered(f"The broker {self.connection.problem or 'is behind'}.")

    def _on_state(self, message: Message) -> None:
        if message.payload:
            self._follow(message)
        else:
            self.rigs.pop(key_of(message.topic), None)

    def _on_telemetry(self, message: Message) -> None:
        if (snapshot := self._follow(message)) and not message.retained:
            self._on_snapshot(key_of(message.topic), snapshot)

    def _follow(self, message: Message) -> Telemetry | None:
        key = key_of(message.topic)
        try:
            snapshot = decode(message.payload, Telemetry)
        except ValueError:
            return None
        known, sent_unix_s = self.rigs.get(key), _sent_unix_s(snapshot)
        timely = all(0 <= unix_s < LAST_UNIX_S for unix_s in (snapshot.unix_s, sent_unix_s))
        full = known is None and len(self.rigs) >= MAX_RIGS
        if full or not timely or not 0 < len(snapshot.zones) <= MAX_ZONES:
            return None
        if not message.retained:
            self.rigs[key] = Followed(snapshot, time.time(), time.monotonic())
        elif known is None or sent_unix_s > _sent_unix_s(known.snapshot):
            self.rigs[key] = Followed(snapshot, sent_unix_s)
        return snapshot

    def _on_availability(self, message: Message) -> None:
        key = key_of(message.topic)
        if message.payload == OFFLINE and (rig := self.rigs.get(key)):
            self.rigs[key] = Followed(rig.snapshot, rig.seen_unix_s)

    def _on_answer(self, message: Message) -> None:
        with contextlib.suppress(ValueError):
            answer = decode(message.payload, TaggedAnswer)
            if inbox := self._inboxes.get((key_of(message.topic), answer.id)):
                inbox.put(answer)


def _sent_unix_s(snapshot: Telemetry) -> float:
    return snapshot.link.sent_unix_s if snapshot.link else snapshot.unix_s
