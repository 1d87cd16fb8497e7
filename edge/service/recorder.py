"""Turn ticks into rows of history."""

import functools
import math
from collections.abc import Sequence

from edge.config.rig import Rig
from edge.safety.view import View
from edge.storage.history import History
from edge.storage.history_format import UNSOUND, Row

ROWS_IN_A_RESPONSE = 90
CLOCK_STEP_S = 5.0


class Recorder:
    """Rows are spaced by monotonic time, so a small correction of the wall clock leaves no kink."""

    def __init__(self, rig: Rig, history: History) -> None:
        self._history = history
        self._zones = rig.zone_names
        self._interval_s = min(zone.respond_s for zone in rig.zones) / ROWS_IN_A_RESPONSE
        self._offset_s = -math.inf
        self._open: list[Row] = []
        self._ticks = 0
        self._given = [0.0] * len(self._zones)
        self._heard = [False] * len(self._zones)

    def add(
        self,
        view: View,
        unix_s: float,
        ticks_s: tuple[float, float],
        applied: Sequence[float],
        setpoints_c: Sequence[float | None],
        mode: str,
    ) -> None:
        """`ticks_s` has the tick and the law's period, which a row's interval divides."""
        self._ticks += 1
        self._given = [given + drive for given, drive in zip(self._given, applied, strict=True)]
        self._heard = [was or now for was, now in zip(self._heard, view.fresh, strict=True)]
        if self._open and self._ticks < _ticks_in_a_row(self._interval_s, *ticks_s):
            return
        closed = [
            row._replace(drive=given / self._ticks, mode=mode if mode in UNSOUND else row.mode)
            for row, given in zip(self._open, self._given, strict=False)
        ]
        self._history.add(view.time_s, closed)
        if abs(unix_s - view.time_s - self._offset_s) > CLOCK_STEP_S:
            self._offset_s = unix_s - view.time_s
        zones = zip(self._zones, view.temperatures_c, self._heard, setpoints_c, strict=True)
        self._open = [
            Row(
                view.time_s + self._offset_s,
                name,
                c if heard else None,
                aim_c,
                0,
                view.ambient_c,
                mode,
            )
            for name, c, heard, aim_c in zones
        ]
        self._ticks, self._given, self._heard = 0, [0.0] * len(applied), [False] * len(applied)


@functools.cache
def _ticks_in_a_row(interval_s: float, tick_s: float, period_s: float) -> int:
    most, in_a_period = max(round(interval_s / tick_s), 1), round(period_s / tick_s)
    return max(n for n in range(1, most + 1) if in_a_period == 1 or in_a_period % n == 0)
