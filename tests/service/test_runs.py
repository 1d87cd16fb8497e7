"""The record of each run, against the simulated plant's own truth."""

import csv
import shutil
import threading

import pytest
from click.testing import CliRunner

from edge.cli import main
from edge.messages import Command
from edge.storage.runs import read_runs
from tests.rigs import ROOT

RAMP = {"to_c": 50, "rate_c_per_min": 4, "soak_s": 60}


def tables(*steps, **keys):
    return {
        "programs": [{"name": "p", "steps": [*steps], **keys}],
        "output": {"watts": 100},
        "tariff": {"price": 0.5, "currency": "EUR"},
        "control": {"adapt": False, "resume_within_s": float("inf")},
    }


def recorded(rig, paths):
    rig.service.saver.then((written := threading.Event()).set)
    assert written.wait(30)
    return read_runs(paths.runs)


def test_a_run_that_keeps_to_its_profile_is_met_and_its_figures_are_true(start, paths):
    rig = start("heater", **tables(RAMP, {"to_c": 60, "soak_s": 30}))
    rig.command(Command(program="p", at="in 20 s"))
    moments = list(rig.play(800))
    on = [each for each in moments if each.setpoint_c > 0]
    (run,) = recorded(rig, paths)
    assert (run.ending, run.met, run.wanted_peak_c) == ("finished", True, 60)
    assert run.ended_unix_s - run.began_unix_s == pytest.approx(len(on), abs=2)
    assert run.peak_c == pytest.approx(max(each.reading_c for each in on), abs=0.001)
    assert run.energy_kwh == pytest.approx(sum(m.drive for m in moments) * 100 / 3.6e6, rel=0.01)
    assert run.cost == pytest.approx(run.energy_kwh / 2, abs=1e-6)
    assert "It met its profile." in rig.service.note


@pytest.mark.parametrize("rate", [None, 120])
def test_a_peak_that_fell_short_is_said_so(start, paths, rate):
    step = {"to_c": 100, "soak_s": 20, "rate_c_per_min": rate}
    rig = start("heater", **tables(step, by_the_clock=True))
    rig.command(Command(program="p"))
    errors_c = [m.reading_c - m.setpoint_c for m in rig.play(100) if m.setpoint_c > 0]
    (run,) = recorded(rig, paths)
    assert (run.ending, run.met, run.worst_step) == ("finished", False, 1)
    assert run.worst_c == pytest.approx(min(errors_c) if rate else max(errors_c), abs=2)
    assert f"did not meet its profile. It peaked at {run.peak_c:.1f} °C, for 100.0" in (
        rig.service.news[-1].text
    )


def test_every_ending_makes_one_record_and_a_restart_none(start, paths):
    rig = start("heater", **tables(RAMP))
    for ending in Command(program_action="skip"), Command(program="p", at="in 1 h"):
        rig.command(Command(program="p"))
        list(rig.play(20))
        rig.command(ending)
        list(rig.play(1))
    rig.command(Command(program="p"))
    list(rig.play(100))
    rig = start("heater", faults=[{"kind": "unplug", "at_s": 100}], **tables(RAMP))
    list(rig.play(400))
    skipped, replaced, faulted = recorded(rig, paths)
    assert (skipped.ending, skipped.skips, skipped.met) == ("finished", 1, False)
    assert (replaced.ending, faulted.ending, faulted.met) == ("stopped", "fault", False)
    assert faulted.ended_unix_s - faulted.began_unix_s > 200


def test_stored_records_are_exported_past_a_torn_line(paths):
    paths.folder.mkdir(parents=True)
    shutil.copy(ROOT / "tests/stored/runs-1/runs.jsonl", paths.runs)
    output = CliRunner().invoke(main, ["export", str(paths.rig_path), "--sim", "--runs"]).output
    rows = list(csv.DictReader(output.splitlines()))
    assert [(row["program"], row["met"], row["worst_c"]) for row in rows] == [
        ("sac", "False", "-9.0"),
        ("boil", "True", "0.0"),
    ]
