"""A bundle of format 2: an input, a meter and an inner sensor. Its files are never rewritten."""

from pathlib import Path

import pytest

from edge import load_controller, load_model
from edge.model.bundle import load_bundle

STORED = Path(__file__).parent


def test_it_forecasts_meters_and_controls_as_it_did():
    folder = STORED / "bundle-2"
    manifest, suns = load_bundle(folder).manifest, [0] * 19 + [300] * 48
    future_c = load_model(folder).forecast([20] * 20, [0.3] * 67, [5] * 67, {"sun": suns})
    assert future_c[-1] == pytest.approx(21.37, abs=0.01)
    assert manifest.power.at(0, 1, 10) == pytest.approx((300, 800), abs=1)
    assert [inner.zone for inner in manifest.model.inners] == [0]
    assert load_controller(folder).step(18, 21, 5, {"sun": 0}) > 0.5


def test_a_bundle_of_format_1_keeps_its_identity_for_those_adapted_from_it():
    assert load_bundle(STORED / "format-1/block.state/sim/bundle").identity.startswith(
        "fd35c47ac2d7"
    )
