"""What the probe guard keeps for each direction of a zone."""

import math

from edge.config.rig import Rig
from edge.safety.probe.bound import Bound
from edge.safety.probe.evidence import Climb, Standing
from edge.safety.probe.facts import Facts, facts_of
from edge.safety.side import Side

HARD, SLIGHT = 0.9, 0.1
"""A law that asks for more than the first holds nothing, and less than the second moves nothing."""


class Direction:
    def __init__(self, side: Side, facts: Facts) -> None:
        self.side, self.policy = side, facts.policy
        self.bound, self.standing, self.climb = Bound(side, facts), Standing(side), Climb(side)
        self.asked = 0.0
        """The recent mean of the law's effort, or zero as soon as the law has stopped."""
        self._idle_s = 0.0
        self.hard = False
        """Whether the law asks for nearly all that there is."""
        self.highest_c = -math.inf
        """The highest reading in this job."""
        self.futile_s = 0.0
        """The time at full drive for which the zone has been short of its setpoint."""

    @property
    def dropped(self) -> bool:
        return self.side.smooth_c < self.highest_c - 2 * self.bound.band_c

    @property
    def holds(self) -> bool:
        """Whether the law has the reading at its setpoint, with drive to spare."""
        return self.side.at_setpoint and self.asked < HARD

    def ask(self, drive: float) -> None:
        side, effort = self.side, self.side.effort_of(drive)
        share = min(side.elapsed_s / (2 * side.lag_s + side.cycle_s), 1.0)
        self.asked += share * (effort - self.asked)
        self._idle_s = 0.0 if effort else self._idle_s + side.elapsed_s
        if self._idle_s > side.lag_s / 2 + side.cycle_s:
            self.asked = 0.0
        self.hard = self.asked > HARD or (effort > HARD and not side.cycle_s)

    def count_futility(self) -> None:
        """Call at each knot. A fall counts double, and a gain as `respond_s` promises a quarter."""
        side = self.side
        self.highest_c = max(self.highest_c, side.smooth_c)
        if self.asked < SLIGHT or self.holds:
            self.futile_s = 0.0
        else:
            gain = side.readings.slope(side.table.respond_s) / side.slowest_rate
            self.futile_s += side.knot_s * self.asked * min(max(1 - 2 * gain, 1 / 4), 2)


def directions_of(rig: Rig, sides: list[Side]) -> list[Direction]:
    return [Direction(side, facts_of(rig, side.zone, side.sign > 0)) for side in sides]
