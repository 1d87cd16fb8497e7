"""Discovery messages that make a rig appear in Home Assistant as one device."""

import json
import re
import zlib
from collections.abc import Iterator
from functools import partial
from typing import Any

import msgspec

from edge.messages import Snapshot, ZoneReport
from edge.telemetry.settings import MqttSettings
from edge.telemetry.topics import rig_key, topic

IDLE_DRIVE = 0.005
EXPIRE_S = 180
LONGEST_STATE = 255
NO_PRESET = "none"
"""Home Assistant's own. It refuses an entity that offers one of this name."""
PRESETS = {"schedule": "schedule", "setpoint": "hold", "away": "away"}
"""By what a zone is following."""
DEVICE_CLASSES = {"°C": "temperature", "W": "power", "kWh": "energy"}

Config = dict[str, Any]
Entity = tuple[str, str, Config | None]
"""Its component, its name, and its configuration or None to remove it."""


def discovery(settings: MqttSettings, snapshot: Snapshot) -> dict[str, bytes]:
    """The retained payload for each discovery topic. An empty one removes its entity."""
    key = rig_key(snapshot.rig, snapshot.simulated)
    device_id = _identifier(f"{settings.prefix}_{key}")
    shared = {
        "availability_topic": topic(settings.prefix, key, "availability"),
        "device": {
            "identifiers": [device_id],
            "name": snapshot.rig + (" (simulated)" if snapshot.simulated else ""),
            "manufacturer": "thermedge",
        },
    }
    messages = {}
    for component, name, config in _entities(settings, key, snapshot):
        entity_id = _identifier(name)
        where = f"{settings.discovery_prefix}/{component}/{device_id}/{entity_id}/config"
        unique = {"unique_id": f"{device_id}_{entity_id}"}
        messages[where] = msgspec.json.encode(shared | unique | config) if config else b""
    return messages


def _identifier(name: str) -> str:
    """Only the characters that discovery topics allow, and still one for each name."""
    plain = re.sub(r"[^a-zA-Z0-9_-]", "_", name)
    return plain if plain == name else f"{plain}_{zlib.crc32(name.encode()):08x}"


def _entities(settings: MqttSettings, key: str, snapshot: Snapshot) -> Iterator[Entity]:
    """Templates pick by position, so no name of the user's is ever run as a template."""
    state = topic(settings.prefix, key, "state")
    yield from _controls(settings, key, snapshot)
    for name, config in [*_measurements(snapshot), *_accounts(snapshot), *_bills(snapshot)]:
        yield "sensor", name, config and {"state_topic": state} | config
    fault = {
        "name": "Fault",
        "device_class": "problem",
        "state_topic": state,
        "value_template": "{{ 'ON' if value_json.fault else 'OFF' }}",
        "json_attributes_topic": state,
        "json_attributes_template": "{{ (value_json.fault or {}) | tojson }}",
    }
    yield "binary_sensor", "fault", fault
    for index, source in enumerate(snapshot.sources):
        running = f"{{{{ 'ON' if value_json.sources[{index}].on else 'OFF' }}}}"
        config = {"name": source.name, "device_class": "running", "value_template": running}
        yield "binary_sensor", f"source_{source.name}", config | {"state_topic": state}
    news = "value_json.fault.what if value_json.fault else value_json.warnings | join(' ')"
    status = f"{{{{ (({news}) or value_json.progress or value_json.mode)[:{LONGEST_STATE}] }}}}"
    yield "sensor", "status", {"name": "Status", "state_topic": state, "value_template": status}


def _sensor(name: str, value: str, unit: str, **more: Any) -> Config:
    """`value` is an expression on the snapshot."""
    kind = {"device_class": DEVICE_CLASSES[unit]} if unit in DEVICE_CLASSES else {}
    units = {"unit_of_measurement": unit} if unit else {}
    return {"name": name, "value_template": f"{{{{ {value} }}}}"} | kind | units | more


def _measurements(snapshot: Snapshot) -> Iterator[tuple[str, Config | None]]:
    measured = partial(_sensor, state_class="measurement", expire_after=EXPIRE_S)
    for index, zone in enumerate(snapshot.zones):
        name, report = zone.name, f"value_json.zones[{index}]"
        yield f"setpoint_{name}", measured(f"{name} setpoint", f"{report}.setpoint_c", "°C")
        yield (
            f"drive_{name}",
            measured(f"{name} drive", f"(100 * {report}.applied) | round(1)", "%"),
        )
        if zone.power_w is not None:
            yield f"power_{name}", measured(f"{name} power", f"{report}.power_w", "W")
        for side in "low", "high":
            value = f"{report}.bounds[0].{side}_c if {report}.bounds else None"
            bound = measured(f"{name} {side} bound", value, "°C")
            yield f"{side}_{name}", bound if zone.has_schedule else None
    for index, valve in enumerate(snapshot.valves):
        opening = f"value_json.valves[{index}].opening"
        value = f"None if {opening} is none else (100 * {opening}) | round"
        yield f"valve_{valve.name}", measured(f"{valve.name} opening", value, "%")
    for index, sensor in enumerate(snapshot.sensors):
        report = f"value_json.sensors[{index}]"
        value = f"None if {report}.stale else {report}.value_c"
        config = measured(sensor.name, value, sensor.unit, suggested_display_precision=2)
        yield f"sensor_{sensor.name}", config


def _accounts(snapshot: Snapshot) -> Iterator[tuple[str, Config | None]]:
    """The energy dashboard takes kWh that only rise. Money must be a `total`, as it can fall."""
    rising = partial(_sensor, state_class="total_increasing")
    account = "value_json.account"
    yield "starts", rising("Starts", f"{account}.starts", "")
    if snapshot.account.energy_kwh is not None:
        yield "energy", rising("Energy", f"{account}.energy_kwh", "kWh")
    if snapshot.account.cost is not None:
        money = {"device_class": "monetary"} if snapshot.currency else {}
        cost = _sensor("Cost", f"{account}.cost", snapshot.currency, state_class="total", **money)
        yield "cost", cost
    discomfort = rising("Out of bounds", f"{account}.discomfort_k_h | round(2)", "K·h")
    yield "discomfort", discomfort if any(zone.has_schedule for zone in snapshot.zones) else None


def _bills(snapshot: Snapshot) -> Iterator[tuple[str, Config]]:
    for key, bill in ("today", snapshot.today), ("this_month", snapshot.this_month):
        if bill:
            span, report = key.replace("_", " "), f"value_json.{key}"
            yield f"used_{key}", _sensor(f"Used {span}", f"{report}.used", bill.unit)
            yield (
                f"thermostat_{key}",
                _sensor(f"A thermostat {span}", f"{report}.thermostat", bill.unit),
            )
            yield f"doubt_{key}", _sensor(f"Its uncertainty {span}", f"{report}.doubt", bill.unit)


def _controls(settings: MqttSettings, key: str, snapshot: Snapshot) -> Iterator[Entity]:
    """A rig that takes no commands shows none of these."""
    state, command = (topic(settings.prefix, key, leaf) for leaf in ("state", "command"))
    for index, zone in enumerate(snapshot.zones):
        climate = _climate(zone, index, state, command) | _presets(snapshot, index, state, command)
        yield "climate", f"zone_{zone.name}", climate if settings.commands else None
    for action in "pause", "resume", "skip":
        button = {
            "name": f"{action.capitalize()} {'step' if action == 'skip' else 'program'}",
            "command_topic": command,
            "payload_press": json.dumps({"program_action": action}),
        }
        yield "button", action, button if settings.commands and snapshot.programs else None
    answer = {
        "name": "Last command",
        "state_topic": topic(settings.prefix, key, "answer"),
        "value_template": f"{{{{ (value_json.reason or 'Accepted')[:{LONGEST_STATE}] }}}}",
    }
    yield "sensor", "answer", answer if settings.commands else None


def _presets(snapshot: Snapshot, index: int, state: str, command: str) -> Config:
    """What a zone with a schedule can follow, and the programs. An override is no preset."""
    zone = snapshot.zones[index]
    own = list(PRESETS.values()) if zone.has_schedule else []
    names = own + [name for name in snapshot.programs if name.lower() not in (NO_PRESET, *own)]
    following = f"value_json.zones[{index}].following"
    followed = f"{PRESETS if own else {}}.get({following}, '{NO_PRESET}')"
    order = (
        f"{{'program_action': 'end'}} if value == '{NO_PRESET}' "
        f"else {{'zone': {_quoted(zone.name)}, 'preset': value}} if value in {own} "
        "else {'program': value}"
    )
    preset = f"value_json.program if {following} == 'program' else {followed}"
    presets = {
        "preset_modes": names,
        "preset_mode_state_topic": state,
        "preset_mode_value_template": f"{{{{ {preset} }}}}",
        "preset_mode_command_topic": command,
        "preset_mode_command_template": f"{{{{ ({order}) | to_json }}}}",
    }
    return presets if names else {}


def _quoted(name: str) -> str:
    """A string in JSON and in a template alike. A brace could open a template."""
    return json.dumps(name, ensure_ascii=False).replace("{", r"\u007b")


def _climate(zone: ZoneReport, index: int, state: str, command: str) -> Config:
    on = "auto" if zone.can_heat and zone.can_cool else "cool" if zone.can_cool else "heat"
    report = f"value_json.zones[{index}]"
    off = f"value_json.mode == 'off' or {report}.switched_off"
    wanted = "'off' if value == 'off' else 'on'"
    zone_name = _quoted(zone.name)
    return {
        "name": zone.name,
        "modes": ["off", on],
        "temperature_unit": "C",
        "min_temp": zone.min_setpoint_c,
        "max_temp": zone.max_setpoint_c,
        "temp_step": 0.1,
        "precision": 0.1,
        "current_temperature_topic": state,
        "current_temperature_template": f"{{{{ {report}.temperature_c }}}}",
        "temperature_state_topic": state,
        "temperature_state_template": f"{{{{ {report}.setpoint_c }}}}",
        "mode_state_topic": state,
        "mode_state_template": f"{{{{ 'off' if {off} else '{on}' }}}}",
        "action_topic": state,
        "action_template": (
            f"{{{{ 'off' if {off} else 'heating' if {report}.applied > {IDLE_DRIVE} "
            f"else 'cooling' if {report}.applied < -{IDLE_DRIVE} else 'idle' }}}}"
        ),
        "temperature_command_topic": command,
        "temperature_command_template": f'{{"zone": {zone_name}, "setpoint_c": {{{{ value }}}} }}',
        "mode_command_topic": command,
        "mode_command_template": (f'{{"zone": {zone_name}, "zone_mode": "{{{{ {wanted} }}}}" }}'),
    }
