"""The service's end of MQTT: snapshots go out, commands come in, answers go back."""

import math
import time
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

import msgspec

from edge.hardware.network import Message
from edge.messages import Answer, Command, Edit, Forecast, HistoryQuery, Past, Snapshot
from edge.telemetry.archive import Archive, Documents
from edge.telemetry.claim import NameClaim, Rank
from edge.telemetry.command_queue import CommandQueue
from edge.telemetry.connection import Connection
from edge.telemetry.edit_desk import EditDesk
from edge.telemetry.forecasts import ForecastInbox
from edge.telemetry.home_assistant import discovery
from edge.telemetry.settings import MqttSettings
from edge.telemetry.topics import OFFLINE, ONLINE, Leaf, rig_key, topic
from edge.telemetry.wire import LinkReport, TaggedAnswer, Telemetry

STATE_INTERVAL_S = 10.0
LONGEST_TICK_S = 1.0
MAX_REASON_CHARS = 500
EARLY = 0.9
"""A tick that comes a little early is still published."""


class Link:
    """Call `serve` and `publish` once a tick. Neither waits for the network."""

    def __init__(
        self,
        settings: MqttSettings,
        rig: str,
        *,
        simulated: bool,
        nodes: Iterable[tuple[str, Callable[[Message], None]]] = (),
        history: Callable[[HistoryQuery], Past],
        report: Path,
        documents: Documents,
        edit: Callable[[Edit], Answer],
    ) -> None:
        """`nodes` has further topics to follow, each with its handler. `history`, `documents`
        and `edit` are called on other threads."""
        self._settings = settings
        self._key = rig_key(rig, simulated)
        self._commands = CommandQueue(settings.commands, self._answer)
        self._claim = NameClaim(partial(self._publish, "claim"), self._start_afresh)
        self._edits = EditDesk(settings.commands, edit, self._answer)
        self._forecasts = ForecastInbox()
        self._archive = Archive(partial(self._send, "reply"), history, report, documents)
        self._announced: dict[str, bytes] = {}
        self._standing: object = None
        self._telemetry_due_s = self._state_due_s = -math.inf
        will = Message(self._topic("availability"), OFFLINE, retained=True)
        self._connection = Connection(settings, will=will, on_connect=self._on_connect)
        self._connection.subscribe(self._topic("command"), self._commands.on_message)
        self._connection.subscribe(self._topic("edit"), self._on_edit)
        self._connection.subscribe(self._topic("query"), self._archive.on_message)
        self._connection.subscribe(self._topic("forecast") + "/#", self._forecasts.on_message)
        self._connection.subscribe(self._topic("claim"), self._claim.on_message)
        self._connection.subscribe(self._topic("availability"), self._on_availability)
        if settings.home_assistant:
            self._connection.subscribe(f"{settings.discovery_prefix}/status", self._on_birth)
        for where, handler in nodes:
            self._connection.subscribe(where, handler)
        self._connection.start()

    @property
    def warning(self) -> str | None:
        if problem := self._connection.problem:
            return f"The MQTT broker {problem}."
        return self._claim.warning or self._forecasts.warning

    def serve(
        self,
        obey: Callable[[Command], Answer],
        foresee: Callable[[Forecast], Answer],
    ) -> None:
        """Hand over the commands and forecasts that wait, on the caller's thread."""
        self._claim.remind()
        if self._claim.rank is Rank.HOLDER:
            if self._commands.serve(obey):
                self._telemetry_due_s = -math.inf  # whoever asked is waiting to see the result
            self._forecasts.serve(foresee)

    def publish(self, snapshot: Snapshot) -> None:
        now_s = time.monotonic()
        if self._connection.problem or self._claim.rank is not Rank.HOLDER:
            return
        standing = _standing(snapshot)
        changed = standing != self._standing
        if changed or now_s >= self._telemetry_due_s:
            self._telemetry_due_s = now_s + EARLY * self._settings.interval_s
            self._send("telemetry", self._encode(snapshot))
        if changed or now_s >= self._state_due_s:
            self._state_due_s = now_s + STATE_INTERVAL_S
            self._standing = standing
            if self._settings.home_assistant:
                self._announce(snapshot)
            self._send("state", self._encode(snapshot), retain=True)
            self._send("fault", msgspec.json.encode(snapshot.fault), retain=True)
            self._send("availability", ONLINE, retain=True)

    def close(self) -> None:
        self._archive.close()
        self._send("availability", OFFLINE, retain=True)  # a clean goodbye sends no will
        self._connection.close()

    def _topic(self, leaf: Leaf) -> str:
        return topic(self._settings.prefix, self._key, leaf)

    def _publish(self, leaf: Leaf, payload: bytes, *, retain: bool = False) -> bool:
        return self._connection.publish(self._topic(leaf), payload, retain=retain)

    def _send(self, leaf: Leaf, payload: bytes, *, retain: bool = False) -> bool:
        """Unless the name is another rig's."""
        return self._claim.rank is not Rank.REFUSED and self._publish(leaf, payload, retain=retain)

    def _encode(self, snapshot: Snapshot) -> bytes:
        link = LinkReport(
            interval_s=min(max(self._settings.interval_s, LONGEST_TICK_S), STATE_INTERVAL_S),
            commands=self._settings.commands,
            report=self._archive.has_report,
            discovery_prefix=self._settings.discovery_prefix
            if self._settings.home_assistant
            else None,
        )
        return msgspec.json.encode(Telemetry(**msgspec.structs.asdict(snapshot), link=link))

    def _announce(self, snapshot: Snapshot) -> None:
        """What is new to Home Assistant. The cost, for one, appears with the first price."""
        announced = self._announced  # the network's thread may start afresh meanwhile
        for where, config in discovery(self._settings, snapshot).items():
            if announced.get(where) != config and self._connection.publish(
                where, config, retain=True
            ):
                announced[where] = config

    def _answer(self, tag: str | None, answer: Answer) -> None:
        tagged = TaggedAnswer(answer.accepted, answer.reason[:MAX_REASON_CHARS], tag)
        self._send("answer", msgspec.json.encode(tagged))

    def _start_afresh(self) -> None:
        self._announced = {}
        self._standing = None

    def _on_edit(self, message: Message) -> None:
        if self._claim.rank is Rank.HOLDER:
            self._edits.on_message(message)

    def _on_birth(self, message: Message) -> None:
        if message.payload == ONLINE:
            self._start_afresh()

    def _on_connect(self) -> None:
        self._claim.on_connect()
        self._start_afresh()

    def _on_availability(self, message: Message) -> None:
        """The will of an earlier run, or of a refused namesake, may come while this one lives."""
        if message.payload != ONLINE and not message.retained:
            self._standing = None


def _standing(snapshot: Snapshot) -> object:
    """What subscribers should hear of at once when it changes."""
    setpoints = [z.setpoint_c for z in snapshot.zones if z.following in ("setpoint", "override")]
    zones = [
        (zone.switched_off, zone.paused, zone.following, zone.holder) for zone in snapshot.zones
    ]
    program = snapshot.program, snapshot.program_paused, snapshot.plans_stamp
    lost = [sensor.stale for sensor in snapshot.sensors]
    rig = snapshot.mode, snapshot.law, snapshot.blind, snapshot.fault
    return rig, program, setpoints, zones, lost
