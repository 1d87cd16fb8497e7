"""A room with heavy walls, under weather and its own controller, and with a meter."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import signal

from edge.errors import InputError
from edge.learn.fit import fit
from edge.learn.inner import fit_inners
from edge.learn.power import fit_power
from edge.learn.record import Record
from edge.model.bundle import load_bundle
from edge.model.manifest import Choices, Curve, Origin, ZoneEntry
from edge.model.model import Model

ZONES = [ZoneEntry(name="main", min_drive=0, max_drive=1)]
PERIOD_S, DAY = 300.0, 288
CAPACITIES = np.array([[900], [8e5], [1.2e7]])
# States: the radiator's power, the air, the walls. Inputs: drive, ambient, sun, people.
A, B, *_ = signal.cont2discrete(
    (
        np.array([[-1, 0, 0], [1, -340, 300], [0, 300, -340]]) / CAPACITIES,
        np.array([[3000, 0, 0, 0], [0, 40, 1, 1], [0, 40, 0.5, 0]]) / CAPACITIES,
        np.eye(3),
        np.zeros((3, 4)),
    ),
    PERIOD_S,
)


def ordinary_use(setback_c, days=6, seed=3):
    """PI control. The people's heat is not measured."""
    random, time = np.random.default_rng(seed), np.arange(days * DAY) / DAY
    ambients_c = (
        4 + 4 * np.sin(2 * np.pi * (time - 0.4)) + random.normal(0, 0.1, len(time)).cumsum()
    )
    suns = np.sin(2 * np.pi * (time - 0.25)).clip(0) * 600 * random.random(days).repeat(DAY)
    people_w = 400 * random.random(len(time) // 24).repeat(24)
    state, integral, rows = np.array([0, 20.0, 20.0]), 0.4, []
    for day, *others in zip(time, ambients_c, suns, people_w, strict=True):
        reading_c = round(16 * random.normal(state[1], 0.03)) / 16
        error_c = 21 - setback_c * (day % 1 < 0.3) - reading_c
        integral = np.clip(integral + 0.02 * error_c, 0, 1)
        rows.append((reading_c, drive := np.clip(integral + 0.4 * error_c, 0, 1)))
        state = A @ state + B @ [drive, *others]
    readings_c, drives = np.hsplit(np.array(rows), 2)
    return Record(PERIOD_S, readings_c, drives, ambients_c, {"sun": suns})


def true_rise_c(column, steps):
    return sum(np.linalg.matrix_power(A, k) @ B for k in range(steps))[1, column]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    fit([ordinary_use(3)], ZONES, Origin("log")).bundle.save(
        folder := tmp_path_factory.mktemp("room")
    )
    return Model.from_bundle(load_bundle(folder))


def rise_c(model, steps, drive=0.0, ambient_c=0.0, sun=0.0):
    def forecast_c(size):
        step = size * np.append(np.zeros(19), np.ones(steps))
        inputs = {"sun": sun * step}
        return model.forecast([20] * 20, 0.3 + drive * step, 5 + ambient_c * step, inputs)[-1]

    return forecast_c(1) - forecast_c(0)


@pytest.mark.parametrize("hours", [1, 4, 12])
def test_half_a_days_response_is_learned_from_ordinary_use(model, hours):
    assert model.period_s == PERIOD_S
    steps = 12 * hours
    assert rise_c(model, steps, drive=0.5) == pytest.approx(true_rise_c(0, steps) / 2, rel=0.4)
    assert rise_c(model, steps, sun=300) == pytest.approx(300 * true_rise_c(2, steps), rel=0.4)
    assert rise_c(model, steps, ambient_c=1) == pytest.approx(true_rise_c(1, steps), rel=0.4)


def test_a_degree_outdoors_ends_as_at_most_a_degree_indoors(model):
    """Days of ordinary use do not show the walls' two-day lag, so it ends too low."""
    assert true_rise_c(1, DAY // 2) / 2 < rise_c(model, 10 * DAY, ambient_c=1) <= 1


def test_a_forecast_names_a_wrong_input(model):
    with pytest.raises(InputError, match=r"no input 'wind'\. Its inputs: sun"):
        model.forecast([20], [0], inputs={"wind": [1]})
    with pytest.raises(InputError, match="one sun for each drive"):
        model.forecast([20], [0, 0], inputs={"sun": [1]})


def test_pi_control_at_one_setpoint_is_refused():
    with pytest.raises(InputError, match="Log several changes of setpoint"):
        fit([ordinary_use(0)], ZONES, Origin("log"))


def test_an_input_may_not_take_a_forecasts_key():
    record = ordinary_use(3, days=1)
    with pytest.raises(InputError, match="may not be called 'price'"):
        fit([replace(record, inputs={"price": record.inputs["sun"]})], ZONES, Origin("log"))


def metered(levels):
    random = np.random.default_rng(0)
    drives, ambients_c = random.choice(levels, (2000, 1)), random.uniform(-5, 15, 2000)
    heat, cool = drives[:, 0].clip(0), (-drives[:, 0]).clip(0)
    powers_w = 20 + (heat > 0) * 1500 + heat * (2000 + 30 * ambients_c) + cool * 900
    kettle_w = 2000 * (random.random(2000) < 0.05)
    return Record(60, drives, drives, ambients_c, powers_w=powers_w + kettle_w)


def test_power_is_learned_past_other_loads_on_the_meter():
    power = fit_power([metered([-1, -0.5, 0, 0.3, 0.6, 1])])
    assert power.at(0, 1, 10) == pytest.approx((1500, 2300), abs=20)
    assert power.at(0, -1, 10) == pytest.approx((0, 900), abs=20)
    assert power.watts(np.array([[0], [0.5]]), 0) == pytest.approx([20, 2520], abs=20)


def test_an_on_off_plant_has_all_its_power_at_full_drive():
    power = fit_power([metered([0, 1])])
    assert power.at(0, 1, 0) == pytest.approx((0, 3500), abs=20)
    assert power.at(0, -1, 0) is None


def test_a_running_total_is_not_power():
    record = metered([0, 0.5, 1])
    with pytest.raises(InputError, match="running total"):
        fit_power([replace(record, powers_w=record.powers_w.cumsum())])


def test_an_inner_sensor_gets_its_own_lags_and_gains():
    random = np.random.default_rng(0)
    drives, zone_c = -random.random(40).repeat(25), 15 + np.sin(np.arange(1000) / 90)
    air_c = signal.lfilter([0, 0.04], np.poly([0.9, 0.6]), 12 * drives + 0.7 * zone_c + 6)
    readings = {0: air_c + random.normal(0, 0.03, 1000)}
    record = Record(60, zone_c[:, None], drives[:, None], inners_c=readings)
    (inner,) = fit_inners([record[:400], record[400:]], [Curve()])
    assert sorted(np.roots([1, *np.negative(inner.own)])) == pytest.approx([0.6, 0.9], abs=0.02)
    gains = np.divide([np.sum(inner.efforts), inner.zones[0]], 1 - sum(inner.own))
    assert gains == pytest.approx([12, 0.7], rel=0.03)


def test_zones_whose_dead_times_lie_far_apart_give_a_bundle_that_opens(tmp_path):
    chance = np.random.default_rng(0)
    drives = chance.random((12, 2)).repeat(25, axis=0)
    rises_c = [
        signal.lfilter([0] * delay + [0.2], np.poly([0.97, 0.7]), drive)
        for delay, drive in zip((1, 17), drives.T, strict=True)
    ]
    record = Record(1.0, chance.normal(20 + np.transpose(rises_c), 0.01), drives)
    zones = [ZoneEntry(name=name, min_drive=0, max_drive=1) for name in "ab"]
    fit([record], zones, Origin("log"), period_s=1, choices=Choices(hidden=0)).bundle.save(tmp_path)
    delays_s = [zone.response.delay_s for zone in load_bundle(tmp_path).manifest.zones]
    assert delays_s == pytest.approx([0, 16], abs=1.5)
