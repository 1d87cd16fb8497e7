"""How fast a unit of effort moves the zone today, in °C/s: the prior, as answers replace it."""

import math

from edge.safety.side import Side

RESERVE = 2.0
"""On the fastest rate seen today, which lags and losses make an underestimate."""
PRIOR_HALVES_AT = 1 / 40
"""The share of the range that the drive must move the reading by to halve the prior's rate."""
PRIOR_CUT = 3.0
"""A further factor, for each rise that has shown the whole rate."""
SLOWEST_SHARE = 1 / 16
"""Of the fastest rate seen. A change that is slower than this is no answer to the drive."""


class Rates:
    def __init__(self, side: Side) -> None:
        self._side = side
        self.upper = self._prior = side.prior.fastest_rate
        """b, an upper estimate."""
        self.seen = 0.0
        """s, the fastest measured; zero until the reading has answered the drive."""
        self.answered_c = 0.0
        """Σ, the sum of all answers."""

    @property
    def slowest(self) -> float:
        """What has been seen overrules the prior, for a load far heavier than it allows."""
        rate = max(self._side.prior.slowest_rate, SLOWEST_SHARE * self.seen)
        return min(rate, self.seen / RESERVE or rate)

    @property
    def likely(self) -> float:
        return self.seen or math.sqrt(self.upper * self._side.prior.slowest_rate)

    def learn(self, rate: float, answer_c: float, whole: bool = False) -> None:
        """The prior counts for less with each degree by which the reading has answered.

        An answer is `whole` if it outlasted the lags, which hide part of the rate.
        """
        self._prior /= PRIOR_CUT if whole else 1
        self.seen = max(self.seen, rate)
        self.answered_c += answer_c
        halvings = self.answered_c / (PRIOR_HALVES_AT * self._side.range_c)
        self.upper = max(RESERVE * self.seen, self._prior / (1 + halvings))
