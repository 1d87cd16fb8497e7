"""Follow the program that runs, and make its record once it has ended, however that came about."""

import secrets
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from edge.config.rig import Rig
from edge.runs import RunEnding, RunRecord
from edge.service.program import Run
from edge.service.scoring import charge, conclude, score
from edge.storage.runs import append_run
from edge.storage.state import Place


class RunLog:
    def __init__(
        self, place: Place | None, path: Path, later: Callable[[Callable[[], None]], None]
    ) -> None:
        """`place` is the one that was saved, before anything has had the chance to drop it.
        `later` runs a job away from the tick."""
        self.stamp = secrets.token_hex(4)
        """It changes once there is a new record to read."""
        self._place, self._path, self._later = place, path, later

    def count(
        self,
        run: Run,
        unix_s: float,
        elapsed_s: float,
        zones: Sequence[tuple[float, float | None]],
        price: float | None,
    ) -> None:
        """`zones` has the temperature and the power of each that is on and in the program."""
        score(run, unix_s, [value_c for value_c, _ in zones])
        if run.place.tally:
            charge(run.place.tally, elapsed_s, [power_w for _, power_w in zones], price)

    def follow(self, place: Place | None, rig: Rig, ending: RunEnding) -> RunRecord | None:
        """The record of the last run, if `place` is no longer its own."""
        last, self._place = self._place, place
        record = conclude(last, rig, ending) if last and last is not place else None
        if record:
            self._later(partial(self._write, record))
        return record

    def _write(self, record: RunRecord) -> None:
        append_run(self._path, record)
        self.stamp = secrets.token_hex(4)
