"""Prepare a forecast's observer for loads that its log did not show.

On a log with no disturbance, training finds no use for the observer's estimate of d, and leaves its
gain near zero. On another day, or at a temperature that the log never reached, every forecast then
drifts. See "Training" in docs/theory.md.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from edge.learn.network import Network, Weights
from edge.learn.record import Record
from edge.learn.train import train
from edge.learn.windows import Windows

UNSEEN_LOAD_SAMPLES, UNSEEN_LOAD_SWINGS = 400, 7
"""With this many samples, or swings of the drive, the assumed load costs as much as the model's
own error. Between 300 and 450, and between 4 and 12, they matter little."""
STARTING_GAIN = 0.01
"""On d. From zero, training often stays at zero."""
OBSERVER_ITERATIONS = 15


def unseen_load(records: Sequence[Record], *, disturbed: bool) -> float:
    """The error that it would cost, over the model's own. The less a log shows, the larger it is.

    `records` are at the model's period. A `disturbed` log shows loads, however short it is.
    """
    drives = np.concatenate([record.drives for record in records])
    swings = np.abs(np.diff(drives, axis=0)).sum(axis=0) / np.ptp(drives, axis=0).clip(1e-9)
    shortness = 0 if disturbed else UNSEEN_LOAD_SAMPLES / len(drives)
    return float(max(shortness, UNSEEN_LOAD_SWINGS / max(swings.min(), 1)))


def with_robust_observer(network: Network, windows: Windows, load: float) -> Network:
    """Train only the observer, with a steady load of alternating sign added to the windows."""
    forecast_c = network.roll_out(windows).forecast_c
    unit = _loaded(windows, 1.0)
    missed = (network.roll_out(unit).forecast_c - forecast_c) - (unit.targets_c - windows.targets_c)
    error_per_degree = float(np.linalg.norm(windows.weights * missed))
    loaded = _loaded(windows, load * windows.error_c(forecast_c) / error_per_degree)
    frozen = network.with_fixed(*(name for name in Weights._fields if name != "observer"))
    eager = network.prior_mean.observer.copy()
    eager[-windows.zones :] = STARTING_GAIN * np.eye(windows.zones)
    starts = frozen, frozen.with_weights(observer=eager)
    trained = (train(start, loaded, OBSERVER_ITERATIONS) for start in starts)
    return min(trained, key=lambda each: each.error_c(loaded))


def _loaded(windows: Windows, rise_c: float) -> Windows:
    """A steady load raises every temperature of a linear plant by the same amount."""
    rises_c = rise_c * (-1.0) ** np.arange(windows.count)[:, None]
    return replace(
        windows, readings_c=windows.readings_c + rises_c, targets_c=windows.targets_c + rises_c
    )
