"""Excite a zone within its band, with a pseudo-random binary sequence on the setpoint."""

import random

from edge.control.law import Reference

SWING = 0.5
"""Of the band, either way. The rest is left for the law's own error."""


class Dither:
    def __init__(self, hold_s: float) -> None:
        self._hold_s = hold_s
        self.has_acted = False

    def moved(self, time_s: float, zone: int, reference: Reference) -> Reference:
        """A reference with no band, or one that is on the move anyway, is left as it is."""
        if not reference.band_c or any(c != reference.setpoint_c for _, c in reference.ahead):
            return reference
        self.has_acted = True
        level = random.Random(f"{zone} {time_s // self._hold_s}").choice((-SWING, SWING))
        return Reference(reference.setpoint_c + level * reference.band_c)
