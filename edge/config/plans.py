"""The programs and the schedule: the only part of a rig that can be edited from afar."""

from typing import Annotated

from msgspec import Meta, structs

from edge.config.checks import check_rig
from edge.config.program import Program
from edge.config.rig import MAX_ENTRIES, MAX_PROGRAMS, Rig
from edge.config.rig_file import parse_tables
from edge.config.schedule import Entry
from edge.errors import InputError
from edge.messages import Edit
from edge.table import Table

SCHEDULE = "the schedule"


class Plans(Table, frozen=True, kw_only=True):
    programs: tuple[Program, ...] = ()
    schedules: Annotated[tuple[Entry, ...], Meta(max_length=MAX_ENTRIES)] = ()

    @classmethod
    def of(cls, rig: Rig) -> "Plans":
        return cls(programs=rig.programs, schedules=rig.schedules)

    def within(self, rig: Rig) -> Rig:
        """That rig with these plans, checked as its file is. Raises InputError."""
        if len(self.programs) > MAX_PROGRAMS:
            raise InputError(f"A rig has at most {MAX_PROGRAMS} programs. Remove one first.")
        check_rig(rig := structs.replace(rig, programs=self.programs, schedules=self.schedules))
        return rig

    def edited(self, edit: Edit) -> "Plans":
        given = {name: table for name, table in edit.programs.items() if table is not None}
        read = parse_tables(
            {"programs": [*given.values()], "schedules": edit.schedules or []}, Plans
        )
        programs = self._by_name | dict(zip(given, read.programs, strict=True))
        return Plans(
            programs=tuple(p for name, p in programs.items() if edit.programs.get(name, p)),
            schedules=self.schedules if edit.schedules is None else read.schedules,
        )

    def merged(self, old_file: "Plans", new_file: "Plans") -> "Plans":
        """The later change wins: the file's for what differs in it, and these for all else."""
        own, old, new = self._by_name, old_file._by_name, new_file._by_name
        chosen = ((own if old.get(name) == new.get(name) else new).get(name) for name in new | own)
        winner = self if old_file.schedules == new_file.schedules else new_file
        return Plans(programs=tuple(filter(None, chosen)), schedules=winner.schedules)

    def differences(self, other: "Plans") -> list[str]:
        """In words."""
        own, others = self._by_name, other._by_name
        names = [name for name in own | others if own.get(name) != others.get(name)]
        schedule = [SCHEDULE] if self.schedules != other.schedules else []
        return [*(f"the program {name}" for name in names), *schedule]

    @property
    def _by_name(self) -> dict[str, Program]:
        return {program.name: program for program in self.programs}
