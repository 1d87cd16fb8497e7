"""One zone's history as CSV, with the law, the model and the events that explain it."""

import csv
from datetime import UTC, datetime
from pathlib import Path
from typing import TextIO

from edge.errors import InputError
from edge.storage.history import (
    last_unix_s,
    read_events,
    read_history,
    recorded_zones,
    used_columns,
)
from edge.storage.history_format import UNSOUND, sensor_name
from edge.storage.labels import LABELS, with_events

ALWAYS = "time", "temperature_c", "setpoint_c", "drive", "ambient_c", "mode"
DECIMALS = 6


def write_csv(
    out: TextIO, path: Path, zone: str | None, last_s: float | None, local: bool = False
) -> None:
    """After the first six columns come only those that have a value."""
    since_unix_s = last_unix_s(path) - last_s if last_s else 0.0
    zones = recorded_zones(path, since_unix_s)
    zone = zone or next(iter(zones), "")
    if zone not in zones:
        known = f" It has rows for: {', '.join(zones)}." if zones else ""
        raise InputError(f"The history has no rows for that zone and time.{known}")
    fields, sensors = used_columns(path, zone, since_unix_s)
    events = read_events(path)
    own = (row for row in read_history(path, since_unix_s) if row.zone == zone)
    writer = csv.writer(out, lineterminator="\n")
    writer.writerow([*ALWAYS, *fields, *map(sensor_name, sensors), *(LABELS if events else ())])
    writer.writerows(
        (
            datetime.fromtimestamp(row.unix_s, None if local else UTC).isoformat(
                "T", "milliseconds"
            ),
            None if row.mode in UNSOUND else _rounded(row.temperature_c),
            _rounded(row.setpoint_c),
            _rounded(row.drive),
            _rounded(row.ambient_c),
            row.mode,
            *[_rounded(getattr(row, field)) for field in fields],
            *[_rounded(row.sensors.get(key)) for key in sensors],
            *(context if events else ()),
        )
        for row, context in with_events(own, events, since_unix_s)
    )


def _rounded(value: float | None) -> float | None:
    return value and round(value, DECIMALS)
