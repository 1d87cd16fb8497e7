"""When commissioning fits a model, and when that model is good enough to stop at."""

from edge.model.manifest import Validation

GOALS = 0.5, 1.0, 2.0, 3.0
"""The rounds of excitation after which a model is fitted. At the last, any is taken."""
EXCELLENT, GOOD_ENOUGH = 0.015, 0.3
"""Forecast errors, as shares of the error of expecting no change."""
NONLINEAR = 2.0
"""A rig counts as nonlinear if the linear model's error is this many times the best model's."""


def good_enough(figures: Validation | None, rounds: float, resolution_c: float) -> bool:
    """The longer it has run, the less is asked. A nonlinear rig needs a round more than others.

    Its gain depends on where it is and which way it is going. A round passes each place about once
    each way, so a held-out part has nothing like it to be learned from until the second. More data
    cannot show a smaller error than the sensor's resolution.
    """
    if figures is None or rounds >= GOALS[-1]:
        return True
    nonlinear = figures.linear_c > NONLINEAR * figures.error_c
    if figures.cautions or (nonlinear and rounds < 1):
        return False
    early_share, usual_rounds = (0.0, 2) if nonlinear else (EXCELLENT, 1)
    share = early_share if rounds < usual_rounds else GOOD_ENOUGH
    return figures.error_c <= max(share * figures.persistence_c, resolution_c)
