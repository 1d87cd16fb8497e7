"""What the rig did, in SQLite: written in batches from a thread, and kept within bounds."""

import itertools
import sqlite3
import time
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import TypeVar

import msgspec

from edge.durations import DAY_S
from edge.errors import InputError
from edge.messages import Event, HistoryQuery, Past
from edge.storage.history_format import (
    FORMAT,
    INSERT_EVENT,
    INSERT_ROW,
    SUMMARY_WIDTHS_S,
    Row,
    connect,
    format_of,
    summarise,
    summarise_all,
)
from edge.storage.history_query import answer

FLUSH_S = 30.0
FLUSH_ROWS = 5000
"""A fast virtual clock fills a batch before `FLUSH_S` is up."""
MAX_ROWS = 3_000_000
MAX_EVENTS = 100_000
MAX_WAITING = 100_000

_LASTING = (
    sqlite3.SQLITE_CORRUPT,
    sqlite3.SQLITE_NOTADB,
    sqlite3.SQLITE_READONLY,
    sqlite3.SQLITE_CANTOPEN,
)
"""Errors of the file itself, which unlike a full disk do not pass."""

T = TypeVar("T")


class History:
    def __init__(self, path: Path, keep_days: float) -> None:
        self.problem: str | None = None
        self.loss: str | None = None
        """What a damaged file has cost, for as long as the service runs."""
        self._path = path
        self._keep_s = keep_days * DAY_S
        self._rows: deque[Row] = deque(maxlen=MAX_WAITING)
        self._events: deque[Event] = deque(maxlen=FLUSH_ROWS)
        """Both stay here until they are on disk, so that a query misses nothing."""
        self._writer = ThreadPoolExecutor(1)
        self._database: sqlite3.Connection | None = None
        self._opened = self._flush = self._writer.submit(self._write)
        self._due_s = 0.0

    def add(self, time_s: float, rows: list[Row]) -> None:
        self._rows.extend(rows)
        full = len(self._rows) >= FLUSH_ROWS and not self.problem
        if (full or time_s >= self._due_s) and self._flush.done():
            self._due_s = time_s + FLUSH_S
            self._flush = self._writer.submit(self._write)

    def note(self, event: Event) -> None:
        self._events.append(event)

    def query(self, query: HistoryQuery) -> Past:
        """For any thread but the tick's. It writes nothing. Raises InputError."""
        self._opened.result()
        rows, events = self._rows.copy(), self._events.copy()
        with _reading(self._path) as database:
            return answer(database, query, rows, events)

    def flush_soon(self) -> Future[None]:
        return self._writer.submit(self._write)

    def close(self) -> None:
        self.flush_soon()
        self._writer.shutdown()
        if self._database:
            self._database.close()

    def _write(self) -> None:
        rows, events = self._rows.copy(), self._events.copy()
        try:
            try:
                self._insert(rows, events)
            except sqlite3.Error as error:
                if error.sqlite_errorcode & 0xFF not in _LASTING:
                    raise
                self._rebuild()
                self._insert(rows, events)
        except (sqlite3.Error, OSError, InputError) as error:
            self.problem = f"The history cannot be written: {error}."
        else:
            self.problem = None
            _drop(self._rows, rows)
            _drop(self._events, events)

    def _insert(self, rows: Sequence[Row], events: Sequence[Event]) -> None:
        self._database = database = self._database or connect(self._path, writing=True)
        with database:
            database.executemany(INSERT_ROW.format("samples"), map(Row.stored, rows))
            database.executemany(INSERT_EVENT, ((e.unix_s, e.kind, e.text) for e in events))
            if rows:
                summarise(database, (row.unix_s for row in rows))
                self._trim(database, rows)

    def _rebuild(self) -> None:
        """Copy what can be read into a new file of our own. A damaged one is kept beside it."""
        if self._database:
            self._database.close()
            self._database = None
        draft = self._path.with_suffix(".draft")
        draft.unlink(missing_ok=True)
        with closing(connect(draft, writing=True)) as new, new:
            whole = _salvage(self._path, new)
            summarise_all(new)
        kept = self._path.with_suffix(f".damaged-{time.time_ns()}")
        for ending in "", "-wal", "-shm":
            with suppress(FileNotFoundError):
                old = Path(f"{self._path}{ending}")
                old.unlink() if whole and ending else old.replace(f"{kept}{ending}")
        draft.replace(self._path)
        if whole:
            kept.unlink()
        else:
            self.loss = (
                f"The history was damaged. What could be read is kept; the rest is in {kept}."
            )

    def _trim(self, database: sqlite3.Connection, added: Sequence[Row]) -> None:
        """At most twice what was added, so that a clock set years ahead cannot wipe it all.

        The last event of each kind before the first row stays: it says which law and model ran.
        """
        database.execute(
            "DELETE FROM samples WHERE rowid < (SELECT min(rowid) FROM samples) + ? "
            "AND (unix_s < ? OR rowid <= (SELECT max(rowid) FROM samples) - ?)",
            (2 * len(added), added[-1].unix_s - self._keep_s, MAX_ROWS),
        )
        first = "(SELECT min(unix_s) FROM samples)"
        for width_s in SUMMARY_WIDTHS_S:
            database.execute(
                f"DELETE FROM summaries WHERE width_s = ? AND start_s <= {first} - ?",
                (width_s, width_s),
            )
        database.execute(
            f"DELETE FROM events WHERE unix_s < {first} AND rowid NOT IN "
            f"(SELECT max(rowid) FROM events WHERE unix_s < {first} GROUP BY kind)"
        )
        database.execute(
            "DELETE FROM events WHERE rowid <= (SELECT max(rowid) FROM events) - ? "
            "AND kind NOT IN ('law', 'model', 'fault')",
            (MAX_EVENTS,),
        )


def read_history(path: Path, since_unix_s: float = 0.0) -> Iterator[Row]:
    """In the order written."""
    with _reading(path) as database:
        query = "SELECT * FROM samples NOT INDEXED WHERE unix_s >= ? ORDER BY rowid"
        yield from map(Row.loaded, database.execute(query, (since_unix_s,)))


def read_events(path: Path) -> list[Event]:
    with _reading(path) as database:
        if format_of(database) < FORMAT:
            return []
        return [Event(*values) for values in database.execute("SELECT * FROM events")]


def recorded_zones(path: Path, since_unix_s: float) -> list[str]:
    """Those of the latest run first, in the rig file's order; then any since renamed or removed."""
    with _reading(path) as database:
        query = (
            "SELECT zone FROM samples WHERE unix_s >= ? GROUP BY zone "
            "ORDER BY max(unix_s) DESC, max(rowid)"
        )
        return [zone for (zone,) in database.execute(query, (since_unix_s,))]


def used_columns(path: Path, zone: str, since_unix_s: float) -> tuple[list[str], list[str]]:
    """Which of the fields that format 2 added have a value, and the keys of `Row.sensors`."""
    fields = Row._fields[Row._fields.index("low_c") : -1]
    where, values = "WHERE zone = ? AND unix_s >= ?", (zone, since_unix_s)
    with _reading(path) as database:
        if format_of(database) < FORMAT:
            return [], []
        counting = ", ".join(f"count({field})" for field in fields)
        counts = database.execute(f"SELECT {counting} FROM samples {where}", values).fetchone()
        keys = f"SELECT DISTINCT key FROM samples, json_each(sensors) {where} ORDER BY key"
        sensors = [key for (key,) in database.execute(keys, values)]
    return [*itertools.compress(fields, counts)], sensors


def last_unix_s(path: Path) -> float:
    """The time of the last row written, or zero if none can be read."""
    with suppress(InputError), _reading(path) as database:
        for (unix_s,) in database.execute("SELECT unix_s FROM samples ORDER BY rowid DESC LIMIT 1"):
            return unix_s
    return 0.0


@contextmanager
def _reading(path: Path) -> Iterator[sqlite3.Connection]:
    if not path.exists():
        raise InputError(f"There is no history at {path} yet. A simulated run's needs --sim.")
    try:
        with closing(connect(path)) as database:
            yield database
    except sqlite3.Error as error:
        raise InputError(f"Cannot read the history {path}: {error}.") from error


def _drop(waiting: deque[T], written: deque[T]) -> None:
    """A full queue may have lost its oldest meanwhile."""
    for entry in written:
        if waiting and waiting[0] is entry:
            waiting.popleft()


def _salvage(path: Path, new: sqlite3.Connection) -> bool:
    """Copy rows up to the first that cannot be read, and return whether that was all of them."""
    try:
        with closing(sqlite3.connect(path)) as old:
            old.execute("PRAGMA writable_schema = ON")  # or a truncated file is refused outright
            rows = old.execute("SELECT * FROM samples WHERE mode NOTNULL")
            new.executemany(INSERT_ROW.format("samples"), (Row.loaded(r).stored() for r in rows))
            if format_of(old) == FORMAT:
                new.executemany(INSERT_EVENT, old.execute("SELECT * FROM events"))
    except msgspec.DecodeError:
        return False
    except sqlite3.Error as error:
        if error.sqlite_errorcode & 0xFF not in (*_LASTING, sqlite3.SQLITE_ERROR):
            raise
        return False
    return True
