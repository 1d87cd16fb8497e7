"""One zone's history as CSV, with the law, the model and the events that explain it."""

import csv
import itertools
from collections import deque
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, TextIO

from edge.errors import InputError
from edge.messages import Event
from edge.storage.history import last_unix_s, read_events, read_history, used_columns
from edge.storage.history_format import UNSOUND, Row, sensor_name

ALWAYS = "time", "temperature_c", "setpoint_c", "drive", "ambient_c", "mode"
FROM_EVENTS = "law", "model", "events"
ROWS_TO_FIND_A_ZONE = 100
DECIMALS = 6


def write_csv(out: TextIO, path: Path, zone: str | None, last_s: float | None) -> None:
    """After the first six columns come only those that have a value."""
    since_unix_s = last_unix_s(path) - last_s if last_s else 0.0
    rows = read_history(path, since_unix_s)
    found = (row for row in itertools.islice(rows, ROWS_TO_FIND_A_ZONE) if zone in (None, row.zone))
    if (first := next(found, None)) is None:
        raise InputError("The history has no rows for that zone and time.")
    fields, sensors = used_columns(path, first.zone, since_unix_s)
    events = read_events(path)
    own = (row for row in itertools.chain([first], rows) if row.zone == first.zone)
    writer = csv.writer(out, lineterminator="\n")
    writer.writerow(
        [*ALWAYS, *fields, *map(sensor_name, sensors), *(FROM_EVENTS if events else ())]
    )
    writer.writerows(
        (
            datetime.fromtimestamp(row.unix_s, UTC).isoformat(timespec="milliseconds"),
            None if row.mode in UNSOUND else _rounded(row.temperature_c),
            _rounded(row.setpoint_c),
            _rounded(row.drive),
            _rounded(row.ambient_c),
            row.mode,
            *[_rounded(getattr(row, field)) for field in fields],
            *[_rounded(row.sensors.get(key)) for key in sensors],
            *(context if events else ()),
        )
        for row, context in _with_events(own, events, since_unix_s)
    )


def _with_events(
    rows: Iterable[Row], events: Iterable[Event], since_unix_s: float
) -> Iterator[tuple[Row, tuple[Any, ...]]]:
    """Each row with the law and the model then, and what happened since the row before.

    The last row also takes what happened after it.
    """
    waiting = deque(sorted(events, key=lambda event: event.unix_s))
    latest: dict[str, str] = {}
    for row, following in itertools.pairwise(itertools.chain(rows, [None])):
        assert row
        happened = []
        while waiting and (following is None or waiting[0].unix_s <= row.unix_s):
            event = waiting.popleft()
            latest[event.kind] = event.text
            if event.kind not in ("law", "model", "mode") and event.unix_s >= since_unix_s:
                happened.append(f"{event.kind}: {event.text}")
        law = _as_text(latest.get("law")) if row.mode == "on" else None
        yield row, (law, _as_text(latest.get("model")), " | ".join(happened))


def _rounded(value: float | None) -> float | None:
    return value and round(value, DECIMALS)


def _as_text(name: str | None) -> str | None:
    """A spreadsheet would run a law's file name as a formula, if it began like one."""
    return name and "'" * (name[0] in "=+-@") + name
