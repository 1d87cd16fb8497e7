"""A linear control loop in the frequency domain: responses, sensitivity and stability."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from edge.arrays import Floats
from edge.control.horizon import Horizon
from edge.model.state_space import StateSpace

ANGLES = np.append(np.geomspace(1e-5, 0.01, 50, endpoint=False), np.geomspace(0.01, np.pi, 290))
"""Radians per period. Above 0.01 they are 2 % apart, to resolve the peak that dead time causes."""
Z = np.exp(1j * ANGLES)[:, None, None]
DIFFERENCE = 1 - 1 / Z
"""The backward difference, 1 - z⁻¹."""
_GAINS = np.geomspace(1, 20, 60)
_DELAYS = np.append(0, np.geomspace(0.1, 100, 60))
"""A margin is searched on these grids, and is reported as the grid's end if it lies beyond."""


class Linear(NamedTuple):
    """x' = a·x + b·input, and output = c·x + d·input."""

    a: Floats
    b: Floats
    c: Floats
    d: Floats | float = 0.0

    def response(self) -> np.ndarray:
        return self.c @ np.linalg.solve(Z * np.eye(len(self.a)) - self.a, self.b) + self.d


def plant_response(system: StateSpace) -> np.ndarray:
    """From the efforts to the readings, at each of `ANGLES`."""
    return Linear(system.a, system.b, system.c).response()


def mpc_feedback(horizon: Horizon) -> Floats:
    """The K for which the first move is K·x, with no constraint active."""
    system = horizon.system
    gains = _plan_gains(horizon)[: system.layout.zones]
    feedback = gains[:, horizon.parts.state]
    feedback[:, system.past][:, : system.layout.zones] += gains[:, horizon.parts.requested]
    return feedback


def replanning_growth(horizon: Horizon, jacobian_errors: Floats) -> float:
    """The largest spectral radius of the map from one period's parameter vector to the next's.

    The residuals are evaluated along the previous plan, which makes planning a fixed-point
    iteration. Above one it diverges and the drive chatters, even if the model is exact. Each of
    `jacobian_errors` is the network's Jacobian at some point, less the mean one that the QP uses.
    """
    parts = horizon.parts
    predict, evaluate, solve = (horizon.identity.copy() for _ in range(3))
    predict[parts.applied] = horizon.identity[parts.requested]
    predict[parts.state] = horizon.transition @ predict
    solve[parts.moves] = _plan_gains(horizon)
    solve[parts.requested] = solve[parts.moves][: horizon.system.layout.zones]
    dynamic = np.r_[parts.state, parts.residuals, parts.moves, parts.requested]
    dynamic = np.delete(dynamic, horizon.system.disturbance)
    growth = 0.0
    fed_back = slice(horizon.system.layout.efforts.stop)  # no plan changes the signals
    regressors = horizon.regressors[:, fed_back] @ horizon.shift
    for jacobian_error in jacobian_errors[..., fed_back]:
        evaluate[parts.residuals] = (jacobian_error @ regressors).reshape(-1, horizon.size)
        step = (solve @ evaluate @ predict)[dynamic][:, dynamic]
        growth = max(growth, np.abs(np.linalg.eigvals(step)).max())
    return growth


def _plan_gains(horizon: Horizon) -> Floats:
    """The unconstrained optimal moves, as a matrix on the rest of the parameter vector."""
    costs = horizon.cost_rows()
    gains = -np.linalg.lstsq(costs[:, horizon.parts.moves], costs)[0]
    gains[:, horizon.parts.moves] = 0
    return gains


def mpc_controller(system: StateSpace, feedback: Floats, observer: Floats) -> Linear:
    """State feedback with a current observer, from the readings to minus the efforts."""
    correction = np.eye(system.size) - observer @ system.c
    step = system.a + system.b @ feedback
    return Linear(step @ correction, step @ observer, -feedback @ correction, -feedback @ observer)


def peak_sensitivity(loop: np.ndarray) -> float:
    """Ms, the peak of |(I + L)⁻¹|. It is infinite if Nyquist's test finds the loop unstable.

    The test assumes one integrator for each zone, and that L's other poles are stable.
    """
    zones = loop.shape[-1]
    return_difference = np.eye(zones) + loop
    phase = np.unwrap(np.angle(_determinant(return_difference * DIFFERENCE)))
    if abs(phase[0]) > np.pi / 2 or abs(phase[-1]) > np.pi / 2:
        return np.inf
    singular_values = (
        np.abs(return_difference)
        if zones == 1
        else np.linalg.svd(return_difference, compute_uv=False)
    )
    return float(1 / singular_values.min())


def gain_margin(loop: np.ndarray) -> float:
    """The factor by which the gain may rise. Each margin is zero for an unstable loop."""
    return _stability_limit(lambda factor: loop * factor, _GAINS)


def gain_reduction_margin(loop: np.ndarray) -> float:
    """The factor by which the gain may fall."""
    return _stability_limit(lambda factor: loop / factor, _GAINS)


def delay_margin(loop: np.ndarray) -> float:
    """The dead time that may be added, in periods."""
    return _stability_limit(lambda periods: loop / Z**periods, _DELAYS)


def _stability_limit(perturbed: Callable[[float], np.ndarray], grid: Floats) -> float:
    """Find the grid's first unstable value, then bisect to a thousandth of the grid's step."""

    def stable(value: float) -> bool:
        return bool(np.isfinite(peak_sensitivity(perturbed(value))))

    first = next((index for index, value in enumerate(grid) if not stable(value)), None)
    if first is None:
        return float(grid[-1])
    if first == 0:
        return 0.0
    low, high = grid[first - 1 : first + 1]
    for _ in range(10):
        middle = (low + high) / 2
        low, high = (middle, high) if stable(middle) else (low, middle)
    return float(low)


def sensitivity(loop: np.ndarray) -> np.ndarray:
    return 1 / (1 + loop) if loop.shape[-1] == 1 else np.linalg.inv(np.eye(loop.shape[-1]) + loop)


def rms(response: np.ndarray) -> float:
    """The H2 norm per zone: the root of an impulse response's energy, by Parseval's theorem."""
    power = np.square(np.abs(response)).sum(axis=(1, 2)) / response.shape[-1]
    return float(np.sqrt(np.trapezoid(power, ANGLES) / np.pi))


def _determinant(matrices: np.ndarray) -> np.ndarray:
    return matrices[:, 0, 0] if matrices.shape[-1] == 1 else np.linalg.det(matrices)
