"""The bounds that one zone's plan keeps to at each check. See "Least cost" in docs/theory.md."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from edge.arrays import Floats
from edge.control.economic.supply import Supply
from edge.control.law import Reference, Zone

WIDEST_MARGIN = 0.25
"""As a share of the distance between the bounds."""
SAME_S = 1e-3
"""Times this close are one time, rounded differently."""


class Reach(NamedTuple):
    """A zone's forecasts at each check: under full cooling, no effort and full heating."""

    coldest_c: Floats
    undriven_c: Floats
    warmest_c: Floats


def planning_bounds(
    zone: Zone,
    reference: Reference,
    times_s: Floats,
    reach: Reach,
    margins_c: Floats,
    supplies: Sequence[Supply],
) -> tuple[Floats, Floats]:
    """`times_s` is now, the end of the dead time, and then each check."""
    coldest_c, undriven_c, warmest_c = reach
    if reference.comfort:
        low_c, high_c = _comfort_at_checks(zone, reference, times_s[1:], reach, margins_c)
        # A run that is due starts, even if its minimum time will take it past the other bound.
        for supply in supplies:
            soon = slice(supply.reaction_checks)
            if supply.sign > 0 and (undriven_c < low_c)[soon].any():
                high_c = np.maximum(high_c, low_c + supply.swing_c)
            elif supply.sign < 0 and (undriven_c > high_c)[soon].any():
                low_c = np.minimum(low_c, high_c - supply.swing_c)
    else:
        setpoints_c = reference.setpoints_at(times_s[0], times_s[2:] - times_s[0])
        low_c, high_c = setpoints_c - reference.band_c, setpoints_c + reference.band_c
    low_c, high_c = np.clip([low_c, high_c], *zone.target_range_c)
    # A zone that cannot cool is never left cold now for fear of being too warm later. So the upper
    # bound leaves room for all the heat that the lower one has needed by then.
    if zone.min_drive == 0:
        needed_c = np.maximum.accumulate((np.minimum(low_c, warmest_c) - undriven_c).clip(0))
        return low_c, np.max([low_c, high_c, undriven_c + needed_c], axis=0)
    if zone.max_drive == 0:
        needed_c = np.maximum.accumulate((undriven_c - np.maximum(high_c, coldest_c)).clip(0))
        return np.min([low_c, high_c, undriven_c - needed_c], axis=0), high_c
    return low_c, np.maximum(low_c, high_c)


def _comfort_at_checks(
    zone: Zone, reference: Reference, edges_s: Floats, reach: Reach, margins_c: Floats
) -> tuple[Floats, Floats]:
    """A check takes the tightest bounds that hold between its neighbours.

    One that starts after the check is eased by what full effort would do in the time between.
    """
    starts_s, *bounds_c = np.transpose(reference.comfort)
    lows_c, highs_c = np.clip(bounds_c, *zone.target_range_c)
    above_c, below_c = np.minimum(margins_c[:, None], WIDEST_MARGIN * (highs_c - lows_c))
    checks_s, ends_s = edges_s[1:], np.append(starts_s[1:], np.inf)
    next_s = np.append(checks_s[1:], checks_s[-1])
    near = (starts_s < next_s[:, None] - SAME_S) & (ends_s > edges_s[:-1, None] + SAME_S)
    later = starts_s > checks_s[:, None]
    rises_c = later * (np.interp(starts_s, checks_s, reach.warmest_c) - reach.warmest_c[:, None])
    falls_c = later * (reach.coldest_c[:, None] - np.interp(starts_s, checks_s, reach.coldest_c))
    return (
        np.where(near, lows_c + above_c - rises_c.clip(0), -np.inf).max(axis=1),
        np.where(near, highs_c - below_c + falls_c.clip(0), np.inf).min(axis=1),
    )
