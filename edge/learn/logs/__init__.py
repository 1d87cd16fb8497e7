"""Read measured logs, as people really save them, into records that can be fitted.

A file is a `table`. With the `times` of its rows it is a `sheet`, and sheets that are parts of one
log are joined. The `roles` of a sheet's columns make it a `log`. A column has a role if an option
gives it, or if its header suggests it and its values bear that out. Anything less is a question.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from edge.errors import InputError
from edge.learn.logs import drives, joining
from edge.learn.logs.log import Log
from edge.learn.logs.options import LogOptions
from edge.learn.logs.sheet import read_sheets
from edge.learn.logs.table import read_table
from edge.learn.record import Record
from edge.model.manifest import ZoneEntry

__all__ = ["LogOptions", "Logs", "read_logs"]


@dataclass(frozen=True)
class Logs:
    records: list[Record]
    """All have one period, and either all have an ambient or none has."""
    drive_ranges: list[drives.Range]
    """For each zone, its least and its most drive."""
    notes: list[str]
    """What was inferred and what went unused, in sentences for the user."""

    def zones(self, probe_lag_s: float | None) -> list[ZoneEntry]:
        count = len(self.drive_ranges)
        names = ["main"] if count == 1 else [f"zone{number + 1}" for number in range(count)]
        return [
            ZoneEntry(
                name=name, min_drive=float(low), max_drive=float(high), probe_lag_s=probe_lag_s
            )
            for name, (low, high) in zip(names, self.drive_ranges, strict=True)
        ]


def read_logs(paths: Sequence[str | PathLike[str]], *zones: LogOptions) -> Logs:
    """Read logs of one rig. Raises InputError, naming the option, where a file is ambiguous."""
    tables, sheets, logs, records, notes = [], [], [], [], []
    for path in paths:
        with _blame(path):
            tables.append(read_table(Path(path)))
    for table in tables:
        with _blame(table.path):
            sheets += read_sheets(table, zones or [LogOptions()], tables)
    with _blame(*paths):
        sheets = sheets if joining.are_runs(sheets) else [joining.join(sheets)]
        if len({len(sheet.zones) for sheet in sheets}) > 1:
            raise InputError("They differ in their zones. Choose one with --where zone=NAME.")
    for sheet in sheets:
        with _blame(*sheet.paths):
            logs.append(Log(sheet))
    with _blame(*paths):
        ranges = [*map(drives.shared_ranges, zip(*(log.drives for log in logs), strict=True))]
    period_s, with_ambient = max(log.period_s for log in logs), all(log.ambient for log in logs)
    for sheet, log in zip(sheets, logs, strict=True):
        with _blame(*sheet.paths):
            records += log.records(period_s, ranges, list(logs[0].inputs), with_ambient)
        notes += [f"{sheet.paths[0].name}: " * (len(logs) > 1) + note for note in log.account.notes]
    if not with_ambient and any(log.ambient for log in logs):
        notes.append("Ambient is left out, because not every log has it.")
    return Logs(records, [*map(drives.Drives.ends, logs[0].drives, ranges)], notes)


@contextmanager
def _blame(*paths: str | PathLike[str]) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{', '.join(dict.fromkeys(map(str, paths)))}: {error}") from error
