from dataclasses import replace

import numpy as np
import pytest

from edge.cli.problems import datasheet_problem
from edge.control.law import Handover, Reading, Reference, Zone
from edge.control.pid import Pid
from edge.control.scheduled_pid import ScheduledPid
from edge.errors import InputError
from edge.learn.gains import repository
from edge.learn.gains.objective import Objective
from edge.learn.gains.searches import METHODS
from edge.learn.gains.simulation import batch_pid
from edge.learn.gains.stack import Stack
from edge.learn.gains.tune import count_ringing
from edge.messages import Command
from edge.model.bundle import load_bundle, shipped
from edge.model.ensemble import Ensemble, gains_from_logs
from edge.model.manifest import PidGains
from edge.model.peltier import Module
from tests.learn.support import thermedge
from tests.rigs import make_rig, tables_of, write_rig

PROBLEM = datasheet_problem(make_rig("tec"))


def test_the_module_meets_its_datasheet():
    module = Module.from_datasheet(6.4, 14.4, 66)
    assert module == pytest.approx((0.0483, 1.75, 0.544), rel=0.01)
    assert module.heat_w(-1, 14.4, 26.85 - 66, 26.85, True)[0] == pytest.approx(0, abs=1e-9)


def test_the_batch_pid_is_the_devices():
    logs = PROBLEM.to_logs(np.array([[0.6, 0.4, 0.7]]))
    law = Pid(Zone(min_drive=-1), PidGains(*map(float, gains_from_logs(logs[0]))), PROBLEM.period_s)
    law.take_over(0, [Handover(20, 0.1, 20)])
    control, drive = batch_pid(PROBLEM, logs)(np.array([20.0]), np.array([0.1])), 0.1
    for step, reading_c in enumerate(
        30 - 10 * np.cos(np.arange(200) / 20) * np.exp(-np.arange(200) / 40), 1
    ):
        time_s = step * PROBLEM.period_s
        (drive,) = law.update(
            time_s, [Reading("main", time_s, reading_c)], [drive], [Reference(30)]
        ).drives
        assert control(np.array([reading_c]), np.array([30.0])) == pytest.approx(drive, abs=1e-4)


@pytest.mark.parametrize("name", ["ga", "pso", "improved-ga", "improved-pso"])
def test_each_search_does_as_well_as_a_grid(name):
    scenarios = PROBLEM.scenarios(6, 0)
    grid = (
        np.stack(np.meshgrid(*[np.linspace(0, 1, 8)] * 3), axis=-1)
        .reshape(1, -1, 3)
        .repeat(6, axis=0)
    )
    found = repository.solve(PROBLEM, scenarios, METHODS[name], 0, None).costs
    assert found.mean() < 1.005 * Objective(PROBLEM, scenarios)(grid).min(axis=1).mean()


def test_ringing_is_told_from_noise():
    scenarios, noisy = PROBLEM.scenarios(5, 0), replace(PROBLEM, noise_c=0.1)
    damped, wild = np.log([[0.4, 15, 1]] * 5), np.log([[3, 1, 0.02]] * 5)
    assert count_ringing(noisy, scenarios, damped) == 0
    assert count_ringing(noisy, scenarios, wild) > 40


def test_an_interrupted_repository_carries_on_to_the_same_result(tmp_path, mocker):
    mocker.patch.object(repository, "CHUNK", 4)
    job = PROBLEM, PROBLEM.scenarios(8, 0), METHODS["min-max"]._replace(generations=1), 0, tmp_path
    whole = repository.build_repository(*job)
    max(tmp_path.iterdir()).unlink()
    with np.load(kept := min(tmp_path.iterdir())) as file:
        arrays = dict(file)
    np.savez(kept, **arrays, extra=False)  # numpy before 2.2 stored its option `allow_pickle`
    advance = mocker.Mock()
    assert repository.build_repository(*job, advance).points == pytest.approx(whole.points)
    assert [call.args for call in advance.mock_calls] == [(4,), (4,)]


def test_the_lookup_equals_scikit_learn():
    inputs = np.random.default_rng(0).normal(size=(300, 4))
    logs = np.column_stack([np.sin(inputs[:, 0]), inputs[:, 1] * inputs[:, 2], inputs[:, 3] > 0])
    stack = Stack((inputs[:200], logs[:200]), (inputs[200:250], logs[200:250]), 0)
    trees = stack.flatten()
    assert np.array([trees.predict(row) for row in inputs]) == pytest.approx(
        stack.predict(inputs), abs=1e-9
    )


def test_gains_stay_within_bounds_far_outside_the_trained_range():
    ensemble = Ensemble.from_bundle(load_bundle(shipped("micro-tec")))
    lows, highs = ensemble.info.gain_ranges
    for features in [900, -200, 80, 50], [-200, 900, -60, -50]:
        assert lows[0] <= np.log(ensemble.gains(features).kp) <= highs[0]


def test_the_scheduler_finds_the_load_and_changes_gains_without_a_bump(start):
    rig = start(
        "laser",
        25,
        faults=[{"kind": "load", "at_s": 20, "value": 0.3}],
        plant={"ambient_c": 25},
        sim={"noise_c": 0},
    )
    moments = list(rig.play(150))[400:]
    law = rig.service.scheduler.law
    assert isinstance(law, ScheduledPid)
    assert law.load == pytest.approx(0.3, abs=0.03)
    assert max(abs(moment.true_c - 25) for moment in moments) < 0.01


def test_the_pcr_example_cycles(start):
    rig = start("pcr", control={"law": "ensemble-pid"})
    rig.command(Command(program="pcr"))
    assert max(moment.true_c for moment in rig.play(330)) < 96
    assert rig.service.setpoints.run.place.step >= 6


def test_a_setpoint_out_of_reach_is_named():
    module = tables_of("tec")["outputs"][0]["tec"] | {"supply_v": 0.5}
    rig = make_rig("tec", output={"tec": module}, zone={"min_c": -40, "max_c": -20})
    with pytest.raises(InputError, match="No setpoint from"):
        datasheet_problem(rig).scenarios(100, 0)


def test_tune_runs_on_a_dask_cluster_and_its_gains_drive_the_rig(tmp_path):
    distributed = pytest.importorskip("distributed")
    rig = write_rig(tmp_path, "tec")
    options = {"n_workers": 1, "processes": False, "protocol": "tcp", "dashboard_address": None}
    with distributed.LocalCluster(host="127.0.0.1", **options) as cluster:
        thermedge("tune", rig, "--scenarios", 100, "--scheduler", cluster.scheduler_address)
        assert cluster.scheduler.n_tasks > 0
    assert load_bundle(tmp_path / "rig.state/real/bundle").manifest.origin.kind == "datasheet"
    assert "settled in" in thermedge("simulate", rig, "--law", "ensemble-pid", "--duration", 60)
