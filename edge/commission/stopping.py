"""When commissioning fits a model, and when that model is good enough to stop at."""

from edge.model.manifest import Validation

GOALS = 0.5, 1.0, 2.0, 3.0
"""The rounds of excitation after which a model is fitted. At the last, any is taken."""
EXCELLENT, GOOD_ENOUGH = 0.015, 0.3
"""The forecast error, as a share of the error of expecting no change, to stop at after half a
round and after a whole one."""


def good_enough(figures: Validation | None, rounds: float, resolution_c: float) -> bool:
    """More data cannot show a smaller error than the sensor's resolution."""
    if figures is None or rounds >= GOALS[-1]:
        return True
    share = EXCELLENT if rounds < 1 else GOOD_ENOUGH
    return not figures.cautions and figures.error_c <= max(
        share * figures.persistence_c, resolution_c
    )
