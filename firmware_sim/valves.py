"""Simulated valves: heads that take an opening over MQTT, and wax actuators."""

import json
import math
from collections.abc import Callable
from typing import Any

from edge.hardware.network import Message
from edge.hardware.outputs import Valve

OWN_THERMOSTAT = 0.4
"""The opening that a head's own thermostat gives, while that is in charge."""
BOSCH_HOLDS_S = 900.0
WAX_STROKE_S = 170.0


class SimulatedHead:
    """A head behind Zigbee2MQTT, which answers with all that it knows of it, or a plain number."""

    def __init__(
        self,
        valve: Valve,
        topic: str,
        struck: Callable[[str], object],
        send: Callable[[Message], object],
    ) -> None:
        """`struck` says whether it has a fault of the kind given."""
        self.moves = 0
        self.opening = 0.0
        self.topics = (topic,) if valve.format == "number" else (f"{topic}/set", f"{topic}/get")
        self._valve, self._topic, self._struck, self._send = valve, topic, struck, send
        self._told_s = -math.inf
        self._values: dict[str, Any] = {
            "sonoff": {"valve_opening_degree": 100, "valve_closing_degree": 100},
            "bosch": {"pi_heating_demand": 0},
            "eurotronic": {"trv_mode": 2, "valve_position": 0},
            "shelly": {"manual_mode": False, "valve_position": 0},
            "plugwise": {"valve_position": 0},
            "number": {"level": 0},
        }[valve.format]

    def announce(self) -> None:
        """A head says nothing as it connects."""

    def hear(self, time_s: float, message: Message) -> None:
        if self._struck("link-lost"):
            return
        body, plain = json.loads(message.payload), self._valve.format == "number"
        if not (message.topic.endswith("/get") or self._struck("jammed")):
            changes = {"level": body} if plain else body
            self._values |= {key: changes[key] for key in changes.keys() & self._values}
            self._told_s = time_s
        self.step(time_s)
        if not plain:
            self._send(Message(self._topic, json.dumps(self._values | {"battery": 90}).encode()))
        elif self._valve.state_topic:
            self._send(Message(self._valve.state_topic, str(self._values["level"]).encode()))

    def step(self, time_s: float) -> None:
        opening = self._wanted(time_s)
        self.moves += opening != self.opening
        self.opening = opening

    def _wanted(self, time_s: float) -> float:
        values = self._values
        match self._valve.format:
            case "sonoff":  # its own thermostat is taken to be content
                return 1 - values["valve_closing_degree"] / 100
            case "bosch" if time_s - self._told_s <= BOSCH_HOLDS_S:
                return values["pi_heating_demand"] / 100
            case "eurotronic" if values["trv_mode"] == 1:
                return values["valve_position"] / 255
            case "shelly" | "plugwise" if values.get("manual_mode", True):
                return values["valve_position"] / 100
            case "number":
                return values["level"] / self._valve.full
        return OWN_THERMOSTAT


class WaxActuator:
    """It opens evenly while it is warmed, and shuts as slowly."""

    def __init__(self) -> None:
        self.opening = 0.0

    def advance(self, dt_s: float, warmed: bool) -> None:
        self.opening = min(max(self.opening + (dt_s if warmed else -dt_s) / WAX_STROKE_S, 0), 1)
