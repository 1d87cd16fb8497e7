"""Starting points for training: a linear model from the sketch, then a curve, then a network."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy import linalg

from edge.arrays import Floats
from edge.learn.network import Network, Weights
from edge.learn.sketch import Sketch
from edge.learn.windows import Windows
from edge.model.manifest import Layout, Structure

WALL_SLOWNESS = 4
STILL_AMBIENT_C = 0.1
FILTERED_LAGS = 4
"""A longer model smooths its own readings, and needs no observer to do it."""


def linear_start(
    layout: Layout, sketches: Sequence[Sketch], windows: Windows, walls: bool = False
) -> Network:
    """With `walls`, it has a slow pole that a zero cancels, for training to pull apart."""
    zones = layout.zones
    readings_c, drives = windows.readings_c, windows.filled.sum(axis=-1)
    change_c = float(np.diff(readings_c, axis=0).std()) + 1e-6
    drive_spread = float(drives.std()) + 1e-6
    features = linalg.block_diag(
        _differences(layout.lags, zones, float(readings_c.std()) + 1e-6, change_c),
        _differences(layout.drive_lags, zones, drive_spread, drive_spread),
        np.eye(int(layout.ambient)) / max(readings_c.std(), windows.ambients_c.std(), 1e-6),
    )
    features[:zones, layout.efforts.stop :] = -features[0, 0]  # heat leaks by the rise over ambient
    centre = np.concatenate(
        [
            np.tile(readings_c.mean(axis=(0, 1)), layout.lags),
            np.tile(drives.mean(axis=(0, 1)), layout.drive_lags),
            np.full(int(layout.ambient), windows.ambients_c.mean()),
        ]
    )
    raw = np.array(
        [_sampled(layout, z, s, windows.period_s, walls) for z, s in enumerate(sketches)]
    )
    observer, observer_spreads = _observer(layout)
    weights = Weights(
        linear=raw @ linalg.inv(features) / change_c,
        bias=np.zeros(zones),
        hidden=np.zeros((0, 0)),
        hidden_bias=np.zeros(0),
        output=np.zeros((zones, 0)),
        log_slopes=np.zeros((zones, len(windows.knots) - 1)),
        observer=observer,
    )
    fading = np.concatenate([[3.0], 0.7 * 0.8 ** np.arange(15)])
    by_lag = np.concatenate([fading[: layout.lags], fading[: layout.drive_lags]]).repeat(zones)
    # The ambient's own weight can only be learned from an ambient that moved.
    apart = np.abs(weights.linear[:, :zones]).max() * (windows.ambients_c.std() > STILL_AMBIENT_C)
    spreads = weights._replace(
        linear=np.tile(np.append(by_lag, [2 * apart] * layout.ambient), (zones, 1)),
        bias=np.full(zones, 3.0),
        observer=observer_spreads,
    )
    blank = np.zeros((0, layout.width))
    return Network("narx", layout, centre, change_c, features, blank, weights, spreads, weights)


def one_step_start(network: Network, windows: Windows) -> Network:
    """The least-squares ARX model: another valley for training to start in."""
    layout = network.layout
    trusting = network.with_weights(observer=np.eye(*network.weights.observer.shape))
    changes_c = np.diff(windows.readings_c[layout.lags - 1 :], axis=0)
    inputs = trusting.roll_out(windows).inputs[: len(changes_c)].reshape(-1, layout.width)
    features = (
        (inputs - network.centre) @ network.linear_features.T * (network.spreads.linear[0] > 0)
    )
    wanted = changes_c.reshape(-1, layout.zones) / network.scale_c
    solved = linalg.lstsq(np.column_stack([features, np.ones(len(features))]), wanted, 1e-4)[0]
    return trusting.with_weights(linear=solved[:-1].T, bias=solved[-1])


def with_curve(network: Network) -> Network:
    spreads = network.spreads._replace(log_slopes=np.full_like(network.spreads.log_slopes, 2.0))
    return replace(network, spreads=spreads)


def with_hidden_layer(network: Network, structure: Structure, units: int) -> Network:
    """The new layer starts almost silent, so training starts from the model it corrects."""
    features, wired = _wiring(network, structure, units)
    random = np.random.default_rng(units)
    paper = structure == "paper"
    layer = {
        "hidden": wired * random.normal(0, 0.4, wired.shape),
        "hidden_bias": random.normal(0, 0.7, len(wired)),
        "output": random.normal(0, 0.1 if paper else 1e-3, (network.layout.zones, len(wired))),
    }
    spreads = {name: np.full_like(array, 1.0 if paper else 0.5) for name, array in layer.items()}
    spreads["hidden"] *= wired
    spreads["hidden_bias"] *= 2
    grown = replace(
        network,
        structure=structure,
        hidden_features=features,
        weights=network.weights._replace(**layer),
        spreads=network.spreads._replace(**spreads),
        prior=network.prior._replace(**{name: 0 * array for name, array in layer.items()}),
    )
    return _without_linear_path(grown) if paper else grown


def _without_linear_path(network: Network) -> Network:
    """Hand each zone's linear path to a unit that stays in ReLU's straight part."""
    w, zones = network.weights, network.layout.zones
    hidden, hidden_bias, output = w.hidden.copy(), w.hidden_bias.copy(), 0.01 * w.output
    hidden[:zones], hidden_bias[:zones], output[:, :zones] = w.linear / 4, 3.0, 4 * np.eye(zones)
    moved = network.with_weights(
        linear=0 * w.linear, bias=w.bias - 12, hidden=hidden, hidden_bias=hidden_bias, output=output
    )
    return replace(moved, prior=moved.weights).fixing("linear")


def _wiring(network: Network, structure: Structure, units: int) -> tuple[Floats, Floats]:
    """The features of the hidden layer, and which of them each unit sees."""
    layout, zones = network.layout, network.layout.zones
    lags = np.concatenate([np.arange(layout.lags), np.arange(layout.drive_lags)]).repeat(zones)
    lags = np.append(lags, [0] * layout.ambient)
    if structure in ("anarx", "sanarx"):  # one small network for each lag
        level = network.linear_features[0, 0], network.linear_features[layout.efforts].max()
        scales = np.full(layout.width, level[0])
        scales[layout.efforts] = level[1]
        owners = np.arange(structure == "sanarx", layout.lags).repeat(max(units // layout.lags, 2))
        return np.diag(scales), (owners[:, None] == lags) * np.sign(network.spreads.linear[0])
    features = network.linear_features[(lags < 2) & (network.spreads.linear[0] > 0)]
    return features, np.ones((units, len(features)))


def _differences(lags: int, zones: int, level: float, change: float) -> Floats:
    """The newest value, then the steps between neighbours, each of about unit size."""
    steps = -np.diff(np.eye(lags), axis=0) / change
    return np.kron(np.vstack([np.eye(1, lags) / level, steps]), np.eye(zones))


def _sampled(layout: Layout, zone: int, sketch: Sketch, period_s: float, walls: bool) -> Floats:
    """The sketch as weights on the plain inputs."""
    slow, fast = np.exp(-period_s / np.array([sketch.slow_s, sketch.fast_s]))
    shared = np.poly([slow ** (1 / WALL_SLOWNESS)] * walls)
    taps = np.arange(layout.drive_lags - walls)
    arrival = np.clip(sketch.delay_s / period_s + fast / 2 - layout.delay, 0, taps[-1])
    leak = (1 - slow) * (1 - fast)
    pushes = np.convolve(sketch.gain_c * leak * (1 - np.abs(taps - arrival)).clip(0), shared)
    carried = -np.convolve(np.poly([slow, fast]), shared)[1:]
    row = np.zeros(layout.width)
    row[zone :: layout.zones][: len(carried)] = carried
    row[zone] -= 1
    row[layout.efforts][zone :: layout.zones] = pushes
    row[layout.efforts.stop :] = leak * np.sum(shared)
    return row


def _observer(layout: Layout) -> tuple[Floats, Floats]:
    """A gain for each lag and for the disturbance, and their spreads."""
    gains, spreads = np.zeros((2, layout.lags + 1, 1))
    if layout.lags <= FILTERED_LAGS:
        gains[:-1, 0], spreads[:-1] = 0.6 - 0.15 * np.arange(layout.lags), 0.5
    else:
        gains[0], spreads[0] = 1.0, 0.2
    spreads[-1] = 0.1
    return np.kron(gains, np.eye(layout.zones)), np.kron(spreads, np.eye(layout.zones))
