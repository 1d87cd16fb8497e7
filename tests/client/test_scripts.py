"""Scripts and shells against the real service, on a fast simulated board and a real broker."""

import json
import re
import subprocess
import sys
from contextlib import ExitStack

import numpy as np
import pytest
from click.testing import CliRunner

import edge
from edge.cli import main
from edge.client import signals
from edge.client.errors import Interrupted, Refused, Stopped, TimedOut
from edge.client.recording import Recording
from edge.client.scenario import Run, Scenario
from edge.learn.logs import read_logs
from firmware_sim.compare.measured import score_runs
from firmware_sim.mosquitto import Mosquitto
from tests.processes import COMMAND
from tests.rigs import HEATER_PID, ROOT, write_rig
from tests.telemetry.support import until

PROGRAM = {"name": "warm", "steps": [{"to_c": 45, "soak_s": 30}]}


@pytest.fixture(scope="module")
def broker(tmp_path_factory, program):
    with Mosquitto(tmp_path_factory.mktemp("broker"), program=program("mosquitto")) as broker:
        yield broker


@pytest.fixture(scope="module")
def service(tmp_path_factory, broker):
    folder = tmp_path_factory.mktemp("client")
    with ExitStack() as stack:
        mqtt = {"host": broker.host, "port": broker.port, "commands": True, "interval_s": 0.05}
        control = {"law": "pid", "adapt": False}
        zone = {"respond_s": 40, "pid": HEATER_PID}
        path = write_rig(folder, zone=zone, mqtt=mqtt, control=control, programs=[PROGRAM])
        process = stack.enter_context(
            subprocess.Popen(
                [*COMMAND, "run", path, "--sim", "--speed", "400"], stderr=subprocess.DEVNULL
            )
        )
        stack.callback(process.kill)
        until((folder / "rig.state/sim/service.address").exists)
        yield path


@pytest.fixture
def person(service):
    """Someone else at the same rig, who leaves it off."""
    with edge.connect(service, sim=True, leave_on=True) as rig:
        yield rig
        rig.command(mode="off", reset=True)


@pytest.fixture
def shell(service, person):
    def shell(command, *arguments, code=0):
        words = [*command.split(), service, "--sim", *arguments]
        result = CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)
        assert result.exit_code == code, result.output
        return result.stderr if code else result.stdout

    return shell


def test_the_documented_sweep_runs_and_leaves_the_rig_off(service, person, capsys):
    sweep = re.search(r"```python\n(.*?)```", (ROOT / "docs/experiments.md").read_text(), re.S)[1]
    exec(sweep.replace('"oven.toml"', repr(str(service))), {})
    assert [*map(float, capsys.readouterr().out.split())] == pytest.approx([40, 50, 60], abs=0.3)
    assert person.read().mode == "off"


@pytest.mark.parametrize("remote", [False, True])
def test_a_script_does_the_same_by_either_way(service, person, remote):
    with edge.connect(service, sim=True, broker=remote) as rig:
        with pytest.raises(Refused, match="500"):
            rig.set(500)
        rig.set(np.float32(70))
        assert rig.read().setpoint_c == 70
        with pytest.raises(TimedOut, match="for a setpoint of 70"):
            rig.wait_until_stable(timeout_s=5)
        began = rig.read()
        rig.run_program("warm")
        assert all(sample.mode == "off" for sample in rig.samples(for_s=50))
        history = rig.history(began.unix_s)
        assert min(history.columns["temperature_c"]) < 45.5 and 45 in history.columns["setpoint_c"]
        person.set(35)
    assert person.read().mode == "on"


def test_a_script_outlasts_a_restart_of_the_broker(service, person, broker):
    with edge.connect("rig", sim=True, broker=broker.host, port=broker.port) as rig:
        rig.set(38)
        broker.stop()
        broker.start()
        assert rig.wait_until_stable().temperature_c == pytest.approx(38, abs=0.3)
    assert person.read().mode == "off"


def test_a_killed_script_leaves_the_heater_off(service, person):
    script = "import edge, sys; edge.connect(sys.argv[1], sim=True, lease_s=1).set(50); input()"
    with subprocess.Popen([sys.executable, "-c", script, service], stdin=subprocess.PIPE) as child:
        until(lambda: person.read().mode == "on")
        person.wait(500)  # more than one lease
        child.kill()
    until(lambda: person.status().ended == "lease")
    until(lambda: person.read().drive == 0)


@pytest.mark.parametrize("change", [{"mode": "off"}, {"setpoint_c": 33}])
def test_a_script_never_undoes_what_a_person_did(service, person, change):
    with edge.connect(service, sim=True) as rig:
        rig.set(50)
        person.command(**change)
        left = person.read()
        with pytest.raises(Interrupted):
            rig.set(60)
    assert (person.read().mode, person.read().setpoint_c) == (left.mode, left.setpoint_c)


def test_a_wrong_way_is_named(service):
    with pytest.raises(Stopped, match="with sim=True"):
        edge.connect(service)


def test_a_shell_waits_or_fails(shell, person):
    assert "is off" in shell("set", "--setpoint", 42, "--wait", code=2)
    assert "Not stable" in shell(
        "set", "--setpoint", 42, "--mode", "on", "--wait", "--timeout", 5, code=2
    )
    assert re.fullmatch(r"Stable at 4[12]\.\d\d °C.\n", shell("set", "--wait", "--broker"))
    assert "is off" in shell("set", "--drive", 0.2, "--for", 60, "--wait")


def test_a_prbs_is_logged_as_played_and_fit_reads_it(shell, person, tmp_path):
    out = tmp_path / "prbs.csv"
    shell("experiment prbs", "--low", 0.1, "--high", 0.5, "--for", 310, "--bit", 10, "--out", out)
    assert "exists" in shell("experiment step", "--drive", 1, "--for", 9, "--out", out, code=2)
    (record,) = read_logs([out]).records
    drives = record.drives[:, 0]
    middles = np.flatnonzero(drives)[0] + (np.arange(31) + 0.5) * 10 / record.period_s
    assert drives[middles.astype(int)] == pytest.approx(signals.prbs(0.1, 0.5, 310, 10), abs=0.01)
    assert person.read().mode == "off"


def test_a_prbs_is_white():
    levels = np.array(signals.prbs(-1, 1, 63))
    assert {levels @ np.roll(levels, shift) for shift in range(1, 63)} == {-1}


def test_laws_take_turns_and_the_rig_keeps_its_own(shell, person, tmp_path):
    options = "--law adaptive --law pid --start 40 --setpoint 55 --hold 150 --json --out"
    result = json.loads(shell("experiment laws", *options.split(), tmp_path))
    assert list(result["laws"]) == ["adaptive", "pid"]
    assert all(5 < law["settling_s"] <= 150 and law["rms_c"] < 2 for law in result["laws"].values())
    assert (tmp_path / "rig.png").stat().st_size > 10_000
    assert (person.status().mode, person.status().law) == ("off", "pid")


def test_a_hold_is_measured_once_stable(shell, person, tmp_path):
    options = "--setpoint 45 --for 2min --json --out"
    held = json.loads(shell("experiment hold", *options.split(), tmp_path))
    logged_c = np.genfromtxt(held["log"], delimiter=",", skip_header=1, usecols=1)
    assert held["peak_to_peak_c"] == pytest.approx(np.nanmax(logged_c) - np.nanmin(logged_c))
    assert held["rms_c"] < 0.2
    assert held["taus_s"][-1] <= 25 and person.read().mode == "off"


def test_a_measured_first_order_step_settles_in_four_time_constants(tmp_path):
    times_s = np.arange(-20.0, 200)
    columns = {
        "temperature_c": 60 - 20 * np.exp(-times_s.clip(0) / 10),
        "setpoint_c": np.where(times_s < 0, 40, 60),
        "drive": np.where(times_s < 30, 1, 0.25),
    }
    columns["temperature_c"][(times_s > 120) & (times_s < 150)] -= 1  # a guard's dip
    runs = {"law": Run(Recording(times_s, columns, [], []), [118, 125, 132])}
    scores = score_runs(Scenario(40, (60,), 200), runs, 0.1, 30, tmp_path / "plot.png")["law"]
    assert scores["left_out_s"] == 45
    assert scores["settling_s"] == pytest.approx(-10 * np.log(0.02), abs=1)
    assert (scores["overshoot_c"], scores["travel"]) == (0, 0.75)


def test_connecting_loads_no_numerics():
    script = "import sys, edge; edge.connect; assert 'numpy' not in sys.modules"
    subprocess.run([sys.executable, "-c", script], check=True)
