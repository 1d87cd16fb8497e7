"""Go between a zone's drive and its effort, along the learned curve."""

from bisect import bisect
from collections.abc import Sequence

from edge.model.manifest import Curve


def effort_at(curve: Curve, drive: float) -> float:
    return _along(curve.drives, curve.efforts, drive)


def drive_for(curve: Curve, effort: float) -> float:
    return _along(curve.efforts, curve.drives, effort)


def _along(xs: Sequence[float], ys: Sequence[float], x: float) -> float:
    """Unlike numpy.interp, this is quick on one number, and carries on past the ends."""
    right = bisect(xs, x, 1, len(xs) - 1)
    left = right - 1
    return ys[left] + (x - xs[left]) * (ys[right] - ys[left]) / (xs[right] - xs[left])
