import math

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from msgspec import structs
from scipy import optimize, signal

from edge import load_controller, load_model
from edge.api import Controller
from edge.control import active_set, qp
from edge.control.inversion import Inversion
from edge.control.law import STEP_S, Reading, Reference, ReferenceModel, Status, Zone
from edge.control.mpc import Mpc
from edge.errors import InputError
from edge.laws import build_law
from edge.model.bundle import shipped
from edge.model.manifest import Noise, Tuning
from edge.model.model import Model
from firmware_sim.bench import Bench
from firmware_sim.compare.learn import commission
from firmware_sim.compare.nonlinear import nonlinear_case
from firmware_sim.compare.suite import SUITE
from firmware_sim.plants import Heater, Tec
from tests.control.exact import answer, exact_model
from tests.rigs import make_rig

LAWS = "mpc", "linear-mpc", "pid", "anarx"


def hold(controller, plant, setpoint_c, steps):
    true_c, drives = [], []
    for _ in range(steps):
        drives.append(controller.step(round(16 * plant.probes_c[0]) / 16, setpoint_c))
        plant.advance(controller.period_s, drives[-1:])
        true_c.append(plant.temperatures_c[0])
    return np.array(true_c), np.array(drives)


@pytest.mark.parametrize("lead", [0, 2.5])
@given(st.floats(-30, 30), st.integers(0, 3))
def test_the_first_move_is_that_of_bounded_least_squares(lead, setpoint_c, delay):
    mpc = Mpc([Zone(min_drive=-1)], exact_model(delay=delay), Tuning(horizon=12, lead=lead))
    starts, count = mpc.horizon.starts, 12 + delay
    held = np.eye(len(starts))[np.searchsorted(starts, np.arange(count), side="right") - 1]
    effects = np.array([answer(column, delay=delay)[delay + 1 :] for column in held.T]).T
    effects += lead * np.diff(effects, axis=0, prepend=0)
    rows = np.vstack([effects, np.eye(len(starts)) - np.eye(len(starts), k=-1)])
    wanted = np.append(np.full(12, setpoint_c), np.zeros(len(starts)))
    best = optimize.lsq_linear(rows, wanted, (-1, 1), method="bvls").x[0]
    assert Controller(mpc, ["main"]).step(0, setpoint_c) == pytest.approx(best, abs=2e-3)


def test_the_shipped_network_forecasts_the_plant_better_than_its_linearisation():
    """Radiation bends the hotplate's losses. The plant, run on the plan, is the answer."""

    def forecast_error_c(model):
        mpc, plant = Mpc([Zone()], model), Heater()
        hold(Controller(mpc, ["main"]), plant, 200, 100)
        forecast_c, probe_c = mpc.forecast()[0], []
        for _ in forecast_c:
            probe_c.append(plant.probes_c[0])
            plant.advance(mpc.period_s, [1.0])
        return np.abs(np.subtract(forecast_c, probe_c)).max()

    model = load_model(shipped("heater"))
    linearised = Model(model.period_s, model.dynamics)
    assert forecast_error_c(model) < forecast_error_c(linearised) / 5


def test_the_forecast_is_the_nonlinear_models_and_not_its_linearisations():
    def change_c(now_c, before_c, effort, last_effort):
        return 0.5 * now_c - 0.54 * before_c + 0.6 * effort + 0.2 * last_effort - 0.002 * now_c**2

    model = exact_model()
    model.predict = lambda rows: change_c(*rows.T)[:, None]
    true_c = [0.0, 0.0, change_c(0, 0, 1, 0)]
    while len(true_c) < 25:  # at full drive, which an unreachable setpoint keeps
        true_c.append(true_c[-1] + change_c(true_c[-1], true_c[-2], 1, 1))
    mpc = Mpc([Zone()], model)
    controller = Controller(mpc, ["main"])
    assert [controller.step(reading_c, 100) for reading_c in true_c[1:13]] == [1] * 12
    assert mpc.forecast()[0] == pytest.approx(true_c[13:], abs=0.02)


def with_network(*weights):
    """An MPC whose linear part is the exact model's, and whose network has these weights."""
    model, noise = exact_model(), Noise(steady=[[1.0]], initial=[[1.0]])
    model.dynamics = structs.replace(model.dynamics, hidden_units=1, observer=[], noises=(noise,))
    model.predict = lambda rows: rows @ np.transpose([weights])
    return Mpc([Zone(min_drive=-1)], model)


@pytest.mark.parametrize("gain", [0.2, 1, 2.5])
def test_the_drive_settles_where_a_networks_gain_is_far_from_its_mean(gain):
    b = 0.6 * gain, 0.2 * gain
    controller, drives = Controller(with_network(0.5, -0.54, *b), ["main"]), []
    for _ in range(150):
        drives.append(controller.step(answer(drives, b)[-1], 1))
    assert drives[-20:] == pytest.approx([0.05 / gain] * 20, abs=1e-3)


def test_no_network_makes_the_filter_diverge():
    """This one makes much of the slope, which a correction of the estimate also changes."""
    mpc = with_network(5.5, -5.54, 0, 0)
    controller = Controller(mpc, ["main"])
    for reading_c in [0, 0.1, *[0] * 100]:
        controller.step(reading_c, 0)
    assert mpc.estimator.state[:3] == pytest.approx(0, abs=1e-3)


def test_the_lead_keeps_the_block_from_overshooting_behind_its_probe():
    def overshoot_c(controller):
        return hold(controller, Heater(), 60, 200)[0].max() - 60

    model = load_model(shipped("heater"))
    no_lead = Mpc([Zone()], model, structs.replace(model.dynamics.tuning, lead=0))
    assert overshoot_c(load_controller(shipped("heater"))) < 0.1
    assert overshoot_c(Controller(no_lead, ["main"])) > 0.5


def test_each_part_of_the_parameter_vector_has_one_writer():
    mpc = Mpc([Zone()], exact_model())
    for part in mpc.horizon.parts._fields:
        with pytest.raises(KeyError):
            mpc.parameters.claim(part)
    for shared in mpc.parameters.vector, mpc.estimator.state:
        with pytest.raises(ValueError, match="read-only"):
            shared[0] = 1


@pytest.mark.parametrize("law", LAWS)
@pytest.mark.parametrize(
    ("name", "plant", "setpoint_c"),
    [
        ("heater", lambda: Heater(power_w=48, ambient_c=10, load_w=3), 60),
        ("tec", lambda: Tec(load_w=2), 16),
    ],
)
def test_no_offset_on_a_plant_that_differs(law, name, plant, setpoint_c):
    true_c = hold(load_controller(shipped(name), law), plant(), setpoint_c, 700)[0]
    assert true_c[-150:].mean() == pytest.approx(setpoint_c, abs=1 / 16)


@pytest.mark.parametrize("law", LAWS)
def test_the_slew_limit_holds(law):
    drives = hold(load_controller(shipped("heater"), law, slew_per_s=0.02), Heater(), 60, 300)[1]
    assert np.abs(np.diff(drives, prepend=0)).max() == pytest.approx(0.02)


def test_the_barrier_holds_a_limit_that_the_setpoint_would_overshoot():
    def peak_c(**limits):
        tuning = Tuning(horizon=12, move_weight_c=30.0)
        controller, drives = Controller(Mpc([Zone(**limits)], exact_model(), tuning), ["main"]), []
        for _ in range(80):
            drives.append(controller.step(answer(drives)[-1], 10))
        return answer(drives).max()

    assert peak_c() > 10.3
    assert peak_c(max_c=10) < 10.05


def test_no_solve_fails_on_an_ordinary_step():
    zones, model = make_rig("heater").law_zones(), load_model(shipped("heater"))
    for setpoint_c in range(30, 106, 3):
        controller, plant = Controller(Mpc(zones, model), zones), Heater()
        for _ in range(150):
            hold(controller, plant, setpoint_c, 1)
            assert controller.status is Status.OK


@pytest.mark.parametrize("delay_s", [40, 52])
def test_a_dead_time_that_outweighs_the_mass_is_not_taken_for_one(dead_time_bundle, delay_s):
    case = SUITE["dead-time"]
    bench, law = Bench(case), build_law("mpc", case.zones(), dead_time_bundle)
    bench.plant.delay_s = delay_s
    true_c = bench.run(law, [55], 1200).true_c[:, 0]
    assert law.verdict.reason is None
    assert true_c[-200:] == pytest.approx(55, abs=0.2)
    assert true_c.max() < 55.5 or delay_s > 40


@pytest.mark.parametrize("periods", [5, 20, 100])
def test_a_slew_limit_and_a_near_limit_together_leave_every_step_solved(periods):
    controller, plant = (
        load_controller(shipped("heater"), max_c=70, slew_per_s=1 / periods),
        Heater(),
    )
    for _ in range(400):
        plant.advance(controller.period_s, [controller.step(plant.probes_c[0], 69.5)])
        assert controller.status == "ok"
    assert plant.probes_c[0] == pytest.approx(69.5, abs=0.3)


@pytest.fixture(scope="module")
def dead_time_bundle():
    return commission(SUITE["dead-time"], 0)[0]


@pytest.mark.parametrize("slew_per_s", [math.inf, 0.05])
def test_a_guessed_active_set_gives_what_osqp_does(mocker, slew_per_s):
    def drives():
        controller, plant = (
            load_controller(shipped("heater"), max_c=70, slew_per_s=slew_per_s),
            Heater(),
        )
        solves = mocker.spy(controller.law.primary.qp.solver, "solve")
        drives = []
        for setpoint_c in np.repeat([69.5, 40, 55], 70):
            drives.append(controller.step(plant.probes_c[0], setpoint_c))
            plant.advance(controller.period_s, drives[-1:])
        return drives, solves.call_count

    guessed, count = drives()
    mocker.patch.object(active_set, "GUESSES", 0)
    solved, every = drives()
    assert guessed == pytest.approx(solved, abs=0.02)
    assert every == 210
    assert count < 20 or slew_per_s < math.inf  # slew limits make the active rows dependent


def test_a_ramp_is_followed_without_lag_whatever_the_probes_lag_was_taken_for():
    def lag_s(lead):
        model = load_model(shipped("heater"))
        mpc = Mpc([Zone()], model, structs.replace(model.dynamics.tuning, lead=lead))
        plant, drives = Heater(), [0.0]
        for time_s in np.arange(300) * mpc.period_s:
            ramp = Reference(22 + 0.1 * time_s, ahead=[(1000, 122)])
            drives = mpc.update(
                time_s, [Reading("main", time_s, plant.probes_c[0])], drives, [ramp]
            )[0]
            plant.advance(mpc.period_s, drives)
        return (22 + 0.1 * plant.time_s - plant.probes_c[0]) / 0.1

    assert [lag_s(lead) for lead in (0, 4, 12)] == pytest.approx([0, 0, 0], abs=0.6)


def test_a_ramp_is_followed_to_its_end_whatever_the_probes_lag_was_taken_for():
    model = load_model(shipped("heater"))
    mpc = Mpc([Zone()], model, structs.replace(model.dynamics.tuning, lead=12))
    plant, drives = Heater(), [0.0]
    while (time_s := plant.time_s) < 400:
        ramp = Reference(22 + 0.1 * time_s, ahead=[(400, 62)])
        drives = mpc.update(time_s, [Reading("main", time_s, plant.probes_c[0])], drives, [ramp])[0]
        plant.advance(mpc.period_s, drives)
    assert plant.probes_c[0] == pytest.approx(62, abs=0.1 * 12 / math.e / 3)  # a third of a lag's


def test_a_lead_is_given_to_a_ramp_and_not_to_a_step():
    reference = Reference(20, ahead=[(110, 40), (120, 40), (120 + STEP_S, 90)])
    ahead_s = np.array([5, 15, 20 + STEP_S / 2, 30])
    assert reference.setpoints_at(100, ahead_s, 3) == pytest.approx([36, 40, 65, 90])


def test_a_start_outside_the_limits_solves():
    controller = load_controller(shipped("heater"), max_c=60)
    true_c, drives = hold(controller, Heater(start_c=95), 55, 300)
    assert not drives[true_c > 65].any()
    assert (controller.status, true_c[-1]) == (Status.OK, pytest.approx(55, abs=0.1))


def test_a_failed_solve_gives_zero_and_later_ones_are_clean(mocker):
    mocker.patch.object(qp, "MAX_ITERATIONS", 2)
    mocker.patch.object(active_set, "GUESSES", 0)
    controller, plant = load_controller(shipped("heater")), Heater()
    assert (controller.step(22, 80), controller.status) == (0, Status.SOLVE_FAILED)
    controller.law.primary.qp.solver._osqp.update_settings(max_iter=4000)
    assert hold(controller, plant, 80, 300)[0][-1] == pytest.approx(80, abs=0.1)


def test_a_law_that_goes_on_failing_leaves_the_rig_to_the_adaptive_one(mocker):
    controller = load_controller(shipped("heater"))
    mocker.patch.object(controller.law.primary, "decide", return_value=None)
    true_c, _ = hold(controller, Heater(), 80, 600)
    assert (controller.status, true_c[-1]) == (Status.FALLBACK, pytest.approx(80, abs=0.3))


WILD = st.none() | st.floats() | st.floats(0, 120)


@pytest.mark.parametrize("law", LAWS)
@given(st.lists(st.tuples(WILD, WILD, WILD), max_size=8))
@example([(0, 0, None), (1000, 0, None)])
def test_any_input_gives_a_drive_in_range_and_then_recovers(law, calls):
    controller = load_controller(shipped("heater"), law)
    assert all(0 <= controller.step(*call) <= 1 for call in calls)
    assert [controller.step(None, 50) for _ in range(8)][-1] == 0
    assert [controller.step(22, 70) for _ in range(40)][-1] > 0.5


def test_one_lost_reading_changes_almost_nothing():
    controller, plant = load_controller(shipped("heater")), Heater()
    steady = hold(controller, plant, 60, 300)[1][-20:].mean()
    assert controller.step(math.nan, 60) == pytest.approx(steady, abs=0.05)


def test_the_mpc_acts_on_a_step_known_ahead():
    law = Mpc([Zone()], exact_model(delay=3))
    readings, soon = [Reading("main", 0, 0)], Reference(0, ahead=[(5, 0), (5.001, 10)])
    assert law.update(0, readings, [0], [soon]).drives[0] > 0.2


def test_the_mpc_feeds_the_ambient_forward():
    def settled(ambient_c):
        controller = load_controller(shipped("room"))
        return controller.step(18, 18, ambient_c)

    assert settled(0) > settled(10) > settled(17)


def test_a_comfort_band_saves_energy():
    def mean_c(band_c):
        law, bench = load_controller(shipped("heater")).law, Bench(SUITE["square-law"])
        bench.plant.exponent = 1
        update = law.update
        law.update = lambda *call: update(*call[:3], [Reference(60, band_c)])
        return bench.run(law, [60], 400).true_c[-100:].mean()

    assert (mean_c(0), mean_c(3)) == pytest.approx((60, 57), abs=0.2)


@pytest.mark.parametrize("delay", [0, 2])
@pytest.mark.parametrize(("poles", "zeros"), [([0, 0], []), ([-0.9, 0.8], [-0.5])])
def test_inversion_of_an_exact_model_follows_its_reference_to_rounding(delay, poles, zeros):
    law = Inversion([Zone(min_drive=-1)], exact_model(delay=delay), ReferenceModel(poles, zeros))
    controller, drives = Controller(law, ["main"]), []
    setpoints_c = 0.1 * np.sin(np.arange(50) / 3)
    for setpoint_c in setpoints_c:
        drives.append(controller.step(answer(drives, delay=delay)[-1], setpoint_c))
    numerator = np.atleast_1d(np.poly(zeros))
    late = np.zeros(delay + len(poles) - len(zeros))
    wanted_c = signal.lfilter(
        [*late, *numerator * np.poly(poles).sum() / numerator.sum()], np.poly(poles), setpoints_c
    )
    assert answer(drives, delay=delay)[:50] == pytest.approx(wanted_c, abs=1e-5)


def test_a_zero_near_minus_one_is_mended_and_a_hopeless_model_refused():
    assert Inversion([Zone()], exact_model(b=(0.4, 0.39)), ReferenceModel([0.5])).stride > 1
    with pytest.raises(InputError, match="cannot invert"):
        Inversion([Zone()], exact_model(b=(0.5, -0.55)), ReferenceModel([0.5]))


def test_commissioning_keeps_the_noise_out_of_a_quick_rigs_drive():
    case = nonlinear_case(63)[1]
    law, bench = build_law("mpc", case.zones(), commission(case, 0)[0]), Bench(case)
    held = bench.run(law, case.setpoints_c[:1], 600 * case.sample_s).asked[300:, 0]
    assert np.diff(held).std() < 0.012
