"""The history's tables, and how a file of an earlier format becomes one of this.

`samples` has a row for each zone at each interval, and `events` what happened when. `summaries` has
the samples merged into minutes and into half hours, so that a month is as quick to draw as a day.
"""

import sqlite3
import statistics
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack, closing
from itertools import pairwise
from pathlib import Path
from types import MappingProxyType
from typing import Any, NamedTuple

import msgspec

from edge.errors import InputError

FORMAT = 2
SUMMARY_WIDTHS_S = 60, 1800
"""Each is a multiple of the one before, from which it is made."""
UNSOUND = "fault", "paused"
"""Rows in these modes are not learned from."""
MEANS = "temperature_c", "setpoint_c", "low_c", "high_c", "drive", "ambient_c", "power_w", "price"


class Row(NamedTuple):
    """Format 1 had the first seven fields."""

    unix_s: float
    zone: str
    temperature_c: float | None
    """None if no reading came since the last row."""
    setpoint_c: float | None
    drive: float
    """The mean applied from this row to the next."""
    ambient_c: float | None
    mode: str
    """The service's, "fault" (also for a lost sensor or plug), or "paused" (a window is open)."""
    span_s: float = 1.0
    """Until the next row, unless the service stopped."""
    low_c: float | None = None
    """With `high_c`, the schedule's bounds."""
    high_c: float | None = None
    power_w: float | None = None
    """The meter's mean from this row to the next."""
    price: float | None = None
    energy_kwh: float | None = None
    """With the next three, the zone's account so far."""
    cost: float | None = None
    starts: int | None = None
    discomfort_k_h: float | None = None
    sensors: Mapping[str, float] = MappingProxyType({})
    """The zone's "inner:NAME", and each "input:NAME" as a mean like `drive`, unless it is lost."""

    def stored(self) -> tuple[Any, ...]:
        return *self[:-1], msgspec.json.encode(self.sensors).decode() if self.sensors else None

    @classmethod
    def loaded(cls, values: Sequence[Any]) -> "Row":
        if len(values) < len(cls._fields):
            return cls(*values)
        return cls._make((*values[:-1], msgspec.json.decode(values[-1] or "{}")))


INSERT_ROW = f"INSERT INTO {{}} VALUES ({', '.join('?' * len(Row._fields))})"
INSERT_EVENT = "INSERT INTO events VALUES (?, ?, ?)"

_FORMAT_1 = """
CREATE TABLE IF NOT EXISTS samples (
    unix_s REAL, zone TEXT, temperature_c REAL, setpoint_c REAL, drive REAL,
    ambient_c REAL, mode TEXT
)"""
_ADDED_IN_FORMAT_2 = (
    *(f"{name} REAL" for name in ("low_c", "high_c", "power_w", "price", "energy_kwh", "cost")),
    "starts INTEGER",
    "discomfort_k_h REAL",
    "sensors TEXT",
)
_TABLES_OF_FORMAT_2 = (
    "CREATE INDEX samples_by_time ON samples (unix_s)",
    "CREATE TABLE events (unix_s REAL, kind TEXT, text TEXT)",
    "CREATE INDEX events_by_time ON events (unix_s)",
    f"""CREATE TABLE summaries (
        width_s, start_s, zone, first_s, last_s, span_s, rows, min_c, max_c, square_c2,
        {", ".join(MEANS)}, sensors, PRIMARY KEY (width_s, start_s, zone)
    ) WITHOUT ROWID""",
)

ERROR_C = """CASE WHEN coalesce(low_c, high_c) ISNULL THEN temperature_c - setpoint_c
    ELSE max(coalesce(low_c, -1e9) - temperature_c, temperature_c - coalesce(high_c, 1e9), 0) END"""
"""The distance from the setpoint or, under a schedule, from the bounds."""


def sensor_name(key: str) -> str:
    return key.partition(":")[2]


def entries(source: str | int) -> str:
    """SQL for the entries from :from_s until :to_s, of a table of rows or a width of summaries."""
    shared = f"{', '.join(MEANS)}, sensors"
    if isinstance(source, int):
        return f"""
            SELECT zone, first_s, last_s, span_s, rows, min_c, max_c, square_c2, {shared}
            FROM summaries WHERE width_s = {source} AND start_s >= :from_s AND start_s < :to_s"""
    return f"""
        SELECT zone, unix_s AS first_s, unix_s AS last_s, span_s, 1.0 AS rows,
            temperature_c AS min_c, temperature_c AS max_c,
            ({ERROR_C}) * ({ERROR_C}) AS square_c2, {shared}
        FROM {source} WHERE unix_s >= :from_s AND unix_s < :to_s"""


def merged(source: str) -> str:
    """SQL that merges `entries` into buckets of :width_s, with the columns of `summaries`."""
    means = (f"sum({c} * rows) / sum(rows * ({c} NOTNULL)) AS {c}" for c in ("square_c2", *MEANS))
    return f"""
        WITH entries AS (SELECT CAST(first_s / :width_s AS INTEGER) AS bucket, * FROM ({source})),
        each_sensor AS (
            SELECT bucket, zone, key, sum(value * rows) / sum(rows) AS mean
            FROM entries, json_each(sensors) WHERE sensors NOTNULL GROUP BY 1, 2, 3
        ),
        all_sensors AS (
            SELECT bucket, zone, json_group_object(key, mean) AS sensors
            FROM each_sensor GROUP BY 1, 2
        )
        SELECT :width_s AS width_s, bucket * :width_s AS start_s, zone, first_s, last_s, span_s,
            rows, min_c, max_c, square_c2, {", ".join(MEANS)}, sensors
        FROM (
            SELECT bucket, zone, min(first_s) AS first_s, max(last_s) AS last_s,
                max(span_s) AS span_s, sum(rows) AS rows, min(min_c) AS min_c, max(max_c) AS max_c,
                {", ".join(means)}
            FROM entries GROUP BY 1, 2
        ) LEFT JOIN all_sensors USING (bucket, zone)"""


def summarise(database: sqlite3.Connection, times_s: Iterable[float]) -> None:
    """Make the summaries afresh around these times: a widest one at once, so memory stays small."""
    widest_s = SUMMARY_WIDTHS_S[-1]
    spans_s: dict[float, tuple[float, float]] = {}
    for time_s in times_s:
        first_s, last_s = spans_s.get(time_s // widest_s, (time_s, time_s))
        spans_s[time_s // widest_s] = min(first_s, time_s), max(last_s, time_s)
    sources: list[str | int] = ["samples", *SUMMARY_WIDTHS_S]
    for source, width_s in zip(sources, SUMMARY_WIDTHS_S, strict=False):
        database.executemany(
            f"INSERT OR REPLACE INTO summaries {merged(entries(source))}",
            (
                {
                    "width_s": width_s,
                    "from_s": first_s - first_s % width_s,
                    "to_s": last_s - last_s % width_s + width_s,
                }
                for first_s, last_s in spans_s.values()
            ),
        )


def summarise_all(database: sqlite3.Connection) -> None:
    width_s = SUMMARY_WIDTHS_S[0]
    minutes = f"SELECT DISTINCT CAST(unix_s / {width_s} AS INTEGER) * {width_s} FROM samples"
    summarise(database, (time_s for (time_s,) in database.execute(minutes)))


def connect(path: Path, writing: bool = False) -> sqlite3.Connection:
    """For `writing`, the file is made or brought up to this format, whole or not at all."""
    if writing and not path.exists():
        path.touch()  # SQLite would deny the group writing, also to a reader's -wal and -shm files
    with ExitStack() as on_error:
        database = on_error.enter_context(closing(sqlite3.connect(path, check_same_thread=False)))
        if (version := format_of(database)) > FORMAT:
            raise InputError(
                f"{path} has format {version} and this release reads {FORMAT}; upgrade"
            )
        if writing:
            database.execute("PRAGMA journal_mode = WAL")
            if version < FORMAT:
                _migrate(database)
        on_error.pop_all()
    return database


def format_of(database: sqlite3.Connection) -> int:
    return database.execute("PRAGMA user_version").fetchone()[0]


def _migrate(database: sqlite3.Connection) -> None:
    with database:
        database.execute("BEGIN IMMEDIATE")
        database.execute(_FORMAT_1)
        for column in f"span_s REAL DEFAULT {_usual_span_s(database)}", *_ADDED_IN_FORMAT_2:
            database.execute(f"ALTER TABLE samples ADD COLUMN {column}")
        for statement in _TABLES_OF_FORMAT_2:
            database.execute(statement)
        summarise_all(database)
        database.execute(f"PRAGMA user_version = {FORMAT}")


def _usual_span_s(database: sqlite3.Connection) -> float:
    latest = database.execute("SELECT unix_s FROM samples ORDER BY rowid DESC LIMIT 1000")
    steps_s = [after - before for (after,), (before,) in pairwise(latest) if after > before]
    return statistics.median(steps_s or [1.0])
