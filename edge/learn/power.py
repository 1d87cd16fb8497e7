"""Learn the plant's electric power from a meter. See docs/theory.md."""

import itertools
from collections.abc import Sequence

import numpy as np
from scipy import optimize

from edge.arrays import Floats
from edge.errors import InputError
from edge.learn.period import WEATHER_STD_C
from edge.learn.record import Record
from edge.learn.samples import MAX_SAMPLES
from edge.model.power import Draw, Power

MIN_LEVEL_STD = 0.03
"""A fixed draw shows only if the drive varies by this much while the plant runs."""
MAX_UNEXPLAINED = 0.8
"""The most that the fit may leave of the meter's mean absolute deviation."""


def fit_power(records: Sequence[Record]) -> Power | None:
    """Least absolute deviations, so that starts, defrosts and other loads count little.

    None if a record has no meter.
    """
    meters = [record.powers_w for record in records if record.powers_w is not None]
    if len(meters) < len(records):
        return None
    total = sum(map(len, records))
    rows = np.random.default_rng(0).permutation(total)[:MAX_SAMPLES]
    powers_w = np.concatenate(meters)[rows]
    drives = np.concatenate([record.drives for record in records])[rows]
    ambients = [np.zeros(len(r)) if r.ambients_c is None else r.ambients_c for r in records]
    ambients_c = np.concatenate(ambients)[rows]
    above_c = ambients_c - ambients_c.mean()

    terms = {
        (zone, sign): _terms(levels, above_c)
        for zone, sign in itertools.product(range(drives.shape[1]), (1, -1))
        if (levels := (sign * drives[:, zone]).clip(0)).any()
    }
    columns: list[tuple[str, Floats]] = [("standby_w", np.ones(len(rows)))]
    columns += [column for each in terms.values() for column in each.items()]
    table = np.column_stack([values for _, values in columns])
    lowest = [-np.inf if name.endswith("per_c") else 0 for name, _ in columns]
    weights = _least_absolute(table, powers_w, lowest)
    misses_w = table @ weights - powers_w
    if np.abs(misses_w).mean() >= MAX_UNEXPLAINED * np.abs(powers_w - np.median(powers_w)).mean():
        raise InputError(
            "The metered power does not rise with the drive. Check that it is this plant's power "
            "in W, and not a running total of energy, or leave the meter out."
        )
    standby_w, *others = weights.tolist()
    learned = iter(others)
    return Power(
        draws=tuple(
            Draw(zone=zone, sign=sign, **dict(zip(each, learned, strict=False)))  # type: ignore[arg-type]
            for (zone, sign), each in terms.items()
        ),
        standby_w=standby_w,
        ambient_c=float(ambients_c.mean()),
        error_w=float(np.sqrt(np.mean(misses_w**2))),
    )


def _terms(levels: Floats, above_c: Floats) -> dict[str, Floats]:
    """The regressor for each field of `Draw` that the data can determine."""
    running = levels > 0
    terms = {"drive_w": levels}
    if levels[running].std() > MIN_LEVEL_STD:
        terms["fixed_w"] = running.astype(float)
    if above_c[running].std() > WEATHER_STD_C:
        terms |= {f"{name}_per_c": values * above_c for name, values in terms.items()}
    return terms


def _least_absolute(table: Floats, wanted: Floats, lowest: Sequence[float]) -> Floats:
    """Iteratively reweighted least squares. Misses under a hundredth of the mean count squared."""
    floor, misses = 0.01 * np.abs(wanted).mean() + 1e-9, np.zeros(len(wanted))
    for _ in range(20):
        scales = np.maximum(np.abs(misses), floor) ** -0.5
        weights = optimize.lsq_linear(
            scales[:, None] * table, scales * wanted, (lowest, np.inf), method="bvls"
        ).x
        misses = table @ weights - wanted
    return weights
