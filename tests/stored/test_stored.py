"""What users have stored must open in every later release. These files are never rewritten."""

import io
import json
import shutil
import zipfile
from datetime import datetime
from pathlib import Path

import numpy as np
import pytest

from edge import load_controller, load_model
from edge.learn.network import NETWORK_FILE, Network
from edge.model.bundle import Bundle, load_bundle
from edge.model.ensemble import TREES_FILE, Ensemble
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
    rising_c = load_model(bundle).forecast(np.linspace(22, 28, 30), [0.5] * 50)
    assert rising_c[-1] == pytest.approx(31.6674, abs=1e-3)
    drives = [
        load_controller(bundle, law).step(30, 30.05) for law in ("mpc", "pid", "ensemble-pid")
    ]
    assert drives == pytest.approx([0.1839, 0.0388, 0.0321], rel=0.02)


def as_numpy_2_1_saved(data):
    """It took `allow_pickle` for one more array, and stored that first."""
    with zipfile.ZipFile(file := io.BytesIO(), "w") as new:
        with new.open("allow_pickle.npy", "w") as entry:
            np.save(entry, False)
        old = zipfile.ZipFile(io.BytesIO(data))
        for name in old.namelist():
            new.writestr(name, old.read(name))
    return file.getvalue()


@pytest.mark.parametrize("folder", ["format-1/block.state/sim/bundle", "bundle-2", "bundle-3"])
def test_a_networks_arrays_are_read_by_name_and_equal_its_graph(folder):
    bundle = load_bundle(folder := Path(__file__).parent / folder)
    data = as_numpy_2_1_saved(bundle.files[NETWORK_FILE])
    network = Network.from_bytes(data, bundle.manifest.model)
    rows = network.centre + np.random.default_rng(0).normal(0, 0.1, (20, len(network.centre)))
    assert network(rows) == pytest.approx(load_model(folder).predict(rows), abs=1e-4)


def test_an_ensembles_arrays_are_read_by_name(stored):
    bundle = load_bundle(stored / "block.state/sim/bundle")
    files = {**bundle.files, TREES_FILE: as_numpy_2_1_saved(bundle.files[TREES_FILE])}
    plain, padded = map(Ensemble.from_bundle, (bundle, Bundle(bundle.manifest, files)))
    assert padded.gains([30, 0, 22, 0]) == plain.gains([30, 0, 22, 0])


def test_the_dashboard_keeps_its_charts(stored):
    minutes = MinuteStore(stored / "dashboard.sqlite").read()
    assert [minute.min_c for minute in minutes] == [30, 31, 32]
