"""How far a reading has left the course that it was on when the drive changed."""

import math

from edge.safety.side import Side


class Bend:
    """The course is a straight line, or for a rise that was levelling off, that exponential."""

    def __init__(self, side: Side, window_s: float) -> None:
        """The course is taken from the last two windows of this length."""
        self._side = side
        self.age_s = 0.0
        self.slope = side.readings.slope(window_s)
        self._mean_c, self._window_s = side.readings.mean(window_s), window_s
        earlier = side.readings.slope(window_s, window_s)
        steepest = self.slope + side.scatter_c / window_s
        levelling = earlier > steepest and self.slope > 0
        self._decay = math.log(earlier / steepest) / window_s if levelling else 0.0

    def advance(self) -> float:
        """Call at each knot. Return the reading less the course, over the latest quarter."""
        side = self._side
        self.age_s += side.knot_s
        window_s = max(self.age_s / 4, side.knot_s)
        ahead_s = self._window_s / 2 + self.age_s - window_s / 2
        if self._decay:
            ahead_s = -math.expm1(-self._decay * ahead_s) / self._decay
        return side.readings.mean(window_s) - (self._mean_c + self.slope * ahead_s)
