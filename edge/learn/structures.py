"""Initial weights and priors: a linear model, then an actuator curve, then a hidden layer."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy import linalg

from edge.arrays import Floats
from edge.learn.network import Network, Weights
from edge.learn.second_order import SecondOrder
from edge.learn.windows import Windows
from edge.model.manifest import Layout, Structure

MIN_AMBIENT_STD_C = 0.1
MAX_OBSERVED_LAGS = 4
"""A model with more lags filters its own readings, so its observer corrects only the newest."""
MAX_DENSE_ZONES = 2
"""With more, a zone sees only its neighbours' two newest temperatures and newest effort."""
LEVEL_STD = 3.0
"""The prior standard deviation of the bias, and of the weights on the newest values."""
DIFFERENCE_STD = 0.7
"""That of the weights on the first difference. Each older one has `STD_DECAY` times as much."""
STD_DECAY = 0.8
LOG_SLOPE_STD = 2.0
HIDDEN_STD = 0.5


def linear_start(
    layout: Layout, second_orders: Sequence[SecondOrder], windows: Windows, slow_mode: float = 0
) -> Network:
    """The second-order fit as a model. `slow_mode` adds a pole that much slower, and a zero on it.

    Training can separate the two, to model a second mass such as a room's walls.
    """
    zones = layout.zones
    readings_c, drives = windows.readings_c, windows.segment_drives.sum(axis=2)
    change_c = float(np.diff(readings_c, axis=0).std()) + 1e-6
    drive_std = float(drives.std()) + 1e-6
    signals = windows.signals_of(layout)
    spreads = signals.std(axis=(0, 1))
    is_ambient = np.arange(layout.signals) < layout.ambient
    moved = spreads > np.where(is_ambient, MIN_AMBIENT_STD_C, 1e-9 * np.abs(signals).max((0, 1)))
    scales = np.where(is_ambient, np.maximum(readings_c.std(), spreads), spreads)
    scales[scales == 0] = 1
    features = linalg.block_diag(
        _differences(layout.lags, zones, float(readings_c.std()) + 1e-6, change_c),
        _differences(layout.drive_lags, zones, drive_std, drive_std),
        _differences(layout.signal_lags, layout.signals, 1, 1)
        / np.tile(scales, layout.signal_lags),
    )
    features[:zones, _ambient_column(layout)] = -features[
        0, 0
    ]  # heat leaks by the rise over ambient
    centre = np.concatenate(
        [
            np.tile(readings_c.mean(axis=(0, 1)), layout.lags),
            np.tile(drives.mean(axis=(0, 2)), layout.drive_lags),
            np.tile(signals.mean(axis=(0, 1)), layout.signal_lags),
        ]
    )
    raw = np.array(
        [
            _discretised(layout, z, s, windows.period_s, slow_mode)
            for z, s in enumerate(second_orders)
        ]
    )
    observer, observer_std = _observer(layout)
    weights = Weights(
        linear=raw @ linalg.inv(features) / change_c,
        bias=np.zeros(zones),
        hidden=np.zeros((0, 0)),
        hidden_bias=np.zeros(0),
        output=np.zeros((zones, 0)),
        log_slopes=np.zeros((zones, len(windows.knots) - 1)),
        observer=observer,
    )
    std_by_lag = np.concatenate([[LEVEL_STD], DIFFERENCE_STD * STD_DECAY ** np.arange(15)])
    by_lag = np.concatenate([std_by_lag[: layout.lags], std_by_lag[: layout.drive_lags]]).repeat(
        zones
    )
    by_signal = np.full((layout.signal_lags, layout.signals), LEVEL_STD)
    by_signal[:, is_ambient] = 0  # it changes too slowly for older values to add anything
    by_signal[0, is_ambient] = 2 * np.abs(weights.linear[:, :zones]).max()
    by_signal *= moved
    linear_std = np.tile(np.append(by_lag, by_signal), (zones, 1))
    if zones > MAX_DENSE_ZONES:
        foreign = np.arange(len(by_lag)) % zones != np.arange(zones)[:, None]
        older = _lags(layout)[: len(by_lag)] > (np.arange(len(by_lag)) < layout.efforts.start)
        linear_std[:, : len(by_lag)][foreign & older] = 0
    prior_std = weights._replace(
        linear=linear_std,
        bias=np.full(zones, LEVEL_STD),
        observer=observer_std,
    )
    blank = np.zeros((0, layout.width))
    return Network("narx", layout, centre, change_c, features, blank, weights, prior_std, weights)


def one_step_start(network: Network, windows: Windows) -> Network:
    """The least-squares ARX model, as a second initial point for training."""
    layout = network.layout
    arx = network.with_weights(observer=np.eye(*network.weights.observer.shape))
    changes_c = np.diff(windows.readings_c[layout.lags - 1 :], axis=0)
    inputs = arx.roll_out(windows).inputs[: len(changes_c)].reshape(-1, layout.width)
    features = (inputs - network.centre) @ network.linear_features.T
    wanted = changes_c.reshape(-1, layout.zones) / network.scale_c
    solved = np.array(
        [
            linalg.lstsq(np.c_[features * (stds > 0), np.ones(len(features))], column, 1e-4)[0]
            for stds, column in zip(network.prior_std.linear, wanted.T, strict=True)
        ]
    )
    return arx.with_weights(linear=solved[:, :-1], bias=solved[:, -1])


def with_tied_ambient(network: Network) -> Network:
    """The ambient acts only through the heat lost to it, so a steady degree gives one degree."""
    linear, prior_std = network.weights.linear.copy(), network.prior_std.linear.copy()
    own = _ambient_column(network.layout)
    linear[:, own] = prior_std[:, own] = 0
    tied = replace(network, prior_std=network.prior_std._replace(linear=prior_std))
    return tied.with_weights(linear=linear)


def with_curve(network: Network) -> Network:
    prior_std = network.prior_std._replace(
        log_slopes=np.full_like(network.prior_std.log_slopes, LOG_SLOPE_STD)
    )
    return replace(network, prior_std=prior_std)


def with_hidden_layer(network: Network, structure: Structure, units: int) -> Network:
    """Output weights start near zero, so training starts from the model that the layer corrects."""
    features, mask = _connections(network, structure, units)
    random = np.random.default_rng(units)
    paper = structure == "paper"
    layer = {
        "hidden": mask * random.normal(0, 0.4, mask.shape),
        "hidden_bias": random.normal(0, 0.7, len(mask)),
        "output": random.normal(0, 0.1 if paper else 1e-3, (network.layout.zones, len(mask))),
    }
    prior_std = {
        name: np.full_like(array, 1.0 if paper else HIDDEN_STD) for name, array in layer.items()
    }
    prior_std["hidden"] *= mask
    prior_std["hidden_bias"] *= 2
    grown = replace(
        network,
        structure=structure,
        hidden_features=features,
        weights=network.weights._replace(**layer),
        prior_std=network.prior_std._replace(**prior_std),
        prior_mean=network.prior_mean._replace(
            **{name: 0 * array for name, array in layer.items()}
        ),
    )
    return _without_linear_path(grown) if paper else grown


def _without_linear_path(network: Network) -> Network:
    """Move each zone's linear path into a ReLU unit that is biased to stay active."""
    w, zones = network.weights, network.layout.zones
    hidden, hidden_bias, output = w.hidden.copy(), w.hidden_bias.copy(), 0.01 * w.output
    hidden[:zones], hidden_bias[:zones], output[:, :zones] = w.linear / 4, 3.0, 4 * np.eye(zones)
    moved = network.with_weights(
        linear=0 * w.linear, bias=w.bias - 12, hidden=hidden, hidden_bias=hidden_bias, output=output
    )
    return replace(moved, prior_mean=moved.weights).with_fixed("linear")


def _connections(network: Network, structure: Structure, units: int) -> tuple[Floats, Floats]:
    """The features of the hidden layer, and which of them each unit sees."""
    layout, lags = network.layout, _lags(network.layout)
    learned = network.prior_std.linear.any(axis=0)
    if structure in ("anarx", "sanarx"):  # one small network for each lag
        level = network.linear_features[0, 0], network.linear_features[layout.efforts].max()
        scales = np.full(layout.width, level[0])
        scales[layout.efforts] = level[1]
        scales[layout.measured] = np.abs(network.linear_features.diagonal()[layout.measured])
        owners = np.arange(structure == "sanarx", layout.lags).repeat(max(units // layout.lags, 2))
        return np.diag(scales), 1.0 * (owners[:, None] == lags) * learned
    features = network.linear_features[(lags < 2) & learned]
    return features, np.ones((units, len(features)))


def _lags(layout: Layout) -> np.ndarray:
    """How old each entry of the regressor is, among those of its kind."""
    by_zone = np.r_[: layout.lags, : layout.drive_lags].repeat(layout.zones)
    return np.append(by_zone, np.arange(layout.signal_lags).repeat(layout.signals))


def _ambient_column(layout: Layout) -> slice:
    """Where the newest ambient lies in the regressor, if anywhere."""
    return slice(layout.measured.start, layout.measured.start + layout.ambient)


def _differences(lags: int, zones: int, level: float, change: float) -> Floats:
    """The newest value, then the steps between neighbours, each of about unit size."""
    steps = -np.diff(np.eye(lags), axis=0) / change
    return np.kron(np.vstack([np.eye(1, lags) / level, steps]), np.eye(zones))


def _discretised(
    layout: Layout, zone: int, second_order: SecondOrder, period_s: float, slow_mode: float
) -> Floats:
    """The second-order fit, as weights on the regressor."""
    slow, fast = np.exp(-period_s / np.array([second_order.slow_s, second_order.fast_s]))
    cancelled = np.poly([slow ** (1 / slow_mode)] if slow_mode else [])
    taps = np.arange(layout.drive_lags - bool(slow_mode))
    arrival = np.clip(second_order.delay_s / period_s + fast / 2 - layout.delay, 0, taps[-1])
    loss = (1 - slow) * (1 - fast)
    numerator = np.convolve(
        second_order.gain_c * loss * (1 - np.abs(taps - arrival)).clip(0), cancelled
    )
    autoregression = -np.convolve(np.poly([slow, fast]), cancelled)[1:]
    row = np.zeros(layout.width)
    row[zone :: layout.zones][: len(autoregression)] = autoregression
    row[zone] -= 1
    row[layout.efforts][zone :: layout.zones] = numerator
    row[_ambient_column(layout)] = loss * np.sum(cancelled)
    return row


def _observer(layout: Layout) -> tuple[Floats, Floats]:
    """An initial gain for each lag and for the disturbance, and their prior standard deviations."""
    gains, prior_std = np.zeros((2, layout.lags + 1, 1))
    if layout.lags <= MAX_OBSERVED_LAGS:
        gains[:-1, 0], prior_std[:-1] = 0.6 - 0.15 * np.arange(layout.lags), 0.5
    else:
        gains[0], prior_std[0] = 1.0, 0.2
    prior_std[-1] = 0.1
    return np.kron(gains, np.eye(layout.zones)), np.kron(prior_std, np.eye(layout.zones))
