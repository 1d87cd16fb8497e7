"""What is known of any building before it is measured. See "Training" in docs/theory.md.

Days of use show how a room answers within hours, but not what its walls give back tomorrow: a load
that may drift explains that as well as they do. So here the load does not drift. The building's
heat balance then gives the steady gain, and the prior gives the slow time constant.
"""

from dataclasses import replace

import numpy as np

from edge.durations import HOUR_S
from edge.learn.zone_model import ZoneModel
from edge.model.manifest import AMBIENT

LAGS_S, LOG_LAG_STDS = (48 * HOUR_S, 2 * HOUR_S, HOUR_S / 3), (0.2, 1.0, 1.0)
"""The walls and floors, the room, and the radiator or probe."""
GAIN_C, QUICK_SHARE, LOG_GAIN_STD = 30.0, 0.15, 0.7
"""A plant is sized to hold a building this far from the weather. That share comes within hours."""
FREE_C, FREE_STD_C = 5.0, 1.2
"""Sun, people and the ground keep an undriven building about this far above the ambient."""
UNSEEN_C, UNSEEN_STD_C = 9.0, 3.0
"""With no ambient logged: how far from room temperature an undriven building would settle."""
OUTDOOR_LINK, INDOOR_LINKS = 3.0, 2.0
"""The conductance to the ambient, and to all other zones together, over that to the ground."""
NO_DRIFT = -8.0
FIRST_DISTURBANCE = 2.0
"""Both are logarithms of a disturbance's size. Weather is far stronger than a sensor's noise."""


def with_prior(model: ZoneModel) -> ZoneModel:
    """Of a linear model that has not been trained."""
    samples, mean, std = model.data.samples, model.prior_mean, model.prior_std
    order, neighbours = len(mean.log_lags), samples.zones - 1
    links = np.log([INDOOR_LINKS / max(neighbours, 1)] * neighbours + [OUTDOOR_LINK])
    rest_c, rest_std_c = FREE_C, FREE_STD_C
    if AMBIENT not in samples.signal_names:
        rest_c = -UNSEEN_C * np.sign(samples.drives.mean())
        rest_std_c = UNSEEN_STD_C
    mean = mean._replace(
        log_lags=np.append(np.log(LAGS_S) - np.log(samples.period_s), mean.log_lags[3:]),
        log_disturbances=np.append(np.full(order, FIRST_DISTURBANCE), NO_DRIFT),
        log_gains=np.log([GAIN_C, QUICK_SHARE]),
        log_links=mean.log_links - mean.log_links[:, :1] + links[: model.data.links, None],
        rest_c=np.array([rest_c]),
    )
    std = std._replace(
        log_lags=np.append(LOG_LAG_STDS, std.log_lags[3:]),
        log_disturbances=np.append(std.log_disturbances[:-1], 0),
        log_gains=np.array([LOG_GAIN_STD, 1.0]),
        log_crossings=0 * std.log_crossings,
        rest_c=np.array([rest_std_c]),
    )
    return replace(model, prior_mean=mean, prior_std=std)
