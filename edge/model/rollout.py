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


def lagged(layout: Layout, efforts: Floats) -> Floats:
    """For each sample, the rows of `efforts` that act on it. They start `past_drives` early."""
    return _newest_first(efforts, layout.drive_lags, len(efforts) - layout.past_drives, 2)


def lagged_signals(layout: Layout, signals: Floats) -> Floats:
    """For each sample, the regressor's signals. They start `signal_lags` - 1 samples early."""
    return _newest_first(signals, layout.signal_lags, len(signals) - layout.signal_lags + 1, -1)


def _newest_first(rows: Floats, lags: int, count: int, axis: int) -> Floats:
    return np.concatenate([rows[start : start + count] for start in range(lags)[::-1]], axis)


def roll_out(
    layout: Layout,
    predict: Predict,
    observer: Floats,
    readings_c: Floats,
    efforts: Floats,
    signals: Floats,
) -> Rollout:
    """Arrays are indexed by sample, window and channel. The forecast runs to the last effort."""
    zones, first, lags = layout.zones, layout.lags - 1, layout.temperatures
    inputs = np.empty((len(signals) - first, readings_c.shape[1], layout.width))
    inputs[..., layout.efforts] = lagged(layout, efforts)[first:]
    inputs[..., layout.measured] = lagged_signals(
        layout, signals[layout.lags - layout.signal_lags :]
    )
    state = np.concatenate([*readings_c[first::-1], np.zeros_like(readings_c[0])], axis=1)
    coming_c = readings_c[first + 1 :]
    expected_c = np.empty((*inputs.shape[:2], zones))
    for step, row in enumerate(inputs):
        row[:, lags] = state[:, lags]
        expected_c[step] = state[:, :zones] + predict(row) + state[:, lags.stop :]
        state[:, zones : lags.stop] = row[:, : lags.stop - zones]
        state[:, :zones] = expected_c[step]
        if step < len(coming_c):
            state += (coming_c[step] - expected_c[step]) @ observer.T
    return Rollout(expected_c[len(coming_c) :], inputs, coming_c - expected_c[: len(coming_c)])
