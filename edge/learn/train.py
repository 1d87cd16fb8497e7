"""Levenberg-Marquardt on the innovations, with a Gaussian prior on the weights.

This is the prediction-error method. It learns disturbances along with the plant, and so feedback
does not bias it (Ljung, System Identification, 2nd ed., section 13.4). See "Training" in
docs/theory.md.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from edge.arrays import Floats
from edge.learn.zone_model import SMALLEST_ERROR_C, ZoneModel

CONVERGED = 0.2
"""A step that lowers the cost by less than this changes no weight by half its standard error."""
LEAST_STD = 0.05
"""Each group of weights counts one more of this size, which keeps its prior from closing."""


class Trained(NamedTuple):
    model: ZoneModel
    cost: float
    covariance: Floats
    """Of the free weights, in units of their priors, by Laplace's approximation."""


@np.errstate(all="ignore")  # a trial step may diverge, and is then turned down
def train(model: ZoneModel, iterations: int, used: np.ndarray | None = None) -> Trained:
    """Minimise n·log(mean innovation²) + |(θ - θ₀)/σ|², over the n samples that are `used`.

    This is twice the negative log posterior, with the noise variance at its most likely value.
    """
    free, counted = model.free, np.ones(len(model.residuals))
    counted[: len(model.innovations_c)] = True if used is None else used
    means, stds = model.prior_mean.flat()[free], model.prior_std.flat()[free]
    count, identity = counted[: len(model.innovations_c)].sum(), np.eye(len(stds))

    def objective(trial: ZoneModel) -> tuple[float, float, Floats]:
        away = (trial.weights.flat()[free] - means) / stds
        try:
            variance = counted @ trial.residuals**2 / count + SMALLEST_ERROR_C**2
        except np.linalg.LinAlgError:
            variance = np.inf
        return count * np.log(variance) + away @ away, variance, away

    (best, variance, away), hessian = objective(model), identity
    damping = 1e-3 if used is None else 1e-5  # a fold starts near its optimum
    for _ in range(iterations):
        jacobian = model.jacobian() * stds * counted[:, None]
        if not np.isfinite(jacobian).all():
            break
        hessian = jacobian.T @ jacobian / variance + identity
        gradient = jacobian.T @ model.residuals / variance + away
        while damping < 1e4:
            step = np.linalg.solve(hessian + damping * count * identity, gradient)
            trial = model.moved(-stds * step / max(np.abs(step).max(), 1))  # at most a prior's σ
            if (outcome := objective(trial))[0] < best:
                break
            damping *= 4
        else:
            break
        decrease, model, (best, variance, away) = best - outcome[0], trial, outcome
        damping /= 5
        if decrease < CONVERGED and damping < 1e-3:
            break
    return Trained(model, best, np.linalg.inv(hessian))


def train_in_stages(start: ZoneModel) -> Trained:
    """The disturbances are held at first, or they would explain what the weights do not yet."""
    iterations = 15 if start.view else 8
    rough = train(start.with_fixed("log_disturbances"), iterations).model
    trained = train(replace(rough, prior_std=start.prior_std), 15)
    for _ in range(0 if start.is_linear else 3):
        trained = train(_with_likeliest_priors(trained), iterations)
    return trained


def _with_likeliest_priors(trained: Trained) -> ZoneModel:
    """Each group of the curve's and the network's weights gets the prior that the data favours.

    This is MacKay's re-estimation, σ² = Σθ²/γ, where γ counts the weights that the data determine.
    It smooths away a bend or a feature that explains nothing.
    """
    model = trained.model
    weights, stds, determined = model.weights.flat(), model.prior_std.flat(), 1.0 * model.free
    determined[model.free] -= trained.covariance.diagonal()
    at = model.weights.split(np.arange(len(weights), dtype=float))
    for places in *at.curve[:3, None], at.curve[3:], *at.hidden.T, *at.output:
        if stds[group := np.asarray(places, int)].any():
            squares = weights[group] @ weights[group] + LEAST_STD**2
            stds[group] = np.sqrt(squares / (determined[group].sum() + 1))
    return replace(model, prior_std=model.prior_std.split(stds))
