"""What the user wants: setpoints, a program that moves them, or a schedule of bounds."""

import math
from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

from edge.config.program import Program
from edge.config.rig import Rig
from edge.config.schedule import Band
from edge.config.zone import refuse_setpoint
from edge.control.law import Outlook, Reference
from edge.durations import in_words
from edge.errors import InputError
from edge.messages import Command, Ending, Following, the_zones
from edge.safety.probe_comparison import tolerance_c
from edge.safety.view import View
from edge.service.local_time import LocalTime
from edge.service.program import Run, may_carry_on, refuse_rest
from edge.service.schedules import Schedules, zones_named
from edge.storage.state import Place, State

STALL_RESPONDS = 20
FINISHED = "The program has finished."


class End(NamedTuple):
    """Zones that have had their time, and must go off."""

    zones: Sequence[str]
    why: Ending
    note: str


class Setpoints:
    """It keeps its setpoints and its place in `state`. A program moves its zones together."""

    def __init__(
        self, rig: Rig, state: State, clock: LocalTime, say: Callable[[str], None]
    ) -> None:
        """`say` is given the messages of programs' steps."""
        self._rig, self._state, self._clock, self._say = rig, state, clock, say
        self.schedules = Schedules(rig, state, clock)
        self._programs = {program.name: program for program in rig.programs}
        self._steady_s = [0.0] * len(rig.zones)
        self._waited = False
        self._signs = [bool(z.max_drive) - bool(z.min_drive) for z in rig.law_zones()]
        self._stall_s = STALL_RESPONDS * max(zone.respond_s for zone in rig.zones)
        saved = [(zone, state.setpoints_c.get(zone.name)) for zone in rig.zones]
        state.setpoints_c = {  # the rig file may have changed since they were saved
            zone.name: c for zone, c in saved if c is not None and zone.allows(c)
        }
        self.lost = {
            zone.name: f"the limits no longer allow the setpoint of {c:g} °C"
            for zone, c in saved
            if c is not None and not zone.allows(c)
        }
        """By zone, why it cannot go on with what it did before the restart."""
        state.zones_off = [name for name in state.zones_off if name in rig.zone_names]
        self.run: Run | None = None
        if place := state.place:
            self._take_up(place)

    @property
    def in_program(self) -> Sequence[str]:
        return self.run.place.zones if self.run else ()

    @property
    def waiting(self) -> Sequence[str]:
        """The zones whose program has a start that is still to come."""
        return self.in_program if self.run and self.run.place.starts_unix_s else ()

    @property
    def fixed_drives(self) -> dict[str, float]:
        """Of the zones whose program is at a step that needs no law."""
        drive = self.run.drive if self.run else None
        return {} if drive is None else dict.fromkeys(self.in_program, drive)

    @property
    def warning(self) -> str | None:
        if self.run is None or self.run.program is self._programs.get(self.run.program.name):
            return None
        return (
            f"The program {self.run.program.name} was renamed, removed, or edited up to its "
            "present step, so it carries on as it was. To take an edit, start it again with "
            "--program and --step."
        )

    def following(self, zone: str) -> Following:
        if zone in self.in_program:
            return "program"
        if zone in self._state.setpoints_c or zone not in self.schedules:
            return "setpoint"
        if override := self._state.overrides.get(zone):
            return "away" if override.setpoint_c is None else "override"
        return "schedule"

    def reference(self, index: int) -> Reference | None:
        """None for a zone that has never been given a setpoint, and has no schedule."""
        name, comfort_c = self._rig.zones[index].name, self._rig.zones[index].comfort_c
        setpoint_c: float | None
        match self.following(name):
            case "schedule" | "away":
                return self.schedules.reference(name)
            case "override":
                setpoint_c = self._state.overrides[name].setpoint_c
            case "program" if self.run:
                setpoint_c = self.run.place.setpoint_c
            case _:
                setpoint_c = self._state.setpoints_c.get(name)
        return None if setpoint_c is None else Reference(setpoint_c, comfort_c)

    @property
    def setpoints_c(self) -> list[float | None]:
        references = map(self.reference, range(len(self._rig.zones)))
        return [reference.setpoint_c if reference else None for reference in references]

    def left_without(self, command: Command) -> list[str]:
        """The zones that would have nothing to aim at after this command."""
        names = self._rig.zone_names
        aimed = command.zones(names) if command.program or command.setpoint_c is not None else ()
        pairs = zip(names, self.setpoints_c, strict=True)
        return [name for name, setpoint_c in pairs if setpoint_c is None and name not in aimed]

    def directed(self, command: Command) -> list[str]:
        """The zones that this command tells what to do."""
        named = zones_named(self._rig, command)
        if command.mode or command.program or command.preset or command.setpoint_c is not None:
            return named
        return [n for n in named if command.program_action == "end" and n in self.in_program]

    def stable(self, zone: int) -> bool:
        return self._steady_s[zone] >= self._rig.zones[zone].respond_s

    def check(self, command: Command, idle: Collection[str]) -> None:
        """Raises InputError if `obey` could not take the command. `idle` zones need no setpoint."""
        rig = self._rig
        if command.zone is not None and command.zone not in rig.zone_names:
            raise InputError(f"There is no zone {command.zone!r}. Use {', '.join(rig.zone_names)}.")
        if command.program is not None and command.program not in self._programs:
            known = ", ".join(self._programs) or "none"
            raise InputError(f"There is no program {command.program!r}. The rig has: {known}.")
        if command.program is not None and command.setpoint_c is not None:
            raise InputError("Give a setpoint or a program, not both.")
        self._check_start(command)
        self._check_place(command)
        self._check_preset(command)
        for zone in (zone for zone in rig.zones if command.zone in (None, zone.name)):
            if command.setpoint_c is not None and (no := refuse_setpoint(zone, command.setpoint_c)):
                raise InputError(no)
        for name in self.left_without(command):
            if name not in idle:
                raise InputError(f"The zone {name} has no setpoint yet. Give one.")

    def obey(self, command: Command) -> None:
        """A zone that is given something else to do leaves its program, which goes on."""
        named = zones_named(self._rig, command)
        if command.drive is not None:
            self.leave_program(named)
        elif command.setpoint_c is not None or command.preset:
            self._hold_program(named)
            for name in named:
                self._set(name, command)
        elif command.program is not None:
            self._start(self._programs[command.program], named, command)
        if self.run and command.step is not None and not command.program:
            self.run.go_to(command.step - 1)
        if self.run and command.offset_c is not None:
            self.run.shift(command.offset_c)
            self._keep_within_range(self.run.place)
        if self.run and command.program_action == "skip" and self.waiting:
            self.run.place.starts_unix_s = None
        elif self.run and command.program_action == "skip":
            self.run.go_to(self.run.place.step + 1)
        elif self.run and command.program_action in ("pause", "resume"):
            self.run.place.paused = command.program_action == "pause"
        elif command.program_action == "end":
            self._hold_program(named)

    def advance(self, view: View, elapsed_s: float, paused: Collection[str]) -> End | None:
        """A program waits for zones that a window has `paused`, unless it keeps to the clock."""
        for index, (zone, probes_c) in enumerate(zip(self._rig.zones, view.probes_c, strict=True)):
            band = band_of(self.reference(index))
            near = (
                band is not None
                and zone.name not in (*self.waiting, *self.fixed_drives)
                and band.outside_c(view.temperatures_c[index]) <= zone.stable_c
                and max(probes_c.values()) - min(probes_c.values()) <= tolerance_c(zone)
            )
            self._steady_s[index] = self._steady_s[index] + elapsed_s if near else 0.0
        run = self.run
        zones_c = dict(zip(self._rig.zone_names, view.temperatures_c, strict=True))
        on_c = {
            name: zones_c[name] for name in self.in_program if name not in self._state.zones_off
        }
        delayed = self.waiting  # also on its last tick, for which the outputs are still at rest
        if run and self._clock.is_set and self._clock.unix_s >= (run.place.starts_unix_s or 0):
            run.place.starts_unix_s = None
        if run is None or not on_c or delayed:
            self._waited = run is not None
            return None
        waits = not (run.program.by_the_clock or on_c.keys().isdisjoint(paused))
        if self._waited and not waits:
            run.interrupt()
        self._waited = waits
        if not run.finished and (
            said := run.advance(0.0 if waits else elapsed_s, [*on_c.values()])
        ):
            self._say(said)
        if run.finished and run.program.then == "hold":
            self._hold_program(run.place.zones)
        elif run.finished:
            return End(run.place.zones, "finished", FINISHED)
        elif run.stall.for_s > (run.program.stall_s or self._stall_s):
            note = (
                f"The program was ended, as it came no nearer for {in_words(run.stall.for_s)}. "
                f"{run.progress}. That may be out of reach; if it is only slow, raise stall_s."
            )
            return End(run.place.zones, "stalled", note)
        return None

    def references(self, view: View, idle: Sequence[bool], outlook: Outlook) -> list[Reference]:
        """Anywhere will do for an idle zone, so no law winds up or drives another for it."""
        references = []
        for index, (zone, value_c) in enumerate(
            zip(self._rig.zones, view.temperatures_c, strict=True)
        ):
            reference = self.reference(index) or Reference(math.nan)
            if idle[index]:
                reference = Reference(zone.min_c if math.isnan(value_c) else value_c, zone.range_c)
            elif self.run and zone.name in self.in_program:
                reference = reference._replace(
                    ahead=self.run.ahead(view.time_s, self._signs[index])
                )
            references.append(reference._replace(outlook=outlook))
        return references

    def replan(self, rig: Rig) -> str | None:
        """A zone that loses its schedule holds its setpoint. Returns what is worth a remark."""
        orphans = {
            name: rig.zone(name).nearest_setpoint_c(setpoint_c)
            for name, setpoint_c in zip(rig.zone_names, self.setpoints_c, strict=True)
            if setpoint_c is not None and self.following(name) not in ("setpoint", "program")
            if not rig.schedule(name)
        }
        self._state.setpoints_c |= orphans
        self._rig, self.schedules = rig, Schedules(rig, self._state, self._clock)
        self._programs = {program.name: program for program in rig.programs}
        if self.run and (edited := self._programs.get(self.run.program.name)):
            place = self.run.place
            if edited == self.run.program:
                self.run.program = edited
            elif may_carry_on(place, edited) and not refuse_rest(
                edited, place.step, place.offset_c, rig, place.zones
            ):
                self.run = Run(edited, place)
        held = [
            f"The zone {zone} has no schedule now, and holds {c:g} °C."
            for zone, c in orphans.items()
        ]
        return " ".join(filter(None, [*held, self.warning])) or None

    def leave_program(self, zones: Collection[str]) -> None:
        """They keep no setpoint of it, so that switching on cannot reheat to its last step."""
        for name in zones:
            self._steady_s[self._rig.zone_names.index(name)] = 0.0
        if self.run:
            self.run.place.zones = [name for name in self.in_program if name not in zones]
        if not self.in_program:
            self.run = self._state.place = None

    def _start(self, program: Program, zones: Sequence[str], command: Command) -> None:
        for name in zones:
            self._state.setpoints_c.pop(name, None)
            self.schedules.follow(name)
        step, at = (command.step or 1) - 1, command.at
        first_c = program.unrolled()[step].to_c
        place = Place(
            program.name,
            self._rig.zone(zones[0]).setpoints_c[0] if first_c is None else first_c,
            step,
            started=False,
            zones=[*zones],
            starts_unix_s=None if at is None else self._clock.unix_s + self._clock.wait_s(at),
            joins=program.join and not command.step if command.join is None else command.join,
        )
        self._state.place, self.run = place, Run(program, place)

    def _take_up(self, place: Place) -> None:
        """After a restart. The rig file's program takes over if the place means the same in it."""
        rig, edited, program = self._rig, self._programs.get(place.program), place.as_run
        place.zones = [name for name in rig.zone_names if name in (place.zones or rig.zone_names)]
        for name in place.zones:
            self._state.setpoints_c.pop(name, None)
            self.lost.pop(name, None)
        reason: str | None = f"the program {place.program} is no longer in the rig file as it ran"
        if program and place.step >= len(program.unrolled()):
            reason = f"the program {place.program} had finished"
        elif program := edited if edited and may_carry_on(place, edited) else program:
            reason = refuse_rest(program, place.step, place.offset_c, rig, place.zones)
        if reason:
            self.lost |= dict.fromkeys(place.zones, reason)
        elif program:
            self.run = Run(program, place)
            self._keep_within_range(place)
        self.leave_program(())

    def _keep_within_range(self, place: Place) -> None:
        """A new limit or a new offset may leave a ramp under way from beyond it."""
        for zone in self._rig.law_zones():
            if zone.name in place.zones:
                place.setpoint_c = min(max(place.setpoint_c, zone.min_c), zone.max_c)

    def _set(self, zone: str, command: Command) -> None:
        """A setpoint is held for good, unless the zone follows its schedule or a time is given."""
        held, setpoint_c = self._state.setpoints_c, command.setpoint_c
        if command.preset == "hold" and setpoint_c is None:
            setpoint_c = self.setpoints_c[self._rig.zone_names.index(zone)]
        for_good = command.preset == "hold" or (
            self.following(zone) == "setpoint" and not (command.for_s or command.preset)
        )
        held.pop(zone, None)
        self.schedules.follow(zone)
        if for_good and setpoint_c is not None:
            held[zone] = self._rig.zone(zone).nearest_setpoint_c(setpoint_c)
        elif not for_good and command.preset != "schedule":
            self.schedules.override(zone, setpoint_c, command.for_s)

    def _check_preset(self, command: Command) -> None:
        preset, given = command.preset, command.setpoint_c is not None
        if preset and (command.program or (given and preset != "hold")):
            raise InputError(f"Give a setpoint, a program or {preset!r}, and only one of them.")
        timed = command.for_s is not None and command.drive is None
        if timed and not (preset == "away" or (given and not preset)):
            raise InputError("A length of time goes with a drive, an override or being away.")
        named = zones_named(self._rig, command)
        if not named or (timed and not all(name in self.schedules for name in named)):
            raise InputError(
                "That needs a schedule for the zone. Add [[schedules]] to the rig file."
            )

    def _hold_program(self, zones: Collection[str]) -> None:
        """They leave it, and keep its present setpoint. A ramp may have begun outside the range."""
        for zone in self._rig.zones:
            if self.run and zone.name in zones and zone.name in self.in_program:
                setpoint_c = zone.nearest_setpoint_c(self.run.place.setpoint_c)
                self._state.setpoints_c[zone.name] = setpoint_c
        self.leave_program(zones)

    def _check_start(self, command: Command) -> None:
        if not command.program and (command.at is not None or command.join is not None):
            raise InputError("A time to start at, and joining, go with a program. Name one.")
        if command.at is not None:
            self._clock.wait_s(command.at)
        holds = command.program_action == "end" or command.preset == "hold"
        waits = command.at or {*self.waiting} & {*zones_named(self._rig, command)}
        if holds and waits and command.setpoint_c is None:
            raise InputError(
                "The program has not started, so it has no setpoint to hold. Switch off to end it."
            )

    def _check_place(self, command: Command) -> None:
        moves = command.step is not None or command.offset_c is not None
        if not (command.program or moves) and command.program_action in (None, "end"):
            return
        others = [name for name in self.in_program if name not in zones_named(self._rig, command)]
        if self.run and others:
            runs = f"The program {self.run.program.name} runs in {the_zones(others)}, and"
            raise InputError(
                f"{runs} one runs at a time. End that first, or start this one for every zone."
                if command.program
                else f"{runs} all of its zones keep to one step. Name no zone to move them all."
            )
        leaves = command.setpoint_c is not None or command.preset or command.drive is not None
        running = self.run.program if self.run and not leaves else None
        program = self._programs[command.program] if command.program else running
        if program is None:
            raise InputError("No program is running. Start one first.")
        count = len(program.unrolled())
        if command.step is not None and not 1 <= command.step <= count:
            raise InputError(f"The program {program.name} has the steps 1 to {count}.")
        zones, step, offset_c = zones_named(self._rig, command), 0, 0.0
        if self.run and not command.program:
            zones, step, offset_c = (
                self.run.place.zones,
                self.run.place.step,
                self.run.place.offset_c,
            )
        step = step if command.step is None else command.step - 1
        offset_c = offset_c if command.offset_c is None else command.offset_c
        if moves and (reason := refuse_rest(program, step, offset_c, self._rig, zones)):
            raise InputError(f"That cannot be run: {reason}.")


def band_of(reference: Reference | None) -> Band | None:
    """Where the zone should be now: within its bounds, or within `comfort_c` of its setpoint."""
    if reference is None:
        return None
    if reference.comfort:
        return Band(reference.comfort[0].low_c, reference.comfort[0].high_c)
    return Band(reference.setpoint_c - reference.band_c, reference.setpoint_c + reference.band_c)


def aim_of(reference: Reference | None, value_c: float) -> float | None:
    """The setpoint as the guards judge by it. Between two bounds it is the nearest point that a law
    would accept, so that a zone which rests there is not thought to have fallen short."""
    if reference is None or not reference.comfort or math.isnan(value_c):
        return reference.setpoint_c if reference else None
    low_c, high_c = (reference.setpoint_c + side * reference.band_c for side in (-1, 1))
    return min(max(value_c, low_c), high_c)
