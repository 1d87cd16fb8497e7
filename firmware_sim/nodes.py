"""Simulated wireless nodes, which suffer loss, delay and flat batteries."""

import json
import math
import random
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from edge.hardware.network import Message
from edge.hardware.sensors import Node
from edge.hardware.windows import WirelessWindow
from edge.telemetry.connection import Connection
from edge.telemetry.topics import rig_key, topic
from edge.units import from_celsius
from firmware_sim.world import World


def payload(node: Node, value_c: float, time_s: float) -> bytes:
    """As the node's firmware would word it."""
    if not node.is_thermometer:
        value = round(value_c / node.watts_per_unit, 4)
        path = node.value_path
        return json.dumps(_nested(path, value) | node.match if path else value).encode()
    value = round(from_celsius(value_c, node.scale), 2)
    stamp = f"{time_s:.0f}"
    messages = {
        "json": _nested(node.path, value) | node.match,
        "zigbee2mqtt": {"temperature": value, "battery": 90, "linkquality": 120},
        "tasmota": {
            "Time": stamp,
            "DS18B20": {"Temperature": value, **node.match},
            "TempUnit": node.scale,
        },
        "shelly": {"id": 0, "tC": value_c},
        "rtl_433": {"time": stamp, "temperature_C": value_c, **node.match},
    }
    return json.dumps(messages.get(node.format, value)).encode()


def contact_payload(window: WirelessWindow, is_open: bool) -> bytes:
    if window.format == "text":
        return b"ON" if is_open else b"OFF"
    zigbee = {"contact": not is_open, "battery": 90}
    return json.dumps(_nested(window.path, is_open) if window.path else zigbee).encode()


def _nested(path: str | None, value: Any) -> Any:
    for key in reversed((path or "").split(".")):
        value = {key: value}
    return value


class Nodes:
    def __init__(self, world: World, deliver: Callable[[Message], object]) -> None:
        self._world, self._deliver = world, deliver
        self._radio = world.rig.sim.radio
        self._random = random.Random(world.rig.sim.seed)
        self._nodes = [(s, world.sense(s)) for s in world.rig.sensors if isinstance(s, Node)]
        self._sent = {node.name: (-math.inf, math.nan) for node, _ in self._nodes}
        self._windows = [w for w in world.rig.windows if isinstance(w, WirelessWindow)]
        self._said: dict[str, bool] = {}
        self._in_the_air: deque[tuple[float, Message]] = deque()

    def step(self) -> None:
        time_s, radio = self._world.time_s, self._radio
        for node, sense in self._nodes if time_s < radio.battery_s else ():
            sent_s, sent_c = self._sent[node.name]
            value_c = sense()
            if time_s - sent_s >= radio.interval_s or abs(value_c - sent_c) >= radio.on_change_c:
                self._sent[node.name] = time_s, value_c
                if self._random.random() >= radio.loss and not self._world.fault(
                    "unplug", node.name
                ):
                    report = payload(node, round(value_c / node.step_c) * node.step_c, time_s)
                    self._in_the_air.append((time_s + radio.delay_s, Message(node.topic, report)))
        for window in self._windows:  # each reports a change, once
            if (is_open := self._world.contact(window)) != self._said.get(window.name):
                self._said[window.name] = is_open
                if not self._world.fault("silent", window.name):
                    message = Message(window.topic, contact_payload(window, is_open))
                    self._in_the_air.append((time_s + radio.delay_s, message))
        while self._in_the_air and self._in_the_air[0][0] <= time_s:
            self._deliver(self._in_the_air.popleft()[1])


@contextmanager
def on_the_air(world: World, display: Path) -> Iterator[Nodes]:
    """Nodes on the rig's broker. They show the rig's latest state, as a wall display would."""
    rig = world.rig
    parts = *rig.sensors, *rig.windows
    if rig.mqtt is None or not any(isinstance(part, Node | WirelessWindow) for part in parts):
        yield Nodes(world, print)
        return

    def show(message: Message) -> None:
        display.write_bytes(message.payload)

    with closing(Connection(rig.mqtt)) as connection:
        connection.subscribe(topic(rig.mqtt.prefix, rig_key(rig.name, True), "state"), show)
        connection.start()
        yield Nodes(world, lambda message: connection.publish(message.topic, message.payload))
