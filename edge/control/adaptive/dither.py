"""Excite a zone within its band, by narrowing that in a pseudo-random binary sequence."""

import random

from edge.control.law import Reference

MOST_C = 1.5
"""Fifteen steps of a room's sensor. More would waste heat on a zone that is set back."""


class Dither:
    """A zone that needs drive rests on an edge of its band, and so moves with that edge."""

    def __init__(self, hold_s: float) -> None:
        self._hold_s = hold_s
        self.has_acted = False

    def moved(self, time_s: float, zone: int, reference: Reference) -> Reference:
        """A reference with no band, or one that is on the move anyway, is left as it is."""
        if not reference.band_c or any(c != reference.setpoint_c for _, c in reference.ahead):
            return reference
        self.has_acted = True
        narrowing_c = random.Random(f"{zone} {time_s // self._hold_s}").choice((0, MOST_C))
        return reference._replace(band_c=max(reference.band_c - narrowing_c, 0.0))
