"""The adaptive law's parts against SciPy, and the law on plants that it has never met."""

import math
from dataclasses import replace

import numpy as np
import pytest
from scipy import signal

from edge import load_controller
from edge.control.adaptive.bank import ModelBank
from edge.control.adaptive.forecast import Forecast
from edge.control.adaptive.history import CAPACITY, InputHistory
from edge.control.adaptive.lags import run_lag
from edge.control.law import Reading, Reference, Status, Zone
from edge.laws import build_law
from edge.model.bundle import shipped
from firmware_sim.bench import Bench
from firmware_sim.compare.suite import SUITE

HEATER = SUITE["square-law"]
PLANT = [0.5], np.polymul([1, 0.01], np.polymul([8, 1], [3, 1]))
"""0.5 °C/s at full drive, with time constants of 100, 8 and 3 s. Its dead time is 4 s."""


def adaptive(case):
    return build_law("adaptive", case.zones(), None)


def response(drives):
    late = np.append(np.zeros(4), drives)[: len(drives)]
    return 20 + signal.lsim(PLANT, late, np.arange(len(late)), interp=False)[1]


def test_a_lag_in_closed_form_is_scipys():
    inputs = np.random.default_rng(0).random(20)
    fine = signal.lsim((-0.4, 0.4, 1, 0), inputs.repeat(100), np.arange(2000) / 100, 2, False)[1]
    ends, means = run_lag(np.full((1, 1), 2.0), inputs[:, None, None], np.array([0.4]))
    assert ends.ravel()[:-1] == pytest.approx(fine[100::100])
    assert means.ravel() == pytest.approx(fine.reshape(20, 100).mean(axis=1), abs=0.005)


def test_the_history_conserves_heat_as_it_thins():
    history, count = InputHistory(0.0, np.zeros(1), 10), 5 * CAPACITY
    drives = np.random.default_rng(0).random(count)
    for time_s, drive in enumerate(drives, 1):
        history.add(time_s, np.array([drive]))
    means = history.means(np.array([-10.0, count - 1, count, count + 9]))[0]
    assert means == pytest.approx([drives[:-1].sum() / (count + 9), drives[-1], 0])


def test_the_bank_finds_a_plant_and_forecasts_it():
    random, zone = np.random.default_rng(0), Zone(min_c=0, max_c=100, probe_lag_s=0)
    drives = np.append(np.tile([1, 0, 0.5, 1, 0.2, 1], 2).repeat(25), np.zeros(200))
    true_c, bank = response(drives), ModelBank(zone, 1.0)
    bank.restart(0.0, 20.0, None)
    for time_s in range(1, 301):
        bank.predict(time_s, bank.inputs(drives[time_s - 1]))
        bank.correct(true_c[time_s] + random.normal(0, 0.03), 0.0)
    models = bank.plausible_models()
    assert bank.lag_s == pytest.approx(15, rel=0.25)
    assert bank.noise.std_c == pytest.approx(0.03, rel=0.3)
    forecast = Forecast(models, bank.history, 300.0, 2.0, zone, Reference(50))
    assert forecast.free_c.max() == pytest.approx(true_c[300:].max(), abs=0.3)


@pytest.mark.parametrize(
    ("name", "changes"),
    [
        ("valve", {}),
        ("dead-time", {}),
        ("noisy-sensor", {}),
        ("tec", {"respond_s": 300, "setpoints_c": (10,)}),
        ("radiation", {"respond_s": 10}),
        ("square-law", {"setpoints_c": (26,), "parameters": {"exponent": 1}}),
    ],
)
def test_the_first_step_hardly_overshoots_and_leaves_no_offset(name, changes):
    case = replace(SUITE[name], **changes)
    true_c = Bench(case).run(adaptive(case), case.setpoints_c[:1], case.hold_s).true_c[:, 0]
    progress = (true_c - true_c[0]) / (case.setpoints_c[0] - true_c[0])
    assert progress.max() < 1.04
    assert progress[-50:].mean() == pytest.approx(1, abs=0.01)


def test_it_starts_gently():
    assert Bench(HEATER).run(adaptive(HEATER), [100], 2).asked.max() < 0.55


@pytest.mark.parametrize("factor", [1 / 3, 3])
def test_another_mass_is_tracked_within_one_heat_up(factor):
    bench, law = Bench(HEATER), adaptive(HEATER)
    bench.run(law, [70], 300)
    bench.run(law, [22], 900)
    bench.plant.block_j_per_k *= factor
    true_c = bench.run(law, [70], 450).true_c
    assert true_c.max() < 70 + 0.03 * (70 - true_c[0])
    assert true_c[-1] == pytest.approx(70, abs=0.1)


def test_a_rig_that_starts_hot_is_caught_on_its_way_down():
    case = replace(HEATER, parameters={"start_c": 90})
    true_c = Bench(case).run(adaptive(case), [60], 400).true_c
    assert true_c.min() > 56
    assert true_c[-100:] == pytest.approx(60, abs=0.15)


@pytest.mark.parametrize("setpoint_c", [23, 25])
def test_a_switch_of_unknown_strength_is_tried_for_a_small_step(setpoint_c):
    case = SUITE["relay-compressor"]
    true_c = Bench(case).run(adaptive(case), [setpoint_c], 2400).true_c
    assert np.abs(true_c - setpoint_c).min() < 0.1


def test_a_heater_never_fights_a_compressors_ripple():
    case = SUITE["relay-compressor"]
    trace = Bench(case).run(adaptive(case), [19], case.hold_s)
    assert trace.applied.max() == 0
    assert trace.true_c[-300:].mean() == pytest.approx(19, abs=0.1)


def test_within_a_comfort_band_it_holds_the_cheaper_edge():
    bench, law = Bench(HEATER), adaptive(HEATER)
    update = law.update
    law.update = lambda *given: update(*given[:3], [Reference(60, band_c=5)])
    assert bench.run(law, [60], 400).true_c[-50:] == pytest.approx(55, abs=0.1)


def test_bad_numbers_give_no_drive_or_a_finite_one():
    controller = load_controller(shipped("heater"), "adaptive")
    assert controller.step(22, math.nan) == 0
    assert controller.step(22, 60) > 0
    drives = [controller.step(None, 60) for _ in range(8)]
    assert (drives[-1], controller.status) == (0, Status.BLIND)
    law = adaptive(HEATER)
    for time_s, value in enumerate([22, 2900, -270, 22, 22, 1e9, 22] * 30):
        readings = [Reading("main", time_s, value)]
        assert 0 <= law.update(time_s, readings, [math.nan], [Reference(60)]).drives[0] <= 1


def test_a_long_hold_under_a_drifting_load_teaches_nothing():
    """Left to learn from its own answers to the noise, the law loses the rig's rate and bursts."""
    case = replace(SUITE["tec"], noise_c=0.0005, step_c=0.004)
    bench, law = Bench(case), adaptive(case)
    bench.run(law, [25.001], 300)
    learned = law.banks["main"].belief()
    for bench.plant.load_w in 0.03 * np.sin(np.arange(60) / 30):
        assert bench.run(law, [25.001], 5).true_c == pytest.approx(25.001, abs=case.step_c)
    assert law.banks["main"].belief().heating.rate == pytest.approx(learned.heating.rate, rel=1e-3)
