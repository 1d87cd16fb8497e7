import json
import shutil

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from edge import load_controller, load_model
from edge.errors import InputError
from edge.model import bundle as bundles
from edge.model.bundle import Bundle, load_bundle, shipped


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(shipped("heater"), tmp_path / "bundle")


def test_forecast_returns_samples_n_to_m():
    model = load_model(shipped("heater"))
    assert len(model.forecast([22], [0])) == 1
    future = model.forecast([22] * 5, [0] * 4 + [1] * 20)
    assert len(future) == 20
    assert future[0] == pytest.approx(22, abs=0.05)
    assert future[-1] > 28


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        (([], []), "one or more"),
        (([20, 20], [0]), "as many drives"),
        (([20], [50]), "fractions"),
        (([None], [0]), "number"),
    ],
)
def test_forecast_names_bad_input(arguments, reason):
    with pytest.raises(InputError, match=reason):
        load_model(shipped("heater")).forecast(*arguments)


def test_a_damaged_oversized_or_newer_bundle_is_refused(folder, mocker):
    (graph,) = folder.glob("*.tflite")
    graph.write_bytes(graph.read_bytes()[:-1])
    with pytest.raises(InputError, match="damaged"):
        load_bundle(folder)
    mocker.patch.object(bundles, "MAX_BYTES", 100)
    with pytest.raises(InputError, match="past the limit"):
        load_bundle(folder)
    (folder / "bundle.json").write_text('{"format": 99}')
    with pytest.raises(InputError, match="upgrade"):
        load_bundle(folder)


def test_a_save_cut_short_leaves_the_old_bundle(folder, mocker):
    old, write = load_bundle(folder), bundles.write_atomically

    def fail_last(path, data):
        if path.name == "bundle.json":
            raise OSError(28, "No space left on device")
        write(path, data)

    mocker.patch.object(bundles, "write_atomically", fail_last)
    with pytest.raises(InputError, match="No space"):
        Bundle(old.manifest, {"predictor.tflite": b"new"}).save(folder)
    assert load_bundle(folder) == old


def leaves(node, path=()):
    if not isinstance(node, dict | list):
        return [path]
    keys = node if isinstance(node, dict) else range(len(node))
    return [leaf for key in keys for leaf in leaves(node[key], (*path, key))]


MANIFEST = (shipped("heater") / "bundle.json").read_text()
PLACES = [
    path for path in leaves(json.loads(MANIFEST)) if path[0] in ("model", "period_s", "zones")
]


@settings(max_examples=200, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.sampled_from(PLACES), st.sampled_from([0, -1, 1, 5, 1e9, 1e300, True, None, "x"]))
def test_an_edited_manifest_is_refused_or_gives_a_drive_in_range(folder, place, value):
    node = manifest = json.loads(MANIFEST)
    for key in place[:-1]:
        node = node[key]
    node[place[-1]] = value
    (folder / "bundle.json").write_text(json.dumps(manifest))
    try:
        controller = load_controller(folder)
    except InputError:
        return
    assert all(-1 <= controller.step(30, 50) <= 1 for _ in range(3))
