"""The checks that span a rig file's tables. Each table has already checked itself."""

from edge.config.program import Program
from edge.config.rig import Rig
from edge.config.schedule import check_all_count
from edge.config.wiring import check_wiring
from edge.config.zone import refuse_setpoint
from edge.errors import InputError
from edge.hardware.outputs import Plug, Valve, drive_limits
from edge.hardware.sensors import Contacts, Node, Sensor
from edge.hardware.windows import WirelessWindow


def check_rig(rig: Rig) -> None:
    for what, names in ("zones", rig.zone_names), ("programs", rig.program_names):
        if len(set(names)) < len(names):
            raise InputError(f"Two {what} have one name. Give each its own.")
    check_wiring(rig.sensors, rig.outputs, rig.windows, rig.zone_names)
    for sensor in rig.sensors:
        _check_sensor(rig, sensor)
    for window in rig.windows:
        zone = rig.zone(window.zone)
        if window.frost_c >= zone.max_c and drive_limits(rig.outputs, zone.name).max_drive:
            raise InputError(
                f"The window {window.name} would never pause its zone. "
                f"Set frost_c below {zone.max_c:g}, in °C."
            )
    for part in (*rig.sensors, *rig.outputs, *rig.windows):
        if isinstance(part, Node | Plug | Valve | WirelessWindow) and rig.mqtt is None:
            raise InputError(f"{part.name} needs a broker. Add an [mqtt] table.")
    for program in rig.programs:
        _check_program(rig, program)
    _check_schedules(rig)
    _ = rig.tzinfo


def _check_program(rig: Rig, program: Program) -> None:
    for zone in rig.zones:
        low, high, _ = drive_limits(rig.outputs, zone.name)
        for step in program.distinct():
            if step.to_c is not None and (refusal := refuse_setpoint(zone, step.to_c)):
                raise InputError(f"In the program {program.name}: {refusal}")
            if step.drive is not None and not low <= step.drive <= high:
                raise InputError(
                    f"In the program {program.name}: the zone {zone.name} takes a drive from "
                    f"{low:g} to {high:g}. It is a share of full power, and positive heats."
                )


def _check_schedules(rig: Rig) -> None:
    for number, entry in enumerate(rig.schedules, 1):
        if entry.zone not in (None, *rig.zone_names):
            known = ", ".join(rig.zone_names)
            raise InputError(f"In schedules #{number}: set its zone to one of: {known}.")
        for zone in (zone for zone in rig.zones if entry.zone in (None, zone.name)):
            for bound_c in entry.low_c, entry.high_c:
                if bound_c is not None and (refusal := refuse_setpoint(zone, bound_c)):
                    raise InputError(f"In schedules #{number}: {refusal}")
    check_all_count(rig.schedules, rig.zone_names)
    for name in rig.zone_names:
        limits = drive_limits(rig.outputs, name)
        if schedule := rig.schedule(name):
            schedule.check(name, heats=limits.max_drive > 0, cools=limits.min_drive < 0)


def _check_sensor(rig: Rig, sensor: Sensor) -> None:
    if isinstance(sensor, Contacts):
        alone = [s for s in rig.sensors if s.role == "controlled"] == [sensor]
        if not (alone and rig.symbolic and any(s.role == "limit" for s in rig.sensors)):
            raise InputError(
                f"The contacts {sensor.name} must be the rig's only controlled sensor, with an "
                'output of kind "stages", and a sensor with role = "limit" to guard it.'
            )
    if not sensor.trips:
        return
    zone = rig.zone(sensor.zone)
    low_c, high_c = map(sensor.calibrated, sensor.range_c)
    if rig.trip_c(sensor) >= high_c or (sensor.role == "controlled" and zone.min_c <= low_c):
        raise InputError(
            f"The sensor {sensor.name} reads only from {low_c:g} to {high_c:g} °C, so it could "
            "never see its limit passed. Bring min_c and max_c inside that, or fit another."
        )
