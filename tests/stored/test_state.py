"""The saved state of each format opens. These files are never rewritten."""

import shutil
from pathlib import Path

import pytest

from edge.config.rig_file import load_rig
from edge.messages import Command, HistoryQuery
from edge.service import resumption
from edge.storage.state import FORMAT, load_state
from firmware_sim.scenario import open_scenario

STORED = Path(__file__).parent


def test_format_1_becomes_the_present_format_with_no_zone_off():
    state = load_state(STORED / "format-1/block.state/sim/state.json", 0)
    assert (state.format, state.zones_off, state.setpoints_c) == (FORMAT, [], {"main": 30})
    assert state.fault.code == "sensor-lost"


def test_format_2_resumes_with_its_zone_off_and_its_program_paused(paths, mocker):
    mocker.patch.object(resumption.Resumption, "wait", return_value=None)
    paths.folder.mkdir(parents=True)
    shutil.copy(STORED / "state-2/state.json", paths.state)
    with open_scenario(load_rig(STORED / "state-2/rig.toml"), paths) as rig:
        assert rig.service.setpoints.run.progress.startswith("Step 2 of 2, paused")
        rig.command(Command(program_action="resume"))
        assert {moment.zone for moment in rig.play(30) if moment.drive} == {"left"}


def test_format_3_keeps_its_stay_away_its_account_and_its_history_of_format_2(paths):
    paths.folder.mkdir(parents=True)
    for name in "state.json", "history.sqlite":
        shutil.copy(STORED / "state-3" / name, paths.folder)
    with open_scenario(load_rig(STORED / "state-3/room.toml"), paths, 30, 1767620000) as rig:
        zone = rig.service.snapshot().zones[0]
        past = rig.service.history.query(HistoryQuery(zone="main", from_unix_s=0, to_unix_s=2e9))
    assert (zone.following, zone.bounds[0].low_c) == ("away", 16)
    assert (zone.account.energy_kwh, zone.account.cost) == pytest.approx((0.7, 0.17), abs=0.04)
    assert (past.columns["low_c"][0], past.columns["sensor:pipe"][0]) == (20, 10)
    assert ("law", "pid") in [(event.kind, event.text) for event in past.events]


def test_format_4_keeps_its_bounds_its_program_and_the_zone_that_was_cut_short(paths, mocker):
    mocker.patch.object(resumption.Resumption, "wait", return_value=None)
    paths.folder.mkdir(parents=True)
    shutil.copy(STORED / "state-4/state.json", paths.state)
    with open_scenario(load_rig(STORED / "state-4/rig.toml"), paths, 1, 1799000130) as rig:
        assert rig.service.setpoints.run.progress.startswith("Step 2 of 2")
        assert "manual drive" in rig.service.note
        assert rig.service.guards.probes[1].directions[0].bound.upper_c == pytest.approx(40.4, 0.01)
        assert {moment.zone for moment in rig.play(30) if moment.drive} == {"left"}
