"""The law that commissions a rig of stages and bands: it tries the stages at random."""

import random
from collections.abc import Sequence

from edge.control.law import Decision, Law, Reading, Reference, Status

PERIODS_IN_A_RESPONSE = 4
"""The period is `respond_s` over this."""
PERIODS_IN_A_ROUND = 600
"""The samples in a round: about three times the least that a symbolic fit accepts."""
HOLD_PROBABILITY = 0.4
"""The chance that a stage is kept without a new draw."""


class RandomStages(Law):
    """It switches off after a period in the last band, where the temperature is unbounded."""

    def __init__(self, drives: Sequence[float], bands_c: Sequence[float], respond_s: float) -> None:
        self.period_s = respond_s / PERIODS_IN_A_RESPONSE
        self.rounds = 0.0
        self.rest_c: float | None = 0.0
        self.resolution_c = 0.0
        self._drives = drives
        self._end_c = max(bands_c) if max(drives) > 0 else min(bands_c)
        self._random = random.Random()
        self._drive = 0.0
        self._periods_at_end = 0

    def update(
        self,
        time_s: float,
        readings: Sequence[Reading],
        applied: Sequence[float],
        references: Sequence[Reference],
    ) -> Decision:
        self._random.seed(round(self.rounds * PERIODS_IN_A_ROUND))
        self.rounds += 1 / PERIODS_IN_A_ROUND
        at_end = not readings or readings[-1].value == self._end_c
        self._periods_at_end = self._periods_at_end + 1 if at_end else 0
        if self._periods_at_end > 1:
            self._drive = 0.0
        elif self._random.random() > HOLD_PROBABILITY:
            self._drive = self._random.choice(self._drives)
        return Decision((self._drive,), Status.OK)
