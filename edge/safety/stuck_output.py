"""Tell an output that is stuck on from the sun, by dropping the enable line as a test.

With no drive asked for, the line changes nothing unless an output conducts by itself. So the fault
latches only if the reading bends down as the line drops, up as it returns, and down again.
"""

from edge.safety.bend import Bend
from edge.safety.side import Side, foremost
from edge.safety.trip import runaway

RISE_SHARE = 1 / 20
"""Of the range. An unbidden rise that is this much more than evident starts a test."""
OPPOSED = 0.8
"""The share of its full drive that an opposite output must be asked for meanwhile."""
STAGE_LAGS = 3.0
BENDS = -1, 1, -1
ALIKE = 1 / 3
"""The least that each bend must change the slope by, as a share of the unbidden slope."""


class StuckOutput:
    def __init__(self, side: Side, neighbours: list[Side], can_cut: bool) -> None:
        self._side, self._neighbours, self._can_cut = side, neighbours, can_cut
        self._rise_c = self._idle_s = self._opposed_s = self._unbidden_slope = 0.0
        self._stage: int | None = None
        """None outside a test; -1 while every drive comes to rest; then an index into `BENDS`."""
        self._bend: Bend | None = None
        self._tests = 0
        """Since the zone was last short of its setpoint. Each doubles the rise for the next."""

    @property
    def testing(self) -> bool:
        return self._stage is not None

    @property
    def cutting(self) -> bool:
        return self._stage in (0, 2)

    @property
    def warning(self) -> str | None:
        if self._rise_c < self._enough_c and not self.testing:
            return None
        way = "warmer" if self._side.sign > 0 else "colder"
        mend = "It is being tested." if self._can_cut else "Look for an output that is stuck on."
        return f"The zone {self._side.table.name} gets {way} with no drive to explain it. {mend}"

    def check(self, active: bool, driven: bool, asked: float) -> None:
        """`driven` is whether any output of any zone was given a drive.

        `asked` is what the zone's law wants.
        """
        side = self._side
        self._idle_s = 0.0 if driven else self._idle_s + side.elapsed_s
        if not active:
            self._end()
        if not side.knot_s:
            return
        if self._stage is None:
            self._sum_rise(asked if active else None)
        elif self._bend is None:
            if self._idle_s >= 2 * side.lag_s:
                self._begin(0)
                self._unbidden_slope = max(side.slope, 0.0)
        else:
            self._judge(self._stage, self._bend)

    @property
    def _enough_c(self) -> float:
        return self._side.evident_c + RISE_SHARE * self._side.table.range_c * 2**self._tests

    def _sum_rise(self, asked: float | None) -> None:
        """A one-sided cumulative sum of the rise past the setpoint, beyond the stated load's.

        It waits a lag for the opposite output to act. A zone that is behind another may be warmed
        by that one.
        """
        side = self._side
        past = side.setpoint_c is None or side.smooth_c > side.setpoint_c
        opposed = asked is not None and side.sign * (asked - OPPOSED * side.opposite_drive) <= 0
        self._opposed_s = self._opposed_s + side.knot_s if opposed else 0.0
        if not past:
            self._tests = 0
        ahead = side.smooth_c > foremost(side.sign, self._neighbours)[0]
        if past and ahead and self._opposed_s > side.lag_s and side.most_effort <= 0:
            explained_c = side.knot_s * side.slowest_rate / 4 * side.table.outside_load
            self._rise_c = max(0.0, self._rise_c + side.change_c - explained_c)
        else:
            self._rise_c = 0.0
        if self._can_cut and self._rise_c >= self._enough_c:
            self._stage, self._tests = -1, self._tests + 1

    def _judge(self, stage: int, bend: Bend) -> None:
        side = self._side
        moved_c = BENDS[stage] * bend.advance()
        if moved_c >= max(side.evident_c, ALIKE * self._unbidden_slope * bend.age_s):
            if stage == len(BENDS) - 1:
                raise runaway(side.table.name, side.sign > 0)
            if bend.age_s >= 2 * side.lag_s:
                self._begin(stage + 1)
        elif bend.age_s >= STAGE_LAGS * side.lag_s:
            self._end()

    def _begin(self, stage: int) -> None:
        self._stage, self._bend = stage, Bend(self._side, self._side.lag_s)

    def _end(self) -> None:
        self._stage, self._bend, self._rise_c = None, None, 0.0
