"""A linear control loop in the frequency domain: responses, sensitivity and stability."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from edge.arrays import Floats
from edge.control.horizon import Horizon
from edge.control.trajectory import gains_at
from edge.model.state_space import StateSpace

ANGLES = np.append(np.geomspace(1e-5, 0.01, 50, endpoint=False), np.geomspace(0.01, np.pi, 290))
"""Radians per period. Above 0.01 they are 2 % apart, to resolve the peak that dead time causes."""
Z = np.exp(1j * ANGLES)[:, None, None]
DIFFERENCE = 1 - 1 / Z
"""The backward difference, 1 - z⁻¹."""
BAND_ENTRIES = 2**17
"""Of the resolvents that are solved at once. All of a large house's would take 100 MiB."""


class Linear(NamedTuple):
    """x' = a·x + b·input, and output = c·x + d·input."""

    a: Floats
    b: Floats
    c: Floats
    d: Floats | float = 0.0

    def response(self) -> np.ndarray:
        identity = np.eye(len(self.a))
        bands = np.array_split(Z, math.ceil(Z.size * self.a.size / BAND_ENTRIES))
        parts = [self.c @ np.linalg.solve(band * identity - self.a, self.b) for band in bands]
        return np.concatenate(parts) + self.d


def plant_response(system: StateSpace) -> np.ndarray:
    """From the efforts to the readings, at each of `ANGLES`."""
    return Linear(system.a, system.b, system.c).response()


def mpc_feedback(horizon: Horizon, local: StateSpace | None = None) -> Floats:
    """The K for which the first move is K·x, with no constraint active.

    Where the model's Jacobian is `local`'s, the residuals depend on the plan. K is then that of
    the plan on which replanning settles. The QP's variables are Γ times the moves, which there has
    the effect of √Γ times the weight on their changes.
    """
    system, parts = horizon.system, horizon.parts
    gains = _plan_gains(horizon, np.sqrt(gains_at(system, local)) if local else 1.0)
    if local:
        excess, lagged = local.jacobian - system.jacobian, slice(system.layout.efforts.stop)
        residuals = np.vstack([excess @ horizon.path[each[lagged]] for each in horizon.places])
        both, unknown = np.vstack([residuals, gains]), np.r_[parts.residuals, parts.moves]
        first_moves = np.eye(len(both), system.layout.zones, -len(residuals))
        gains = np.linalg.solve(np.eye(len(both)) - both[:, unknown].T, first_moves).T @ both
    gains = gains[: system.layout.zones]
    feedback = gains[:, parts.state]
    feedback[:, system.past][:, : system.layout.zones] += gains[:, parts.requested]
    return feedback


def _plan_gains(horizon: Horizon, move_weights: Floats | float) -> Floats:
    """The unconstrained optimal moves, as a matrix on the rest of the parameter vector."""
    costs, zones = horizon.cost_rows(), horizon.system.layout.zones
    changes = costs.reshape(-1, zones, horizon.size)[horizon.tuning.horizon :]
    changes *= np.reshape(move_weights, (-1, 1))
    gains = -np.linalg.pinv(costs[:, horizon.parts.moves]) @ costs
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
    return np.inf if any(_half_turns(loop)) else peak_of_stable(loop)


def peak_of_stable(loop: np.ndarray) -> float:
    """Ms, for a loop that is known to be stable."""
    return_difference = np.eye(loop.shape[-1]) + loop
    if loop.shape[-1] == 1:
        return float(1 / np.abs(return_difference).min())
    return float(1 / np.linalg.svd(return_difference, compute_uv=False).min())


def _half_turns(loop: np.ndarray) -> tuple[int, int]:
    """The phase of det(I + L), less the integrators', at the lowest and the highest frequency."""
    phase = np.unwrap(np.angle(_determinant((np.eye(loop.shape[-1]) + loop) * DIFFERENCE)))
    return round(phase[0] / np.pi), round(phase[-1] / np.pi)


def gain_margin(loop: np.ndarray) -> float:
    """The factor by which the gain of a stable loop may rise, up to 20."""
    return _stability_limit(lambda factor: loop * factor, np.geomspace(1, 20, 60))


def gain_reduction_margin(loop: np.ndarray) -> float:
    """The factor by which it may fall, up to 20."""
    return _stability_limit(lambda factor: loop / factor, np.geomspace(1, 20, 60))


def delay_margin(loop: np.ndarray) -> float:
    """The dead time that may be added, up to 100 periods."""
    periods = np.append(0, np.geomspace(0.1, 100, 60))
    return _stability_limit(lambda added: loop / Z**added, periods)


def _stability_limit(perturbed: Callable[[float], np.ndarray], grid: Floats) -> float:
    """The least change after which Nyquist's curve encircles -1 otherwise than at the grid's start.

    It is bisected to a thousandth of the grid's step.
    """
    nominal = np.diff(_half_turns(perturbed(grid[0])))

    def stable(value: float) -> bool:
        return bool(np.diff(_half_turns(perturbed(value))) == nominal)

    first = next((index for index, value in enumerate(grid) if not stable(value)), None)
    if first is None:
        return float(grid[-1])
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
