"""The stability margins against python-control, and against the MPC itself."""

import control
import numpy as np
import pytest
from msgspec import structs

from edge import load_model
from edge.api import Controller
from edge.control.estimator import Estimator
from edge.control.horizon import Horizon
from edge.control.law import Zone
from edge.control.mpc import Mpc
from edge.learn.loop import (
    Z,
    delay_margin,
    gain_margin,
    gain_reduction_margin,
    mpc_controller,
    mpc_feedback,
    peak_sensitivity,
    plant_response,
)
from edge.model.bundle import shipped
from edge.model.state_space import StateSpace
from tests.control.exact import answer, exact_model

z = control.tf("z")
CONDITIONAL = 0.3 * (z - 0.95) ** 2 / ((z - 1) * (z - 0.999) ** 2 * z)
"""Nearly three integrators, so it is unstable at low gain as well as at high."""


def mpc_loop(model, tuning=None):
    """Our frequency response, and the same two systems joined by python-control."""
    system, tuning = (
        StateSpace(model.dynamics.layout, model.jacobian),
        tuning or model.dynamics.tuning,
    )
    feedback, observer = mpc_feedback(Horizon(system, tuning)), Estimator(system, tuning).high_gain
    controller = mpc_controller(system, feedback, observer)
    layout, row = model.dynamics.layout, model.jacobian[0]
    autoregression = 1 - 1 / z - sum(a * z ** -(i + 1) for i, a in enumerate(row[: layout.lags]))
    inputs = sum(b * z ** -(layout.delay + i + 1) for i, b in enumerate(row[layout.efforts]))
    theirs = control.ss(inputs / autoregression) * control.ss(*controller, True)
    return plant_response(system) @ controller.response(), theirs


def stable(loop):
    return np.abs(control.feedback(loop).poles()).max() < 1


@pytest.fixture(params=["heater", "room", "tec", "conditional"])
def loops(request):
    if request.param == "conditional":
        return CONDITIONAL(Z[:, 0, 0])[:, None, None], control.ss(CONDITIONAL)
    return mpc_loop(load_model(shipped(request.param)))


def test_the_margins_are_python_controls(loops):
    ours, theirs = loops
    response = control.frd(theirs, np.geomspace(1e-4, 3.14, 4000))
    gains, phases, distances, _, crossovers, _ = control.stability_margins(response, returnall=True)
    assert gain_margin(ours) == pytest.approx(gains[gains > 1].min(), rel=0.01)
    falls = np.append(1 / gains[gains < 1], 20)
    assert gain_reduction_margin(ours) == pytest.approx(falls.min(), rel=0.01)
    assert delay_margin(ours) == pytest.approx(min(np.radians(phases % 360) / crossovers), rel=0.01)
    assert peak_sensitivity(ours) == pytest.approx(1 / distances.min(), rel=0.01)


def test_the_poles_leave_the_unit_circle_at_each_margin(loops):
    ours, theirs = loops
    rise, fall, delay = gain_margin(ours), gain_reduction_margin(ours), int(delay_margin(ours))
    assert all(stable(theirs * gain) for gain in np.geomspace(1.02 / fall, 0.98 * rise, 20))
    assert not stable(theirs * (1.02 * rise))
    assert stable(theirs * (0.98 / fall)) == (fall == 20)
    assert stable(theirs * control.ss(z**-delay))
    assert not stable(theirs * control.ss(z ** -(delay + 1)))


@pytest.mark.parametrize("share", [0.95, 1.05])
def test_the_mpc_itself_oscillates_just_past_its_gain_margin(share):
    model = exact_model(delay=2)
    tuning = structs.replace(model.dynamics.tuning, lead=1.5)
    gain = share * gain_margin(mpc_loop(model, tuning)[0])
    controller, drives = Controller(Mpc([Zone(min_drive=-1)], model, tuning), ["main"]), []
    for _ in range(600):
        drives.append(controller.step(gain * answer(drives, delay=2)[-1], 0.1))
    assert (np.ptp(drives[-50:]) > 0.1) == (share > 1)
