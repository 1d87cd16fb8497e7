"""What the user wants: setpoints, a program that moves them, or a schedule of bounds."""

import math
from collections.abc import Collection, Sequence

from edge.config.rig import Rig
from edge.config.schedule import Band
from edge.config.zone import refuse_setpoint
from edge.control.law import Outlook, Reference
from edge.durations import in_words
from edge.errors import InputError
from edge.messages import Command, Ending, Following
from edge.safety.probe_comparison import tolerance_c
from edge.safety.view import View
from edge.service.local_time import LocalTime
from edge.service.program import Run
from edge.service.schedules import Schedules
from edge.storage.state import Place, State

STALL_RESPONDS = 20


class Setpoints:
    """It keeps its setpoints and its place in `state`. A program moves the zones together."""

    def __init__(self, rig: Rig, state: State, clock: LocalTime) -> None:
        self._rig, self._state = rig, state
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
        state.zones_off = [name for name in state.zones_off if name in rig.zone_names]
        program = state.place and self._programs.get(state.place.program)
        self.run = Run(program, state.place) if program and state.place else None
        if state.place and (self.run is None or self.run.finished):
            state.setpoints_c = {}
            self.end_program()

    def following(self, zone: str) -> Following:
        if self.run:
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
            case _:
                held_c = self._state.setpoints_c.get(name)
                setpoint_c = self.run.place.setpoint_c if self.run else held_c
        return None if setpoint_c is None else Reference(setpoint_c, comfort_c)

    @property
    def setpoints_c(self) -> list[float | None]:
        references = map(self.reference, range(len(self._rig.zones)))
        return [reference.setpoint_c if reference else None for reference in references]

    def left_without(self, command: Command) -> list[str]:
        """The zones that would have nothing to aim at after this command."""
        given = command.setpoint_c is not None
        return [
            name
            for name, setpoint_c in zip(self._rig.zone_names, self.setpoints_c, strict=True)
            if setpoint_c is None
            and not (command.program or (given and command.zone in (None, name)))
        ]

    def stable(self, zone: int) -> bool:
        return self._steady_s[zone] >= self._rig.zones[zone].respond_s

    def check(self, command: Command, idle: Collection[str]) -> None:
        """Raises InputError if `obey` could not take the command. `idle` zones need no setpoint."""
        rig = self._rig
        if command.zone is not None and command.zone not in rig.zone_names:
            raise InputError(f"There is no zone {command.zone!r}. Use {', '.join(rig.zone_names)}.")
        if command.program is not None and command.program not in self._programs:
            known = ", ".join(self._programs) or "none"
            raise InputError(f"There is no program {command.program!r}. The rig file has: {known}.")
        if command.program is not None and command.setpoint_c is not None:
            raise InputError("Give a setpoint or a program, not both.")
        self._check_place(command)
        self._check_preset(command)
        for zone in (zone for zone in rig.zones if command.zone in (None, zone.name)):
            if command.setpoint_c is not None and (no := refuse_setpoint(zone, command.setpoint_c)):
                raise InputError(no)
        for name in self.left_without(command):
            if name not in idle:
                raise InputError(f"The zone {name} has no setpoint yet. Give one.")

    def obey(self, command: Command) -> None:
        if command.setpoint_c is not None or command.preset or command.drive is not None:
            self._keep_setpoints()
            self._steady_s = [0.0] * len(self._steady_s)
            for name in self._named(command) if command.drive is None else ():
                self._set(name, command)
        if command.program is not None:
            program = self._programs[command.program]
            first = program.unrolled()[(command.step or 1) - 1]
            self._state.place = Place(program.name, first.to_c or 0.0, started=False)
            self.run = Run(program, self._state.place)
        if self.run and command.step is not None:
            self.run.go_to(command.step - 1)
        if self.run and command.program_action == "skip":
            self.run.go_to(self.run.place.step + 1)
        elif self.run and command.program_action in ("pause", "resume"):
            self.run.place.paused = command.program_action == "pause"
        elif command.program_action == "end":
            self._keep_setpoints()

    def advance(
        self, view: View, elapsed_s: float, paused: Collection[str]
    ) -> tuple[Ending, str] | None:
        """Why the rig should now switch off, if it should.

        A program waits for the zones that a window has `paused`, unless it keeps to the clock.
        """
        for index, (zone, probes_c) in enumerate(zip(self._rig.zones, view.probes_c, strict=True)):
            band = band_of(self.reference(index))
            near = (
                band is not None
                and band.outside_c(view.temperatures_c[index]) <= zone.stable_c
                and max(probes_c.values()) - min(probes_c.values()) <= tolerance_c(zone)
            )
            self._steady_s[index] = self._steady_s[index] + elapsed_s if near else 0.0
        run = self.run
        zones_c = dict(zip(self._rig.zone_names, view.temperatures_c, strict=True))
        on_c = {name: c for name, c in zones_c.items() if name not in self._state.zones_off}
        if run is None or not on_c:
            return None
        waits = not (run.program.by_the_clock or on_c.keys().isdisjoint(paused))
        if self._waited and not waits:
            run.interrupt()
        self._waited = waits
        if not run.finished:
            run.advance(0.0 if waits else elapsed_s, [*on_c.values()])
        if run.finished:
            self._keep_setpoints()
            return None if run.program.then == "hold" else ("finished", "The program has finished.")
        if run.stall.for_s > (run.program.stall_s or self._stall_s):
            return "stalled", (
                f"The program was ended, as it came no nearer for {in_words(run.stall.for_s)}. "
                f"{run.progress}. That may be out of reach; if it is only slow, raise stall_s."
            )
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
            elif self.run:
                reference = reference._replace(
                    ahead=self.run.ahead(view.time_s, self._signs[index])
                )
            references.append(reference._replace(outlook=outlook))
        return references

    def end_program(self) -> None:
        self.run = self._state.place = None
        self._steady_s = [0.0] * len(self._steady_s)

    def _named(self, command: Command) -> list[str]:
        """With no zone named, what concerns a schedule goes to the zones that have one."""
        names = [command.zone] if command.zone else self._rig.zone_names
        scheduled = command.preset in ("schedule", "away")
        return [name for name in names if name in self.schedules or not scheduled]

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
        named = self._named(command)
        if not named or (timed and not all(name in self.schedules for name in named)):
            raise InputError(
                "That needs a schedule for the zone. Add [[schedules]] to the rig file."
            )

    def _keep_setpoints(self) -> None:
        if self.run:
            setpoint_c = self.run.place.setpoint_c  # a ramp may have begun outside the range
            self._state.setpoints_c = {
                z.name: z.nearest_setpoint_c(setpoint_c) for z in self._rig.zones
            }
            self.end_program()

    def _check_place(self, command: Command) -> None:
        running = self.run.program if self.run and command.setpoint_c is None else None
        program = self._programs[command.program] if command.program else running
        if command.step is None and command.program_action in (None, "end"):
            return
        if program is None:
            raise InputError("No program is running. Start one first.")
        count = len(program.unrolled())
        if command.step is not None and not 1 <= command.step <= count:
            raise InputError(f"The program {program.name} has the steps 1 to {count}.")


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
