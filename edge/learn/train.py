"""Levenberg-Marquardt on the multi-step error, with a Gaussian prior on the weights.

See "Training" in docs/theory.md.
"""

from operator import attrgetter

import numpy as np

from edge.arrays import Floats
from edge.learn.network import Network
from edge.learn.sensitivity import normal_equations
from edge.learn.windows import FOLDS, Windows
from edge.model.rollout import Rollout

MAX_CORRELATED = 12
"""The most samples that count as one against the prior, however correlated their errors are."""
CURVE_SMOOTHNESS_STD = 0.3
"""The prior standard deviation of the change in log slope from one segment to the next."""
MAX_FOLD_GROWTH = 5
"""The most that leaving a fold out multiplies its error by. It may be alone in its range."""
LEAST_DAMPING = 1e-12
SMALLEST_ERROR_C = 1e-4
"""Keeps the logarithm finite on noiseless data. It is below any supported sensor's step."""


@np.errstate(all="ignore")  # a trial step may diverge, and is then turned down
def train(network: Network, windows: Windows, iterations: int) -> Network:
    """Minimise n·log(RMS error²) + (θ - θ₀)ᵀ·Λ·(θ - θ₀), for n effective samples.

    This is twice the negative log posterior, with the noise variance at its most likely value.
    """
    precision = _precision(network, windows.knots)
    samples = _effective_samples(windows, network.roll_out(windows))
    prior_mean = network.prior_mean.flat()

    def deviation(trial: Network) -> Floats:
        return (trial.weights.flat() - prior_mean)[network.free]

    def objective(trial: Network) -> tuple[float, Rollout]:
        away, rollout = deviation(trial), trial.roll_out(windows)
        variance = _variance(windows, rollout)
        return float(samples * np.log(variance) + away @ precision @ away), rollout

    (best, rollout), damping = objective(network), 1e-4
    for _ in range(iterations if np.isfinite(best) else 0):
        curvature, slope = normal_equations(network, windows, rollout)
        inverse_variance = samples / _variance(windows, rollout)
        hessian = inverse_variance * curvature + precision
        gradient = inverse_variance * slope + precision @ deviation(network)
        if not np.isfinite(hessian).all():
            break
        while damping < 1e4:
            trial = network.moved(-_solve(hessian, gradient, damping))
            cost, rollout = objective(trial)
            if (decrease := best - cost) > 0:
                break
            damping *= 5
        else:
            break
        network, best, damping = trial, cost, max(damping / 8, LEAST_DAMPING)
        if decrease < 5e-4 * samples and damping < 1e-6:
            break
    return network


@np.errstate(all="ignore")
def cross_validate(network: Network, windows: Windows) -> Floats:
    """Each fold's share of the mean squared error, had training left that fold out.

    One Gauss-Newton step stands in for training again. With the fold's terms H_f and g_f taken
    from the minimum's Hessian H and zero gradient, it is δ = (H - H_f)⁻¹·g_f. The fold's errors e
    become e + J·δ.
    """
    hessian, squares = _hessian(network, windows), []
    for fold in filter(attrgetter("count"), map(windows.fold, range(FOLDS))):
        rollout = network.roll_out(fold)
        curvature, slope = normal_equations(network, fold, rollout)
        step = _solve(hessian - curvature, slope, LEAST_DAMPING)
        trained = np.square(fold.error_c(rollout.forecast_c))
        left_out = trained + step @ (2 * slope + curvature @ step)
        squares.append(np.fmin(left_out, MAX_FOLD_GROWTH**2 * trained))
    return np.array(squares)


def covariance(network: Network, windows: Windows) -> Floats:
    """Of a trained network's free weights, by Laplace's approximation to the posterior."""
    rollout = network.roll_out(windows)
    variance = _variance(windows, rollout) / _effective_samples(windows, rollout)
    identity = np.eye(network.free.sum())
    return variance * _solve(_hessian(network, windows), identity, LEAST_DAMPING)


def _hessian(network: Network, windows: Windows) -> Floats:
    """Of the objective, in the units of JᵀJ."""
    rollout = network.roll_out(windows)
    variance = _variance(windows, rollout) / _effective_samples(windows, rollout)
    curvature, _ = normal_equations(network, windows, rollout)
    return curvature + variance * _precision(network, windows.knots)


def _effective_samples(windows: Windows, rollout: Rollout) -> float:
    """With a correlation ρ between successive errors, (1 + ρ)/(1 - ρ) samples count as one."""
    errors = windows.weights * (rollout.forecast_c - windows.targets_c)
    rho = np.nan_to_num(np.vdot(errors[1:], errors[:-1]) / (np.vdot(errors, errors) + 1e-20))
    most = min(len(errors) / 2, MAX_CORRELATED)
    return float(windows.samples * windows.zones / np.clip((1 + rho) / (1 - rho), 1, most))


def _variance(windows: Windows, rollout: Rollout) -> float:
    return float(np.square(windows.error_c(rollout.forecast_c)) + SMALLEST_ERROR_C**2)


def _solve(hessian: Floats, gradient: Floats, damping: float) -> Floats:
    """Marquardt's damping, which is in proportion to the diagonal."""
    return np.linalg.solve(hessian + damping * np.diag(hessian.diagonal()), gradient)


def _precision(network: Network, knots: Floats) -> Floats:
    """Λ: the prior's inverse covariance, with a smoothness term on each actuator curve."""
    free = np.flatnonzero(network.free)
    precision = np.diag(network.prior_std.flat()[free] ** -2.0)
    for indices in network.weights.split(np.arange(len(network.free), dtype=float)).log_slopes:
        steps = np.diff((indices[:, None] == free).astype(float), axis=0)
        steps[knots[1:-1] == 0] *= 0.1  # heating and cooling may be unlike
        precision += steps.T @ steps / CURVE_SMOOTHNESS_STD**2
    return precision
