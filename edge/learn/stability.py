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
from edge.learn.flaws import Unfit
from edge.learn.loop import (
    Linear,
    delay_margin,
    gain_margin,
    gain_reduction_margin,
    mpc_controller,
    mpc_feedback,
    peak_sensitivity,
    plant_response,
    replanning_growth,
)
from edge.learn.network import Network
from edge.learn.second_order import SecondOrder
from edge.learn.tuning import TuningZone, mpc_weights
from edge.learn.windows import Windows
from edge.model.manifest import Dynamics, Margins
from edge.model.state_space import StateSpace

POINTS = 5
POLES_SHOWN = 4
LYAPUNOV_ROUNDS = 40
JACOBIAN_MARGIN = 1.5
"""The chatter test scales the Jacobian's departures from its mean by this."""
MAX_GROWTH = 1.02


class UnstableLoop(Unfit):
    """A model and its tuning that must not be installed."""


def stability_report(network: Network, dynamics: Dynamics, windows: Windows) -> tuple[Margins, ...]:
    """The controller is the fixed linear one, so the network's curvature counts as mismatch.

    Raises `UnstableLoop` rather than report a pole on or outside the unit circle.
    """
    nominal = StateSpace(dynamics.layout, np.array(dynamics.jacobian))
    feedback = mpc_feedback(Horizon(nominal, dynamics.tuning))
    observer = Estimator(nominal, dynamics.tuning).high_gain
    controller = mpc_controller(nominal, feedback, observer)
    temperatures_c, systems = _linearisations(network, windows)
    loops = [_closed_loop(system, controller) for system in systems]
    lyapunov = _common_lyapunov(loops)
    report = []
    for temperature_c, system, closed in zip(temperatures_c, systems, loops, strict=True):
        loop = plant_response(system) @ controller.response()
        poles = sorted(np.linalg.eigvals(closed), key=abs, reverse=True)[:POLES_SHOWN]
        if abs(poles[0]) >= 1:
            raise UnstableLoop(
                f"The control loop would be unstable near {temperature_c:.1f} °C, with a pole at "
                f"{abs(poles[0]):.4f}, so the model is refused. Log for longer, with the drive "
                "held at several levels and fewer disturbances."
            )
        report.append(
            Margins(
                temperature_c=temperature_c,
                poles=[(float(pole.real), float(pole.imag)) for pole in poles],
                peak_sensitivity=min(peak_sensitivity(loop), 1e6),
                gain_margin=gain_margin(loop),
                gain_reduction_margin=gain_reduction_margin(loop),
                delay_margin_s=windows.period_s * delay_margin(loop),
                lyapunov=bool(
                    np.linalg.eigvalsh(closed.T @ lyapunov @ closed - lyapunov).max() < 0
                ),
            )
        )
    return tuple(report)


def runs_away(network: Network, windows: Windows) -> bool:
    """Whether the model itself is unstable at any temperature of the report."""
    return any(np.abs(each.poles()).max() >= 1 for each in _linearisations(network, windows)[1])


def _linearisations(network: Network, windows: Windows) -> tuple[list[float], list[StateSpace]]:
    """Over each equal share of the samples, by the first zone's temperature."""
    inputs = network.regressors(windows)
    groups = np.array_split(inputs[np.argsort(inputs[:, 0])], POINTS)
    systems = [StateSpace(network.layout, network.mean_jacobian(rows)) for rows in groups]
    return [float(rows[:, 0].mean()) for rows in groups], systems


def chatters(network: Network, windows: Windows, second_order: SecondOrder) -> bool:
    """Whether replanning diverges at any of a 3 × 3 grid of steady temperatures and efforts."""
    layout, inputs = network.layout, network.regressors(windows)
    mean = network.mean_jacobian(inputs)
    levels = np.linspace(inputs.min(axis=0), inputs.max(axis=0), 3)
    is_effort = np.isin(np.arange(layout.width), np.r_[layout.efforts])
    steady = np.array([np.where(is_effort, a, b) for a, b in itertools.product(levels, repeat=2)])
    system = StateSpace(layout, mean)
    tuning = mpc_weights(
        system, TuningZone(second_order, windows.period_s, 0.0, None), relative_error=0
    )
    jacobian_errors = JACOBIAN_MARGIN * (network.jacobian(steady) - mean)
    return replanning_growth(Horizon(system, tuning), jacobian_errors) > MAX_GROWTH


def _closed_loop(system: StateSpace, controller: Linear) -> Floats:
    physical = np.delete(np.arange(system.size), system.disturbance)  # the rig has no such state
    a, b, c = system.a[physical][:, physical], system.b[physical], system.c[:, physical]
    return np.block(
        [[a - b @ controller.d @ c, -b @ controller.c], [controller.b @ c, controller.a]]
    )


def _common_lyapunov(loops: list[Floats]) -> Floats:
    """Search for a P > 0 with AᵀPA - P < 0 for every stable A. The caller checks the result.

    Where an A violates that, the solution of a Lyapunov equation for the violation is added to P.
    """
    stable = [loop for loop in loops if np.abs(np.linalg.eigvals(loop)).max() < 1]
    lyapunov = np.eye(len(loops[0]))
    for loop in stable * LYAPUNOV_ROUNDS:
        eigenvalues, eigenvectors = np.linalg.eigh(loop.T @ lyapunov @ loop - lyapunov)
        if eigenvalues.max() >= 0:
            shortfall = (eigenvectors * (1.5 * eigenvalues + 1).clip(0)) @ eigenvectors.T
            lyapunov = lyapunov + linalg.solve_discrete_lyapunov(
                loop.T, shortfall, method="bilinear"
            )
    return lyapunov
