"""Prepare a forecast's observer for loads that its log did not show.

On a log with no disturbance, training finds no use for the observer's estimate of d, and leaves its
gain near zero. On another day, or at a temperature that the log never reached, every forecast then
drifts. See "Training" in docs/theory.md.
"""

from dataclasses import replace

import numpy as np

from edge.learn.network import Network, Weights
from edge.learn.train import train
from edge.learn.windows import Windows

UNSEEN_LOAD_SAMPLES = 450
"""With this many samples, the assumed load costs as much error as the model has. It goes as 1/n."""
OBSERVER_WINDOWS = 150
OBSERVER_ITERATIONS = 15


def with_robust_observer(network: Network, windows: Windows) -> Network:
    """Train only the observer, with a steady load of alternating sign added to the windows."""
    few = windows.sparse(OBSERVER_WINDOWS)
    forecast_c = network.roll_out(few).forecast_c
    unit = _loaded(few, 1.0)
    drift_c = (network.roll_out(unit).forecast_c - unit.targets_c) - (forecast_c - few.targets_c)
    wanted_c = UNSEEN_LOAD_SAMPLES / windows.samples * few.error_c(forecast_c)
    loaded = _loaded(few, wanted_c / float(np.linalg.norm(few.weights * drift_c)))
    frozen = network.with_fixed(*(name for name in Weights._fields if name != "observer"))
    return train(frozen, loaded, OBSERVER_ITERATIONS)


def _loaded(windows: Windows, rise_c: float) -> Windows:
    """A steady load raises every temperature of a linear plant by the same amount."""
    rises_c = rise_c * (-1.0) ** np.arange(windows.count)[:, None]
    return replace(
        windows, readings_c=windows.readings_c + rises_c, targets_c=windows.targets_c + rises_c
    )
