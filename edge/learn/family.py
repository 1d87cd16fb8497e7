"""The family of models, as initial weights and priors. Each member grows from a simpler one.

A chain of three lags gains a fourth, then an actuator curve, then a network.
"""

from dataclasses import replace

import numpy as np
from scipy import linalg

from edge.arrays import Floats
from edge.learn import building
from edge.learn.heat import View, curve_shapes
from edge.learn.weights import Weights
from edge.learn.zone_model import ZoneData, ZoneModel
from edge.model.manifest import AMBIENT, Layout, Structure

USUAL_LAGS = 375.0, 25.0, 3.0, 1.0
"""The prior's time constants, in periods: walls, the zone itself, and then heater and probe."""
LOG_LAG_STD = 1.5
LOG_STD = 2.0
"""The prior standard deviation of a positive quantity that is known only by its order of size."""
FEW_SWINGS = 10
HIDDEN_STD = 0.2
"""Of the weights on features of unit size. So small a prior expects a smooth function."""


def linear(
    structure: Structure, data: ZoneData, slow: float, fast: float, delay: float
) -> ZoneModel:
    """The simplest model, from two time constants and a dead time, in periods."""
    if structure == "paper":  # which has two lags, and no dead time beyond a period
        return _linear(data, np.array([slow, fast]), min(delay, 0.99)).with_fixed("log_delay")
    return _linear(data, np.array([slow * USUAL_LAGS[0] / USUAL_LAGS[1], slow, fast]), delay)


def _linear(data: ZoneData, lags: Floats, delay: float) -> ZoneModel:
    samples, order = data.samples, len(lags)
    drives = samples.drives[:, data.zone]
    usual_lags = np.array(USUAL_LAGS[order == 2 :][:order])
    gain_c = 2 * data.spread_c / (drives.std() or 1.0)
    inputs = data.sources.shape[1] - data.links
    mean = Weights(
        log_lags=np.log(usual_lags),
        log_disturbances=np.zeros(order + 1),
        log_gains=np.log([gain_c, 0.5][: order - 1]),
        log_links=np.tile(1 - 1.5 * np.arange(order), (data.links, 1)),  # mostly to the slow lags
        inputs=np.zeros((inputs, order)),
        rest_c=np.zeros(1),
        waste=np.zeros(1),
        log_delay=np.zeros(1),
        log_crossings=np.full(samples.zones - 1, -2 * LOG_STD),
        curve=np.zeros(curve_shapes(tuple(samples.knots)).shape[1]),
        hidden=np.zeros((0, 0)),
        hidden_bias=np.zeros(0),
        output=np.zeros((0, 0)),
    )
    std = mean.split(np.full_like(mean.flat(), LOG_STD))._replace(
        log_lags=np.full(order, LOG_LAG_STD),
        inputs=np.full_like(mean.inputs, 4 * data.spread_c),
        rest_c=np.array([5 + abs(data.rises_c.mean()) / 2]),
        waste=mean.waste,
        curve=mean.curve,
    )
    weights = mean._replace(
        log_lags=np.log(lags),
        rest_c=np.array([data.rises_c.mean() - gain_c * drives.mean()]),
        log_delay=np.log([delay]),
    )
    model = ZoneModel(data, weights, mean, std, np.delete(samples.drives, data.zone, axis=1))
    return building.with_prior(model) if samples.of_a_building else model


def usual(data: ZoneData) -> ZoneModel:
    """The simplest model, as its prior expects it."""
    model = _linear(data, np.ones(3), 1.0)
    return replace(model, weights=model.prior_mean)


def with_another_lag(model: ZoneModel) -> ZoneModel:
    """It takes half of the dead time, and at least a third of a period."""
    old, delay = model.weights, model.heat.delay
    grown = _linear(model.data, np.append(np.exp(old.log_lags), max(delay / 2, 1 / 3)), delay / 2)
    return grown.with_weights(
        log_disturbances=np.insert(old.log_disturbances, -1, 0),
        log_gains=old.log_gains,
        log_links=np.c_[old.log_links, grown.weights.log_links[:, -1]],
        inputs=np.c_[old.inputs, grown.weights.inputs[:, -1]],
        rest_c=old.rest_c,
        log_crossings=old.log_crossings,
    )


def with_curve(model: ZoneModel) -> ZoneModel:
    return replace(model, prior_std=model.prior_std._replace(curve=1 + model.prior_mean.curve))


def with_network(model: ZoneModel, structure: Structure, units: int | None = None) -> ZoneModel:
    """By default it has a unit for each feature, and at least two. More would fit disturbances.

    Output weights start near zero, so training starts from the model that it corrects.
    """
    if structure in ("anarx", "sanarx"):  # each lag's network has one temperature and one effort
        whole = max(round(model.heat.delay), 1e-13)
        model = model.with_weights(log_delay=np.log([whole])).with_fixed("log_delay")
    view, random = _view(model, structure), np.random.default_rng(0)
    swing, units = model.heat.efforts.std(), units or max(len(view.matrix), 2)
    stds = {
        "hidden": np.full((units, len(view.matrix)), HIDDEN_STD),
        "hidden_bias": np.ones(units),
        "output": np.outer([swing / 2, structure != "paper"], np.ones(units)),
    }
    sizes = {"hidden": 0.4, "hidden_bias": 0.7, "output": stds["output"] / 100}
    weights = {name: sizes[name] * random.normal(size=std.shape) for name, std in stds.items()}
    return replace(
        model,
        view=view,
        weights=model.weights._replace(**weights),
        prior_mean=model.prior_mean._replace(**{name: 0 * std for name, std in stds.items()}),
        prior_std=model.prior_std._replace(waste=np.array([0.3 * (structure == "narx")]), **stds),
    )


def _view(model: ZoneModel, structure: Structure) -> View:
    """The features of each structure's network, scaled to unit size."""
    samples, zone = model.data.samples, model.data.zone
    names, lag = samples.signal_names, int(structure == "sanarx")
    layout = Layout(
        zones=samples.zones,
        lags=3 if structure == "narx" else 2,
        drive_lags=2,
        delay=0,
        ambient=AMBIENT in names,
        inputs=tuple(name for name in names if name != AMBIENT),
    )
    picks = np.eye(layout.width)
    own_c, efforts = (picks[p][zone :: layout.zones] for p in (layout.temperatures, layout.efforts))
    if structure == "paper":
        rows = np.array([own_c[0], own_c[0] - own_c[1], efforts[0], efforts[1]])
    elif structure == "narx":  # the slope tells of masses that the probe does not read
        # A signal that has seldom come round again would only tell the network the time.
        signals = picks[layout.measured][samples.swings(samples.signals) >= FEW_SWINGS]
        rows = np.vstack([own_c[0], own_c[0] - own_c[2], signals])
    else:
        rows = own_c[lag : lag + 1]
    values = samples.regressors(layout) @ rows.T  # only "paper" sees efforts, and it has no curve
    # An ambient matters by how far the zone is from it, however little it moved itself.
    is_ambient = rows @ picks[layout.measured][: layout.ambient].sum(axis=0) > 0
    scales = np.maximum(values.std(axis=0), np.where(is_ambient, model.data.spread_c, 1e-6))
    features = np.c_[(values - values.mean(axis=0)) / scales, np.ones(len(values))]
    return View(
        layout=layout,
        matrix=rows / scales[:, None],
        centre=values.mean(axis=0) / scales,
        features=features,
        regression=linalg.pinv(features, rtol=1e-6),
        mean_effort=float(model.heat.efforts.mean()),
        lag=lag,
        relu=structure == "paper",
    )
