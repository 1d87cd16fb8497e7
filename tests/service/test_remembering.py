"""What a rig has learned outlasts restarts, and is dropped when it no longer holds."""

import json
from concurrent.futures import Future

import numpy as np
import pytest
from click.testing import CliRunner

from edge.cli import main
from edge.control.adaptive.zones import AdaptiveZones
from edge.durations import DAY_S
from edge.errors import InputError
from edge.messages import Command
from edge.model.bundle import load_bundle, shipped
from edge.storage.lessons import load_lessons
from firmware_sim.bench import Bench, Case

UNKNOWN = {"sim": {"bundle": None}, "control": {"adapt": True}}
NOON_UNIX_S = 1_800_014_400.0


@pytest.fixture
def fits(mocker, paths):
    """Stands in for the fitting process. Each job gives the hotplate's bundle."""

    def propose(*_):
        (paths.folder / "proposal.html").touch()
        (done := Future()).set_result(load_bundle(shipped("heater")))
        return done

    return mocker.patch("edge.commission.fitter.Fitter.start", side_effect=propose)


def use(rig, *setpoints_c):
    for setpoint_c in setpoints_c:
        rig.command(Command(mode="on", setpoint_c=setpoint_c))
        true_c = [moment.true_c for moment in rig.play(160)]
    return np.array(true_c)


def with_a_bundle_from_use(start):
    rig = start("heater", **UNKNOWN)
    use(rig, 70, 45, 75, 50, 70)
    assert rig.service.law_name == "mpc"
    return rig


def trip(rig):
    rig.world.plant.load_w = 200
    next(moment for moment in rig.play(300) if rig.service.state.fault)
    rig.service.models.stored.result()


def test_the_bank_remembers_the_plants_own_rate(start, paths):
    use(start("heater", **UNKNOWN), 70)
    rig = start("heater", **UNKNOWN)
    plant, bank = rig.world.plant, rig.service.models.learner.adaptive.banks["main"]
    belief = load_lessons(paths.lessons).beliefs["main"]
    assert belief.heating.rate == pytest.approx(plant.power_w / plant.block_j_per_k, rel=0.3)
    assert bank.lag_s == pytest.approx(belief.lag_s, rel=0.1)


@pytest.mark.parametrize("factor", [1 / 5, 1, 5])
def test_what_another_load_taught_controls_no_worse_than_nothing(factor):
    def heat_up(mass_factor, beliefs):
        parameters = {"block_j_per_k": 45 * mass_factor}
        case = Case(plant="heater", parameters=parameters, max_c=110, setpoints_c=(), hold_s=0)
        law = AdaptiveZones(case.zones(), None, beliefs)
        return Bench(case).run(law, [50], 300).true_c - 50, law.banks["main"].belief()

    stale_c, fresh_c = (heat_up(factor, known)[0] for known in ({"main": heat_up(1, {})[1]}, {}))
    assert np.abs(stale_c).mean() <= 1.05 * np.abs(fresh_c).mean()
    assert stale_c.max() <= fresh_c.max() + 0.01 * 28


def test_a_rig_that_is_restarted_for_each_job_earns_its_bundle_as_soon(start, fits):
    for day, setpoint_c in enumerate([70, 45, 75, 50, 70]):
        rig = start("heater", start_unix_s=NOON_UNIX_S + day * DAY_S, **UNKNOWN)
        use(rig, setpoint_c)
    assert rig.service.law_name == "mpc"
    assert fits.call_args.args[0].since_unix_s == pytest.approx(NOON_UNIX_S, abs=5)


def test_progress_is_dropped_once_its_history_has_been(start):
    def waited_s(days):
        rig = start("heater", start_unix_s=NOON_UNIX_S + days * DAY_S, **UNKNOWN)
        use(rig, 60)
        return rig.service.models.learner.lessons.gathered.waited_s

    assert [waited_s(days) for days in (0, 20, 120)] == pytest.approx([160, 320, 160], abs=5)


def test_a_fault_drops_a_bundle_that_use_has_only_just_given(start, paths, fits):
    trip(rig := with_a_bundle_from_use(start))
    assert rig.service.law_name == start("heater", **UNKNOWN).service.law_name == "adaptive"
    assert not load_lessons(paths.lessons).beliefs


def test_a_fault_leaves_one_that_has_long_served(start, fits):
    rig = with_a_bundle_from_use(start)
    rig.service.models.learner.lessons.proven_s += DAY_S
    trip(rig)
    assert start("heater", **UNKNOWN).service.law_name == "mpc"


def test_other_wiring_drops_what_use_taught_and_another_limit_does_not(start, fits):
    with_a_bundle_from_use(start)
    assert start("heater", zone={"max_c": 100}, **UNKNOWN).service.law_name == "mpc"
    sensors = [{"name": "block", "kind": "max31865"}]
    assert start("heater", sensors=sensors, **UNKNOWN).service.law_name == "adaptive"


def test_forgetting_needs_the_rig_off_and_sets_the_bundle_aside(start, paths, fits):
    rig = with_a_bundle_from_use(start)
    assert "off first" in rig.service.forget().reason
    rig.command(Command(mode="off"))
    assert rig.service.forget().accepted
    assert rig.service.law_name == start("heater", **UNKNOWN).service.law_name == "adaptive"
    assert load_bundle(paths.forgotten).manifest.model


def test_reset_forgets_while_the_service_is_stopped(paths):
    load_bundle(shipped("heater")).save(paths.bundle)
    paths.lessons.write_text("{}")
    result = CliRunner().invoke(main, ["reset", str(paths.rig_path), "--sim", "--forget"])
    assert (result.exit_code, paths.bundle.exists(), paths.lessons.exists()) == (0, False, False)


@pytest.mark.parametrize(("days_later", "known"), [(0.5, True), (100, False)])
def test_a_buildings_days_come_back_at_their_time_of_day(start, days_later, known):
    rig = start("room", 20, start_unix_s=NOON_UNIX_S)
    list(rig.play(1))
    clock, days = rig.service.clock, rig.service.models.learner.patterns["load:main"]
    for past_s in np.arange(-2 * DAY_S, 0, 300):
        days.add(clock.time_s + past_s, np.cos(2 * np.pi * past_s / DAY_S))  # it peaks at noon
    list(rig.play(5))
    rig = start("room", 20, start_unix_s=NOON_UNIX_S + days_later * DAY_S)
    days = rig.service.models.learner.patterns["load:main"]
    assert days.complete == known
    if known:
        coming_s = rig.service.clock.time_s + np.array([0, 0.25, 0.5]) * DAY_S
        assert days.at(coming_s) == pytest.approx([-1, 0, 1], abs=0.05)


def test_damage_costs_only_the_lessons_and_a_newer_format_is_left_alone(start, paths):
    paths.folder.mkdir(parents=True)
    paths.lessons.write_text('{"format": 1, "wiring": [], "beliefs": {"main": {"lag_s": -1}}}')
    assert use(start("heater", **UNKNOWN), 50)[-1] == pytest.approx(50, abs=0.3)
    start("heater", **UNKNOWN)
    paths.lessons.write_text(json.dumps({"format": 2}))
    with pytest.raises(InputError, match="has format 2"):
        start("heater", **UNKNOWN)
