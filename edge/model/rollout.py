"""Simulate a model over many windows at once: with an observer on the readings, then open loop."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from edge.arrays import Floats
from edge.model.manifest import Layout

WARM_UP = 20
"""The readings from which the observer estimates a forecast's initial state."""

Predict = Callable[[Floats], Floats]
"""From rows of inputs, as `Layout` orders them, to each zone's change of temperature."""


class Rollout(NamedTuple):
    """Each is indexed by step, window and channel."""

    forecast_c: Floats
    inputs: Floats
    innovations_c: Floats


def newest_first(samples: Floats, lags: int, count: int) -> list[Floats]:
    """For each lag, `count` successive samples. The oldest lag starts at the first."""
    return [samples[start : start + count] for start in reversed(range(lags))]


def roll_out(
    layout: Layout,
    predict: Predict,
    observer: Floats,
    readings_c: Floats,
    efforts: Floats,
    signals: Floats,
) -> Rollout:
    """Arrays are indexed by sample, window and channel. The forecast runs to the last effort."""
    # Within, the windows run along the last axis, which makes each step's arithmetic contiguous.
    readings_c, efforts, signals = (a.swapaxes(1, 2) for a in (readings_c, efforts, signals))
    zones, first, lags = layout.zones, layout.lags - 1, layout.temperatures.stop
    steps = len(signals) - first
    inputs = np.empty((steps, layout.width, readings_c.shape[2]))
    known = newest_first(efforts[first:], layout.drive_lags, steps)
    known += newest_first(signals[layout.lags - layout.signal_lags :], layout.signal_lags, steps)
    np.concatenate(known, axis=1, out=inputs[:, lags:])
    state = np.concatenate([*readings_c[first::-1], np.zeros_like(readings_c[0])])
    temperatures_c, newest_c, disturbance_c = state[:lags], state[:zones], state[lags:]
    coming_c = readings_c[first + 1 :]
    expected_c = np.empty((steps, *newest_c.shape))
    for step, regressor in enumerate(inputs):
        regressor[:lags] = temperatures_c
        newest_c += predict(regressor.T).T + disturbance_c
        temperatures_c[zones:] = regressor[: lags - zones]
        expected_c[step] = newest_c
        if step < len(coming_c):
            state += observer.dot(coming_c[step] - newest_c)
    innovations_c = coming_c - expected_c[: len(coming_c)]
    return Rollout(
        *(a.swapaxes(1, 2) for a in (expected_c[len(coming_c) :], inputs, innovations_c))
    )
