"""What users have stored must open in every later release. These files are never rewritten."""

import json
import shutil
from datetime import datetime
from pathlib import Path

import pytest

from edge import load_controller, load_model
from edge.telemetry.dashboard.minutes import MinuteStore
from tests.processes import thermedge


@pytest.fixture
def stored(tmp_path):
    return shutil.copytree(Path(__file__).parent / "format-1", tmp_path / "stored")


def test_a_rig_keeps_its_fault_setpoint_and_history(stored):
    rig = stored / "block.toml"
    assert json.loads(thermedge("status", rig, "--sim", "--json"))["fault"]["code"] == "sensor-lost"
    rows = thermedge("export", rig, "--sim").splitlines()
    assert (len(rows), rows[1]) == (282, "2027-01-02T08:29:48.257+00:00,22.0,30.0,1.0,,on")
    local = thermedge("export", rig, "--sim", "--local").splitlines()[1].partition(",")[0]
    assert datetime.fromisoformat(local) == datetime.fromtimestamp(1798878588.257)
    thermedge("reset", rig, "--sim")
    assert json.loads((stored / "block.state/sim/state.json").read_text())["setpoints_c"] == {
        "main": 30
    }
    outcome = json.loads(
        thermedge("simulate", rig, "--program", "warm", "--duration", 19, "--json")
    )
    assert (outcome["law"], outcome["setpoint_c"], outcome["fault"]) == ("mpc", 35, None)


def test_a_bundle_forecasts_and_controls_as_it_did(stored):
    bundle = stored / "block.state/sim/bundle"
    future_c = load_model(bundle).forecast([22] * 20, [0] * 19 + [0.5] * 20)
    assert future_c[-1] == pytest.approx(26.0, abs=0.01)
    drives = [
        load_controller(bundle, law).step(30, 30.05) for law in ("mpc", "pid", "ensemble-pid")
    ]
    assert drives == pytest.approx([0.2145, 0.0388, 0.0321], rel=0.02)


def test_the_dashboard_keeps_its_charts(stored):
    minutes = MinuteStore(stored / "dashboard.sqlite").read()
    assert [minute.min_c for minute in minutes] == [30, 31, 32]
