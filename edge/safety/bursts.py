"""Give a limited drive as bursts, so that a valve heats as much as the bound counts it for."""

from edge.safety.bound import Bound


class Bursts:
    """An equal-percentage valve passes a quarter as much at a steady 0.35 as it does open for
    0.35 of the time. A sigma-delta modulator between the holding effort and the one asked for
    keeps the allowed mean, with about one burst in a lag.
    """

    def __init__(self) -> None:
        self._owed_s, self._open = 0.0, False
        """The integral of the allowed effort less the applied one."""

    def limit(self, bound: Bound, asked: float, most: float) -> float:
        """`asked` and `most` are sizes of drive, which is effort while the curve is unknown."""
        side, holding = bound.side, bound.losing
        if not holding < most < asked:
            return most
        self._owed_s += (most - side.effort) * side.elapsed_s
        burst_s = (most - holding) * (asked - most) / (asked - holding) * side.lag_s
        self._open = self._owed_s > (0.0 if self._open else burst_s)
        return asked if self._open else holding
