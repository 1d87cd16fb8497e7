from dataclasses import replace

import numpy as np
import pytest
from msgspec import structs
from scipy import linalg

from edge import load_controller
from edge.control.estimator import Estimator
from edge.control.law import Zone
from edge.control.mpc import Mpc
from edge.model.bundle import shipped
from edge.model.manifest import Tuning
from edge.model.state_space import StateSpace
from firmware_sim.bench import Bench
from firmware_sim.compare.suite import SUITE
from tests.control.exact import answer, exact_model


def test_the_gain_is_scipys():
    estimator = Mpc([Zone()], exact_model()).estimator
    a, load = np.array([[1.5, -0.54, 1], [1, 0, 0], [0, 0, 1]]), np.array([[0.6], [0], [0.8]])
    variance = linalg.solve_discrete_are(a.T, np.eye(3, 1), 0.01 * load @ load.T, 1)
    assert estimator.high_gain[:3, 0] == pytest.approx(variance[:, 0] / (variance[0, 0] + 1))


@pytest.mark.parametrize("delay", [0, 3])
def test_a_load_goes_on_as_a_step_of_the_drive_would(delay):
    model = exact_model(delay=delay)
    system = StateSpace(model.dynamics.layout, model.jacobian)
    free_c = [
        system.c @ np.linalg.matrix_power(system.a, k) @ system.load_step_state() for k in range(20)
    ]
    assert np.ravel(free_c) == pytest.approx(answer([1] * 20)[1:])


def test_the_low_gain_moves_the_drive_less_and_meets_a_load_about_as_well():
    shipped_model = load_controller(shipped("heater")).law.primary.model

    def run(**changes):
        case, tuning = (
            replace(SUITE["square-law"], noise_c=0.02),  # without noise, it may rest on one level
            structs.replace(shipped_model.dynamics.tuning, **changes),
        )
        law, bench = Mpc(case.zones(), shipped_model, tuning), Bench(case)
        bench.plant.exponent = 1
        quiet = bench.run(law, [60], 900).asked[300:, 0]
        bench.plant.load_w = -5
        return np.abs(np.diff(quiet)).sum(), 60 - bench.run(law, [60], 100).true_c.min()

    (travel, dip_c), (high_gain_travel, high_gain_dip_c) = run(), run(innovation_threshold_c=0)
    assert travel < 0.6 * high_gain_travel
    assert dip_c < 1.2 * high_gain_dip_c


@pytest.mark.parametrize("load", [0.05, 0.3])
def test_a_load_after_a_quiet_time_is_found_sooner_than_by_the_high_gain(load):
    def errors(threshold_c):
        model = exact_model()
        tuning = Tuning(step_std=0.02, innovation_threshold_c=threshold_c, averaging_periods=3)
        system = StateSpace(model.dynamics.layout, model.jacobian)
        estimator = Estimator(system, tuning)
        for reading_c in answer([0] * 60 + [load] * 8):
            estimator.predict(system.a, estimator.state)
            estimator.correct([reading_c - estimator.state[0]], [True])
        return abs(estimator.disturbance_c(0) / (0.8 * load) - 1)

    assert errors(0.005) < 0.1
    assert errors(0.0) > 0.3
