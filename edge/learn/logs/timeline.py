"""Put rows in order, and take the jitter out of their times."""

import numpy as np
import pandas as pd

from edge.errors import InputError

GAP_PERIODS = 4.5
"""Up to three missing samples are filled in. More is a gap, which nothing crosses."""
_JITTER = 0.2


def usual_period_s(seconds: pd.Series) -> float:
    """The mean of the ordinary steps, to three figures."""
    steps = seconds.diff()
    steps = steps[steps > 0]
    median = steps.quantile(0.5, interpolation="lower")
    return float(f"{steps[steps.between(median / 2, 1.6 * median)].mean():.3g}")


def oldest_first(seconds: pd.Series) -> pd.Series:
    steps = seconds.diff()
    return seconds[::-1] if (steps < 0).sum() > (steps > 0).sum() else seconds


def straighten(seconds: pd.Series) -> pd.Series:
    """Rising times for the rows of a log that was sampled at a steady rate."""
    seconds = _spread_shared_stamps(_put_in_order(oldest_first(seconds)))
    seconds = seconds[~seconds.duplicated(keep="last")]
    period_s = usual_period_s(seconds)
    steps = seconds.diff().fillna(0) / period_s
    whole = steps.round()
    on_the_beat = ((steps - whole).abs() < _JITTER) & (whole > 0)
    if on_the_beat.mean() > 0.9:
        steps = whole.where(on_the_beat | (whole > GAP_PERIODS), steps)
    return steps.cumsum() * period_s


def _put_in_order(seconds: pd.Series) -> pd.Series:
    """Sort, but where the logger's clock starts again, keep what follows as a later run."""
    steps = seconds.diff()
    gap_s = GAP_PERIODS * usual_period_s(seconds)
    restarts = steps < -gap_s
    if 0 < restarts.mean() < 0.02:
        runs = restarts.cumsum()
        seconds = seconds + runs * (seconds.max() - seconds.min() + 2 * gap_s)
    elif restarts.any() and (seconds.duplicated() & (steps != 0)).mean() > 0.6:
        raise InputError(
            "Its times start again and again, as if a part of them were in another column. Give "
            "another --time COL, or --log-period SECONDS."
        )
    return seconds.sort_values(kind="stable")


def _spread_shared_stamps(seconds: pd.Series) -> pd.Series:
    """Where the clock is coarser than the sampling, space each stamp's rows evenly."""
    if seconds.duplicated().mean() < 0.3:
        return seconds
    groups = seconds.groupby(seconds)
    counts = groups.transform("size")
    slots = np.maximum(counts, groups.size().median())
    late_start = (slots - counts).where(seconds == seconds.iloc[0], 0)
    return seconds + usual_period_s(seconds) * (groups.cumcount() + late_start) / slots
