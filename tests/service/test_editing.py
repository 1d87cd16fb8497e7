"""Edits and reloads of a running rig's programs, schedule and tariff."""

import shutil
import threading
from contextlib import ExitStack

import pytest
from click.testing import CliRunner

from edge.cli import main
from edge.config.rig_file import load_rig
from edge.messages import Command, Edit
from edge.service.runner import Runner
from firmware_sim.scenario import open_scenario
from tests.rigs import ROOT, write_rig
from tests.telemetry.support import until


def program(name, *temperatures_c, soak_s=600):
    return {"name": name, "steps": [{"to_c": c, "soak_s": soak_s} for c in temperatures_c]}


@pytest.fixture
def restart(paths):
    """From a real rig file, which these changes rewrite."""
    with ExitStack() as stack:

        def restart(**changes):
            stack.close()
            rig = load_rig(write_rig(paths.rig_path.parent, **changes))
            return stack.enter_context(open_scenario(rig, paths))

        yield restart


def edit(rig, **changes):
    return rig.service.editor.edit(Edit(**changes), rig.service.replan)


def reload(rig, discard=False, **changes):
    write_rig(rig.service.paths.rig_path.parent, **changes)
    return rig.service.editor.reload(discard, rig.service.replan)


def firsts_c(rig):
    return {each.name: each.steps[0].to_c for each in rig.service.rig.programs}


def test_a_running_program_takes_its_later_steps_and_keeps_its_place(restart):
    rig = restart(programs=[program("p", 22, 40)])
    rig.command(Command(program="p"))
    list(rig.play(100))
    assert "carries on as it was" in edit(rig, programs={"p": program("p", 30, 70)}).reason
    assert list(rig.play(1))[-1].setpoint_c == 22
    answer = edit(rig, programs={"p": program("p", 22, "122 F", soak_s="2 min")})
    assert answer.reason == "Changed the program p."
    assert [m.setpoint_c for m in rig.play(30)].index(50) == pytest.approx(20, abs=2)
    assert not rig.service.snapshot().warnings


def test_a_program_that_has_yet_to_start_takes_any_edit(restart):
    rig = restart(programs=[program("p", 40)])
    rig.command(Command(program="p", at="in 5 s"))
    edit(rig, programs={"p": program("p", 30)})
    assert list(rig.play(10))[-1].setpoint_c == 30


def test_a_bad_edit_is_refused_whole_in_the_rig_files_words(restart, paths, mocker):
    rig, good = restart(programs=[program("p", 40)]), {"programs": {"q": program("q", 50)}}
    for changes, reason in [
        (
            good | {"schedules": [{"low_c": 200}]},
            "In schedules #1: A setpoint of 200 °C is outside",
        ),
        (good | {"schedules": [{"low_c": 20, "days": "mon"}]}, "has no low_c on Tuesday"),
        ({"programs": {"": program("p", 50)}}, "Two programs have one name"),
        ({"programs": {"p": program("p", 50) | {"max_c": 900}}}, "no key `max_c`"),
        ({"programs": {"p": {}}}, "Add the key"),
        (good | {"stamp": "old"}, "changed meanwhile"),
        ({"undo": True}, "nothing to undo"),
    ]:
        answer = edit(rig, **changes)
        assert not answer.accepted and reason in answer.reason
    mocker.patch("edge.storage.edits.write_atomically", side_effect=OSError(28, "No space"))
    assert "cannot be saved" in edit(rig, **good).reason
    assert firsts_c(rig) == {"p": 40}
    assert not rig.service.rig.schedules and not paths.edits.exists()


@pytest.mark.parametrize("restarted", [False, True])
def test_the_later_change_wins_and_each_can_be_undone(restart, restarted):
    rig = restart(programs=[program(name, 40) for name in "abcd"])
    changes = {"a": program("a", 41), "b": program("b", 42), "c": None, "": program("e", 45)}
    assert edit(rig, programs=changes).accepted
    file = {"programs": [program("a", 40), program("b", 52), program("c", 40), program("d", 54)]}
    if restarted:
        said = (rig := restart(**file)).service.news[0].text
    else:
        said = reload(rig, **file).reason
    assert "replaced the edit of the program b." in said
    assert firsts_c(rig) == {"a": 41, "b": 52, "d": 54, "e": 45}
    assert edit(restart(**file), undo=True).accepted
    assert firsts_c(restart(**file)) == {"a": 41, "b": 42, "d": 40, "e": 45}
    rig = restart(**file)
    assert reload(rig, discard=True, **file).accepted
    assert firsts_c(rig) == {"a": 40, "b": 52, "c": 40, "d": 54}


def test_limits_change_only_by_a_restart_and_then_bind_every_edit(restart):
    rig = restart(programs=[])
    edit(rig, programs={"": program("hot", 100)})
    answer = reload(rig, zone={"max_c": 120}, programs=[program("hotter", 112)])
    assert not answer.accepted and "A change of zones needs a restart" in answer.reason
    assert firsts_c(rig) == {"hot": 100}
    rig = restart(zone={"max_c": 60}, programs=[])
    assert "took the place of every edit" in rig.service.news[0].text
    assert (firsts_c(rig), edit(rig, undo=True).accepted) == ({}, False)


def test_a_zone_follows_a_new_schedule_and_holds_on_if_it_is_removed(restart):
    rig = restart()
    edit(rig, schedules=[{"low_c": 30}])
    rig.command(Command(mode="on", preset="schedule"))
    assert list(rig.play(2))[-1].low_c == 30
    edit(rig, schedules=[{"low_c": "95 F"}])
    last = list(rig.play(2))[-1]
    assert last.low_c == 35
    assert "has no schedule now, and holds" in edit(rig, schedules=[]).reason
    assert list(rig.play(2))[-1].setpoint_c == last.setpoint_c


def test_stored_edits_open_and_unreadable_ones_are_left_as_they_are(restart, paths):
    paths.folder.mkdir(parents=True)
    shutil.copy(ROOT / "tests/stored/edits-1/edits.json", paths.edits)
    rig = restart(programs=[])
    assert (firsts_c(rig), rig.service.rig.schedules[1].start) == ({"mash": 66}, "06:30")
    paths.edits.write_text("{")
    rig = restart(programs=[])
    assert "cannot be read" in rig.service.snapshot().warnings[0]
    assert not edit(rig, programs={"": program("p", 40)}).accepted
    assert paths.edits.read_text() == "{"


def test_the_command_reloads_and_undoes_while_the_service_ticks(restart, paths):
    def use():
        try:
            until(paths.address.exists)
            write_rig(paths.rig_path.parent, programs=[program("p", 50)], tariff={"price": 0.4})
            for options in [], ["--undo"]:
                arguments = ["reload", str(paths.rig_path), "--sim", *options]
                said.append((CliRunner().invoke(main, arguments).output, firsts_c(rig)))
        finally:
            runner.stop()

    rig, said = restart(programs=[program("p", 40)]), []
    runner, user = Runner(rig.running, speed=20), threading.Thread(target=use)
    user.start()
    runner.run()
    user.join()
    assert said == [
        ("Changed the program p, the tariff.\n", {"p": 50}),
        ("Changed the program p.\n", {"p": 40}),
    ]
    assert rig.service.snapshot().price == 0.4
