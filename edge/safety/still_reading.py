"""Tell a quiet probe on its setpoint from a frozen one, by fading the drive out."""

from edge.safety.probe.trust import PLATEAU_C
from edge.safety.side import Side

PATIENCE_LAGS, FADE_LAGS = 10.0, 30.0
"""The fade starts so slowly that a live reading changes by a digit, and by little more."""
FEWEST_REPEATS = 10
"""A node that reports only on change is silent, which is not the same as still."""
LEAST_GAIN = 1 / 4
"""Of the range: the least that full drive holds."""
VALVE_EXPONENT = 1.5
"""A drive of 0.1 may give 0.03, as an equal-percentage valve of rangeability 10 does."""
NOTICED = 0.9
"""Drive counts as withheld once less than this share of it is given."""


class StillReading:
    def __init__(self, side: Side) -> None:
        self.side = side
        self._faded = 0.0
        """From 0 to 1, how far through the fade it is."""
        self._effort = 0.0
        self._was_driven = False
        """Whether the effort before the reading stood still was such that its loss must show."""
        self._unexplained = False
        """Whether it has since stood through a fade's time, with too little drive for a fade."""

    @property
    def warning(self) -> str | None:
        name = self.side.table.name
        if self._share < NOTICED:
            return f"The drive of the zone {name} is limited until its reading changes."
        if self._unexplained:
            return f"The zone {name} has read the same since the drive fell. Is its sensor frozen?"
        return None

    @property
    def _share(self) -> float:
        return 1 - self._faded**2

    def limit(self, drive: float) -> float:
        return drive * self._share if self.side.sign * drive > 0 else drive

    def is_frozen(self, pace: float, active: bool, testing: bool) -> bool:
        """Call at each knot. True once a fade has ended that the weakest rig would have shown.

        A reading whose noise has stopped for as long needs no fade, and so no drive.
        """
        side = self.side
        patience_s, fade_s = PATIENCE_LAGS * side.lag_s, FADE_LAGS * side.lag_s
        still = side.unchanged_s > patience_s and side.noise.repeats >= FEWEST_REPEATS
        still &= all(abs(side.sign * side.lowest_c - c) > PLATEAU_C for c in side.table.plateaus_c)
        if not self._faded:
            self._effort = side.efforts.mean(patience_s) if still else 0.0
        if not still or side.unchanged_s <= patience_s + side.knot_s:
            before = side.efforts.mean(patience_s, patience_s) if still else 0.0
            self._was_driven = self._telling(pace, before)
        outlasted = still and side.unchanged_s > patience_s + fade_s
        self._unexplained = self._was_driven and outlasted and not self._telling(pace, self._effort)
        fading = active and not testing and still and self._telling(pace, self._effort)
        self._faded = self._faded + side.knot_s / fade_s if fading else 0.0
        return self._faded >= 1 or (active and outlasted and side.noise.stopped)

    def _telling(self, pace: float, effort: float) -> bool:
        """Whether fading this effort out would move the weakest rig's reading. ∫(t/T)² dt = T/3."""
        side = self.side
        rate = max(side.slowest_rate, pace) / 4
        reach_c = min(rate * FADE_LAGS * side.lag_s / 3, LEAST_GAIN * side.table.range_c)
        return reach_c * max(effort, 0.0) ** VALVE_EXPONENT >= 2 * side.scatter_c
