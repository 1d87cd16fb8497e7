"""The stability report: the MPC's loop around the network's linearisation at several temperatures.

It holds for the model, near each temperature, while no constraint is active. It proves nothing
about saturation, or about a rig that differs from its model by more than the margins.
"""

import itertools

import numpy as np
from scipy import linalg

from edge.arrays import Floats
from edge.control.estimator import Estimator
from edge.control.horizon import Horizon
from edge.learn.loop import (
    Linear,
    Z,
    mpc_controller,
    mpc_feedback,
    peak_sensitivity,
    plant_response,
    replanning_growth,
)
from edge.learn.network import Network
from edge.learn.sketch import Sketch
from edge.learn.tuning import Subject, weigh_plan
from edge.learn.windows import Windows
from edge.model.manifest import Dynamics, Margins
from edge.model.state_space import StateSpace

POINTS = 5
POLES_SHOWN = 4
LYAPUNOV_ROUNDS = 40
BEND_RESERVE, CHATTER = 1.5, 1.02


def assess(network: Network, dynamics: Dynamics, windows: Windows) -> tuple[Margins, ...]:
    """The controller is the fixed linear one, so the network's curvature counts as mismatch."""
    nominal = StateSpace(dynamics.layout, np.array(dynamics.jacobian))
    feedback = mpc_feedback(Horizon(nominal, dynamics.tuning))
    observer = Estimator(nominal, dynamics.tuning, np.zeros(0)).gain
    controller = mpc_controller(nominal, feedback, observer)
    inputs = network.roll_out(windows).inputs.reshape(-1, dynamics.layout.width)
    groups = np.array_split(inputs[np.argsort(inputs[:, 0])], POINTS)
    systems = [StateSpace(dynamics.layout, network.jacobian(rows).mean(axis=0)) for rows in groups]
    loops = [_closed_loop(system, controller) for system in systems]
    energy = _shared_energy(loops)
    report = []
    for rows, system, closed in zip(groups, systems, loops, strict=True):
        loop = plant_response(system) @ controller.response()
        poles = sorted(np.linalg.eigvals(closed), key=abs, reverse=True)[:POLES_SHOWN]
        gains, delays = np.geomspace(1, 20, 60), np.append(0, np.geomspace(0.1, 100, 60))
        report.append(
            Margins(
                temperature_c=float(rows[:, 0].mean()),
                poles=[(float(pole.real), float(pole.imag)) for pole in poles],
                peak_sensitivity=min(peak_sensitivity(loop), 1e6),
                gain_margin=_last_stable(gains, [loop * gain for gain in gains]),
                delay_margin_s=windows.period_s
                * _last_stable(delays, [loop / Z**d for d in delays]),
                lyapunov=bool(np.linalg.eigvalsh(closed.T @ energy @ closed - energy).max() < 0),
            )
        )
    return tuple(report)


def chatters(network: Network, windows: Windows, sketch: Sketch) -> bool:
    """Whether the MPC's plans could swing against this network, at any steady state in range."""
    layout, mean = network.layout, np.array(network.dynamics(windows).jacobian)
    inputs = network.roll_out(windows).inputs.reshape(-1, layout.width)
    levels = np.linspace(inputs.min(axis=0), inputs.max(axis=0), 3)
    is_effort = np.isin(np.arange(layout.width), np.r_[layout.efforts])
    steady = np.array([np.where(is_effort, a, b) for a, b in itertools.product(levels, repeat=2)])
    system = StateSpace(layout, mean)
    tuning = weigh_plan(system, Subject(sketch, windows.period_s, 0.0, None), doubt=0)
    bends = BEND_RESERVE * (network.jacobian(steady) - mean)
    return replanning_growth(Horizon(system, tuning), bends) > CHATTER


def _closed_loop(system: StateSpace, controller: Linear) -> Floats:
    real = np.delete(np.arange(system.size), system.disturbance)  # the rig has no such state
    a, b, c = system.a[real][:, real], system.b[real], system.c[:, real]
    return np.block(
        [[a - b @ controller.d @ c, -b @ controller.c], [controller.b @ c, controller.a]]
    )


def _shared_energy(loops: list[Floats]) -> Floats:
    """Seek one positive quadratic form that every loop lessens, mending it where one does not."""
    stable = [loop for loop in loops if np.abs(np.linalg.eigvals(loop)).max() < 1]
    energy = np.eye(len(loops[0]))
    for loop in stable * LYAPUNOV_ROUNDS:
        rises, ways = np.linalg.eigh(loop.T @ energy @ loop - energy)
        if rises.max() >= 0:
            lack = (ways * (1.5 * rises + 1).clip(0)) @ ways.T
            energy = energy + linalg.solve_discrete_lyapunov(loop.T, lack, method="bilinear")
    return energy


def _last_stable(values: Floats, loops: list[np.ndarray]) -> float:
    unstable = [np.isinf(peak_sensitivity(loop)) for loop in loops]
    return float(np.append(0, values)[np.argmax([*unstable, True])])
