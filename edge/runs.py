"""The record of a program's run: as it is stored and sent, in words, and as CSV."""

import csv
import io
from collections.abc import Iterable
from datetime import datetime, tzinfo
from typing import Literal

from msgspec import Struct, structs

from edge.durations import in_words
from edge.spreadsheets import as_text

RunEnding = Literal["finished", "stalled", "fault", "stopped"]


class RunRecord(Struct, frozen=True, kw_only=True):
    program: str
    zones: tuple[str, ...]
    began_unix_s: float
    ended_unix_s: float
    ending: RunEnding
    met: bool
    """It came to its end with no step skipped, and kept within `tolerance_c`."""
    peak_c: float
    wanted_peak_c: float | None
    """The highest setpoint. None if every step had a fixed drive."""
    worst_c: float
    """The largest deviation, reading less setpoint."""
    worst_step: int | None
    tolerance_c: float
    skips: int
    energy_kwh: float | None
    cost: float | None
    currency: str

    @property
    def words(self) -> str:
        wanted = "" if self.wanted_peak_c is None else f", for {self.wanted_peak_c:.1f} °C"
        side = "low" if self.worst_c < 0 else "high"
        sentences = [
            "It met its profile." if self.met else "It did not meet its profile.",
            self.skips and "Steps were skipped.",
            f"It peaked at {self.peak_c:.1f} °C{wanted}.",
            self.worst_step
            and f"At worst it was {abs(self.worst_c):.3g} K {side}, in step {self.worst_step}, "
            f"where {self.tolerance_c:.3g} K is allowed.",
            f"It took {in_words(self.ended_unix_s - self.began_unix_s)}{self._spent}.",
        ]
        return " ".join(sentence for sentence in sentences if sentence)

    @property
    def _spent(self) -> str:
        energy = "" if self.energy_kwh is None else f" and {self.energy_kwh:.3g} kWh"
        cost = "" if self.cost is None else f", at a cost of {self.cost:.2f} {self.currency}"
        return energy + cost.rstrip()


def runs_csv(records: Iterable[RunRecord], zone: tzinfo | None) -> str:
    """The local times have no offset, as spreadsheets want. A `zone` of None is this machine's."""
    writer = csv.writer(text := io.StringIO(), lineterminator="\n")
    writer.writerow(["began", "ended", *RunRecord.__struct_fields__])
    for record in records:
        times_s = record.began_unix_s, record.ended_unix_s
        local = (f"{datetime.fromtimestamp(s, zone):%Y-%m-%d %H:%M:%S}" for s in times_s)
        values = (", ".join(v) if isinstance(v, tuple) else v for v in structs.astuple(record))
        writer.writerow([*local, *(as_text(v) if isinstance(v, str) else v for v in values)])
    return text.getvalue()
