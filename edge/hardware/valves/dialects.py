"""How each make words an opening, by the converters of zigbee-herdsman-converters 26.139."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import msgspec

from edge.hardware.network import Message
from edge.hardware.outputs import Valve
from edge.hardware.payloads import field, parse


class Make(NamedTuple):
    key: str
    full: int = 100
    manual: Mapping[str, Any] = {}
    """What takes the valve from its own thermostat."""
    closing_key: str | None = None
    """Of a second opening, counted from open, which holds while its own thermostat is content."""
    lapses: bool = False
    """Whether its own thermostat takes over after 15 minutes with no opening sent."""


MAKES = {
    "sonoff": Make("valve_opening_degree", closing_key="valve_closing_degree"),
    "bosch": Make("pi_heating_demand", lapses=True),
    "eurotronic": Make("valve_position", 255, {"trv_mode": 1}),
    "shelly": Make("valve_position", manual={"manual_mode": True}),
    "plugwise": Make("valve_position"),
}


class Zigbee2Mqtt:
    """It publishes a new value only once the valve has acknowledged it."""

    def __init__(self, make: Make, topic: str) -> None:
        self.reports_on: str | None = topic
        self.needs_renewing = make.lapses or bool(make.manual)  # a new battery may reset the mode
        self._make, self._topic = make, topic

    def tell(self, opening: float) -> Message:
        make = self._make
        values = {**make.manual, make.key: round(opening * make.full)}
        if make.closing_key:
            values[make.closing_key] = make.full - values[make.key]
        return Message(f"{self._topic}/set", msgspec.json.encode(values))

    def ask(self) -> Message | None:
        keys = filter(None, [self._make.key, self._make.closing_key])
        return Message(f"{self._topic}/get", msgspec.json.encode(dict.fromkeys(keys, "")))

    def read(self, payload: bytes) -> float | None:
        """Of two openings, only the lesser is sure."""
        make, body = self._make, parse(payload)
        opening = _opening(field(body, make.key), make.full)
        if opening is None or not make.closing_key:
            return opening
        closing = _opening(field(body, make.closing_key), make.full)
        return None if closing is None else min(opening, 1 - closing)


class Number:
    needs_renewing = True  # as the device may have restarted

    def __init__(self, valve: Valve, topic: str) -> None:
        self.reports_on = valve.state_topic
        self._full, self._topic = valve.full, topic

    def tell(self, opening: float) -> Message:
        """Whole numbers, on a scale that has a hundred or more."""
        digits = max(math.ceil(2 - math.log10(self._full)), 0)
        return Message(self._topic, f"{opening * self._full:.{digits}f}".encode())

    def ask(self) -> Message | None:
        return None

    def read(self, payload: bytes) -> float | None:
        return _opening(parse(payload), self._full)


def dialect_of(valve: Valve, topic: str) -> Zigbee2Mqtt | Number:
    make = MAKES.get(valve.format)
    return Zigbee2Mqtt(make, topic) if make else Number(valve, topic)


def _opening(value: Any, full: float) -> float | None:
    is_number = isinstance(value, int | float) and not isinstance(value, bool)
    return value / full if is_number and 0 <= value <= full else None
