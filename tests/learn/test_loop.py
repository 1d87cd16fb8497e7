import numpy as np
import pytest
from scipy import signal

from edge.learn.loop import DIFFERENCE, Z, peak_sensitivity
from edge.learn.second_order import SecondOrder
from edge.learn.tuning import TuningZone


@pytest.mark.parametrize("delay", [2, 10, 60])
def test_the_peak_sensitivity_is_that_of_a_dense_sweep(delay):
    gain = 1.2 / delay
    loop = signal.freqz([0] * delay + [gain], [1, -1], np.linspace(1e-4, np.pi, 200_000))[1]
    peak = peak_sensitivity(gain * Z**-delay / DIFFERENCE)
    assert peak == pytest.approx(1 / np.abs(1 + loop).min(), rel=0.01)
    assert peak_sensitivity(2 * gain * Z**-delay / DIFFERENCE) == np.inf


@pytest.mark.parametrize(("stated_s", "lead"), [(None, 12.5), (0, 1.04), (20, 10), (500, 15)])
def test_a_stated_probe_lag_is_used_as_far_as_the_rig_can_have_it(stated_s, lead):
    tuning_zone = TuningZone(
        SecondOrder(gain_c=50, slow_s=150, fast_s=25, delay_s=5), 2.0, 0.01, stated_s
    )
    assert tuning_zone.lead == pytest.approx(lead, abs=0.05)
