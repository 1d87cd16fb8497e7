"""How far a reading has left the course that it was on when the drive changed."""

import math

from edge.safety.bound import ROOM_SWING, THERMOWELL_S
from edge.safety.side import Side


class Bend:
    """The course is a straight line, or for a rise that was levelling off, that exponential.

    A `hot` zone's fall levels off too, as the slowest loose probe's would. A straight line would
    hide an answer behind the curve of the zone's own cooling.
    """

    def __init__(self, side: Side, window_s: float, hot: bool = False) -> None:
        """The course is taken from the last two windows of this length."""
        self._side = side
        self.age_s = 0.0
        self.slope = side.readings.slope(window_s)
        self._mean_c, self._window_s = side.readings.mean(window_s), window_s
        earlier = side.readings.slope(window_s, window_s)
        steepest = self.slope + side.scatter_c / window_s
        levelling = earlier > steepest and self.slope > 0
        self._decay = math.log(earlier / steepest) / window_s if levelling else 0.0
        self._lasting = 0.0
        """The part of the slope that does not decay."""
        if hot and self.slope < -ROOM_SWING:
            self._decay, self._lasting = 1 / THERMOWELL_S, -ROOM_SWING
        self._reports = side.reports
        self.sigma_c = 0.0
        """The standard error of the last result, from the sensor's noise."""

    @property
    def reports(self) -> int:
        """Since the change."""
        return self._side.reports - self._reports

    def advance(self) -> float:
        """Call at each knot. Return the reading less the course, over the latest quarter."""
        side = self._side
        self.age_s += side.knot_s
        window_s = max(self.age_s / 4, side.knot_s)
        ahead_s = straight_s = self._window_s / 2 + self.age_s - window_s / 2
        if self._decay:
            ahead_s = -math.expm1(-self._decay * ahead_s) / self._decay
        lever = 4 * ahead_s / self._window_s  # the slope is a difference of two half windows
        variance = side.knot_s * (1 / window_s + (1 + lever**2) / self._window_s)
        self.sigma_c = side.knot_sigma_c * math.sqrt(variance)
        course_c = self._mean_c + self.slope * ahead_s + self._lasting * (straight_s - ahead_s)
        return side.readings.mean(window_s) - course_c
