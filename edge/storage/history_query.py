"""Answer a chart's question: the rows of a span or, where they are too many, buckets of them.

SQLite does the work, and holds neither Python's lock nor the writer's meanwhile.
"""

import math
import sqlite3
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import msgspec

from edge.messages import Event, HistoryQuery, Past
from edge.storage.history_format import (
    INSERT_ROW,
    MEANS,
    SUMMARY_WIDTHS_S,
    Row,
    entries,
    merged,
    sensor_name,
)
from edge.storage.labels import LABELS, Moment, with_events

MAX_EVENTS = 200
GAP_SPANS = 2.5
"""Rows further apart than this many of their spans have a gap between them. Ticks jitter."""
DECIMALS = 5


def answer(
    database: sqlite3.Connection, query: HistoryQuery, rows: Sequence[Row], events: Sequence[Event]
) -> Past:
    """`rows` and `events` were still to be written before this call. Some may have been since."""
    database.row_factory = sqlite3.Row
    database.execute("PRAGMA temp_store = MEMORY")
    database.execute("BEGIN")
    _add_waiting(database, rows)
    span = {"zone": query.zone, "from_s": query.from_unix_s, "to_s": query.to_unix_s}
    found = _select(
        database, f"{_of_zone('samples')} ORDER BY first_s LIMIT {query.most + 1}", span
    )
    bucket_s, next_unix_s = 0.0, None
    if len(found) > query.most and query.samples:
        next_unix_s = found.pop()["first_s"]
    elif len(found) > query.most:
        bucket_s, found = _buckets(database, span | {"from_s": found[0]["first_s"]}, query.most)
    scored = [entry for entry in found if entry["square_c2"] is not None]
    square_c2 = sum(entry["square_c2"] * entry["rows"] for entry in scored)
    moments = [Moment((e["first_s"] + e["last_s"]) / 2, e["mode"] or "") for e in found]
    span_s = query.from_unix_s, next_unix_s or query.to_unix_s
    ranked = _ranked_events(database, *span_s, events)
    return Past(
        bucket_s=bucket_s,
        unix_s=[moment.unix_s for moment in moments],
        columns=_columns(found, (*MEANS, "min_c", "max_c") if bucket_s else MEANS),
        modes=[moment.mode for moment in moments],
        labels=_labels(database, moments, *span_s, events) if query.samples else {},
        gaps=[
            (before["last_s"], after["first_s"])
            for before, after in pairwise(found)
            if after["first_s"] - before["last_s"] > GAP_SPANS * before["span_s"]
        ],
        events=sorted(ranked[-MAX_EVENTS:], key=lambda event: event.unix_s),
        more_events=len(ranked) > MAX_EVENTS,
        rms_c=math.sqrt(square_c2 / sum(entry["rows"] for entry in scored)) if scored else None,
        next_unix_s=next_unix_s,
    )


def _add_waiting(database: sqlite3.Connection, rows: Sequence[Row]) -> None:
    database.execute("CREATE TEMP TABLE waiting AS SELECT * FROM samples LIMIT 0")
    database.executemany(INSERT_ROW.format("waiting"), map(Row.stored, rows))
    database.execute(
        "DELETE FROM waiting WHERE EXISTS "
        "(SELECT 1 FROM samples WHERE unix_s = waiting.unix_s AND zone = waiting.zone)"
    )
    database.execute("CREATE INDEX waiting_by_time ON waiting (unix_s)")


def _of_zone(source: str | int) -> str:
    return f"{entries(source)} AND zone = :zone UNION ALL {entries('waiting')} AND zone = :zone"


def _select(database: sqlite3.Connection, sql: str, values: dict[str, Any]) -> list[sqlite3.Row]:
    """In order of time, each with the mode of its last row."""
    modes = (
        f"(SELECT mode FROM {table} WHERE unix_s = last_s AND zone = :zone)"
        for table in ("samples", "waiting")
    )
    whole = f"SELECT *, coalesce({', '.join(modes)}) AS mode FROM ({sql}) ORDER BY first_s"
    return database.execute(whole, values).fetchall()


def _buckets(
    database: sqlite3.Connection, span: dict[str, Any], most: int
) -> tuple[float, list[sqlite3.Row]]:
    """From the widest summaries that give at least half as many. Their edges are multiples of
    their width, so a chart that moves on keeps its shape."""
    latest = (
        f"SELECT max(unix_s) AS t FROM {t} WHERE unix_s < :to_s" for t in ("samples", "waiting")
    )
    (last_s,) = database.execute(f"SELECT max(t) FROM ({' UNION '.join(latest)})", span).fetchone()
    least_s = max((last_s - span["from_s"]) / max(most - 2, 0.5), 1e-3)
    summary_s = max((s for s in SUMMARY_WIDTHS_S if s <= 2 * least_s), default=None)
    unit_s = summary_s or 2.0 ** math.floor(math.log2(least_s) - 2)
    width_s = math.ceil(least_s / unit_s) * unit_s
    span = span | {"width_s": width_s, "from_s": span["from_s"] - span["from_s"] % unit_s}
    return width_s, _select(database, merged(_of_zone(summary_s or "samples")), span)


def _columns(found: list[sqlite3.Row], names: Sequence[str]) -> dict[str, list[float | None]]:
    columns = {name: [entry[name] for entry in found] for name in names}
    sensors = [msgspec.json.decode(entry["sensors"] or "{}") for entry in found]
    for key in sorted({key for values in sensors for key in values}):
        columns[f"sensor:{sensor_name(key)}"] = [values.get(key) for values in sensors]
    return {
        name: [value and round(value, DECIMALS) for value in column]
        for name, column in columns.items()
        if any(value is not None for value in column)
    }


def _labels(
    database: sqlite3.Connection,
    moments: list[Moment],
    from_s: float,
    to_s: float,
    waiting: Sequence[Event],
) -> dict[str, list[str | None]]:
    stored = database.execute(
        "SELECT max(unix_s), kind, text FROM events "
        "WHERE unix_s < :from_s AND kind IN ('law', 'model') GROUP BY kind "
        "UNION ALL SELECT * FROM events WHERE unix_s >= :from_s AND unix_s < :to_s",
        {"from_s": from_s, "to_s": to_s},
    )
    events = [*(Event(*values) for values in stored), *(e for e in waiting if e.unix_s < to_s)]
    rows = [labels for _, labels in with_events(moments, dict.fromkeys(events), from_s)]
    return {name: [row[index] for row in rows] for index, name in enumerate(LABELS)}


def _ranked_events(
    database: sqlite3.Connection, from_s: float, to_s: float, waiting: Sequence[Event]
) -> list[Event]:
    """Those most worth showing come last: the latest, and then the faults."""
    stored = database.execute(
        "SELECT * FROM events WHERE unix_s >= ? AND unix_s < ? "
        "ORDER BY kind = 'fault' DESC, rowid DESC LIMIT ?",
        (from_s, to_s, MAX_EVENTS + 1),
    )
    events = [Event(*values) for values in stored][::-1]
    events += [event for event in waiting if from_s <= event.unix_s < to_s]
    return sorted(dict.fromkeys(events), key=lambda event: event.kind == "fault")
