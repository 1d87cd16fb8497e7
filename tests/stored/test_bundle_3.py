"""A bundle of format 3: the example coil, with a curve and a network. It is never rewritten."""

from pathlib import Path

import pytest

from edge import load_controller, load_model
from edge.model.bundle import load_bundle

FOLDER = Path(__file__).parent / "bundle-3"


def test_it_forecasts_and_controls_as_it_did():
    future_c = load_model(FOLDER).forecast([22] * 20, [0] * 19 + [0.7] * 40)
    assert future_c[-1] == pytest.approx(40.13, abs=0.01)
    assert load_bundle(FOLDER).manifest.validation.worst_c == pytest.approx(0.373, abs=1e-3)
    drives = [load_controller(FOLDER, law).step(30, 30.5) for law in ("mpc", "linear-mpc", "pid")]
    assert drives == pytest.approx([0.4629, 0.4152, 0.0168], rel=0.02)
