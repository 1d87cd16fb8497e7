"""A stretch of one zone's history, row by row."""

import csv
import io
from dataclasses import dataclass, field
from datetime import UTC, datetime
from os import PathLike
from pathlib import Path
from typing import Any

from msgspec import structs

from edge.client.link import Link
from edge.files import write_atomically
from edge.messages import MAX_POINTS, Event, HistoryQuery
from edge.spreadsheets import as_text
from edge.storage.history_format import UNSOUND


@dataclass(frozen=True, repr=False)
class Recording:
    unix_s: list[float]
    columns: dict[str, list[float | None]]
    """temperature_c, setpoint_c, drive, and whatever else the rig measures. None is no value."""
    modes: list[str]
    events: list[Event]
    labels: dict[str, list[str | None]] = field(default_factory=dict)
    """Each row's law and model, and the events since the row before."""

    def __len__(self) -> int:
        return len(self.unix_s)

    def __repr__(self) -> str:
        return f"<Recording of {len(self)} rows: {', '.join(self.columns)}>"

    def to_csv(self, path: str | PathLike[str]) -> None:
        """As `thermedge fit` reads it. During a fault, the temperature is left out."""
        read_c = self.columns.get("temperature_c", [None] * len(self))
        readings = zip(read_c, self.modes, strict=True)
        sound_c = [None if mode in UNSOUND else value_c for value_c, mode in readings]
        columns = self.columns | {"temperature_c": sound_c}
        times = [datetime.fromtimestamp(unix_s, UTC) for unix_s in self.unix_s]
        stamps = [time.isoformat(timespec="milliseconds") for time in times]
        writer = csv.writer(text := io.StringIO(), lineterminator="\n")
        texts = {"mode": self.modes} | self.labels
        names = ["time", *(name.removeprefix("sensor:") for name in columns), *texts]
        writer.writerow(map(as_text, names))
        cells = [map(as_text, column) for column in texts.values()]
        writer.writerows(zip(stamps, *columns.values(), *cells, strict=True))
        write_atomically(Path(path), text.getvalue().encode())


def fetch(link: Link, zone: str, from_unix_s: float, to_unix_s: float) -> Recording:
    query = HistoryQuery(
        zone=zone, from_unix_s=from_unix_s, to_unix_s=to_unix_s, most=MAX_POINTS, samples=True
    )
    pages = [link.history(query)]
    while (next_unix_s := pages[-1].next_unix_s) is not None:
        pages.append(link.history(structs.replace(query, from_unix_s=next_unix_s)))
    counts = [len(page.unix_s) for page in pages]
    return Recording(
        [unix_s for page in pages for unix_s in page.unix_s],
        _joined([page.columns for page in pages], counts),
        [mode for page in pages for mode in page.modes],
        list(dict.fromkeys(event for page in pages for event in page.events)),
        _joined([page.labels for page in pages], counts),
    )


def _joined(tables: list[dict[str, list[Any]]], counts: list[int]) -> dict[str, list[Any]]:
    """A page leaves out a column in which it has no value."""
    pages = list(zip(tables, counts, strict=True))
    return {
        name: [value for table, count in pages for value in table.get(name) or [None] * count]
        for name in dict.fromkeys(name for table in tables for name in table)
    }
