"""Check what the service is told between two ticks, and pass it on whole or not at all."""

import math
import time

import msgspec
from msgspec import structs

from edge.control.law import Law
from edge.errors import InputError
from edge.messages import Answer, Command, Forecast
from edge.model.manifest import AUTOMATIC, Choices
from edge.service.lease import changes_of, is_renewal
from edge.service.local_time import LocalTime
from edge.service.machine import Phase
from edge.service.manual import Idle
from edge.service.service import Service, short_name

LONGEST_FOR_S = 366 * 86_400


def obey(service: Service, command: Command) -> Answer:
    try:
        command = given = _unexpired(command)
        service.leases.check(command)
        if is_renewal(command):
            service.leases.obey(command)
            return Answer(True)
        command = _switching_on(_with_the_laws_path(service, _timed(command, service.clock)))
        zones_off = _zones_off(service, command)
        command = _spelled_out(service, command, zones_off)
        _check(service, command)
        idle = _idle_zones(service, command, zones_off)
        service.setpoints.check(command, idle)
        law = _law_to_start(service, command, idle == {*service.rig.zone_names})
        if command.reset:
            service.supervisor.revive()
    except InputError as error:
        return Answer(False, str(error))
    service.recorder.note_change("command", msgspec.json.encode(changes_of(given)).decode())
    if command.reset:
        service.reset()
    pending = service.machine.phase not in (Phase.OFF, Phase.FAULT) or service.setpoints.run
    if command.mode == "off" and pending:
        note = "Commissioning was stopped by a command." if service.commissioning else None
        service.switch_off(note)
    service.choose(command, service.state.zones_off if command.mode == "off" else zones_off)
    if law:
        rebuild = command.rollback and not isinstance(law, Idle)
        service.switch_on(service.models.build(service.law_name) if rebuild else law)
    if service.machine.mode == "off":
        service.leases.end(service.rig.zone_names)
    return Answer(True)


def foresee(service: Service, forecast: Forecast) -> Answer:
    try:
        service.forecasts.take(forecast)
    except InputError as error:
        return Answer(False, str(error))
    return Answer(True)


def force_off(service: Service) -> Answer:
    service.supervisor.stop()
    return obey(service, Command(mode="off"))


def commission(service: Service, choices: Choices = AUTOMATIC) -> Answer:
    if fault := service.state.fault:
        return Answer(False, f"{fault.what} Clear the fault with `thermedge reset`.")
    if service.rig.control.bundle:
        return Answer(False, "The rig file names a bundle. Remove that line under [control].")
    service.commission(choices)
    return Answer(True)


def forget(service: Service) -> Answer:
    if service.machine.mode != "off":
        return Answer(False, "Switch the rig off first, with `thermedge off`.")
    service.models.forget()
    service.state.attempt = None
    service.save()
    return Answer(True)


def _unexpired(command: Command) -> Command:
    """Of a command that comes too late, only its switching off is left."""
    if command.expires_unix_s is None or (late_s := time.time() - command.expires_unix_s) <= 0:
        return command
    if command.switching_off:
        return command.switching_off
    raise InputError(f"The command expired {late_s:.0f} s before it was read. Send it again.")


def _timed(command: Command, clock: LocalTime) -> Command:
    if command.until is None:
        return command
    if command.for_s is not None:
        raise InputError("Say for how long or until when, not both.")
    return structs.replace(command, until=None, for_s=clock.wait_s(command.until))


def _with_the_laws_path(service: Service, command: Command) -> Command:
    """A law from a file is shown, and so may be asked for, without its folder."""
    paths = {short_name(law): law for law in service.models.laws}
    return structs.replace(command, law=paths.get(command.law or "", command.law))


def _switching_on(command: Command) -> Command:
    """A drive switches on what it is for, and so does a program that is for one zone."""
    if command.drive is not None and command.switching_off:
        raise InputError("Give a drive or switch off, not both.")
    one_zones_program = command.program and command.zone and not command.switching_off
    if command.drive is None and not one_zones_program:
        return command
    if command.zone:
        return structs.replace(command, mode=None, zone_mode="on")
    return structs.replace(command, mode="on")


def _zones_off(service: Service, command: Command) -> list[str]:
    """Those that the command leaves switched off, if the rig is on after it.

    Switching on starts every zone that has something to do, if any has.
    """
    names, on = service.rig.zone_names, service.machine.mode == "on"
    if command.zone_mode is None:
        starts = command.mode == "on" or (command.program and not on)
        if not starts:
            return service.state.zones_off
        by_hand = service.manual.zones_after(command)
        aimless = [name for name in service.setpoints.left_without(command) if name not in by_hand]
        return [] if aimless == names else aimless
    if command.zone is None or command.mode:
        raise InputError("A zone's own mode needs the zone's name, and no mode for the whole rig.")
    others = {*(service.state.zones_off if on else names)} - {command.zone}
    return [n for n in names if n in others or (n == command.zone and command.zone_mode == "off")]


def _idle_zones(service: Service, command: Command, zones_off: list[str]) -> set[str]:
    """Those that the command leaves to no law."""
    if (command.mode or service.machine.mode) != "on":
        return {*service.rig.zone_names}
    return {*zones_off, *service.manual.zones_after(command)}


def _spelled_out(service: Service, command: Command, zones_off: list[str]) -> Command:
    """With the rig's mode that it implies. A zone that has never had a setpoint holds its reading,
    as Home Assistant offers no setpoint until it has been told one."""
    rig = service.rig
    starts = "on" in (command.mode, command.zone_mode) and service.machine.mode != "on"
    if starts and command.setpoint_c is not None and not (command.preset or command.for_s):
        command = structs.replace(command, preset="hold")  # it was not following a schedule
    if command.zone_mode is None:
        implied = command.program and command.mode is None
        return structs.replace(command, mode="on") if implied else command
    command = structs.replace(command, mode="off" if zones_off == rig.zone_names else "on")
    given = command.setpoint_c is not None or command.drive is not None or command.program
    if command.zone_mode == "on" and command.zone in rig.zone_names and service.view and not given:
        index = rig.zone_names.index(command.zone)
        value_c = service.view.temperatures_c[index]
        if service.setpoints.setpoints_c[index] is None and not math.isnan(value_c):
            setpoint_c = rig.zones[index].nearest_setpoint_c(round(value_c, 1))
            return structs.replace(command, setpoint_c=setpoint_c)
    return command


def _check(service: Service, command: Command) -> None:
    fault, models = service.state.fault, service.models
    if service.machine.mode == "commissioning" and command.mode != "off":
        raise InputError("The rig is being commissioned. Switch it off to stop that.")
    if fault and command.mode == "on" and not command.reset:
        raise InputError(f"{fault.what} Clear the fault with `thermedge reset` first.")
    if command.law is not None and command.law not in models.laws:
        raise InputError(f"This rig's laws are: {', '.join(models.laws) or 'none yet'}.")
    if command.rollback and not models.adapted:
        raise InputError("There is no adapted model to roll back.")
    if command.for_s is not None and not 0 < command.for_s <= LONGEST_FOR_S:
        raise InputError("A length of time must be above 0 s, and at most a year.")
    service.manual.check(command)


def _law_to_start(service: Service, command: Command, all_idle: bool) -> Law | None:
    """None if the rig stays off, or its law stays. Raises InputError if the law cannot serve."""
    on, scheduler = (command.mode or service.machine.mode) == "on", service.scheduler
    changed = command.rollback or command.law not in (None, service.law_name)
    if command.law and all_idle:
        service.models.build(command.law)
    law: Law | None = None
    needs_one = scheduler is None or isinstance(scheduler.law, Idle)
    if on and all_idle and needs_one:
        law = None if scheduler else Idle(service.periods_s[0])
    elif on and (needs_one or changed):
        law = service.models.build(command.law or service.law_name)
    if command.setpoint_c is not None and (judge := law or (scheduler and scheduler.law)):
        judge.check_setpoint(command.setpoint_c)
    return law
