"""Levenberg-Marquardt on the multi-step error, with a Gaussian prior on the weights."""

from dataclasses import replace

import numpy as np
from scipy import linalg

from edge.arrays import Floats
from edge.learn.network import Network
from edge.learn.windows import Windows
from edge.model.rollout import Rollout

SAMPLES_PER_FACT = 4
"""Forecast errors are correlated, so this many samples weigh as one against the prior."""
CURVE_BEND = 0.3
"""The expected change in the curve's log slope from one segment to the next."""
SMALLEST_ERROR_C = 1e-4


@np.errstate(all="ignore")  # a trial step may diverge, and is then turned down
def train(network: Network, windows: Windows, iterations: int) -> Network:
    """Minimise facts·log(error²) + prior, so that no noise level need be known."""
    free = network.spreads.flat() > 0
    precision = _precision(network, windows.knots)[free][:, free]
    facts = windows.samples * windows.zones / SAMPLES_PER_FACT
    prior = network.prior.flat()[free]

    def judge(trial: Network) -> tuple[float, Rollout]:
        away, rollout = trial.weights.flat()[free] - prior, trial.roll_out(windows)
        error_c = np.hypot(windows.error_c(rollout.forecast_c), SMALLEST_ERROR_C)
        return float(2 * facts * np.log(error_c) + away @ precision @ away), rollout

    (best, rollout), damping = judge(network), 1e-4
    for _ in range(iterations if np.isfinite(best) else 0):
        misses = (windows.weights * (rollout.forecast_c - windows.targets_c)).ravel()
        slopes = windows.weights[..., None] * network.sensitivities(windows, rollout)
        slopes = slopes.reshape(len(misses), -1)
        trust = facts / (misses @ misses + SMALLEST_ERROR_C**2)
        flat = network.weights.flat()
        curvature = trust * slopes.T @ slopes + precision
        gradient = trust * slopes.T @ misses + precision @ (flat[free] - prior)
        scale = np.sqrt(curvature.diagonal())
        if not np.isfinite(scale).all():
            break
        values, vectors = linalg.eigh(curvature / np.outer(scale, scale))
        while damping < 1e4:
            moved = flat.copy()
            moved[free] -= vectors @ ((gradient / scale) @ vectors / (values + damping)) / scale
            trial = replace(network, weights=network.weights.split(moved))
            cost, rollout = judge(trial)
            if (gained := best - cost) > 0:
                break
            damping *= 5
        else:
            break
        network, best, damping = trial, cost, max(damping / 8, 1e-12)
        if gained < 5e-4 * facts and damping < 1e-6:
            break
    return network


def _precision(network: Network, knots: Floats) -> Floats:
    spreads = network.spreads.flat()
    precision = np.diag(np.where(spreads > 0, spreads, np.inf) ** -2.0)
    for places in network.weights.split(np.arange(len(spreads), dtype=float)).log_slopes:
        steps = np.diff(np.eye(len(spreads))[places.astype(int)], axis=0)
        steps[knots[1:-1] == 0] *= 0.1  # heating and cooling may be unlike
        precision += steps.T @ steps / CURVE_BEND**2
    return precision
