"""A linear control loop in the frequency domain: how well it does, and its margins."""

from typing import NamedTuple

import numpy as np

from edge.arrays import Floats
from edge.control.horizon import Horizon
from edge.model.state_space import StateSpace

ANGLES = np.append(np.geomspace(1e-5, 0.01, 50, endpoint=False), np.geomspace(0.01, np.pi, 290))
"""Radians per period. Dead time turns a loop quickly, and steps of over 2 % would miss its peak."""
Z = np.exp(1j * ANGLES)[:, None, None]
CHANGE = 1 - 1 / Z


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
    """The first move from the state, with no constraint active."""
    system = horizon.system
    gains = _plan_gains(horizon)[: system.layout.zones]
    feedback = gains[:, horizon.state]
    feedback[:, system.past][:, : system.layout.zones] += gains[:, horizon.asked]
    return feedback


def replanning_growth(horizon: Horizon, bends: Floats) -> float:
    """Above one, each plan overcorrects the last one and the drive chatters, even on a perfect rig.

    The network is asked along the last plan. Each of `bends` is how far its slopes, somewhere,
    are from those that the QP knows.
    """
    apply, ask, solve = (horizon.pick.copy() for _ in range(3))
    apply[horizon.applied] = horizon.pick[horizon.asked]
    apply[horizon.state] = horizon.advance @ apply
    solve[horizon.moves] = _plan_gains(horizon)
    solve[horizon.asked] = solve[horizon.moves][: horizon.system.layout.zones]
    moving = np.r_[horizon.state, horizon.extras, horizon.moves, horizon.asked]
    moving = np.delete(moving, horizon.system.disturbance)
    growth = 0.0
    for bend in bends:
        ask[horizon.extras] = (bend @ horizon.inputs @ horizon.shift).reshape(-1, horizon.size)
        step = (solve @ ask @ apply)[moving][:, moving]
        growth = max(growth, np.abs(np.linalg.eigvals(step)).max())
    return growth


def _plan_gains(horizon: Horizon) -> Floats:
    """From the other knowns to the moves."""
    costs = horizon.costs()
    gains = -np.linalg.lstsq(costs[:, horizon.moves], costs)[0]
    gains[:, horizon.moves] = 0
    return gains


def mpc_controller(system: StateSpace, feedback: Floats, observer: Floats) -> Linear:
    """From the readings to minus the efforts."""
    keep = np.eye(system.size) - observer @ system.c
    step = system.a + system.b @ feedback
    return Linear(step @ keep, step @ observer, -feedback @ keep, -feedback @ observer)


def peak_sensitivity(loop: np.ndarray) -> float:
    """Infinite if the loop is unstable, by Nyquist's test with one integrator for each zone."""
    zones = loop.shape[-1]
    distance = np.eye(zones) + loop
    turns = np.unwrap(np.angle(_determinant(distance * CHANGE)))
    if abs(turns[0]) > np.pi / 2 or abs(turns[-1]) > np.pi / 2:
        return np.inf
    nearest = np.abs(distance) if zones == 1 else np.linalg.svd(distance, compute_uv=False)
    return float(1 / nearest.min())


def sensitivity(loop: np.ndarray) -> np.ndarray:
    return 1 / (1 + loop) if loop.shape[-1] == 1 else np.linalg.inv(np.eye(loop.shape[-1]) + loop)


def rms(response: np.ndarray) -> float:
    """The root of the summed squares of an impulse response, by Parseval's theorem."""
    power = np.square(np.abs(response)).sum(axis=(1, 2)) / response.shape[-1]
    return float(np.sqrt(np.trapezoid(power, ANGLES) / np.pi))


def _determinant(matrices: np.ndarray) -> np.ndarray:
    return matrices[:, 0, 0] if matrices.shape[-1] == 1 else np.linalg.det(matrices)
