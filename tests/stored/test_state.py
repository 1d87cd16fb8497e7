"""The saved state of each format opens. These files are never rewritten."""

import shutil
from pathlib import Path

from edge.config.rig_file import load_rig
from edge.messages import Command
from edge.service import resumption
from edge.storage.state import load_state
from firmware_sim.scenario import open_scenario

STORED = Path(__file__).parent


def test_format_1_becomes_the_present_format_with_no_zone_off():
    state = load_state(STORED / "format-1/block.state/sim/state.json", 0)
    assert (state.format, state.zones_off, state.setpoints_c) == (3, [], {"main": 30})
    assert state.fault.code == "sensor-lost"


def test_format_2_resumes_with_its_zone_off_and_its_program_paused(paths, mocker):
    mocker.patch.object(resumption.Resumption, "allowed", return_value=True)
    paths.folder.mkdir(parents=True)
    shutil.copy(STORED / "state-2/state.json", paths.state)
    with open_scenario(load_rig(STORED / "state-2/rig.toml"), paths) as rig:
        assert rig.service.setpoints.run.progress.startswith("Step 2 of 2, paused")
        rig.command(Command(program_action="resume"))
        assert {moment.zone for moment in rig.play(30) if moment.drive} == {"left"}
