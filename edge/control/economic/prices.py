"""The price of energy in each block of the plan, relative to the usual one."""

import numpy as np

from edge.arrays import Floats
from edge.control.economic.signal import RecentDays, finite_part
from edge.control.law import Series

CHEAPEST, DEAREST = 0.05, 5.0
"""As shares of the median. No price, right or wrong, buys a cold room or heat for its own sake."""
SAMPLES = 4
"""In each block."""

_WITHIN_BLOCK = (np.arange(SAMPLES) + 0.5) / SAMPLES
_EVENLY = np.linspace(0, 1, 49)


class Prices:
    def __init__(self, days: RecentDays) -> None:
        self._days = days

    def relative(self, time_s: float, edges_s: Floats, given: Series | None) -> Floats:
        """The mean between each two edges. The recent days' prices stand in for those not given."""
        times_s = (edges_s[:-1, None] + np.diff(edges_s)[:, None] * _WITHIN_BLOCK).ravel()
        prices = self._days.at(times_s) if self._days.complete else None
        if known := given and finite_part(given):
            held = np.searchsorted(known.times_s, [time_s, *times_s], side="right") - 1
            now, *coming = np.take(known.values, held.clip(0)).clip(-1e12, 1e12)
            ends_s = known.times_s[-1] + np.diff(known.times_s).max(initial=0)
            if time_s <= ends_s:
                self._days.add(time_s, now)
            prices = np.where(times_s < ends_s, coming, coming if prices is None else prices)
        if prices is None or not prices.any():
            return np.ones(len(edges_s) - 1)
        prices = prices.reshape(-1, SAMPLES).mean(axis=1)
        evenly_s = edges_s[0] + (edges_s[-1] - edges_s[0]) * _EVENLY
        sizes = np.sort(np.abs(np.interp(evenly_s, edges_s[:-1], prices)))
        usual = max(sizes[len(sizes) // 2], sizes.mean() / DEAREST, 1e-12)
        return (prices / usual).clip(CHEAPEST, DEAREST)
