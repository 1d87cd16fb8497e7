"""A wireless sensor that reports over MQTT, and how to find the value in what it sends."""

import math
import re
from collections.abc import Collection
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from edge.errors import InputError
from edge.hardware.sensors.sensor import BadSample, Measurement, Sensor
from edge.table import Positive, Topic
from edge.units import to_celsius

Format = Literal["number", "json", "zigbee2mqtt", "tasmota", "esphome", "shelly", "rtl_433"]

_FIELDS: dict[str, dict[str, str | None]] = {
    "zigbee2mqtt": {"temperature": None, "local_temperature": None},  # the second is a valve's
    "shelly": {"tC": "C"},
    "rtl_433": {"temperature_C": "C", "temperature_F": "F"},
    "tasmota": {"Temperature": None},
}
_POWER_PATHS = {"zigbee2mqtt": "power", "tasmota": "ENERGY.Power", "shelly": "apower"}
_WATTS = {"W": 1.0, "KW": 1000.0}
_STATES = {"on": 1.0, "true": 1.0, "off": 0.0, "false": 0.0}
LARGEST_INPUT = 1e9
SHELLYS_OWN_PROBE = "temperature:0"
_INTERVAL_SETTINGS = {
    "zigbee2mqtt": "the maximum interval under the device's Reporting tab",
    "tasmota": "Tasmota's TelePeriod",
    "esphome": "ESPHome's update_interval",
}
EXCERPT_CHARACTERS = 160
_ABSENT = object()


class Node(Sensor, frozen=True, kw_only=True, tag="mqtt"):
    topic: Topic
    format: Format = "number"
    path: str | None = None
    """Keys joined by dots, for the format "json"."""
    match: dict[str, str | int] = {}
    """Fields that a message must have: rtl_433's model and id, a Tasmota probe's Id, or `part`."""
    unit: Annotated[str, Meta(max_length=16)] | None = None
    """C, F or K, for payloads that do not state their own. W or kW for power. An input's is a
    label. None is C, or W."""
    stale_s: Positive = 900.0

    range_c = (-100.0, 1500.0)  # Arduino's library sends -127 for a lost probe

    def __post_init__(self) -> None:
        super().__post_init__()
        units = {"input": (), "power": ("W", "kW")}.get(self.role, ("C", "F", "K"))
        if units and self.unit and self.unit.upper() not in map(str.upper, units):
            raise InputError(f"{self.unit!r} is not a choice of unit. Use {', '.join(units)}")
        if not (self.is_thermometer or self.value_path or self.format in ("number", "esphome")):
            raise InputError('Say where its value is, as in format = "json" and path = "lux"')
        if (self.format == "json") != (self.path is not None):
            raise InputError('format = "json" and path go together. Give both or neither')
        if self.format == "rtl_433" and not self.match:
            raise InputError(
                "rtl_433 sends every nearby device on one topic. "
                'Pick yours, as in match = { model = "Nexus-TH", id = 77 }'
            )

    @property
    def is_thermometer(self) -> bool:
        return self.role not in ("input", "power")

    @property
    def shown_unit(self) -> str:
        return {"input": self.unit or "", "power": "W"}.get(self.role, "°C")

    @property
    def scale(self) -> str:
        """Of a thermometer's payloads."""
        return (self.unit or "C").upper()

    @property
    def watts_per_unit(self) -> float:
        return _WATTS[(self.unit or "W").upper()] if self.role == "power" else 1.0

    @property
    def value_path(self) -> str | None:
        return self.path or (_POWER_PATHS.get(self.format) if self.role == "power" else None)

    @property
    def interval_setting(self) -> str:
        return _INTERVAL_SETTINGS.get(self.format, "the node's reporting interval")

    @property
    def humidity_topic(self) -> str | None:
        """Where a Shelly sends the humidity that goes with this topic's temperature."""
        sibling, count = re.subn(r"/temperature(:\d+)?\Z", r"/humidity\1", self.topic)
        return sibling if count and self.format == "shelly" else None

    def decode(self, payload: bytes) -> Measurement | None:
        """None for a message about something else. Raises BadSample."""
        probes = self.probes(payload)
        return probes[sole_probe(probes)] if probes else None

    def probes(self, payload: bytes) -> dict[str, Measurement]:
        """The temperatures in a message that `match` allows, by the name of their part."""
        if not self.is_thermometer:
            return self._quantity(payload)
        message = _parse(payload)
        if not isinstance(message, dict):
            if self.format not in ("number", "esphome", "shelly"):
                raise BadSample(f"its message is not what {self.format} sends")
            return {"": (_celsius(message, self.scale), None)}
        fields = {self.path: None} if self.path else _FIELDS.get(self.format)
        if fields is None:
            raise BadSample("it sends JSON, so set its format")
        stated = message.get("TempUnit", self.scale) if self.format == "tasmota" else self.scale
        found: dict[str, Measurement] = {}
        for name, part in self._parts(message).items():
            if self._matches(message | part | ({"part": name} if name else {})):
                for path, unit in fields.items():
                    if name not in found and (value := _follow(part, path)) is not _ABSENT:
                        humidity = _humidity(part.get("humidity", part.get("Humidity")))
                        found[name] = _celsius(value, unit or stated), humidity
        return found

    def separate_humidity(self, payload: bytes) -> float | None:
        """A Shelly's humidity is a component of its own, and may come in a message of its own."""
        message = _parse(payload) if self.format == "shelly" else None
        if not isinstance(message, dict):
            return _humidity(message)
        parts = [message, *_objects(message.get("params")).values()]
        return next(filter(None, (_humidity(part.get("rh")) for part in parts)), None)

    def _quantity(self, payload: bytes) -> dict[str, Measurement]:
        """An input or a power. On and off, as from an occupancy sensor, are 1 and 0."""
        value: Any = payload.decode(errors="replace").strip().strip('"')
        if path := self.value_path:
            message = _parse(payload)
            value = _follow(message, path)
            if value is _ABSENT or (isinstance(message, dict) and not self._matches(message)):
                return {}
        try:
            number = float(_STATES.get(str(value).lower(), value))
        except (TypeError, ValueError, OverflowError):
            number = math.nan
        if not abs(number) <= LARGEST_INPUT:
            raise BadSample("its value is neither a number, nor on or off")
        return {"": (number * self.watts_per_unit, None)}

    def _parts(self, message: dict[str, Any]) -> dict[str, dict[str, Any]]:
        if self.format == "tasmota":  # "ESP32" is the temperature of the node's own chip
            wired = {k: v for k, v in _objects(message).items() if not k.startswith("ESP32")}
            return wired | _objects(message.get("ZbReceived"))
        if self.format == "shelly" and "params" in message:
            parts = _objects(message["params"])
            return {k: v for k, v in parts.items() if k.startswith("temperature:")}
        return {"": message}

    def _matches(self, fields: dict[str, Any]) -> bool:
        return all(str(fields.get(key)) == str(value) for key, value in self.match.items())


def sole_probe(names: Collection[str]) -> str:
    """A Shelly's built-in probe goes before its add-on's. Any other choice is the user's."""
    if SHELLYS_OWN_PROBE in names:
        return SHELLYS_OWN_PROBE
    first, *others = sorted(names)
    if others:
        raise BadSample(
            f"it has several probes ({excerpt(', '.join([first, *others]))}); "
            f'pick one, as in match = {{ part = "{excerpt(first)}" }} or by its Id'
        )
    return first


def excerpt(text: str) -> str:
    """Enough of what a node sent to recognise it, and safe to print."""
    shown = "".join(c if c.isprintable() else " " for c in text[:EXCERPT_CHARACTERS])
    return shown + "…" * (len(text) > EXCERPT_CHARACTERS)


def _parse(payload: bytes) -> Any:
    try:
        return msgspec.json.decode(payload)
    except (ValueError, RecursionError, msgspec.DecodeError):
        raise BadSample("its message is neither a number nor JSON") from None


def _objects(parent: Any) -> dict[str, dict[str, Any]]:
    items = parent.items() if isinstance(parent, dict) else ()
    return {key: value for key, value in items if isinstance(value, dict)}


def _follow(message: Any, path: str) -> Any:
    for key in path.split("."):
        if isinstance(message, list):
            message = {str(index): item for index, item in enumerate(message)}
        message = message.get(key, _ABSENT) if isinstance(message, dict) else _ABSENT
    return message


def _celsius(value: Any, unit: Any) -> float:
    try:
        return to_celsius(msgspec.convert(value, float, strict=False), str(unit))
    except (KeyError, msgspec.ValidationError):
        raise BadSample("its temperature is not a number in a known unit") from None


def _humidity(value: Any) -> float | None:
    return float(value) if type(value) in (int, float) and 0 < value <= 100 else None
