"""The stability report: the MPC's loop around the network's linearisation at several temperatures.

It holds for the model at rest, while no constraint is active and replanning has settled. It proves
nothing about saturation, or about a rig that differs from its model by more than the margins.
"""

import numpy as np
from scipy import linalg

from edge.arrays import Floats
from edge.control.estimator import Estimator
from edge.control.horizon import Horizon
from edge.errors import InputError
from edge.learn.loop import (
    Linear,
    delay_margin,
    gain_margin,
    gain_reduction_margin,
    mpc_controller,
    mpc_feedback,
    peak_of_stable,
    plant_response,
)
from edge.learn.samples import Samples
from edge.model.linearization import at_rest
from edge.model.manifest import Dynamics, Margins
from edge.model.rollout import Predict
from edge.model.state_space import StateSpace

POINTS = 5


class UnstableLoop(InputError):
    """A model and its tuning that must not be installed."""


def stability_report(predict: Predict, dynamics: Dynamics, samples: Samples) -> tuple[Margins, ...]:
    """Raises `UnstableLoop` rather than report a pole on or outside the unit circle."""
    nominal = StateSpace(dynamics.layout, np.array(dynamics.jacobian))
    horizon = Horizon(nominal, dynamics.tuning)
    observer = Estimator(nominal, dynamics.tuning).high_gain
    temperatures_c, systems = _linearisations(predict, dynamics, samples)
    controllers = [mpc_controller(s, mpc_feedback(horizon, s), observer) for s in systems]
    loops = list(map(_closed_loop, systems, controllers))
    lyapunov = _common_lyapunov(loops)
    report = []
    for temperature_c, system, controller, closed in zip(
        temperatures_c, systems, controllers, loops, strict=True
    ):
        loop = plant_response(system) @ controller.response()
        poles = sorted(np.linalg.eigvals(closed), key=abs, reverse=True)[:4]
        if abs(poles[0]) >= 1:
            raise UnstableLoop(f"The control loop would be unstable near {temperature_c:.1f} °C.")
        report.append(
            Margins(
                temperature_c=temperature_c,
                poles=[(float(pole.real), float(pole.imag)) for pole in poles],
                peak_sensitivity=peak_of_stable(loop),
                gain_margin=gain_margin(loop),
                gain_reduction_margin=gain_reduction_margin(loop),
                delay_margin_s=samples.period_s * delay_margin(loop),
                lyapunov=bool(
                    np.linalg.eigvalsh(closed.T @ lyapunov @ closed - lyapunov).max() < 0
                ),
            )
        )
    return tuple(report)


def _linearisations(
    predict: Predict, dynamics: Dynamics, samples: Samples
) -> tuple[list[float], list[StateSpace]]:
    """At rest, at the mean temperatures of equal shares of the samples, by the first zone's."""
    rising_c = samples.temperatures_c[np.argsort(samples.temperatures_c[:, 0])]
    points_c = [share.mean(axis=0) for share in np.array_split(rising_c, POINTS)]
    systems = [at_rest(predict, dynamics, point_c)[0] for point_c in points_c]
    return [float(point_c[0]) for point_c in points_c], systems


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
    for loop in stable * 40:
        eigenvalues, eigenvectors = np.linalg.eigh(loop.T @ lyapunov @ loop - lyapunov)
        if eigenvalues.max() >= 0:
            shortfall = (eigenvectors * (1.5 * eigenvalues + 1).clip(0)) @ eigenvectors.T
            lyapunov = lyapunov + linalg.solve_discrete_lyapunov(
                loop.T, shortfall, method="bilinear"
            )
    return lyapunov
