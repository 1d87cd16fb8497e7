"""The far end of MQTT: follow the rigs on a broker, command them, and ask for their past."""

import contextlib
import queue
import secrets
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

import msgspec
from msgspec import structs

from edge.errors import InputError
from edge.hardware.network import Message
from edge.messages import (
    COMMAND_LIFE_S,
    Answer,
    Command,
    Edit,
    HistoryQuery,
    Past,
    Snapshot,
    decode,
)
from edge.model.manifest import MAX_ZONES
from edge.runs import RunRecord
from edge.telemetry.connection import Connection
from edge.telemetry.home_assistant import discovery
from edge.telemetry.settings import MqttSettings
from edge.telemetry.topics import EVERY_RIG, OFFLINE, RETAINED, Leaf, key_of, topic
from edge.telemetry.wire import Query, Reply, TaggedAnswer, Telemetry

MAX_RIGS = 500
ANSWER_S = COMMAND_LIFE_S + 1.5
"""A command has expired by the time that its sender gives up."""
REPLY_S = 15.0
"""For each part of a reply. A month of history can take a small computer seconds."""
EDIT_S = 9.0
"""Less than the page waits for the dashboard."""
ECHO_S = 2.0
LATE_S = 3.0
"""A snapshot that is this much overdue makes the rig stale."""
LAST_UNIX_S = 1e11

T = TypeVar("T")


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
            "answer": partial(self._deliver, TaggedAnswer),
            "reply": partial(self._deliver, Reply),
        }
        for leaf, handler in handlers.items():
            self.connection.subscribe(topic(self._prefix, key, leaf), handler)
        self.connection.start()

    def command(self, key: str, command: Command) -> Answer:
        if command != command.switching_off:  # a bare off never expires
            command = structs.replace(command, expires_unix_s=self._expiry(key))
        return self._order(key, "command", command, ANSWER_S)

    def edit(self, key: str, edit: Edit) -> Answer:
        return self._order(key, "edit", edit, EDIT_S)

    def history(self, key: str, query: HistoryQuery) -> Past:
        return _decoded(self._ask(key, history=query), Past)

    def report(self, key: str) -> bytes:
        """A page of HTML."""
        return self._ask(key)

    def runs(self, key: str) -> list[RunRecord]:
        return _decoded(self._ask(key, document="runs"), list[RunRecord])

    def plans(self, key: str) -> dict[str, Any]:
        """The programs and the schedule, as `Editor.document` gives them."""
        return _decoded(self._ask(key, document="plans"), dict[str, Any])

    def remove(self, key: str) -> None:
        """Clear what the broker retains of a retired rig. Every follower then drops it."""
        if (rig := self.rigs.get(key)) and not rig.stale:
            raise InputError("That rig is running. Stop its service first.")
        if rig and (link := rig.snapshot.link) and link.discovery_prefix:
            settings = MqttSettings(prefix=self._prefix, discovery_prefix=link.discovery_prefix)
            for where in discovery(settings, rig.snapshot):
                self.connection.publish(where, b"", retain=True)
        for leaf in RETAINED:
            self._send(key, leaf, b"", retain=True)
        deadline_s = time.monotonic() + ECHO_S
        while key in self.rigs:
            if time.monotonic() > deadline_s:
                raise Unanswered("The broker kept it. Does its ACL let this login write `state`?")
            time.sleep(0.02)

    def give_up(self) -> None:
        """End every wait for a rig, as unanswered."""
        for inbox in [*self._inboxes.values()]:
            inbox.put(None)

    def close(self) -> None:
        self.connection.close()

    def _expiry(self, key: str) -> float:
        """On the rig's clock, as last heard, so that the two clocks need not agree."""
        rig = self.rigs.get(key)
        if rig is None or (age_s := rig.age_s) is None:
            return time.time() + COMMAND_LIFE_S
        return _sent_unix_s(rig.snapshot) + age_s + COMMAND_LIFE_S

    def _order(self, key: str, leaf: Leaf, order: Command | Edit, patience_s: float) -> Answer:
        with self._inbox(key) as (tag, inbox):
            self._send(key, leaf, msgspec.json.encode(msgspec.to_builtins(order) | {"id": tag}))
            if (answer := _next(inbox, patience_s)) is None:
                raise Unanswered("The rig did not answer.")
        return Answer(answer.accepted, answer.reason)

    def _ask(self, key: str, **asked: Any) -> bytes:
        parts: list[bytes] = []
        with self._inbox(key) as (tag, inbox):
            self._send(key, "query", msgspec.json.encode(Query(id=tag, **asked)))
            while True:
                if (reply := _next(inbox, REPLY_S)) is None:
                    raise Unanswered(
                        "The rig did not reply. Does the broker's ACL allow `query` and `reply`?"
                    )
                if reply.error or reply.part != len(parts):
                    raise InputError(reply.error or "Part of the rig's reply was lost.")
                parts.append(reply.data)
                if len(parts) >= reply.parts:
                    return b"".join(parts)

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

    def _deliver(self, kind: type[TaggedAnswer | Reply], message: Message) -> None:
        with contextlib.suppress(ValueError):
            tagged: Any = decode(message.payload, kind)
            if inbox := self._inboxes.get((key_of(message.topic), tagged.id)):
                inbox.put(tagged)


def _decoded(reply: bytes, kind: type[T]) -> T:
    try:
        return decode(reply, kind)
    except ValueError as error:
        raise InputError(f"The rig's reply cannot be read: {error}.") from None


def _next(inbox: queue.SimpleQueue[Any], patience_s: float) -> Any:
    try:
        return inbox.get(timeout=patience_s)
    except queue.Empty:
        return None


def _sent_unix_s(snapshot: Telemetry) -> float:
    return snapshot.host_unix_s or snapshot.unix_s
