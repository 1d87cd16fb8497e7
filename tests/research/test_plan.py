"""What each step of the MPC shows of itself."""

import json

import numpy as np
import pytest
from click.testing import CliRunner

from edge import load_controller, load_model
from edge.cli import main
from edge.control.plan import Active
from edge.model.bundle import shipped
from firmware_sim.plants import build_plant
from tests.rigs import write_rig


def run(controller, setpoint_c, steps):
    plant, readings_c, drives = build_plant("heater", {}), [], []
    for _ in range(steps):
        readings_c.append(plant.probes_c[0])
        drives.append(controller.step(readings_c[-1], setpoint_c))
        plant.advance(controller.period_s, drives[-1:])
    return readings_c, drives


def test_the_forecast_is_the_models_under_the_planned_moves():
    controller = load_controller(shipped("heater"))
    readings_c, drives = run(controller, 60, 25)
    plan = controller.plan
    assert plan.moves[0][0] == pytest.approx(drives[-1], abs=1e-3)
    lengths = np.diff([*plan.move_steps, len(plan.forecast_c[0])])
    planned = [*drives[:-1], *np.repeat(plan.moves[0], lengths)]
    expected_c = load_model(shipped("heater")).forecast(readings_c, planned)
    assert plan.forecast_c[0] == pytest.approx(expected_c, abs=0.5)
    assert plan.guesses > 0
    assert plan.solve_s > 0


@pytest.mark.parametrize(
    ("options", "setpoint_c", "steps", "constraint"),
    [
        ({}, 90, 2, Active("high", "drive", 0, 0)),
        ({}, 5, 2, Active("low", "drive", 0, 0)),
        ({"slew_per_s": 0.01}, 90, 2, Active("high", "slew", 0, 1)),
    ],
)
def test_the_constraint_that_holds_it_back_is_named(options, setpoint_c, steps, constraint):
    controller = load_controller(shipped("heater"), **options)
    run(controller, setpoint_c, steps)
    assert constraint in controller.plan.active


def test_a_steady_hold_rests_on_no_constraint():
    controller = load_controller(shipped("heater"))
    run(controller, 60, 300)
    assert (controller.plan.active, controller.plan.iterations) == ([], 0)


def test_there_is_no_plan_unless_an_mpc_decided():
    controller = load_controller(shipped("heater"))
    assert controller.plan is None
    run(controller, 60, 2)
    for _ in range(7):
        controller.step(None, 60)
    assert controller.plan is None
    run(adaptive := load_controller(shipped("heater"), "adaptive"), 60, 2)
    assert adaptive.plan is None


def test_comfort_bounds_give_a_days_plan():
    controller = load_controller(shipped("room"))
    controller.step(19.0, (20.0, 24.0), ambient=5.0)
    plan = controller.plan
    assert plan.iterations > 0
    assert len(plan.moves[0]) == len(plan.move_steps)
    assert plan.moves[0][0] == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize("command", [["simulate"], ["run", "--sim", "--speed", "1000"]])
def test_a_run_logs_each_step_and_overwrites_no_log(tmp_path, command):
    log, period_s = tmp_path / "plans.jsonl", load_model(shipped("heater")).period_s
    options = ["--setpoint", "60", "--duration", str(20 * period_s), "--plans", str(log)]
    arguments = [*command, str(write_rig(tmp_path)), *options]
    assert CliRunner().invoke(main, arguments).exit_code == 0
    lines = [json.loads(line) for line in log.read_text().splitlines()]
    assert len(lines) in (19, 20)
    assert np.diff([line["unix_s"] for line in lines]) == pytest.approx(period_s, abs=1e-3)
    assert lines[0]["active"][0] == {"side": "high", "kind": "drive", "zone": 0, "step": 0}
    again = CliRunner().invoke(main, arguments)
    assert again.exit_code
    assert "exists" in again.output
