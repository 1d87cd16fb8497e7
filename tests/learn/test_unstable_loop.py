"""No model is installed whose own stability report shows an unstable loop."""

from contextlib import nullcontext

import numpy as np
import pytest
from msgspec import structs

from edge.api import Controller
from edge.commission import worker
from edge.commission.fitter import Job
from edge.control.law import Zone
from edge.control.mpc import Mpc
from edge.learn.adapt import adapt
from edge.learn.samples import knots_of, samples_of
from edge.learn.stability import UnstableLoop, stability_report
from edge.model.bundle import load_bundle, shipped
from edge.model.manifest import Origin, Tuning
from tests.control.exact import answer, exact_model
from tests.learn.rigs import ZONES, fitted, logged


@pytest.mark.parametrize(("horizon", "stable"), [(2, False), (20, True)])
def test_a_loop_is_reported_unstable_just_when_the_mpc_never_settles(horizon, stable):
    """A plan too short to see past an inverse response cancels its zero, at 1.2."""
    model, drives = exact_model(b := (-1, 1.2)), []
    tuning = Tuning(horizon=horizon, move_weight_c=0.01, step_std=0.1)
    controller = Controller(Mpc([Zone(min_drive=-1)], model, tuning), ["main"])
    for _ in range(150):
        drives.append(controller.step(answer(drives, b)[-1], 0.1))
    assert np.allclose(answer(drives, b)[-20:], 0.1, atol=0.01) == stable

    samples = samples_of([logged(50)], 1, knots_of(ZONES))
    with nullcontext() if stable else pytest.raises(UnstableLoop, match="unstable near"):
        stability_report(model.predict, structs.replace(model.dynamics, tuning=tuning), samples)


def test_the_next_candidate_is_taken(mocker):
    report = mocker.patch("edge.learn.fit.stability_report", side_effect=[UnstableLoop(""), ()])
    installed = fitted(logged(200)).manifest.model
    unstable, stable = (call.args[1] for call in report.call_args_list)
    assert installed == stable != unstable


def test_with_no_stable_candidate_nothing_is_proposed_and_the_report_stays(mocker, tmp_path):
    mocker.patch("edge.learn.fit._designed", side_effect=UnstableLoop(""))
    mocker.patch.object(worker, "history_records", return_value=[logged(200)])
    report, out = tmp_path / "report.html", tmp_path / "proposal"
    report.write_text("old")
    places = {"history": "", "out": str(out), "report": str(report)}
    job = Job(
        kind="commission", rig="rig", since_unix_s=0, zones=ZONES, origin=Origin("log"), **places
    )
    with pytest.raises(UnstableLoop, match="No model of this data gives a stable"):
        worker.work(job)
    assert report.read_text() == "old"
    assert not out.exists()


def test_adaptation_is_refused(mocker):
    mocker.patch("edge.learn.adapt.stability_report", side_effect=UnstableLoop(""))
    with pytest.raises(UnstableLoop):
        adapt(load_bundle(shipped("heater")), [logged(1200, delay=0, gain=150)])
