"""The store of release 0.1, whose dashboard kept each zone's extremes by the minute.

Rigs now supply their own history, so nothing more is written to it. It is offered as CSV, since it
may hold the only record of a retired rig.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from edge.errors import InputError

FORMAT = 1


class Minute(NamedTuple):
    rig: str
    zone: str
    unix_s: float
    min_c: float
    max_c: float
    last_setpoint_c: float | None
    mean_drive: float


class MinuteStore:
    def __init__(self, path: Path) -> None:
        self._uri = f"{path.resolve().as_uri()}?mode=rw"
        try:
            self.has_rows = path.exists() and next(self.read(), None) is not None
        except sqlite3.Error as error:
            raise InputError(f"Cannot open {path}: {error}. Give another --store.") from error

    def read(self) -> Iterator[Minute]:
        with closing(sqlite3.connect(self._uri, uri=True)) as database:
            version = database.execute("PRAGMA user_version").fetchone()[0]
            if version > FORMAT:
                raise sqlite3.DatabaseError("a later release wrote it")
            if version:
                query = "SELECT * FROM minutes ORDER BY rig, zone, unix_s"
                yield from map(Minute._make, database.execute(query))
