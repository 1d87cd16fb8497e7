"""Real FMUs of FMI 2 and 3, which PythonFMU exports, against the exact answer."""

import json
import math
import os
import platform
import sys

import pytest
from click.testing import CliRunner

from benchmarks.block_fmu import PORTS, export
from edge.cli import main
from edge.errors import InputError
from firmware_sim.plants import build_plant
from tests.rigs import write_rig
from tests.telemetry.support import until

pytest.importorskip("fmpy")


@pytest.fixture(scope="module")
def fmus(tmp_path_factory):
    if sys.platform == "darwin" or platform.machine() not in ("x86_64", "AMD64"):
        pytest.skip("PythonFMU has no binary for this machine")
    folder = tmp_path_factory.mktemp("fmus")
    return {n: export(folder, n) for n in (2, 3)}


@pytest.mark.parametrize("version", [2, 3])
@pytest.mark.parametrize("tick_s", [0.1, 0.3, 60])
def test_a_step_follows_the_exponential_at_any_tick(fmus, version, tick_s):
    ports = PORTS | {"ambient": "air", "load": "load", "start": {"mass": 30}}
    plant = build_plant(fmus[version], ports)
    assert [plant.ambient_c, *plant.probes_c] == pytest.approx([20, 20])
    plant.ambient_c, plant.load_w = 25, 2
    for _ in range(round(60 / tick_s)):
        plant.advance(tick_s, [0.5])
    assert plant.temperatures_c == pytest.approx([69 - 49 * math.exp(-1)])


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"drive": []}, "set drive to one of: power, air, load"),
        ({"temperature": "Block"}, "set temperature to one of: block"),
        ({"unit": None}, "block has no unit"),
        ({"drive": ["power", "load"]}, "as many drives"),
        ({"start": {"weight": 1}}, "no variable 'weight'"),
        ({"speed": 1}, "unknown field `speed`"),
    ],
)
def test_wrong_ports_are_named(fmus, changes, cause):
    with pytest.raises(InputError, match=cause):
        build_plant(fmus[2], PORTS | changes)


def test_a_file_that_is_no_fmu_is_refused(tmp_path):
    (tmp_path / "house.fmu").write_text("model House end House;")
    with pytest.raises(InputError, match=r"house\.fmu: File is not a zip"):
        build_plant(str(tmp_path / "house.fmu"), {})


def test_a_rig_is_simulated_on_it_and_a_board_serves_it(fmus, tmp_path, spawn):
    (tmp_path / "block.fmu").symlink_to(fmus[2])
    rig = write_rig(tmp_path, sim={"plant": "block.fmu", "bundle": None}, plant=PORTS)
    said = CliRunner().invoke(main, ["simulate", str(rig), "--setpoint", "60", "--json"]).stdout
    assert json.loads(said)["fault"] is None and json.loads(said)["final_error_c"] < 0.2
    spawn("board", rig, tmp_path / "board", env=os.environ | {"TMPDIR": str(tmp_path)})
    truth = tmp_path / "board/truth.csv"
    until(lambda: truth.exists() and truth.read_text().count("\n") > 5)
    assert truth.read_text().splitlines()[5].endswith(",20.0000,0")
