import json
import subprocess
import sys

import pytest

from edge.cli import SUMMARIES
from edge.model.bundle import load_bundle, shipped
from edge.service.inspection import inspect
from firmware_sim.board import SimulatedBoard
from tests.processes import thermedge
from tests.rigs import HEATER_PID, make_rig, write_rig


def test_history_exports_to_a_log_that_fits_and_a_bad_log_leaves_the_bundle(tmp_path):
    steps = [{"to_c": to_c, "soak_s": 30} for to_c in (50, 40, 70, 55, 80)]
    rig = write_rig(tmp_path, programs=[{"name": "tour", "steps": steps}])
    thermedge("run", rig, "--sim", "--program", "tour", "--speed", "inf", "--duration", 700)
    thermedge("export", rig, "--sim", "--out", log := tmp_path / "log.csv")
    assert len(log.read_text().splitlines()) == 700
    report = json.loads(
        thermedge("fit", log, "--out", out := tmp_path / "oven", "--probe-lag", 3, "--json")
    )
    assert report["manifest"]["model"]["tuning"]["lead"] * report["manifest"]["period_s"] == 3
    assert report["manifest"]["zones"][0]["response"]["lag_s"] == pytest.approx(9, abs=2)
    assert (out / "fit.png").stat().st_size > 10_000

    before = load_bundle(out)
    assert "colder" in thermedge("fit", log, "--out", out, "--cooling", code=2)
    assert load_bundle(out) == before


def test_without_a_flag_nothing_is_simulated_and_a_simulated_bundle_is_refused(tmp_path):
    rig = write_rig(tmp_path, control={"bundle": str(shipped("heater"))})
    assert "--sim" in thermedge("run", rig, "--setpoint", 40, code=2)
    assert '"law"' in (
        found := subprocess.run(
            [sys.executable, "-m", "edge", "check", rig, "--json"], capture_output=True, text=True
        ).stdout
    )
    assert "learned from a simulated board" in found


def test_init_never_overwrites(tmp_path):
    thermedge("init", "tec", rig := tmp_path / "rig.toml")
    assert "exists" in thermedge("init", "room", rig, code=2)
    assert "TEC" in rig.read_text()


@pytest.mark.parametrize("idle", [False, True])
def test_check_warns_of_keys_that_have_no_effect(paths, idle):
    program = {"name": "p", "steps": [{"to_c": 50}], "stall_s": 60, "band_c": 1}
    control = {"reference_poles": [0.5], "reference_zeros": [0.1], "pid_period_s": 2}
    rig = make_rig(
        "heater",
        programs=[program | {"by_the_clock": idle}],
        control=control | {"law": "mpc" if idle else "anarx"},
        zone={} if idle else {"pid": HEATER_PID},
    )
    findings = inspect(rig, paths, SimulatedBoard(rig), 0)
    warned = {finding.subject for finding in findings if "no effect" in finding.what}
    assert warned == ({"stall_s", "band_c", *control} if idle else set())


def test_check_names_each_mend(tmp_path):
    findings = json.loads(thermedge("check", write_rig(tmp_path, "tec"), "--sim", "--json"))
    assert [f["subject"] for f in findings if f["level"] != "ok"] == ["main"]
    assert "dew point" in next(f["what"] for f in findings if f["subject"] == "main")
    rig = write_rig(tmp_path, faults=[{"kind": "ghost"}])
    done = subprocess.run(
        [sys.executable, "-m", "edge", "check", rig, "--sim"], capture_output=True, text=True
    )
    assert done.returncode == 2
    assert "00-4000" in done.stdout
    assert "pull-up" in done.stdout


def test_reset_clears_a_fault_while_the_service_is_stopped(tmp_path):
    rig = write_rig(tmp_path, faults=[{"kind": "unplug"}])
    thermedge("run", rig, "--sim", "--setpoint", 50, "--speed", "inf", "--duration", 70)
    assert "sensor-lost" in thermedge("status", rig, "--sim")
    assert "reset" in thermedge("run", rig, "--sim", "--setpoint", 50, code=2)
    assert "Add --sim" in thermedge("reset", rig, code=2)
    thermedge("reset", rig, "--sim")
    assert json.loads(thermedge("status", rig, "--sim", "--json"))["fault"] is None


def test_the_demo_runs_without_fcntl():
    script = "import sys; sys.modules['fcntl'] = None; from edge.cli import main; main()"
    command = [sys.executable, "-c", script, "demo", "--headless", "--json"]
    outcome = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    assert outcome["law"] == "mpc"
    assert outcome["messages"] > 0
    assert outcome["overshoot_c"] < 0.2


def test_profile_times_every_stage_of_every_law():
    laws = json.loads(thermedge("profile", "--periods", 80, "--json"))["laws"]
    assert laws.keys() == {"adaptive", "mpc", "linear-mpc", "pid", "anarx"}
    assert {"read", "estimate", "TFLite", "QP", "guard", "write", "publish"} <= laws["mpc"][
        "stages"
    ].keys()


def test_compare_beats_the_relay_pid_with_dead_time(tmp_path):
    result = json.loads(
        thermedge("compare", "dead-time", "--seeds", 2, "--out", tmp_path, "--json")
    )["dead-time"]
    assert all(result["verdicts"].values())
    assert (
        result["limit_s"]
        <= result["laws"]["mpc"]["mean"]["settling_s"]
        < result["laws"]["best fixed PID"]["mean"]["settling_s"]
    )
    assert (tmp_path / "dead-time.png").exists()


@pytest.mark.parametrize("name", ["off", "status", "set", "reset"])
def test_quick_commands_load_no_numpy(name):
    assert name in SUMMARIES
    script = (
        f"import sys, edge.cli.{name}, edge.hardware.keeper_process; print('numpy' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "False"


def test_the_service_loads_no_learning_and_no_simulator():
    script = "import sys, edge.cli.run, edge.control.mpc; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"edge.learn", "firmware_sim", "sklearn", "pandas", "matplotlib"} & {*loaded}


def test_init_works_out_the_rate_and_check_says_what_follows_from_it(tmp_path):
    rig = tmp_path / "rig.toml"
    assert "both" in thermedge("init", "heater", rig, "--watts", 2000, code=2)
    thermedge("init", "heater", rig, "--watts", 2093, "--lightest", 2, "water")
    assert "\nfastest_c_per_min = 15  #" in rig.read_text()  # 2093 W / 8372 J/K is 0.25 °C/s

    said = thermedge("check", write_rig(tmp_path, output={"watts": 2093}), "--sim")
    assert "within 110 °C, provided that" in said
    assert "at least 0.33 kg of water" in said
    zones = [{"min_c": 0, "max_c": 110, "open_door": 5}]
    said = thermedge("check", write_rig(tmp_path, zones=zones, output={"watts": 2093}), "--sim")
    assert "divide 30 for water" in said
    assert "open_door: It has no effect" in said
