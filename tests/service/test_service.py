"""Commands, handovers, programs, restarts and the history, on the virtual clock."""

import json
import math

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge.config.program import Program, Step
from edge.messages import Command
from edge.service.program import Run
from edge.storage.paths import RigPaths
from edge.storage.state import Place
from firmware_sim.scenario import open_scenario
from tests.rigs import make_rig


@pytest.mark.parametrize(
    ("command", "reason"),
    [
        (Command(setpoint_c=158), "not °F"),
        (Command(setpoint_c=math.nan), "outside"),
        (Command(setpoint_c=50, law="/tmp/evil.py:Law"), "laws are"),
        (Command(setpoint_c=50, zone="attic"), "no zone"),
        (Command(program="roast"), "no program"),
        (Command(rollback=True), "no adapted model"),
    ],
)
def test_a_bad_command_is_refused_whole(start, command, reason):
    service = start("heater", 60).service
    answer = service.obey(command)
    assert not answer.accepted
    assert reason in answer.reason
    assert service.setpoints.setpoints_c == [60]


def test_a_chosen_law_outlasts_other_commands(start):
    rig = start("heater", 60, "pid")
    rig.command(Command(setpoint_c=50))
    assert rig.service.snapshot().law == "pid"


def test_off_beats_a_setpoint_and_a_law(start):
    rig = start("heater", 60)
    list(rig.play(20))
    for command in (
        Command(mode="off"),
        Command(setpoint_c=70),
        Command(law="pid"),
        Command(reset=True),
    ):
        rig.command(command)
        assert not any(moment.drive for moment in rig.play(5))


def test_laws_hand_over_without_a_bump(start):
    rig = start("heater", 70)
    moments = list(rig.play(400))
    for law in "pid", "linear-mpc", "mpc", "linear-mpc", "pid", "mpc":
        rig.command(Command(law=law))
        before, moments = moments[-1], list(rig.play(60))
        feedback = 0.7 * abs(moments[0].reading_c - before.reading_c)
        assert moments[0].drive == pytest.approx(before.drive, abs=0.003 + feedback)
        assert all(abs(moment.true_c - 70) < 0.15 for moment in moments)


@pytest.mark.parametrize("law", ["mpc", "linear-mpc", "pid"])
def test_no_windup_after_a_door_that_saturates_the_drive(start, law):
    rig = start(
        "heater",
        90,
        law,
        faults=[{"kind": "window", "at_s": 300, "for_s": 400, "value": 6}],
    )
    moments = list(rig.play(1100))
    assert moments[690].drive == 1
    assert max(moment.true_c for moment in moments[700:]) < 92.5
    assert moments[-1].true_c == pytest.approx(90, abs=0.1)


def test_an_hour_off_leaves_no_jump(start):
    rig = start("heater", 60)
    list(rig.play(300))
    rig.command(Command(mode="off"))
    list(rig.play(3600))
    rig.command(Command(mode="on"))
    assert max(moment.true_c for moment in rig.play(300)) == pytest.approx(60, abs=0.15)


def test_a_model_that_predicts_badly_hands_over_and_says_so(start):
    rig = start("heater", 60, plant={"delay_s": 14})
    moments = list(rig.play(1800))
    assert "adaptive law is in charge" in rig.service.snapshot().warnings[0]
    assert all(abs(moment.true_c - 60) < 0.3 for moment in moments[-200:])


def test_a_users_own_law_runs_under_the_guards(start, tmp_path):
    (tmp_path / "mine.py").write_text(
        "from edge.control.law import Decision, Law, Status\n"
        "class Flat(Law):\n"
        "    period_s = 2.0\n"
        "    def __init__(self, zones, bundle): pass\n"
        "    def update(self, *_): return Decision((7.0,), Status.OK)\n"
    )
    rig = start("heater", 60, control={"law": f"{tmp_path}/mine.py:Flat"})
    moments = list(rig.play(400))
    assert max(moment.drive for moment in moments) == 1
    assert 100 < max(moment.true_c for moment in moments) < 110


def own_law(folder, answer, forecast="()"):
    (folder / "mine.py").write_text(
        "import numpy as np\n"
        "from edge.control.law import Law\n"
        "class Mine(Law):\n"
        "    period_s = np.float32(2)\n"
        "    def __init__(self, zones, bundle): pass\n"
        f"    def update(self, *_): return {answer}, 'ok'\n"
        f"    def forecast(self): return {forecast}\n"
    )
    return {"law": f"{folder}/mine.py:Mine"}


@pytest.mark.parametrize("forecast", ["np.full((1, 3), 30, np.float32)", "1 / 0", "[['warm']]"])
def test_a_law_that_answers_in_numpy_can_be_reported(start, tmp_path, forecast):
    rig = start("heater", 60, control=own_law(tmp_path, "np.array([0.25], np.float32)", forecast))
    list(rig.play(5))
    (zone,) = json.loads(msgspec.json.encode(rig.service.snapshot()))["zones"]
    assert zone["asked"] == 0.25
    assert zone["forecast_c"] == ([30] * 3 if "np" in forecast else [])


def test_a_law_that_answers_nan_gives_no_drive_and_a_warning(start, tmp_path):
    rig = start("heater", 60, control=own_law(tmp_path, "[np.nan]"))
    assert not any(moment.drive for moment in rig.play(5))
    assert "no answer that is a number" in rig.service.snapshot().warnings[0]


@pytest.mark.parametrize("answer", ["[1 / 0]", "[1, 1]", "['full']"])
def test_a_law_that_fails_latches(start, tmp_path, answer):
    rig = start("heater", 60, control=own_law(tmp_path, answer))
    assert not any(moment.drive for moment in rig.play(5))
    assert rig.service.state.fault.code == "law"


def test_a_step_out_of_reach_warns_and_then_ends_the_program(start):
    programs = [{"name": "far", "steps": [{"to_c": 100, "soak_s": 10}]}]
    rig = start("heater", plant={"power_w": 20}, programs=programs)  # which holds about 80 °C
    rig.command(Command(program="far"))
    list(rig.play(1500))
    assert "long had full drive" in " ".join(rig.service.snapshot().warnings)
    assert list(rig.play(1500))[-1].drive == 0
    assert "came no nearer" in rig.service.note
    assert (rig.service.machine.mode, rig.service.state.fault) == ("off", None)


def test_a_slow_step_that_still_gains_is_no_stall(start):
    programs = [{"name": "far", "steps": [{"to_c": 100, "soak_s": 10}]}]
    rig = start("heater", plant={"block_j_per_k": 600}, programs=programs)
    rig.command(Command(program="far"))
    while rig.service.machine.mode == "on":
        list(rig.play(100))
        assert "full drive" not in " ".join(rig.service.snapshot().warnings)
    assert rig.world.time_s > 1800
    assert rig.service.note.startswith("The program has finished.")


def test_a_program_ramps_soaks_in_band_and_ends_off(start):
    rig = start("heater")
    rig.command(Command(program="bake"))
    moments = list(rig.play(1100))
    assert moments[120].true_c == pytest.approx(22 + 20, abs=1)
    assert sum(abs(m.reading_c - 60) <= 0.5 for m in moments) >= 120
    assert sum(abs(m.reading_c - 90) <= 0.5 for m in moments) >= 300
    assert rig.service.state.mode == "off"


@pytest.mark.parametrize("step_s", [3600, -3600])
def test_a_step_of_the_wall_clock_changes_nothing(tmp_path, step_s):
    def drives(step_s):
        paths = RigPaths(tmp_path / f"{step_s}.toml", simulated=True)
        with open_scenario(make_rig("heater"), paths) as rig:
            rig.command(Command(program="bake"))
            before, wall = list(rig.play(250)), rig.service.wall
            rig.service.wall = lambda: wall() + step_s
            return [(m.drive, m.setpoint_c) for m in [*before, *rig.play(200)]]

    assert drives(step_s) == drives(0)


@given(st.lists(st.booleans(), min_size=1, max_size=60), st.integers(1, 3))
def test_a_soak_counts_only_time_in_band(in_band, repeat):
    program = Program(name="p", steps=(Step(repeat=repeat, steps=(Step(to_c=50, soak_s=5),)),))
    run = Run(program, Place("p", 50))
    for inside in in_band:
        if not run.finished:
            run.advance(1.0, [50.2 if inside else 48])
    assert run.finished == (sum(in_band) >= 5 * repeat)
