from dataclasses import replace

import numpy as np
import pytest
from ai_edge_litert.interpreter import Interpreter
from scipy import signal

from benchmarks.arx import best_arx_c, error_c, error_in_range_c, forecaster
from benchmarks.nonlinear import Loaded
from edge.errors import InputError
from edge.learn.network import NETWORK_FILE, Network
from edge.learn.period import choose_period_s
from edge.learn.record import Record
from edge.learn.second_order import SecondOrder, reduced
from edge.model.bundle import load_bundle, shipped
from edge.model.model import Model
from edge.model.predictor import FILE_NAME
from firmware_sim.bench import join
from tests.learn.rigs import fitted, logged, valved


def test_a_step_response_gives_its_lags_and_dead_time():
    rises_c = signal.step(([50], [480, 68, 1]), T=np.arange(120) / 2)[1]
    late_c = np.append(np.zeros(11), rises_c)[::2]
    assert reduced(late_c, 1.0) == pytest.approx((50, 60, 8, 5.5), rel=1e-3)


def test_a_linear_rig_gets_its_own_figures_and_no_network_or_curve():
    manifest = fitted(logged(600), period_s=1).manifest
    response = manifest.zones[0].response
    assert (response.gain_c, response.time_constant_s) == pytest.approx((50, 60), rel=0.1)
    assert (response.lag_s, response.rest_c) == pytest.approx((13, 20), abs=1)
    assert manifest.model == manifest.linear_model


def test_a_square_law_is_learned_and_forecast():
    bundle = fitted(logged(power=2), period_s=1)
    curve, fresh = bundle.manifest.model.curves[0], logged(power=2, seed=1)
    assert np.divide(curve.efforts, curve.efforts[-1]) == pytest.approx(
        np.square(curve.drives), abs=0.02
    )
    forecast_c = Model.from_bundle(bundle).forecast(
        fresh.temperatures_c[:500, 0], fresh.drives[:529, 0]
    )
    assert forecast_c == pytest.approx(fresh.temperatures_c[500:530, 0], abs=0.15)
    assert bundle.manifest.validation.error_c < bundle.manifest.validation.linear_c / 3


@pytest.fixture(scope="module")
def valve():
    return fitted(valved(), period_s=1)


def test_a_gain_that_depends_on_the_state_keeps_a_network_that_beats_any_arx(valve):
    ours_c = error_c(forecaster(Model.from_bundle(valve)), valved(seed=1), 30)
    assert valve.manifest.model.hidden_units
    assert ours_c < best_arx_c(valved(), valved(seed=1), 30) / 5


def test_the_stated_error_covers_fresh_data_and_is_not_idle(valve):
    fresh_c = error_in_range_c(valve, valved(seed=2))
    assert fresh_c < valve.manifest.validation.worst_c < 5 * fresh_c


@pytest.mark.parametrize("start_c", [-40, 30, 300])
def test_more_drive_never_cools_however_far_from_the_data(valve, start_c):
    model = Model.from_bundle(valve)
    less_c, more_c = (model.forecast([start_c], [drive] * 30)[-1] for drive in (0.2, 0.8))
    assert more_c > less_c


def test_the_papers_network_is_4_10_1_with_no_linear_path_and_fits_a_nonlinear_rig():
    bundle = fitted(valved(), structure="paper", period_s=2)
    network = Network.from_bytes(bundle.files[NETWORK_FILE], bundle.manifest.model)
    assert (network.hidden.shape, network.added.shape) == ((10, 4), (1, 10))
    assert not network.linear.any()
    assert bundle.manifest.validation.error_c < bundle.manifest.validation.linear_c / 2


def at_one_setpoint():
    """A PI holds a rig against a wandering load."""
    random, rise_c, integral, rows = np.random.default_rng(0), 0.0, 0.0, []
    for load in signal.lfilter([0.02], [1, -0.98], random.normal(size=600)):
        error_c = -rise_c - random.normal(0, 0.02)
        integral += 0.01 * error_c
        rows.append((40 - error_c, drive := 0.5 + integral + 0.2 * error_c))
        rise_c += (50 * (drive - 0.5 + load) - rise_c) / 60
    return Record(1.0, *np.hsplit(np.array(rows), 2))


REFUSED = {
    "never moved": replace(logged(300), drives=np.full((300, 1), 0.5)),
    "colder": logged(300, gain=-20),
    "too short": logged(50),
    "explains almost none": replace(logged(300), drives=logged(300, seed=5).drives),
}


@pytest.mark.parametrize("kind", ["log", "hardware"])
@pytest.mark.parametrize("reason", REFUSED)
def test_a_refusal_names_its_cause_and_speaks_of_logs_only_to_those_who_gave_one(reason, kind):
    with pytest.raises(InputError, match=reason) as refusal:
        fitted(REFUSED[reason], kind, period_s=1)
    words = str(refusal.value).lower()
    assert ("log" in words or "--" in words) == (kind == "log")


def test_the_controllers_answer_within_a_period_is_not_taken_for_cooling():
    rig = Loaded(50243)  # its loads move it by more than its setpoints do
    log = join([trace for _, trace in rig.run(rig.pi(), 50243)])
    manifest = fitted(Record(1.0, log.readings_c, log.applied), period_s=4).manifest
    assert manifest.validation.error_c < manifest.validation.persistence_c / 2


def test_a_cooler_is_told_so_also_at_a_period_of_several_readings():
    with pytest.raises(InputError, match="colder"):
        fitted(logged(600, gain=-20, delay=0), period_s=4)


def test_a_log_at_one_setpoint_is_told_to_change_it():
    with pytest.raises(InputError, match="setpoint"):
        fitted(at_one_setpoint())


@pytest.mark.parametrize("name", ["heater", "coil", "tec"])
def test_a_shipped_graph_has_int8_weights_and_equals_the_float_network(name):
    bundle = load_bundle(shipped(name))
    tensors = Interpreter(model_content=bundle.files[FILE_NAME]).get_tensor_details()
    assert sum(tensor["dtype"] == np.int8 for tensor in tensors) == 3
    network = Network.from_bytes(bundle.files[NETWORK_FILE], bundle.manifest.model)
    random = np.random.default_rng(0)
    rows = network.centre + random.normal(size=(60, len(network.centre))) * np.c_[[0.01, 1] * 30]
    assert Model.from_bundle(bundle).predict(rows) == pytest.approx(network(rows), abs=1e-4)


@pytest.mark.parametrize("rest", [10, 0])
def test_a_single_step_is_enough_with_a_warning_and_any_period_will_do(rest):
    drives = 0.5 * (np.arange(600) >= rest)
    rise = signal.lsim(([70], [2100, 155, 1]), drives, np.arange(600), interp=False)[1]
    record = Record(1.0, np.round(16 * (22 + rise))[:, None] / 16, drives[:, None])
    bundle = fitted(record, period_s=2.5)
    forecast_c = Model.from_bundle(bundle).forecast([22, 22], [0] + [0.5] * 40)
    assert bundle.manifest.period_s == 2.5
    assert forecast_c[-1] == pytest.approx(22 + rise[100 + rest], abs=0.3)
    assert "several rises and falls" in " ".join(bundle.manifest.validation.cautions)


@pytest.mark.parametrize("start", range(60, 300, 20))
def test_a_log_that_begins_during_the_rise_is_not_taken_for_a_step_from_rest(start):
    rise = signal.step(([35], [2100, 155, 1]), T=np.arange(900))[1][start:]
    noisy = rise + np.random.default_rng(start).normal(0, 0.1, len(rise))
    record = Record(1.0, np.round(3 * (22 + noisy))[:, None] / 3, np.full((len(rise), 1), 0.5))
    with pytest.raises(InputError, match="include the time before the step"):
        fitted(record)


def test_resampling_keeps_each_means_integral():
    record = logged(100).resampled(2.5)
    assert (len(record), record.drives.mean()) == (40, pytest.approx(logged(100).drives.mean()))


@pytest.fixture(scope="module")
def short():
    """A square law, through a coarse sensor."""
    record = logged(250, power=2)
    coarse = replace(record, temperatures_c=np.round(3 * record.temperatures_c) / 3)
    return fitted(coarse, period_s=1)


def test_a_short_log_gets_no_network_and_is_told_how_long_to_be(short):
    assert not short.manifest.model.hidden_units
    assert any(each.startswith("Log for 7 min") for each in short.manifest.validation.cautions)


def test_a_short_calm_log_still_forecasts_in_a_warmer_room(short):
    model, fresh = Model.from_bundle(short), logged(power=2, seed=1)
    warmer_c = fresh.temperatures_c[:, 0] + 3
    forecast_c = model.forecast(warmer_c[:500], fresh.drives[:529, 0])
    uncorrected_c = 3 * (1 - np.exp(-30 / 60))
    assert forecast_c == pytest.approx(warmer_c[500:530], abs=uncorrected_c / 2)


def test_an_ambient_that_only_seems_to_cool_is_given_a_physical_sign():
    record = logged(600)
    ambients_c = 20 + np.sin(np.arange(600) / 50)
    chill_c = signal.lfilter([0, 0.02], [1, -0.98], ambients_c - 20)[:, None]
    record = replace(record, temperatures_c=record.temperatures_c - chill_c, ambients_c=ambients_c)
    model = Model.from_bundle(fitted(record, period_s=1))
    cool_c, warm_c = (model.forecast([40], [0.4] * 300, [c] * 300)[-1] for c in (19, 21))
    assert warm_c >= cool_c


def test_a_slow_rig_with_a_short_lag_is_sampled_within_its_lag():
    boiler = SecondOrder(gain_c=1300, slow_s=1200, fast_s=6, delay_s=3)
    assert choose_period_s([logged()], [boiler]) == 3
