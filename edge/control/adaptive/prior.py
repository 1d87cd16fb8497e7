"""What the bank assumes before its first reading: from the rig file, a bundle or earlier use."""

import math
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from edge.arrays import Floats
from edge.control.actuator import effort_at
from edge.control.law import Zone
from edge.model.manifest import Finite, NonNegative, Positive, Response

RATE_STD = 0.4
"""b's standard deviation, in the zone's ranges per total lag."""
LOSS_MEAN, LOSS_STD = 0.03, 0.15
"""a's, per total lag."""
CURVE_MEAN, CURVE_STD = 0.1, 0.3
"""g's, for an output that is not a switch. A square law is g = 0.65."""
CURVE_RANGE = -0.45, 0.95
"""The curve rises for g between -0.5 and 1."""
LOG_LAG_STD = 1.0
"""Of the log of the total lag over respond_s, above zero. Shorter lags are all equally likely."""
MASS_STD = 0.7
"""The relative change of 1/mass allowed for, from one job to the next. A third is 3 of these."""
NEW_JOB = 0.02
"""A setpoint that jumps by this share of the zone's range may come with another load."""
KNOWN_LOG_LAG_STD = 0.3
"""The same around a known lag: the 30 % of mismatch that the other laws are tuned for."""
KEPT_EVIDENCE = 6.0
"""No model's log likelihood starts a job further behind, since another load has other lags."""
UNKNOWN_RANGE_C = 100.0
"""Stands in for a zone with no limits."""


class Effect(Struct, frozen=True):
    """Of full drive in one direction."""

    rate: Positive
    """b, in °C/s."""
    curve: Finite
    """g."""


class Belief(Struct, frozen=True):
    """A rig in physical terms, which hold whatever the bank's grid. They are stored."""

    lag_s: Positive
    loss: NonNegative
    """a, in 1/s."""
    heating: Effect | None = None
    cooling: Effect | None = None


class Prior(NamedTuple):
    """Rows are a, each direction's b, and each one's g. Columns are models."""

    mean: Floats
    std: Floats
    log_weight: Floats


def range_of(zone: Zone) -> float:
    range_c = zone.max_c - zone.min_c
    return range_c if math.isfinite(range_c) else UNKNOWN_RANGE_C


def commissioned_belief(response: Response, fulls: list[float]) -> Belief:
    """`fulls` has each direction's full drive."""
    effects = {}
    for full in fulls:
        half, whole = (abs(effort_at(response.curve, share * full)) for share in (0.5, 1))
        curve = (0.5 - half / whole) / 0.375  # at m = ½, m - m³ = 0.375
        effects[full > 0] = Effect(response.gain_c / response.time_constant_s * whole, curve)
    loss = 1 / response.time_constant_s
    return Belief(response.lag_s, loss, effects.get(True), effects.get(False))


def prior_of(zone: Zone, fulls: list[float], total_s: Floats, belief: Belief | None) -> Prior:
    """`total_s` has each model's total lag."""
    Row = tuple[Floats | float, Floats | float]  # a mean and a standard deviation
    loss: Row = LOSS_MEAN / total_s, LOSS_STD / total_s
    log_weight = -((np.log(total_s / zone.respond_s).clip(0) / LOG_LAG_STD) ** 2) / 2
    if belief:
        loss = belief.loss, np.hypot(MASS_STD * belief.loss, LOSS_MEAN / total_s)
        near = -((np.log(total_s / belief.lag_s) / KNOWN_LOG_LAG_STD) ** 2) / 2
        log_weight = np.maximum(near, log_weight - KEPT_EVIDENCE)
    rates: list[Row] = []
    curves: list[Row] = []
    for full in fulls:
        effect = belief and (belief.heating if full > 0 else belief.cooling)
        curved = all(switch.sign != full for switch in zone.switches)
        unknown = 0.0, RATE_STD * range_of(zone) / total_s
        rates.append((effect.rate, MASS_STD * effect.rate) if effect else unknown)
        curve = np.clip(effect.curve, *CURVE_RANGE) if effect else CURVE_MEAN
        curves.append((curve * curved, CURVE_STD * curved))
    rows = np.array([np.broadcast_arrays(*row, total_s)[:2] for row in (loss, *rates, *curves)])
    return Prior(rows[:, 0], rows[:, 1], log_weight)
