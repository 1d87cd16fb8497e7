"""Give the drive in bursts at random times, and see whether the reading follows them.

The bursts are independent of the weather and of the neighbours. So whatever a loose probe reads,
it fits them only by chance, and that chance can be worked out.
"""

import random

import numpy as np

from edge.arrays import Floats
from edge.safety.side import Side

SLOTS = 12
"""In a round."""
SHARES = 0.4, 0.75
"""The range of the chance that a slot has a burst."""
BALANCE = 0.3
"""Each burst that is owed adds this to that chance, so that the mean drive strays little."""
PARTS, FEWEST_PARTS, MOST_PARTS = 2, 10, 24
"""The samples that a fit takes from each slot, and in all."""
FEWEST_SIGMAS = 2.2
"""By White's standard error, under which no one event can carry a fit."""
TINY = 1e-12
_AGES = np.arange(MOST_PARTS)[::-1] + 0.5
_SHAPES = np.transpose([_AGES * np.exp(-2 * _AGES / lag) for lag in (1, 2, 4, 8)])
_SHAPES /= _SHAPES.sum(axis=0)
"""Impulse responses of the slope, oldest first: two equal lags that add up to so many parts."""


class Challenge:
    def __init__(self, side: Side, slot_s: float, chance: random.Random) -> None:
        self.side, self.from_c, self.from_s = side, side.smooth_c, side.time_s
        self.effort = 0.0
        self.bends, self.first_report = 0, side.reports
        self.odds, self.pace = 1.0, 0.0
        """By the round's best fit: its likelihood ratio, and the slope that full drive adds."""
        self.slot_s, self.slots = slot_s, 0
        """In this round."""
        self.waited_s = 0.0
        """For a law that has stopped asking."""
        self._chance = chance
        self._owed = self._left_s = self._burst_s = 0.0

    @property
    def lapsed(self) -> bool:
        """Whether it has waited for so long that a fit would see none of its bursts."""
        return self.waited_s > SLOTS * self.slot_s

    def wait(self) -> None:
        """Call in place of `advance`. A law that pauses often must not put off the test's end."""
        self.effort = self._burst_s = 0.0
        self._left_s -= self.side.elapsed_s
        self.waited_s += self.side.elapsed_s

    def lengthen(self) -> None:
        """Begin a round for twice the lag, or half the signal."""
        self.slot_s, self.slots, self.odds = 2 * self.slot_s, 0, 1.0
        self.first_report = self.side.reports

    def advance(self, mean: float) -> None:
        """Call at each tick in which the zone may be driven, with the mean effort to give."""
        elapsed_s, self.waited_s = self.side.elapsed_s, 0.0
        if self._left_s < elapsed_s / 2:
            self._judge()
            self._draw(mean)
        self.effort = min(max(self._burst_s / elapsed_s, 0.0), 1.0)
        self._left_s -= elapsed_s
        self._burst_s -= elapsed_s

    def _draw(self, mean: float) -> None:
        """A burst is at full drive, which a valve also passes, and as long as a relay needs."""
        share = min(max(mean, SHARES[0]), SHARES[1])
        if min_on_s := self.side.min_on_s:
            share = min(share, mean * self.slot_s / min_on_s)
        burst = share > 0 and self._chance.random() < share + BALANCE * self._owed
        self.slots += 1
        self._owed += share - burst
        self._left_s = self.slot_s
        self._burst_s = min(mean / share, 1.0) * self.slot_s if burst else 0.0

    def _judge(self) -> None:
        """Granger's test: what the lagged effort adds to a forecast of the rises from the readings.

        If it explains a share R² of the rest, with ν degrees of freedom, the odds are
        (1 - R²)^(-ν/2).
        """
        side, part_s = self.side, self.slot_s / PARTS
        count = min(int((side.time_s - self.from_s) / part_s), MOST_PARTS)
        if count < FEWEST_PARTS or side.efforts.mean(count * part_s) <= 0:
            return
        means_c = side.readings.means(part_s, count)
        rises_c, efforts = np.diff(means_c), side.efforts.means(part_s, count + MOST_PARTS - 2)
        lagged = np.lib.stride_tricks.sliding_window_view(efforts, MOST_PARTS) @ _SHAPES
        relaxing = np.column_stack([np.ones(count - 2), means_c[1:-1] - means_c[0], rises_c[:-1]])
        unexplained = np.eye(count - 2) - relaxing @ np.linalg.pinv(relaxing)
        rest_c = unexplained @ rises_c[1:]
        share, pace, sigmas = max(
            _fit(rest_c, unexplained @ np.column_stack([effort[1:], effort[:-1]]))
            for effort in lagged.T
        )
        odds = (1 - share + 1e-9) ** ((7 - count) / 2)
        if odds > self.odds and pace > 0 and sigmas > FEWEST_SIGMAS:
            self.odds, self.pace = odds, pace / part_s


def _fit(rest_c: Floats, inputs: Floats) -> tuple[float, float, float]:
    """R², the rise that goes with a unit of the first input, and the fit's robust z."""
    scores, effort = inputs @ np.linalg.lstsq(inputs, rest_c)[0] * rest_c, inputs[:, 0]
    return (
        float(scores.sum() / (rest_c @ rest_c + TINY)),
        float(rest_c @ effort / (effort @ effort + TINY)),
        float(scores.sum() / (np.linalg.norm(scores) + TINY)),
    )
