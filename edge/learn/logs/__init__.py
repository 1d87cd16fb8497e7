"""Read measured logs, as people really save them, into records that can be fitted."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import pandas as pd

from edge.errors import InputError
from edge.learn.logs.column import Column
from edge.learn.logs.log import Log, Range
from edge.learn.logs.options import LogOptions
from edge.learn.logs.quantities import drive_range, to_fraction
from edge.learn.record import Record

__all__ = ["LogOptions", "Logs", "read_logs"]


@dataclass(frozen=True)
class Logs:
    records: list[Record]
    """All have one period, and either all have an ambient or none has."""
    min_drive: float
    max_drive: float
    notes: list[str]
    """What was inferred, in sentences for the user."""


def read_logs(paths: Sequence[str | PathLike[str]], options: LogOptions | None = None) -> Logs:
    """Read logs of one rig. Raises InputError, naming the option, where a file is ambiguous."""
    options = options or LogOptions()
    logs = []
    for path in map(Path, paths):
        with _blame(path):
            logs.append(Log(path, options))
    with _blame(*(log.path for log in logs)):
        heater = _shared_range([log.roles.heater for log in logs], options)
        cooler = _shared_range([log.roles.cooler for log in logs], options)
    period_s = max(log.period_s for log in logs)
    with_ambient = all(log.roles.ambient for log in logs)
    records, notes = [], []
    for log in logs:
        with _blame(log.path):
            records += log.records(period_s, heater, cooler, with_ambient)
        notes += [f"{log.path.name}: {note}" if len(logs) > 1 else note for note in log.notes]
    if not with_ambient and any(log.roles.ambient for log in logs):
        notes.append("Ambient is left out, because not every log has it.")
    ends = [0.0]
    for span, sign in (heater, 1), (cooler, -1):
        ends += [sign * end + 0.0 for end in to_fraction(pd.Series(span), *span)] if span else []
    return Logs(records, min(ends), max(ends), notes)


def _shared_range(columns: list[Column | None], options: LogOptions) -> Range | None:
    """One scale for all the logs, since any one of them may use only a part of it."""
    present = [column for column in columns if column]
    return drive_range(present, options.drive_range) if present else None


@contextmanager
def _blame(*paths: Path) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{', '.join(map(str, paths))}: {error}") from error
