"""Read measured logs, as people really save them, into records that can be fitted."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import pandas as pd

from edge.errors import InputError
from edge.learn.logs.column import Column
from edge.learn.logs.drives import Range, drive_range, to_fraction
from edge.learn.logs.log import Log
from edge.learn.logs.options import LogOptions
from edge.learn.record import Record

__all__ = ["LogOptions", "Logs", "read_logs"]


@dataclass(frozen=True)
class Logs:
    records: list[Record]
    """All have one period, and either all have an ambient or none has."""
    drive_ranges: list[Range]
    """For each zone, its least and its most drive."""
    notes: list[str]
    """What was inferred and what went unused, in sentences for the user."""


def read_logs(paths: Sequence[str | PathLike[str]], *zones: LogOptions) -> Logs:
    """Read logs of one rig. Raises InputError, naming the option, where a file is ambiguous."""
    zones = zones or (LogOptions(),)
    logs = []
    for path in map(Path, paths):
        with _blame(path):
            logs.append(Log(path, zones))
    ranges = []
    with _blame(*(log.path for log in logs)):
        for index, options in enumerate(zones):
            heater = _shared_range([log.zones[index].heater for log in logs], options)
            cooler = _shared_range([log.zones[index].cooler for log in logs], options)
            ranges.append((heater, cooler))
    period_s = max(log.period_s for log in logs)
    with_ambient = all(log.shared.ambient for log in logs)
    records, notes = [], []
    for log in logs:
        with _blame(log.path):
            records += log.records(period_s, ranges, logs[0], with_ambient)
        notes += [f"{log.path.name}: {note}" if len(logs) > 1 else note for note in log.notes]
    if not with_ambient and any(log.shared.ambient for log in logs):
        notes.append("Ambient is left out, because not every log has it.")
    reversible = zones[0].direction is not None
    return Logs(records, [(-1.0, 1.0) if reversible else _ends(*each) for each in ranges], notes)


def _shared_range(columns: list[Column | None], options: LogOptions) -> Range | None:
    """One scale for all the logs, since any one of them may use only a part of it."""
    present = [column for column in columns if column]
    return drive_range(present, options.drive_range) if present else None


def _ends(heater: Range | None, cooler: Range | None) -> Range:
    ends = [0.0]
    for span, sign in (heater, 1), (cooler, -1):
        ends += [sign * end + 0.0 for end in to_fraction(pd.Series(span), *span)] if span else []
    return min(ends), max(ends)


@contextmanager
def _blame(*paths: Path) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{', '.join(map(str, paths))}: {error}") from error
