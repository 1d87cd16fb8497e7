import numpy as np
import pytest
from scipy import signal

from edge.api import Controller
from edge.control.law import Zone
from edge.control.mpc import Mpc
from edge.learn.loop import DIFFERENCE, Z, peak_sensitivity, replanning_growth
from edge.learn.second_order import SecondOrder
from edge.learn.tuning import TuningZone
from tests.control.exact import answer, exact_model


@pytest.mark.parametrize("delay", [2, 10, 60])
def test_the_peak_sensitivity_is_that_of_a_dense_sweep(delay):
    gain = 1.2 / delay
    loop = signal.freqz([0] * delay + [gain], [1, -1], np.linspace(1e-4, np.pi, 200_000))[1]
    peak = peak_sensitivity(gain * Z**-delay / DIFFERENCE)
    assert peak == pytest.approx(1 / np.abs(1 + loop).min(), rel=0.01)
    assert peak_sensitivity(2 * gain * Z**-delay / DIFFERENCE) == np.inf


@pytest.mark.parametrize("jacobian_error", [-2, -1.5, 0, 1.5, 2])
def test_replanning_grows_just_when_the_drive_chatters_on_a_perfect_rig(jacobian_error):
    model, true = (
        exact_model(delay=1),
        np.array([[0.5, -0.54, 0.6 + jacobian_error, 0.2 - jacobian_error]]),
    )
    model.predict = lambda rows: rows @ true.T
    mpc = Mpc([Zone(min_drive=-1)], model)
    controller, drives = Controller(mpc, ["main"]), []
    for _ in range(150):
        drives.append(controller.step(answer(drives, true[0, 2:], delay=1)[-1], 1))
    growth = replanning_growth(mpc.horizon, (true - model.jacobian)[None])
    assert (growth > 1) == (np.ptp(drives[-20:]) > 0.01) == (abs(jacobian_error) == 2)


@pytest.mark.parametrize(("stated_s", "lead"), [(None, 12.5), (0, 1.04), (20, 10), (500, 15)])
def test_a_stated_probe_lag_is_used_as_far_as_the_rig_can_have_it(stated_s, lead):
    tuning_zone = TuningZone(
        SecondOrder(gain_c=50, slow_s=150, fast_s=25, delay_s=5), 2.0, 0.01, stated_s
    )
    assert tuning_zone.lead == pytest.approx(lead, abs=0.05)
