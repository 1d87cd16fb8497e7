"""No model is installed whose own stability report shows an unstable loop."""

import numpy as np
import pytest
from msgspec import structs

from edge.commission import worker
from edge.commission.fitter import Job
from edge.learn.adapt import adapt
from edge.learn.design import Designer
from edge.learn.stability import UnstableLoop
from edge.model.bundle import load_bundle, shipped
from edge.model.manifest import Origin
from tests.learn.test_fit import ZONES, fitted, logged


@pytest.fixture
def mistune(mocker):
    """Design the first so many controllers for a hundredth of the gain, far beyond any margin."""
    tuned_dynamics = Designer.tuned_dynamics

    def mistune(count):
        def design(designer, network):
            dynamics = tuned_dynamics(designer, network)
            if patched.call_count > count:
                return dynamics
            jacobian = np.array(dynamics.jacobian)
            jacobian[:, dynamics.layout.efforts] /= 100
            tuning = structs.replace(dynamics.tuning, move_weight_c=1e-3)
            return structs.replace(dynamics, jacobian=jacobian.tolist(), tuning=tuning)

        patched = mocker.patch.object(Designer, "tuned_dynamics", autospec=True, side_effect=design)

    return mistune


def test_the_next_candidate_is_taken(mistune):
    mistune(1)
    report = fitted(logged(300), structure="hammerstein").manifest.stability
    assert max(abs(complex(*point.poles[0])) for point in report) < 1


def test_with_no_stable_candidate_nothing_is_proposed_and_the_report_stays(
    mistune, mocker, tmp_path
):
    mistune(99)
    mocker.patch("edge.learn.candidates.MAX_SCORE_RATIO", 1)  # one candidate, for speed
    mocker.patch.object(worker, "history_records", return_value=[logged(400)])
    report, out = tmp_path / "report.html", tmp_path / "proposal"
    report.write_text("old")
    places = {"history": "", "out": str(out), "report": str(report)}
    job = Job(
        kind="commission", rig="rig", since_unix_s=0, zones=ZONES, origin=Origin("log"), **places
    )
    with pytest.raises(UnstableLoop, match=r"unstable near .* °C, with a pole at"):
        worker.work(job)
    assert report.read_text() == "old"
    assert not out.exists()


def test_adaptation_is_refused(mistune):
    mistune(1)
    with pytest.raises(UnstableLoop):
        adapt(load_bundle(shipped("heater")), [logged(1200, delay=0, gain=150)])
