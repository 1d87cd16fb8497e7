"""A stretch of one zone's history, row by row."""

import csv
import io
from bisect import bisect_left
from dataclasses import dataclass
from datetime import UTC, datetime
from os import PathLike
from pathlib import Path

from msgspec import structs

from edge.client.link import Link
from edge.files import write_atomically
from edge.messages import MAX_POINTS, Event, HistoryQuery
from edge.storage.history_format import UNSOUND


@dataclass(frozen=True, repr=False)
class Recording:
    unix_s: list[float]
    columns: dict[str, list[float | None]]
    """temperature_c, setpoint_c, drive, and whatever else the rig measures. None is no value."""
    modes: list[str]
    events: list[Event]

    def __len__(self) -> int:
        return len(self.unix_s)

    def __repr__(self) -> str:
        return f"<Recording of {len(self)} rows: {', '.join(self.columns)}>"

    def to_csv(self, path: str | PathLike[str]) -> None:
        """As `thermedge fit` reads it. During a fault, the temperature is left out."""
        readings = zip(self.columns.get("temperature_c", ()), self.modes, strict=True)
        sound_c = [None if mode in UNSOUND else value_c for value_c, mode in readings]
        columns = self.columns | {"temperature_c": sound_c}
        times = [datetime.fromtimestamp(unix_s, UTC) for unix_s in self.unix_s]
        stamps = [time.isoformat(timespec="milliseconds") for time in times]
        writer = csv.writer(text := io.StringIO(), lineterminator="\n")
        writer.writerow(
            ["time", *(name.removeprefix("sensor:") for name in columns), "mode", "events"]
        )
        writer.writerows(
            zip(stamps, *columns.values(), self.modes, self._events_by_row(), strict=True)
        )
        write_atomically(Path(path), text.getvalue().encode())

    def _events_by_row(self) -> list[str]:
        """Each at the first row after it, or else at the last."""
        happened: list[list[str]] = [[] for _ in self.unix_s]
        for event in self.events if happened else ():
            row = min(bisect_left(self.unix_s, event.unix_s), len(happened) - 1)
            happened[row].append(f"{event.kind}: {event.text}")
        return [" | ".join(texts) for texts in happened]


def fetch(link: Link, zone: str, from_unix_s: float, to_unix_s: float) -> Recording:
    query = HistoryQuery(
        zone=zone, from_unix_s=from_unix_s, to_unix_s=to_unix_s, most=MAX_POINTS, samples=True
    )
    pages = [link.history(query)]
    while (next_unix_s := pages[-1].next_unix_s) is not None:
        pages.append(link.history(structs.replace(query, from_unix_s=next_unix_s)))
    columns = {
        name: [v for page in pages for v in page.columns.get(name) or [None] * len(page.unix_s)]
        for name in dict.fromkeys(name for page in pages for name in page.columns)
    }
    return Recording(
        [unix_s for page in pages for unix_s in page.unix_s],
        columns,
        [mode for page in pages for mode in page.modes],
        list(dict.fromkeys(event for page in pages for event in page.events)),
    )
