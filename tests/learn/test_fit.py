from dataclasses import replace

import numpy as np
import pytest
from ai_edge_litert.interpreter import Interpreter
from scipy import signal

from edge.errors import InputError
from edge.learn.fit import NETWORK_FILE, fit
from edge.learn.network import Network
from edge.learn.period import choose_period_s
from edge.learn.record import Record
from edge.learn.second_order import SecondOrder, fit_second_order
from edge.learn.sensitivity import sensitivities
from edge.learn.structures import linear_start, with_curve, with_hidden_layer
from edge.learn.train import cross_validate, train
from edge.learn.windows import FOLDS, HELD_OUT, cut_windows
from edge.model.bundle import load_bundle, shipped
from edge.model.manifest import Layout, Origin, ZoneEntry
from edge.model.model import Model
from edge.model.predictor import FILE_NAME

ZONES = [ZoneEntry(name="main", min_drive=0, max_drive=1)]
KNOTS = np.linspace(0, 1, 6)


def logged(count=1200, power=1.0, delay=5, gain=50, seed=0):
    """Lags of 60 and 8 s, as SciPy simulates them."""
    random = np.random.default_rng(seed)
    drives = random.random(count // 25).repeat(25)
    late = np.append(np.zeros(delay), drives**power)[:count]
    rise = signal.lsim(([gain], [480, 68, 1]), late, np.arange(count), interp=False)[1]
    return Record(1.0, (20 + rise + random.normal(0, 0.02, count))[:, None], drives[:, None])


def fitted(record, **options):
    return fit([record], ZONES, Origin("log"), **options).bundle


def test_the_second_order_fit_finds_lags_and_dead_time():
    found = fit_second_order([logged()], 0)
    assert found[:3] == pytest.approx((50, 60, 8), rel=0.1)
    assert found.delay_s == pytest.approx(5, abs=1)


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


def test_the_papers_network_is_4_10_1_with_no_linear_path():
    bundle = fitted(logged(600, delay=0), structure="paper", period_s=2)
    weights = Network.from_bytes(bundle.files[NETWORK_FILE], bundle.manifest.model).weights
    assert (weights.hidden.shape, weights.output.shape) == ((10, 4), (1, 10))
    assert not weights.linear.any()
    assert bundle.manifest.validation.error_c < 0.2


def runaway():
    record = logged(600)
    rise = signal.lfilter([0, 0.02], [1, -1.01], record.drives, axis=0)
    return replace(record, temperatures_c=20 + rise)


def resonant():
    record = logged(600)
    rise = signal.lfilter([0, 1], [1, -1.8, 0.9], record.drives, axis=0)
    return replace(record, temperatures_c=20 + rise)


@pytest.mark.parametrize(
    ("record", "reason"),
    [
        (replace(logged(600), drives=np.full((600, 1), 0.5)), "never moved"),
        (logged(600, gain=-20), "colder"),
        (logged(50), "too short"),
        (runaway(), "unstable"),
        (resonant(), "swings"),
        (
            replace(logged(600), drives=logged(600, seed=5).drives),
            "explains almost none|cannot be told",
        ),
    ],
    ids=["constant", "sign", "short", "unstable", "resonant", "unrelated"],
)
def test_a_fit_that_cannot_be_trusted_is_refused(record, reason):
    with pytest.raises(InputError, match=reason):
        fitted(record, period_s=1)


@pytest.mark.parametrize("structure", ["narx", "sanarx"])
def test_sensitivities_match_finite_differences_with_two_zones(structure):
    one, other = logged(200), logged(200, seed=1)
    pair = Record(
        1,
        np.hstack([one.temperatures_c, other.temperatures_c]),
        np.hstack([one.drives, other.drives]),
    )
    windows = cut_windows([pair], 1, 8, 4, KNOTS, 12).select(0, 1, 2)
    layout = Layout(zones=2, lags=2, drive_lags=2, delay=1, ambient=False)
    start = with_curve(linear_start(layout, [SecondOrder(50, 60, 8, 1)] * 2, windows))
    network = with_hidden_layer(start, structure, 3)
    network = network.with_weights(output=300 * network.weights.output)
    rollout = network.roll_out(windows)
    slopes = sensitivities(network, windows, rollout, slice(None)).transpose(2, 0, 3, 1)
    for slope, nudge in zip(slopes, 1e-6 * np.eye(network.free.sum()), strict=True):
        nudged = network.moved(nudge).roll_out(windows)
        assert slope == pytest.approx(
            (nudged.forecast_c - rollout.forecast_c) / 1e-6, rel=1e-3, abs=1e-3
        )


def test_no_held_out_sample_is_a_training_target():
    numbered = replace(logged(), temperatures_c=np.arange(1200.0)[:, None])
    windows = cut_windows([numbered[:700], numbered[700:]], 2, 30, 4, KNOTS, 360)
    seen, unseen = (
        part.targets_c[part.weights > 0]
        for part in (windows.select(0, 1, 2), windows.select(HELD_OUT))
    )
    assert len({*unseen}) > 100
    assert not {*seen} & {*unseen}


def test_the_shipped_graph_has_int8_weights_and_equals_the_float_network():
    bundle = load_bundle(shipped("heater"))
    tensors = Interpreter(model_content=bundle.files[FILE_NAME]).get_tensor_details()
    assert sum(tensor["dtype"] == np.int8 for tensor in tensors) == 2
    network = Network.from_bytes(bundle.files[NETWORK_FILE], bundle.manifest.model)
    rows = network.centre + np.random.default_rng(0).normal(0, 0.2, (50, len(network.centre)))
    assert Model.from_bundle(bundle).predict(rows) == pytest.approx(network(rows), abs=1e-4)


def test_a_single_early_step_is_enough_and_any_period_will_do():
    drives = 0.5 * (np.arange(600) >= 10)
    rise = signal.lsim(([70], [2100, 155, 1]), drives, np.arange(600), interp=False)[1]
    record = Record(1.0, np.round(16 * (22 + rise))[:, None] / 16, drives[:, None])
    bundle = fitted(record, period_s=2.5)
    forecast_c = Model.from_bundle(bundle).forecast([22, 22], [0] + [0.5] * 40)
    assert bundle.manifest.period_s == 2.5
    assert forecast_c[-1] == pytest.approx(22 + rise[110], abs=0.3)


def test_resampling_keeps_each_means_integral():
    record = logged(100).resampled(2.5)
    assert (len(record), record.drives.mean()) == (40, pytest.approx(logged(100).drives.mean()))


@pytest.fixture(scope="module")
def short():
    """A square law, through a coarse sensor."""
    record = logged(250, power=2)
    coarse = replace(record, temperatures_c=np.round(3 * record.temperatures_c) / 3)
    return fitted(coarse, period_s=1)


def test_a_short_log_gets_no_network(short):
    assert not short.manifest.model.hidden_units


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


def test_cross_validation_matches_training_again_without_each_fold():
    windows = cut_windows([logged(600)], 1, 20, 8, KNOTS, 100).training()
    layout = Layout(lags=2, drive_lags=2, delay=5, ambient=False)
    network = train(linear_start(layout, [SecondOrder(50, 60, 8, 5)], windows), windows, 30)
    folds = set(range(FOLDS))
    errors_c = [
        train(network, windows.select(*folds - {f}), 30).error_c(windows.fold(f)) for f in folds
    ]
    assert np.sqrt(cross_validate(network, windows)) == pytest.approx(errors_c, rel=0.15)
