"""What `thermedge check` looks at. It never switches an output on."""

import math
import time
from collections.abc import Iterator
from datetime import UTC, datetime

from msgspec import structs

from edge.config.rig import Rig
from edge.errors import InputError
from edge.hardware.board import Board
from edge.hardware.boot_config import BootConfig, needs, refuse_bus_pin
from edge.hardware.outputs.lines import refuse_shared_channel
from edge.hardware.pin_map import correct_map, lines_of, load_map
from edge.hardware.safe_state import make_safe, refuse_unrouted
from edge.hardware.sampler import InlineSampler
from edge.hardware.sensors import Ds18b20, Ntc, WiredSensor
from edge.hardware.windows import Contact, WiredWindow
from edge.laws import build_law
from edge.service.findings import Finding
from edge.service.guard_inspection import inspect_guards
from edge.service.node_inspection import inspect_broker, judge_contact
from edge.service.plug_inspection import inspect_plugs, inspect_valves
from edge.service.resumption import clock_is_set
from edge.storage.bundles import base_bundle, default_law
from edge.storage.paths import Busy, RigPaths
from edge.storage.state import load_state
from edge.table import Table

SENSOR_TRIES = 3


def inspect(rig: Rig, paths: RigPaths, board: Board, listen_s: float) -> Iterator[Finding]:
    yield Finding("ok", "rig file", "It is valid.")
    yield from _idle_keys(rig)
    yield from _resolutions(rig)
    yield from _boot_config(rig, board)
    try:
        with paths.locked():
            yield from _outputs(rig, paths, board)
            yield from _wired_sensors(rig, board)
            yield from _wired_windows(rig, board)
    except Busy:
        yield Finding("warning", "wiring", "It is in use.", "Stop the service to check it.")
    except InputError as error:
        yield Finding("error", "permissions", str(error))
    yield from _law(rig, paths)
    if rig.schedules or rig.tariff.periods:
        yield _clock(rig, board)
    yield from inspect_plugs(rig, board)
    yield from inspect_valves(rig, board)
    humidity_heard = False
    if rig.mqtt:
        humidity_heard = yield from inspect_broker(rig, board, listen_s)
    yield from inspect_guards(rig)
    yield from _precautions(rig, humidity_heard)


def _idle_keys(rig: Rig) -> Iterator[Finding]:
    """Keys that another setting leaves with no effect. The file opens all the same."""
    control = rig.control
    for program in (program for program in rig.programs if program.by_the_clock):
        for key in _given(program, "band_c", "stall_s"):
            what = f"It has no effect in the program {program.name}, which waits for no band."
            yield Finding("warning", key, what, "Remove it, or by_the_clock.")
    for zone in (zone for zone in rig.zones if zone.open_door):
        what = f"It has no effect in the zone {zone.name}: the guards allow for any door."
        yield Finding("warning", "open_door", what, "Remove it.")
    for key in _given(control, "reference_poles", "reference_zeros"):
        if control.law != "anarx":
            what = "It has no effect until `thermedge set --law anarx`."
            yield Finding("warning", key, what, 'Remove it, or set law = "anarx".')
    if control.pid_period_s and (control.bundle or not all(zone.pid for zone in rig.zones)):
        what = "It has no effect unless every zone has pid gains, and there is no bundle."
        yield Finding("warning", "pid_period_s", what, "Remove it.")


def _given(table: Table, *keys: str) -> list[str]:
    """Those that differ from their defaults."""
    fields = (field for field in structs.fields(table) if field.name in keys)
    return [field.name for field in fields if getattr(table, field.name) != field.default]


def _resolutions(rig: Rig) -> Iterator[Finding]:
    """At whichever end of its setpoints a zone's sensor is the coarser."""
    for zone in () if rig.symbolic else rig.zones:
        for sensor in (s for s in rig.controlled(zone.name) if isinstance(s, WiredSensor)):
            at_c = max(zone.setpoints_c, key=sensor.resolution_c)
            if (resolution_c := sensor.resolution_c(at_c)) <= zone.stable_c:
                continue
            what = (
                f"{zone.stable_c:g} °C is finer than the sensor {sensor.name}, which resolves "
                f"{resolution_c:.2g} °C at {at_c:g} °C. The zone may never count as stable."
            )
            mend = "Raise stable_c, or fit a finer sensor."
            if isinstance(sensor, Ntc):
                needed = math.ceil(sensor.average * (resolution_c / zone.stable_c) ** 2)
                mend = f"Raise stable_c, or set average = {needed}, if there is noise to average."
            yield Finding("warning", "stable_c", what, mend)


def _boot_config(rig: Rig, board: Board) -> Iterator[Finding]:
    model, _, text = board.identity()
    wanted = list(needs(rig.sensors, lines_of(rig.outputs), BootConfig(text or "", model)))
    unmet = [need for need in wanted if not need.met]
    if not wanted:
        return
    if text is None or not unmet:
        what = f"On a {model or 'Pi before the 5'}, this rig needs these lines"
        what += ":" if text is None else ", and has them:"
        yield Finding("ok", "config.txt", what, lines=tuple(need.line for need in wanted))
    else:
        dangers = [need.danger for need in unmet if need.danger]
        yield Finding(
            "error" if dangers else "warning",
            "config.txt",
            " ".join([*dangers, f"It lacks lines that this rig needs on a {model or 'Pi'}."]),
            "Put these at the end of /boot/firmware/config.txt, under [all], in place of any that "
            "set the same, and reboot:",
            tuple(need.line for need in unmet),
        )


def _outputs(rig: Rig, paths: RigPaths, board: Board) -> Iterator[Finding]:
    lines = lines_of(rig.outputs)
    try:
        refuse_shared_channel(lines, board)
        refuse_unrouted(load_map(paths.folder), lines, board.identity().boot_id)
    except InputError as error:
        yield Finding("error", "hardware PWM", str(error))
    try:
        refuse_bus_pin(rig.sensors, lines, board.identity())
    except InputError as error:
        yield Finding("error", "1-Wire", str(error))
    correct_map(paths.folder, lines)
    for output in (output for output in rig.outputs if output.lines):
        if problems := make_safe(lines_of([output]), board):
            mend = "Check that nothing else uses the pin, and that you are in the group gpio."
            yield Finding("error", output.name, " ".join(problems), mend)
        else:
            yield Finding("ok", output.name, "Its pins can be taken, and are in their safe state.")


def _wired_sensors(rig: Rig, board: Board) -> Iterator[Finding]:
    for sensor in (sensor for sensor in rig.sensors if isinstance(sensor, WiredSensor)):
        for _ in range(SENSOR_TRIES):
            sampler = InlineSampler([sensor], board)
            if samples := sampler.poll():
                reading = f"{samples[0].value_c:.2f} {sensor.shown_unit}".rstrip()
                yield Finding("ok", sensor.name, f"It reads {reading}.")
                break
        else:
            what = f"At {sensor.place}, {sampler.channels[sensor.name].problem}."
            if isinstance(sensor, Ds18b20):
                what += f" The bus has: {', '.join(board.one_wire_ids()) or 'nothing'}."
            yield Finding("error", sensor.name, what, sensor.wiring_advice)


def _wired_windows(rig: Rig, board: Board) -> Iterator[Finding]:
    for contact in (Contact(window) for window in rig.windows if isinstance(window, WiredWindow)):
        contact.read(board)
        yield judge_contact(contact)


def _precautions(rig: Rig, humidity_heard: bool) -> Iterator[Finding]:
    for plug in rig.plugs:
        mend = "Use a load that has its own thermostat or cut-out, within the plug's rating."
        yield Finding("warning", plug.name, "Nothing can cut it if its relay welds.", mend)
    if lines_of(rig.outputs) and not rig.has_enable_line:
        mend = 'Put a relay in the supply, as an output of kind "enable", and fit a thermal fuse.'
        yield Finding("warning", "enable line", "Nothing can cut an output that sticks on.", mend)
    humidity = humidity_heard or any(sensor.has_humidity for sensor in rig.sensors)
    for table, zone in zip(rig.zones, rig.law_zones(), strict=True):
        if zone.min_drive and not (humidity or table.allow_condensation):
            what = "It can cool, and no sensor gives the dew point, so water may condense."
            mend = "Add an SHT4x or a BME280, or set allow_condensation = true."
            yield Finding("warning", zone.name, what, mend)
    sinks = {sensor.zone for sensor in rig.sensors if sensor.role == "sink"}
    for name in rig.zone_names:
        if rig.tec(name) and name not in sinks:
            mend = 'Add a sensor with role = "sink".'
            yield Finding("warning", name, "A failed fan would go unseen.", mend)


def _clock(rig: Rig, board: Board) -> Finding:
    if not (board.simulated or clock_is_set(time.time())):
        what = "It has not been set, so a schedule's tightest bounds would hold at all hours."
        return Finding("warning", "clock", what, "Connect to a network with NTP, or fit an RTC.")
    local = datetime.now(UTC).astimezone(rig.tzinfo).strftime("%A %H:%M %Z")
    return Finding("ok", "clock", f"It is {local}. If it is not, set timezone in the rig file.")


def _law(rig: Rig, paths: RigPaths) -> Iterator[Finding]:
    try:
        bundle = base_bundle(rig, paths)
        if law := default_law(rig, bundle):
            build_law(law, rig.law_zones(), bundle, rig.control.reference)
            yield Finding("ok", "law", f"{law} is ready.")
        else:
            yield Finding("warning", "law", "There is none yet.", "Run `thermedge commission`.")
    except InputError as error:
        yield Finding("error", "law", str(error))
    if fault := load_state(paths.state, time.time()).fault:
        yield Finding("error", "fault", fault.what, f"{fault.check} Then run `thermedge reset`.")
