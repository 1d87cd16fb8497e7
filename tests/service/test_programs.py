"""Pausing, skipping and starting part-way, and where ramps and steps begin and end."""

import math

import pytest

from edge.messages import Command
from tests.rigs import make_rig

STEPS = [{"to_c": to_c, "rate_c_per_min": 6, "soak_s": 60} for to_c in (60, 80, 40)]
PROGRAMS = [{"name": "p", "steps": STEPS}]


def test_a_pause_holds_the_setpoint_and_a_resume_carries_on(start):
    rig = start("heater", programs=[PROGRAMS[0] | {"stall_s": 300}])  # which the pause outlasts
    rig.command(Command(program="p"))
    held_c = list(rig.play(200))[-1].setpoint_c
    rig.command(Command(program_action="pause"))
    moments = list(rig.play(600))
    assert {moment.setpoint_c for moment in moments} == {held_c}
    assert moments[-1].true_c == pytest.approx(held_c, abs=0.1)
    assert "Step 1 of 3, paused" in rig.service.snapshot().progress
    rig.command(Command(program_action="resume"))
    assert list(rig.play(100))[-1].setpoint_c == pytest.approx(held_c + 10, abs=0.2)


def test_a_start_part_way_and_a_skip_ramp_from_the_present_temperature(start):
    rig = start("heater", programs=PROGRAMS)
    rig.command(Command(program="p", step=2))
    moments = list(rig.play(400))
    assert moments[0].setpoint_c == pytest.approx(22, abs=0.3)
    rig.command(Command(program_action="skip"))
    assert list(rig.play(100))[-1].setpoint_c == pytest.approx(moments[-1].true_c - 10, abs=1)
    rig.command(Command(program_action="skip"))
    list(rig.play(1))
    assert rig.service.machine.mode == "off"
    assert rig.service.note.startswith("The program has finished.")


def test_a_ramp_starts_below_the_lowest_setpoint(start):
    slow = [{"name": "p", "steps": [{"to_c": 60, "rate_c_per_min": 0.5}]}]
    rig = start("heater", programs=slow, zone={"min_c": 21, "max_c": 124})
    rig.command(Command(program="p"))
    assert max(abs(moment.true_c - moment.setpoint_c) for moment in rig.play(400)) < 0.3


def test_by_the_clock_it_heats_ahead_of_a_step_up_and_never_coasts_ahead_of_a_step_down(start):
    steps = [{"to_c": to_c, "soak_s": 400} for to_c in (40, 60, 40)]
    rig = start("heater", programs=[{"name": "p", "by_the_clock": True, "steps": steps}])
    rig.command(Command(program="p"))
    moments = list(rig.play(799))
    assert moments[398].true_c > 42
    assert moments[-1].true_c == pytest.approx(60, abs=0.1)


@pytest.mark.parametrize(
    ("command", "reason"),
    [
        (Command(program_action="pause"), "No program"),
        (Command(step=1), "No program"),
        (Command(program="p", step=0), "steps 1 to 3"),
        (Command(program="p", step=4), "steps 1 to 3"),
    ],
)
def test_a_place_that_does_not_exist_is_refused(start, command, reason):
    assert reason in start("heater", 50, programs=PROGRAMS).service.obey(command).reason


def test_a_group_gives_its_rate_and_soak_to_steps_with_none_and_any_step_repeats():
    inner = [{"to_c": 40, "repeat": 2}, {"to_c": 50, "rate_c_per_min": 1, "soak_s": 0}]
    steps = [{"repeat": 2, "rate_c_per_min": 3, "soak_s": 9, "steps": inner}, {"to_c": 30}]
    program = make_rig("heater", programs=[{"name": "p", "steps": steps}]).programs[0]
    assert [step[:3] for step in program.unrolled()] == [
        *[(40, 3, 9), (40, 3, 9), (50, 1, 0)] * 2,
        (30, None, 0),
    ]


def test_switching_on_after_a_program_has_finished_needs_a_setpoint(start):
    rig = start("heater", 70, programs=[{"name": "p", "steps": [{"to_c": 30}]}])
    rig.command(Command(program="p"))
    list(rig.play(200))
    assert rig.service.ended == "finished"
    assert "no setpoint" in rig.service.obey(Command(mode="on")).reason


@pytest.mark.parametrize(
    ("edited_c", "carries_on_c", "warned"),
    [
        ((60, 80, 30), (80, 30), False),
        ((60, 80), (80,), False),
        ((60, 95, 80, 40), (80, 40), True),
        ((80, 40), (80, 40), True),
        ((60,), (80, 40), True),
    ],
)
def test_an_edit_never_moves_a_program_to_another_step(start, edited_c, carries_on_c, warned):
    start("heater", programs=PROGRAMS).command(Command(program="p", step=2))
    steps = [STEPS[0] | {"to_c": to_c} for to_c in edited_c]
    for _ in range(2):
        service = start("heater", programs=[{"name": "p", "steps": steps}]).service
        run = service.setpoints.run
        assert tuple(step.to_c for step in run.steps[run.place.step :]) == carries_on_c
        assert any("edited" in each for each in service.snapshot().warnings) == warned


def test_a_program_that_new_limits_forbid_is_dropped(start):
    start("heater", programs=PROGRAMS).command(Command(program="p", step=2))
    edited = [{"name": "p", "steps": [{"to_c": 50}]}]
    service = start("heater", programs=edited, zone={"max_c": 70}).service
    assert service.setpoints.run is None
    assert "step 2 of the program p goes to 80 °C" in service.note


@pytest.mark.parametrize("name", ["p", "renamed"])
def test_a_program_outlasts_a_new_name_and_a_limit_below_a_step_behind_it(start, name):
    steps = [{"to_c": 80, "soak_s": 300}, {"to_c": 40, "rate_c_per_min": 1}]
    program, control = {"name": "p", "by_the_clock": True}, {"resume_within_s": math.inf}
    rig = start("heater", programs=[program | {"steps": steps}])
    rig.command(Command(program="p"))
    list(rig.play(310))
    edited = [program | {"name": name, "steps": steps[1:]}]
    rig = start("heater", programs=edited, zone={"max_c": 70}, control=control)
    assert 60 < list(rig.play(5))[-1].setpoint_c < 70
    assert "carries on as it was" in rig.service.snapshot().warnings[0]
    assert "goes to 80 °C" in rig.service.obey(Command(step=1)).reason
