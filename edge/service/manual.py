"""Drive zones by hand for a limited time. The guards apply as they do to a law."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from edge.config.rig import Rig
from edge.control.law import Decision, Law, Reading, Reference, Status
from edge.durations import WEEK_S
from edge.errors import InputError
from edge.messages import Command
from edge.safety.view import View
from edge.service.schedules import zones_named

MANUAL = "manual"
LONGEST_S = WEEK_S
EARLY_S = 1e-6
"""Rounding must not put off by a tick a change that is due on this one."""


class Pattern(NamedTuple):
    drives: tuple[float, ...]
    start_s: float
    end_s: float

    def at(self, time_s: float) -> float:
        share = (time_s + EARLY_S - self.start_s) / (self.end_s - self.start_s)
        return self.drives[min(int(share * len(self.drives)), len(self.drives) - 1)]


class Idle(Law):
    """In place of a law while no zone needs one, so that manual drive needs no bundle or gains."""

    def __init__(self, period_s: float) -> None:
        self.period_s = period_s

    def update(
        self,
        time_s: float,
        readings: Sequence[Reading],
        applied: Sequence[float],
        references: Sequence[Reference],
    ) -> Decision:
        return Decision((0.0,) * len(applied), Status.OK)


class ManualDrive:
    """Nothing of it is saved: a restart ends it."""

    def __init__(self, rig: Rig) -> None:
        self.patterns: dict[str, Pattern] = {}
        self.rig, self._zones = rig, rig.law_zones()
        self._withheld: set[str] = set()
        """Since the last command."""

    def check(self, command: Command) -> None:
        if command.drive is None:
            return
        if command.setpoint_c is not None or command.program or command.preset:
            raise InputError("A drive goes with no setpoint, program or schedule.")
        if (command.for_s or 0) > LONGEST_S:
            raise InputError(f"A manual drive may last at most {LONGEST_S} s, which is a week.")
        for zone in (zone for zone in self._zones if command.zone in (None, zone.name)):
            if not all(zone.min_drive <= drive <= zone.max_drive for drive in _drives(command)):
                raise InputError(
                    f"The zone {zone.name} takes a drive from {zone.min_drive:g} to "
                    f"{zone.max_drive:g}. It is a share of full power, and positive heats."
                )

    def zones_after(self, command: Command) -> set[str]:
        """Those that the command leaves driven by hand."""
        named = {*zones_named(self.rig, command)}
        if command.mode == "off":
            return set()
        if command.drive is not None:
            return {*self.patterns} | named
        aims = command.setpoint_c is not None or command.preset or command.program
        return {*self.patterns} - named if aims or command.zone_mode == "off" else {*self.patterns}

    def obey(self, command: Command, time_s: float) -> None:
        self.end({*self.patterns} - self.zones_after(command))
        for zone in self._zones if command.drive is not None else ():
            if command.zone in (None, zone.name):
                end_s = time_s + (command.for_s or zone.respond_s)
                self.patterns[zone.name] = Pattern(_drives(command), time_s, end_s)

    def end(self, zones: Collection[str]) -> None:
        self.patterns = {zone: each for zone, each in self.patterns.items() if zone not in zones}
        self._withheld.clear()

    def expired(self, time_s: float) -> list[str]:
        return [zone for zone, each in self.patterns.items() if time_s + EARLY_S >= each.end_s]

    def overrule(
        self, view: View, drives: Sequence[float], fixed: Mapping[str, float]
    ) -> Sequence[float]:
        """With the patterns, and with the `fixed` drives of a program's step.

        They are withheld beyond the range that a law would keep to, short of the trips.
        """
        given = {**fixed, **{zone: each.at(view.time_s) for zone, each in self.patterns.items()}}
        self._withheld &= given.keys()
        if not given:
            return drives
        drives = [*drives]
        for index, zone in enumerate(self._zones):
            if zone.name in given:
                drive, value_c = given[zone.name], view.temperatures_c[index]
                if (drive > 0 and value_c >= zone.max_c) or (drive < 0 and value_c <= zone.min_c):
                    drive = 0.0
                    self._withheld.add(zone.name)
                drives[index] = drive
        return drives

    def warnings(self) -> Iterator[str]:
        for zone in sorted(self._withheld):
            yield f"The zone {zone} reached the end of its range, where manual drive is withheld."


def _drives(command: Command) -> tuple[float, ...]:
    return command.drive if isinstance(command.drive, tuple) else (command.drive or 0.0,)
