"""Spell out what a command means for each zone, and refuse it before anything has changed."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from msgspec import structs

from edge.config.zone import ZoneTable
from edge.control.law import Law
from edge.errors import InputError
from edge.laws import short_name
from edge.messages import Command
from edge.service.duties import Duties
from edge.service.local_time import LocalTime
from edge.service.manual import Idle
from edge.service.model_store import ModelStore

LONGEST_FOR_S = 366 * 86_400


class Order(NamedTuple):
    """A command that can be obeyed whole."""

    command: Command
    zones_off: list[str]
    law: Law | None
    """The one to start. None if the rig stays off, or its law stays."""


@dataclass(frozen=True)
class Interpreter:
    zones: Sequence[ZoneTable]
    duties: Duties
    models: ModelStore
    clock: LocalTime
    tick_s: float

    def order(self, command: Command, running: Law | None, readings_c: Sequence[float]) -> Order:
        """Raises InputError."""
        duties = self.duties
        command = _switching_on(_with_the_laws_path(_timed(command, self.clock), self.models.laws))
        zones_off = self._zones_off(command)
        command = self._with_a_setpoint(self._with_its_mode(command, zones_off), readings_c)
        self._check(command)
        on = (command.mode or duties.machine.mode) == "on"
        idle = {*zones_off, *duties.manual.zones_after(command)} if on else {*duties.names}
        duties.setpoints.check(command, idle)
        law = self._law_to_start(command, running, on, idle == {*duties.names})
        if command.setpoint_c is not None and (judge := law or running):
            judge.check_setpoint(command.setpoint_c)
        return Order(command, duties.state.zones_off if command.mode == "off" else zones_off, law)

    def _zones_off(self, command: Command) -> list[str]:
        """Those that the command leaves switched off, if the rig is on after it.

        Switching on starts every zone that has something to do, if any has.
        """
        duties, names = self.duties, self.duties.names
        if command.zone_mode is None:
            starts = command.mode == "on" or (command.program and not duties.on)
            if not starts:
                return duties.state.zones_off
            by_hand = duties.manual.zones_after(command)
            aimless = [n for n in duties.setpoints.left_without(command) if n not in by_hand]
            return [] if aimless == names else aimless
        if command.zone is None or command.mode:
            raise InputError(
                "A zone's own mode needs the zone's name, and no mode for the whole rig."
            )
        others = {*(duties.zones_off if duties.on else names)} - {command.zone}
        own = {command.zone} if command.zone_mode == "off" else set()
        return [name for name in names if name in others | own]

    def _with_its_mode(self, command: Command, zones_off: list[str]) -> Command:
        """The rig's mode that it implies."""
        starts = "on" in (command.mode, command.zone_mode) and not self.duties.on
        if starts and command.setpoint_c is not None and not (command.preset or command.for_s):
            command = structs.replace(command, preset="hold")  # it was not following a schedule
        if command.zone_mode:
            return structs.replace(command, mode="off" if zones_off == self.duties.names else "on")
        implied = command.program and command.mode is None
        return structs.replace(command, mode="on") if implied else command

    def _with_a_setpoint(self, command: Command, readings_c: Sequence[float]) -> Command:
        """A zone that has never had one holds its reading, as Home Assistant offers no setpoint
        until it has been told one."""
        given = command.setpoint_c is not None or command.drive is not None or command.program
        if command.zone_mode == "on" and not given:
            zones = zip(self.zones, self.duties.setpoints.setpoints_c, readings_c, strict=True)
            for zone, setpoint_c, value_c in zones:
                if zone.name == command.zone and setpoint_c is None and not math.isnan(value_c):
                    held_c = zone.nearest_setpoint_c(round(value_c, 1))
                    return structs.replace(command, setpoint_c=held_c)
        return command

    def _check(self, command: Command) -> None:
        fault, models = self.duties.state.fault, self.models
        if self.duties.machine.mode == "commissioning" and command.mode != "off":
            raise InputError("The rig is being commissioned. Switch it off to stop that.")
        if fault and command.mode == "on" and not command.reset:
            raise InputError(f"{fault.what} Clear the fault with `thermedge reset` first.")
        if command.law is not None and command.law not in models.laws:
            raise InputError(f"This rig's laws are: {', '.join(models.laws) or 'none yet'}.")
        if command.rollback and not models.adapted:
            raise InputError("There is no adapted model to roll back.")
        if command.for_s is not None and not 0 < command.for_s <= LONGEST_FOR_S:
            raise InputError("A length of time must be above 0 s, and at most a year.")
        self.duties.manual.check(command)

    def _law_to_start(
        self, command: Command, running: Law | None, on: bool, all_idle: bool
    ) -> Law | None:
        """Building it raises InputError if it cannot serve."""
        chosen = self.models.choose(self.duties.state.law)
        changed = command.rollback or command.law not in (None, chosen)
        if command.law and all_idle:
            self.models.build(command.law)
        needs_one = running is None or isinstance(running, Idle)
        if on and all_idle and needs_one:
            return None if running else Idle(self.tick_s)
        return self.models.build(command.law or chosen) if on and (needs_one or changed) else None


def unexpired(command: Command) -> Command:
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


def _with_the_laws_path(command: Command, laws: Sequence[str]) -> Command:
    """A law from a file is shown, and so may be asked for, without its folder."""
    paths = {short_name(law): law for law in laws}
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
