import numpy as np
import pytest

from edge import load_model
from edge.errors import InputError
from edge.model.bundle import load_bundle, shipped
from edge.model.model import Model
from firmware_sim.plants import Coil

control = pytest.importorskip("control")


def test_the_system_answers_each_input_as_the_linear_model_forecasts():
    model = Model.from_bundle(load_bundle(shipped("room")), linear=True)
    system, steps = model.to_control(), 60
    assert system.input_labels == ["effort", "ambient"] and system.dt == model.period_s
    changes = np.random.default_rng(0).uniform(0, 0.5, (2, steps)) * (np.arange(steps) > 0)
    drives, ambients_c = changes[0], 5 + 10 * changes[1]
    moved_c = model.forecast([20], drives, ambients_c) - model.forecast(
        [20], 0 * drives, [5] * steps
    )
    answer = control.forced_response(system, U=changes * [[1], [10]]).outputs[0]
    assert answer[1:] == pytest.approx(moved_c[:-1], abs=1e-9)


@pytest.mark.parametrize("drive", [0.4, 0.7])
def test_the_gain_at_a_temperature_is_the_coils_own(drive):
    def steady_c(drive):
        (plant := Coil()).advance(3000, [drive])
        return plant.temperatures_c[0]

    gain_c = (steady_c(drive + 0.01) - steady_c(drive - 0.01)) / 0.02
    system = load_model(shipped("coil")).to_control(at_c=steady_c(drive))
    assert system.input_labels == ["drive"]
    assert system.dcgain() == pytest.approx(gain_c, rel=0.2)


def test_a_temperature_for_each_zone_is_needed():
    with pytest.raises(InputError, match="at_c"):
        load_model(shipped("coil")).to_control(at_c=[20, 30])
