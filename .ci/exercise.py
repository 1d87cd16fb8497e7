"""Run the demo, a commissioning and a fit with an installed program: `exercise.py THERMEDGE`.

Each of the three bundles must then hold the simulated hotplate under the MPC. A small `tune`
follows, for the libraries that only it uses.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

PROGRAM = Path(sys.argv[1]).absolute()
MAX_ERROR_C = 1 / 16
"""A step of the probe. Finer digits differ between processors: see docs/architecture.md."""
MAX_OVERSHOOT_C = 1.0


def run(folder: str, line: str) -> str:
    return subprocess.check_output([PROGRAM, *line.split()], cwd=folder, text=True)


def expect_control(name: str, printed: str) -> None:
    outcome = json.loads(printed)
    assert outcome["law"] == "mpc" and not outcome["fault"] and not outcome["warnings"], outcome
    assert outcome["final_error_c"] < MAX_ERROR_C, outcome
    assert outcome["overshoot_c"] < MAX_OVERSHOOT_C, outcome
    figures = "settled in {settling_s:.0f} s, final error {final_error_c:.4f} °C"
    print(f"  {name}: {figures.format_map(outcome)}", flush=True)


def simulate(folder: str, bundle: str) -> str:
    """The template's plant, with this bundle in place of the shipped one."""
    rig = Path(folder, "oven.toml").read_text()
    Path(folder, "trial.toml").write_text(f"{rig}\n[control]\nbundle = '{bundle}'\n")
    return run(folder, "simulate trial.toml --setpoint 70 --duration 600 --json")


with tempfile.TemporaryDirectory() as scratch:
    expect_control("demo", run(scratch, "demo --headless --json"))
    run(scratch, "init heater oven.toml")
    commissioned = json.loads(run(scratch, "commission oven.toml --sim --json"))
    expect_control("commission", simulate(scratch, commissioned["bundle"]))
    run(scratch, "export oven.toml --sim --out oven.csv")
    run(scratch, "fit oven.csv --out fitted")
    expect_control("fit", simulate(scratch, "fitted"))
    run(scratch, "tune --bundle fitted --scenarios 100")
