"""The derivatives of a network's forecasts by its weights, by forward differentiation.

Arrays here have the windows on their last axis. They are in single precision, which halves the
time and memory. That can only slow training, since each step is tested in double precision.
"""

from collections.abc import Iterator

import numpy as np

from edge.arrays import Floats
from edge.learn.network import Network
from edge.learn.windows import Windows
from edge.model.rollout import Rollout, newest_first

BATCH_ELEMENTS = 2_000_000
"""Windows are taken in batches with this many derivatives, to bound the memory."""
CURVATURE_STEPS = 36
"""Derivatives change smoothly along a forecast, so JᵀJ is summed over about this many steps."""


def normal_equations(network: Network, windows: Windows, rollout: Rollout) -> tuple[Floats, Floats]:
    """JᵀJ and Jᵀe, for the weighted errors e and their Jacobian J by the free weights."""
    count = int(network.free.sum())
    batch = max(BATCH_ELEMENTS // (count * len(rollout.inputs) * windows.zones), 1)
    stride = max(len(windows.targets_c) // CURVATURE_STEPS, 1)
    weights = windows.weights.swapaxes(1, 2)
    errors = weights * (rollout.forecast_c - windows.targets_c).swapaxes(1, 2)
    curvature, slope = np.zeros((count, count)), np.zeros(count)
    for start in range(0, windows.count, batch):
        span = slice(start, start + batch)
        derivatives = sensitivities(network, windows, rollout, span).transpose(2, 0, 1, 3)
        jacobian = np.multiply(derivatives, weights[..., span], order="C")
        slope += jacobian.reshape(count, -1) @ errors[..., span].ravel()
        sampled = jacobian[:, stride // 2 :: stride].reshape(count, -1)
        curvature += stride * (sampled @ sampled.T)
    return curvature, slope


def sensitivities(network: Network, windows: Windows, rollout: Rollout, span: slice) -> Floats:
    """∂forecast/∂weight, indexed by step, zone, free weight and window. It follows `roll_out`."""
    layout, zones, lags = network.layout, network.layout.zones, network.layout.temperatures.stop
    inputs, innovations_c = (a[:, span].swapaxes(1, 2) for a in rollout[1:])
    steps, count = len(inputs), int(network.free.sum())
    units = network.activations(inputs).astype(np.float32)
    output = (network.scale_c * network.weights.output[..., None]).astype(np.float32)
    by_unit = output * network.activation_slopes(units)[:, None]
    by_input = network.backpropagate(by_unit)

    # Time runs backwards along the rows, so that each step's lags are the rows after its own.
    rows = np.zeros((steps * zones + lags, count, inputs.shape[2]), np.float32)
    changes = rows[: steps * zones].reshape(steps, zones, count, -1)[::-1]
    segments = windows.segments_of(layout)[layout.lags - 1 :, ..., span]
    _direct_effects(network, inputs, segments, units, by_unit, by_input, changes)

    feedback = by_input[..., :lags, :] + np.eye(zones, lags, dtype=np.float32)[..., None]
    feedback = np.broadcast_to(feedback, (steps, zones, lags, inputs.shape[2]))
    observer = network.weights.observer.astype(np.float32)
    observed, read = np.nonzero(network.prior_std.observer)
    gains = np.arange(count - len(observed), count)
    disturbance = np.zeros_like(changes[0])
    for step, change in enumerate(changes):
        newest = (steps - 1 - step) * zones
        change += np.einsum("ziw,ipw->zpw", feedback[step], rows[newest + zones :][:lags])
        change += disturbance
        if step < len(innovations_c):
            correction = np.einsum("iz,zpw->ipw", -observer, change)
            correction[observed, gains] += innovations_c[step, read]
            rows[newest : newest + lags] += correction[:lags]
            disturbance += correction[lags:]
    return changes[len(innovations_c) :]


def _direct_effects(
    network: Network,
    inputs: Floats,
    segments: Floats,
    units: Floats,
    by_unit: Floats,
    by_input: Floats,
    effects: Floats,
) -> None:
    """Write ∂change/∂weight at each step, with the regressor's temperatures held constant."""
    layout, free, scale_c = network.layout, network.prior_std, network.scale_c
    x = inputs - network.centre[:, None]
    linear, hidden = scale_c * network.linear_features @ x, network.hidden_features @ x
    own = [slice(zone, zone + 1) for zone in range(layout.zones)]

    def groups() -> Iterator[tuple[slice, Floats, Floats]]:
        """In the order of `Weights`: the zones affected, the effects, and their prior."""
        for zone, stds in zip(own, free.linear, strict=True):
            yield zone, linear[:, None], stds
        for zone in own:
            yield zone, np.full((1, 1, 1, 1), scale_c), free.bias[zone]
        features = hidden.astype(np.float32)[:, None]
        for unit, stds in enumerate(free.hidden):
            yield slice(None), by_unit[:, :, unit, None] * features, stds
        yield slice(None), by_unit, free.hidden_bias
        for zone, stds in zip(own, free.output, strict=True):
            yield zone, scale_c * units[:, None], stds
        for driven, stds in enumerate(free.log_slopes if free.log_slopes.any() else ()):
            slopes = np.exp(network.weights.log_slopes[driven])[:, None]
            parts = (slopes * segments[:, None, driven]).astype(np.float32)
            by_effort = by_input[..., layout.efforts, :][..., driven :: layout.zones, :]
            lagged = enumerate(newest_first(parts, layout.drive_lags, len(inputs)))
            terms = (by_effort[..., lag, None, :] * part for lag, part in lagged)
            yield slice(None), np.asarray(sum(terms)), stds

    start = 0
    for zones, values, stds in groups():
        count = int(np.count_nonzero(stds))
        chosen = values if count == len(stds) else values[:, :, stds > 0]
        effects[:, zones, start : start + count] = chosen
        start += count
