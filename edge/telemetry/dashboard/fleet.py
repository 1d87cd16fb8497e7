"""Follow every rig on a broker, and pass commands to them."""

import contextlib
import secrets
import time
from concurrent.futures import Future
from dataclasses import dataclass

import msgspec

from edge.hardware.network import Message
from edge.messages import Answer, Command, Snapshot, decode
from edge.model.manifest import MAX_ZONES
from edge.telemetry.connection import Connection
from edge.telemetry.dashboard.series import Point, Series
from edge.telemetry.settings import MqttSettings
from edge.telemetry.topics import EVERY_RIG, OFFLINE, key_of, topic
from edge.telemetry.wire import TaggedAnswer, TaggedCommand

MAX_RIGS = 500
ANSWER_S = 4.0
STALE_S = 5.0


@dataclass
class Followed:
    snapshot: Snapshot
    heard_s: float | None = None
    """None while all that is known came from the broker's store."""
    interval_s: float = 1.0
    zones_seen: frozenset[str] = frozenset()

    @property
    def age_s(self) -> float | None:
        return None if self.heard_s is None else time.monotonic() - self.heard_s

    @property
    def stale(self) -> bool:
        age_s = self.age_s
        return age_s is None or age_s > max(STALE_S, 3 * self.interval_s)


class Fleet:
    def __init__(self, settings: MqttSettings, series: Series) -> None:
        self.rigs: dict[str, Followed] = {}
        self.series = series
        self.connection = Connection(settings)
        self._prefix = settings.prefix
        self._asked: dict[str | None, Future[Answer]] = {}
        self.connection.subscribe(topic(self._prefix, EVERY_RIG, "telemetry"), self._on_snapshot)
        self.connection.subscribe(topic(self._prefix, EVERY_RIG, "state"), self._on_stored)
        self.connection.subscribe(topic(self._prefix, EVERY_RIG, "availability"), self._on_presence)
        self.connection.subscribe(topic(self._prefix, EVERY_RIG, "answer"), self._on_answer)
        self.connection.start()

    def command(self, key: str, command: Command) -> Answer:
        tag = secrets.token_hex(8)
        answer = self._asked[tag] = Future()
        payload = msgspec.json.encode(TaggedCommand(**msgspec.structs.asdict(command), id=tag))
        try:
            if not self.connection.publish(topic(self._prefix, key, "command"), payload):
                return Answer(False, "The broker cannot be reached.")
            return answer.result(ANSWER_S)
        except TimeoutError:
            return Answer(False, "The rig did not answer.")
        finally:
            del self._asked[tag]

    def close(self) -> None:
        self.connection.close()

    def _on_stored(self, message: Message) -> None:
        if message.retained:
            self._on_snapshot(message)

    def _on_snapshot(self, message: Message) -> None:
        key = key_of(message.topic)
        try:
            snapshot = decode(message.payload, Snapshot)
        except ValueError:
            return
        full = key not in self.rigs and len(self.rigs) >= MAX_RIGS
        if full or not 0 < len(snapshot.zones) <= MAX_ZONES or not 0 <= snapshot.unix_s < 1e11:
            return
        rig = self.rigs.setdefault(key, Followed(snapshot))
        seen = rig.zones_seen | {zone.name for zone in snapshot.zones}
        if message.retained or len(seen) > 4 * MAX_ZONES:
            return
        rig.interval_s = min(max(rig.age_s or 0, 0.8 * rig.interval_s), 60)
        rig.snapshot, rig.heard_s, rig.zones_seen = snapshot, time.monotonic(), seen
        for zone in snapshot.zones:
            if (value_c := zone.temperature_c) is not None:
                aim_c = zone.setpoint_c if snapshot.mode == "on" else None
                point = Point(snapshot.unix_s, value_c, value_c, aim_c, zone.applied)
                self.series.add((key, zone.name), point)

    def _on_presence(self, message: Message) -> None:
        if message.payload == OFFLINE and (rig := self.rigs.get(key_of(message.topic))):
            rig.heard_s = None

    def _on_answer(self, message: Message) -> None:
        with contextlib.suppress(ValueError):
            answer = decode(message.payload, TaggedAnswer)
            if (waiting := self._asked.get(answer.id)) and not waiting.done():
                waiting.set_result(Answer(answer.accepted, answer.reason))
