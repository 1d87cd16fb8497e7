"""Tell a quiet probe on its setpoint from a frozen one, by fading the drive out."""

from edge.safety.bound import LEAST_GAIN, Bound

PATIENCE_LAGS, FADE_LAGS = 10.0, 30.0
"""The fade starts so slowly that a live reading changes by a digit, and by little more."""
FEWEST_REPEATS = 10
"""A node that reports only on change is silent, which is not the same as still."""


class StillReading:
    def __init__(self) -> None:
        self._faded = 0.0
        """From 0 to 1, how far through the fade it is."""
        self._effort = 0.0
        self._was_driven = False
        """Whether the effort before the reading stood still was such that its loss must show."""
        self.unexplained = False
        """Whether it has since stood through a fade's time. With no drive, no fade can test it."""

    @property
    def share(self) -> float:
        """Of the law's drive that may be applied."""
        return 1 - self._faded**2

    def is_frozen(self, bound: Bound, active: bool, testing: bool) -> bool:
        """Call at each knot. True once a fade has ended that the weakest rig would have shown.

        A reading whose noise has stopped for as long needs no fade, and so no drive.
        """
        side = bound.side
        patience_s, fade_s = PATIENCE_LAGS * side.lag_s, FADE_LAGS * side.lag_s
        still = side.unchanged_s > patience_s and side.noise.repeats >= FEWEST_REPEATS
        if not self._faded:
            self._effort = side.efforts.mean(patience_s) if still else 0.0
        if not still or side.unchanged_s <= patience_s + side.knot_s:
            self._was_driven = still and _telling(bound, side.efforts.mean(patience_s, patience_s))
        outlasted = side.unchanged_s > patience_s + fade_s
        self.unexplained = self._was_driven and outlasted
        fading = active and not testing and still and _telling(bound, self._effort)
        self._faded = self._faded + side.knot_s / fade_s if fading else 0.0
        return self._faded >= 1 or (active and outlasted and side.noise.stopped)


def _telling(bound: Bound, effort: float) -> bool:
    """Whether fading this effort out would move the weakest rig's reading. ∫(t/T)² dt = T/3."""
    side = bound.side
    reach_c = min(bound.rates.slowest * FADE_LAGS * side.lag_s / 3, LEAST_GAIN * side.range_c)
    return reach_c * max(effort, 0.0) ** side.prior.exponent >= 2 * side.scatter_c
