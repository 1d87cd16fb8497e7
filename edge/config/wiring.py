"""Checks across a rig's sensors and outputs. Each table has already checked itself."""

from collections.abc import Iterable, Sequence

from edge.config.sources import check_sources
from edge.errors import InputError
from edge.hardware.outputs import Actuator, Output, Plug, Valve, actuators_of
from edge.hardware.sensors import Ntc, Sensor, WiredSensor
from edge.hardware.windows import Window, WiredWindow

TAKEN_NAMES = (
    *("ambient", "price", "time", "time_s", "low_c", "high_c", "setpoint_c"),
    *("temperature_c", "drive", "ambient_c", "mode", "power_w", "law", "model", "events"),
    *("energy_kwh", "cost", "starts", "discomfort_k_h"),
)
"""The keys of a forecast, and the other columns of an export."""


def check_wiring(
    sensors: Sequence[Sensor],
    outputs: Sequence[Output],
    windows: Sequence[Window],
    zones: Sequence[str],
) -> None:
    _check_names("sensors", [sensor.name for sensor in sensors])
    _check_names("outputs", [output.name for output in outputs])
    _check_names("windows", [window.name for window in windows])
    wired = [sensor for sensor in sensors if isinstance(sensor, WiredSensor)]
    _check_places(wired)
    _check_pins(wired, outputs, windows)
    plugs = [(output.place, output.name) for output in outputs if isinstance(output, Plug)]
    _refuse_clash(plugs, "Correct the topic or channel of one.")
    heads = [(topic, o.name) for o in outputs if isinstance(o, Valve) for topic in o.topics]
    _refuse_clash(heads, "Correct the topic of one.")
    members: list[Sensor | Actuator | Window] = [*windows]
    members += [sensor for sensor in sensors if sensor.in_a_zone]
    members += [o for o in outputs if isinstance(o, Actuator) and not o.is_source]
    for member in members:
        if member.zone not in zones:
            raise InputError(
                f"{member.name} is in the zone {member.zone!r}, which the rig does not have. "
                f"Set its zone to one of: {', '.join(zones)}."
            )
    _check_channels(sensors, zones)
    for zone in zones:
        _check_zone(zone, sensors, actuators_of(outputs, zone))
    check_sources(outputs, zones)


def _check_names(what: str, names: Sequence[str]) -> None:
    for index, name in enumerate(names):
        if name in names[:index]:
            raise InputError(f"Two {what} are named {name!r}. Give each its own name.")


def _check_channels(sensors: Sequence[Sensor], zones: Sequence[str]) -> None:
    """These sensors' names stand beside the zones' in a law's readings, forecasts and exports."""
    for sensor in sensors:
        if sensor.role in ("inner", "input") and sensor.name in (*zones, *TAKEN_NAMES):
            raise InputError(f"The name {sensor.name!r} is taken. Give that sensor another.")
    single = [sensor for sensor in sensors if sensor.role in ("inner", "power")]
    claims = [(f'role = "{s.role}" in {s.zone!r}', s.name) for s in single]
    _refuse_clash(claims, "A zone has at most one inner sensor and one power meter.")


def _check_places(sensors: Sequence[WiredSensor]) -> None:
    claims = [(sensor.place, sensor.name) for sensor in sensors]
    converters = [sensor for sensor in sensors if isinstance(sensor, Ntc)]
    claims += {ntc.chip_place: ntc.name for ntc in converters}.items()
    _refuse_clash(claims, "Correct the id, address or input of one.")


def _check_pins(
    sensors: Sequence[WiredSensor], outputs: Sequence[Output], windows: Sequence[Window]
) -> None:
    claims = list({f"GPIO{pin}": sensor.name for sensor in sensors for pin in sensor.pins}.items())
    claims += [(f"GPIO{line.pin}", output.name) for output in outputs for line in output.lines]
    claims += [(f"GPIO{w.pin}", w.name) for w in windows if isinstance(w, WiredWindow)]
    _refuse_clash(claims, "Move an output or a contact to a free pin.")


def _refuse_clash(claims: Iterable[tuple[str, str]], mend: str) -> None:
    owners: dict[str, str] = {}
    for place, name in claims:
        if place in owners:
            raise InputError(f"{place} is used twice, by {owners[place]} and by {name}. {mend}")
        owners[place] = name


def _check_zone(zone: str, sensors: Sequence[Sensor], actuators: Sequence[Actuator]) -> None:
    if not any(sensor.role == "controlled" and sensor.zone == zone for sensor in sensors):
        raise InputError(f'The zone {zone!r} has no sensor. Give it one with role = "controlled".')
    if not actuators:
        raise InputError(f"Nothing heats or cools the zone {zone!r}. Give it an output.")
    claims = [(f"Heating in {zone!r}", a.name) for a in actuators if a.limits.max_drive]
    claims += [(f"Cooling in {zone!r}", a.name) for a in actuators if a.limits.min_drive]
    _refuse_clash(claims, "A zone has one output for each; check their `action` keys.")
