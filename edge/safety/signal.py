"""The recent past of a signal, for its mean and slope over any window."""

from bisect import bisect
from collections import deque

import numpy as np

from edge.arrays import Floats


class Signal:
    """It keeps the signal's integral at knots, so that a mean costs two look-ups."""

    def __init__(self, knots: int) -> None:
        self._times_s: deque[float] = deque(maxlen=knots)
        self._integrals: deque[float] = deque(maxlen=knots)
        self._integral = 0.0

    def add(self, elapsed_s: float, value: float) -> None:
        self._integral += elapsed_s * value

    def add_knot(self, time_s: float) -> None:
        self._times_s.append(time_s)
        self._integrals.append(self._integral)

    def mean(self, window_s: float, ago_s: float = 0.0) -> float:
        """Over a window that ended `ago_s` before the last knot. It needs two knots."""
        end_s = self._times_s[-1] - ago_s
        return (self._integral_at(end_s) - self._integral_at(end_s - window_s)) / window_s

    def means(self, window_s: float, count: int) -> Floats:
        """Over so many windows in a row, the last of which ends at the last knot."""
        edges_s = self._times_s[-1] - window_s * np.arange(count, -1, -1)
        return np.diff([*map(self._integral_at, edges_s.tolist())]) / window_s

    def slope(self, window_s: float, ago_s: float = 0.0) -> float:
        """Per second, from the mean of the window's first half to that of its second."""
        half_s = window_s / 2
        return (self.mean(half_s, ago_s) - self.mean(half_s, ago_s + half_s)) / half_s

    def _integral_at(self, time_s: float) -> float:
        """Before the first knot, the signal is taken to have stood still."""
        times_s, integrals = self._times_s, self._integrals
        right = bisect(times_s, time_s, 1, len(times_s) - 1)
        share = (time_s - times_s[right]) / (times_s[right] - times_s[right - 1])
        return integrals[right] + share * (integrals[right] - integrals[right - 1])
