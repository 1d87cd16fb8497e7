"""Readings that a loose probe could not give. It only relaxes to the air: dy/dt = (air - y)/τ."""

import math

from edge.safety.probe.facts import AIR_C, GUST_C, SLOWEST_PROBE_S, WEATHER_C_PER_S
from edge.safety.side import Side

SIGMAS = 4.0
"""Of the sensor's noise, which one sample in 30,000 passes."""
KEPT_SHARE, MEMORY_LAGS = 1 / 2, 8.0
"""A climb keeps its pace if it gains this share of what the drive of so many lags should give."""


class Standing:
    """The reading stays above any air for longer than the slowest probe could."""

    def __init__(self, side: Side) -> None:
        self.marked = False
        """Whether the envelope has just started afresh from the reading."""
        self._side, self._air_c = side, max(side.sign * air_c for air_c in AIR_C)
        self._envelope_c = math.inf
        """The most that a probe could read which has been loose since the mark."""

    def advance(self, neighbour_c: float) -> bool:
        """Call at each tick. A reading that repeats may be frozen, and so shows nothing."""
        side, air_c = self._side, max(self._air_c, neighbour_c)
        error_c = side.step_c + SIGMAS * side.noise.sigma_c
        kept = math.exp(-side.elapsed_s / SLOWEST_PROBE_S)
        self._envelope_c = envelope_c = air_c + max(self._envelope_c - air_c, 0.0) * kept
        changed = not side.unchanged_s
        stands = changed and side.lowest_c - error_c > envelope_c
        below = side.lowest_c + error_c < envelope_c or envelope_c == air_c
        self.marked = stands or (changed and below)
        if self.marked:
            self._envelope_c = side.lowest_c + error_c
        return stands


class Climb:
    """The reading bends upwards under drive, and then keeps its pace."""

    def __init__(self, side: Side) -> None:
        self.bent = self.kept = False
        self.begun = False
        """Whether this direction has answered in this job. Until then it has no pace to keep."""
        self.peak_c = 0.0
        """The most that the excess has grown by since the last evidence."""
        self._side = side
        self._relaxing = math.inf
        """The steepest that a loose probe could be rising: its slope can only decay."""
        self._excess_c = self._trusted_excess_c = 0.0
        """Page's cumulative sum of the rise that relaxing and the weather do not explain."""
        self._from_c, self._due_c, self._bent_s = math.inf, 0.0, -math.inf
        """The reading at the last evidence, and what it must have gained to keep its pace."""

    def advance(self, holding: float, pace: float, neighbour: tuple[float, float]) -> None:
        """Call at each knot. `neighbour` is the highest reading and slope of any other zone."""
        side, (neighbour_c, neighbour_slope) = self._side, neighbour
        if side.age_s < side.lag_s / 2:
            return
        self._sum_excess(neighbour_slope)
        due = KEPT_SHARE * pace * (side.efforts.mean(side.knot_s) - holding)
        due += neighbour_slope * (neighbour_c > side.smooth_c + GUST_C)
        self._due_c *= math.exp(-side.knot_s / (MEMORY_LAGS * side.lag_s + side.cycle_s))
        self._due_c += due * side.knot_s
        gained = side.smooth_c - self._from_c > max(self._due_c, side.scatter_c)
        self.kept = self.begun and gained and pace * side.most_effort > 0

    def trust(self, anew: bool) -> None:
        """Unless `anew`, the gain goes on counting from where it was."""
        self._from_c = self._side.smooth_c if anew else self._from_c
        self._due_c, self.peak_c, self._trusted_excess_c = 0.0, 0.0, self._excess_c

    def _sum_excess(self, neighbour_slope: float) -> None:
        """After a bend the sum rests for a lag, so that one rise is not counted twice."""
        side = self._side
        steepest = max(side.slope + SIGMAS * side.knot_sigma_c / side.lag_s, 0.0)
        pushed = side.most_effort > 0 and side.time_s > self._bent_s + side.lag_s
        self._relaxing = min(max(self._relaxing, neighbour_slope) if pushed else math.inf, steepest)
        explained_c = (max(self._relaxing, neighbour_slope) + WEATHER_C_PER_S) * side.knot_s
        self._excess_c = max(self._excess_c + side.change_c - explained_c, 0.0) * pushed
        self._trusted_excess_c = min(self._trusted_excess_c, self._excess_c)
        self.peak_c = max(self.peak_c, self._excess_c - self._trusted_excess_c)
        self.bent = self._excess_c > GUST_C + side.scatter_c + 1.5 * SIGMAS * side.knot_sigma_c
        self._bent_s = side.time_s if self.bent else self._bent_s
