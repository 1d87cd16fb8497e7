"""Forecast many windows at once: a Kalman filter follows the readings, then the model runs on.

The state holds the temperatures, newest first, and then the disturbance of each coming period. The
last of those lasts.
"""

from collections.abc import Callable

import numpy as np

from edge.arrays import Floats
from edge.model.manifest import Dynamics

MEMORY = 200
"""The most readings that a forecast starts from, after the first."""
OBSERVER_MEMORY = 20
"""The readings that the observer of formats 1 and 2 was trained on."""

Predict = Callable[[Floats], Floats]
"""From rows of inputs, as `Layout` orders them, to each zone's change of temperature."""


def roll_out(
    dynamics: Dynamics,
    predict: Predict,
    gains: Floats,
    readings_c: Floats,
    efforts: Floats,
    signals: Floats,
) -> Floats:
    """The temperature that is expected at each sample after the first, before it is read.

    Arrays are indexed by sample, window and channel. A window's readings may end early, in NaN.
    Efforts and signals start with the oldest that the first regressor needs, and run to the end.

    While there are readings, the network is evaluated on them, as it was in training. So the filter
    is linear, and no network can make it diverge.
    """
    # Within, the windows run along the last axis, which makes each step's arithmetic contiguous.
    readings_c, efforts, signals = (a.swapaxes(1, 2) for a in (readings_c, efforts, signals))
    layout, windows = dynamics.layout, readings_c.shape[2]
    zones, lags, steps = layout.zones, layout.temperatures.stop, len(efforts) - layout.past_drives
    linear = np.array(dynamics.jacobian)[:, :lags]
    regressors = np.full((steps, layout.width, windows), np.nan)
    known = _newest_first(efforts, layout.drive_lags, steps)
    known += _newest_first(signals, layout.signal_lags, steps)
    regressors[:, lags:] = np.concatenate(known, axis=1)
    stood_c = readings_c[np.arange(1 - layout.lags, len(readings_c)).clip(0)]
    read_c = np.concatenate(_newest_first(stood_c, layout.lags, len(readings_c)), axis=1)
    if dynamics.noises:  # the networks of formats 1 and 2 were trained on an observer's estimates
        regressors[: len(readings_c) - 1, :lags] = read_c[:-1] + 0 * read_c[1:]

    state = np.zeros((gains.shape[1], windows))
    temperatures_c, newest_c, coming_c = state[:lags], state[:zones], state[lags:]
    temperatures_c[:] = read_c[0]
    expected_c = np.empty((steps, zones, windows))
    for step, regressor in enumerate(regressors):
        np.copyto(regressor[:lags], temperatures_c, where=np.isnan(regressor[0]))
        change_c = predict(regressor.T).T + linear.dot(temperatures_c - regressor[:lags])
        temperatures_c[zones:] = temperatures_c[:-zones]
        newest_c += change_c + coming_c[:zones]
        coming_c[:-zones] = coming_c[zones:]
        expected_c[step] = newest_c
        if step + 1 < len(readings_c):
            innovations_c = readings_c[step + 1] - newest_c
            state += gains[step].dot(np.where(np.isnan(innovations_c), 0, innovations_c))
    return expected_c.swapaxes(1, 2)


def filter_gains(dynamics: Dynamics, steps: int) -> Floats:
    """The Kalman gain at each reading after the first, for the model's linearisation."""
    zones, lags = dynamics.layout.zones, dynamics.layout.temperatures.stop
    if not dynamics.noises:  # an observer, which starts once the readings fill its lags
        gains: Floats = np.tile(dynamics.observer, (steps, 1, 1))
        gains[: dynamics.layout.lags - 1] = np.eye(lags + zones, zones)
        return gains
    size = lags + zones * len(dynamics.noises[0].steady[0])
    a = np.zeros((size, size))
    a[:lags, :lags], a[lags:, lags:] = np.eye(lags, k=-zones), np.eye(size - lags, k=zones)
    a[:zones, :lags] = np.eye(zones, lags) + np.array(dynamics.jacobian)[:, :lags]
    a[:zones, lags : lags + zones] = a[-zones:, -zones:] = identity = np.eye(zones)
    process, covariance = np.zeros((2, size, size))
    for zone, noise in enumerate(dynamics.noises):
        own, coming = slice(zone, lags, zones), slice(lags + zone, None, zones)
        covariance[own, own] = 1  # each lag starts at the first reading, and shares its error
        covariance[coming, coming] = np.transpose(noise.initial) @ noise.initial
        process[coming, coming] = np.transpose(noise.steady) @ noise.steady
    gains = np.empty((steps, size, zones))
    for gain in gains:
        covariance = a @ (covariance + process) @ a.T
        gain[:] = np.linalg.solve(covariance[:zones, :zones] + identity, covariance[:zones]).T
        covariance -= gain @ covariance[:zones]
        covariance = (covariance + covariance.T) / 2
    return gains


def _newest_first(samples: Floats, lags: int, count: int) -> list[Floats]:
    """For each lag, `count` successive samples. The oldest lag starts at the first."""
    return [samples[start : start + count] for start in reversed(range(lags))]
