"""Networks from TensorFlow's converter, from scikit-learn, and as a known rig's true weights."""

from dataclasses import replace

import numpy as np
import pytest
from ai_edge_litert.interpreter import Interpreter
from scipy import signal
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import edge
from edge.config.rig_file import load_rig
from edge.errors import InputError
from edge.laws import build_law
from edge.learn.outside.diagnosis import check_meaning
from edge.learn.outside.graph import Outside
from edge.learn.outside.meaning import Meaning
from edge.learn.tflite import write_perceptron
from edge.model.bundle import load_bundle, shipped
from edge.model.model import Model
from edge.model.predictor import FILE_NAME, Predictor
from firmware_sim.compare.ablation import write_log
from firmware_sim.compare.learn import excite
from firmware_sim.compare.score import run_case, score
from firmware_sim.compare.suite import case_of
from tests.learn.rigs import logged
from tests.rigs import ROOT

EXAMPLES = ROOT / "deploy/examples"
COIL = case_of(load_rig(EXAMPLES / "coil.toml"))
ROWS, GIVES = "(y(k)-33)/10, y(k)-y(k-2), u(k-2), u(k-3), u(k-4), u(k-5)", "y(k+1)-y(k)"


@pytest.fixture(scope="module")
def coil():
    """The networks were trained on other seeds."""
    return excite(COIL, 7, 2).record


def keras(kind):
    return (EXAMPLES / f"coil-{kind}.tflite").read_bytes()


def exact_layers():
    """Of `logged` at 5 s, from y(k), y(k-1), u(k-1) and u(k-2) to y(k+1)."""
    (numerator,), denominator, _ = signal.cont2discrete(([50], [480, 68, 1]), 5)
    return [(np.c_[[*-denominator[1:], *numerator[1:]]], [20 * denominator.sum()])]


@pytest.mark.parametrize("kind", ["float", "int8"])
def test_the_bundles_graph_gives_what_the_users_file_does(kind):
    meaning, random = Meaning.parse(ROWS, GIVES, 1, []), np.random.default_rng(0)
    regressors = np.c_[
        random.uniform(25, 40, (20, 1)) + random.normal(0, 0.3, (20, 3)), random.random((20, 4))
    ]
    theirs = Interpreter(model_content=keras(kind))
    theirs.allocate_tensors()
    (given,), (taken,), expected = theirs.get_input_details(), theirs.get_output_details(), []
    (scale, zero), (step, level) = given["quantization"], taken["quantization"]
    for y0, _, y2, *drives in regressors:
        row = np.array([[(y0 - 33) / 10, y0 - y2, *drives]])
        row = (row / scale + zero).round().clip(-128, 127) if scale else row
        theirs.set_tensor(given["index"], row.astype(given["dtype"]))
        theirs.invoke()
        expected.append((theirs.get_tensor(taken["index"]).item() - level) * (step or 1))
    ours = Predictor(Outside(keras(kind)).as_predictor(meaning))(regressors)
    assert ours[:, 0] == pytest.approx(expected, abs=1e-4)


def test_a_fully_int8_keras_network_controls_the_coil(coil, tmp_path):
    write_log(coil, log := tmp_path / "log.csv")
    network, out = EXAMPLES / "coil-int8.tflite", tmp_path / "keras"
    manifest = edge.fit_network(log, network, out, rows=ROWS, gives=GIVES, period_s=5, horizon=25)
    assert manifest.validation.error_c < manifest.validation.linear_c / 3
    assert (
        manifest.model.tuning.horizon == 25 and min(m.gain_margin for m in manifest.stability) > 1.3
    )
    scores = score(COIL, run_case(COIL, build_law("mpc", COIL.zones(), load_bundle(out)), 1))
    assert scores.offset_c < 0.05 and scores.overshoot_c < 1


@pytest.mark.parametrize(
    ("rows", "gives", "factor", "cause"),
    [
        ("y(k)-y(k-2), (y(k)-33)/10, u(k-2), u(k-3), u(k-4), u(k-5)", GIVES, 5, '--rows "\\(y'),
        (ROWS, "y(k+1)", 5, r'--gives "y\(k\+1\) - y\(k\)"'),
        (ROWS, GIVES, 1, "--period 5"),
        (ROWS.replace("u(", "0.01*u("), GIVES, 5, "percent"),
        ("(y(k)-33)/10, y(k)-y(k-2), u(k), u(k-1), u(k-2), u(k-3)", GIVES, 5, "2 period.* older"),
    ],
)
def test_a_wrong_layout_is_refused_with_its_cause(coil, rows, gives, factor, cause):
    with pytest.raises(InputError, match=cause):
        check_meaning(
            Outside(keras("int8")).bare(), Meaning.parse(rows, gives, 1, []), coil, factor
        )


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"rows": "y(k), u(k)"}, "has 4 input.*names 2"),
        ({"rows": "y(k), y(k-1), u(k), u(k+1)"}, "after k"),
        ({"rows": "y(k), y(k)*u(k), u(k), 1"}, r"y\(k\) \* u\(k\) is not"),
        ({"rows": "y(k), __import__('os'), u(k), 1/0"}, "cannot be read"),
        ({"rows": "y(k), y(k-1), y(k-2), y(k-3)"}, "No row has the drive"),
        ({"rows": "y(k), y(k-99), u(k), u(k-1)"}, "may span 16"),
        ({"gives": "y(k)"}, "--gives needs"),
        ({"network": [(np.ones((4, 3)), np.ones(4))]}, "row of weights for each input"),
        ({"network": MLPRegressor()}, "fitted MLPRegressor"),
        ({"network": EXAMPLES / "coil.toml"}, "not a .tflite"),
        ({"network": [(np.full((4, 1), np.nan), [0])]}, "not a number"),
        ({"horizon": np.int64(1)}, ">= 2"),
    ],
)
def test_bad_input_is_named(tmp_path, changes, cause):
    write_log(logged(200), log := tmp_path / "log.csv")
    with pytest.raises(InputError, match=cause):
        edge.fit_network(log, **{"network": exact_layers(), "out": tmp_path / "out"} | changes)


def test_a_rigs_true_weights_give_its_true_response(tmp_path):
    write_log(logged(), log := tmp_path / "log.csv")
    rows = "y[k], y[k−1], u[k−1], u[k−2],"
    manifest = edge.fit_network(log, exact_layers(), tmp_path / "out", rows=rows, period_s=5)
    response = manifest.zones[0].response
    figures = response.gain_c, response.time_constant_s, response.lag_s, response.rest_c
    assert figures == pytest.approx((50, 60, 13, 20), rel=0.02)
    assert manifest.validation.error_c < 1.2 * manifest.validation.linear_c


def test_zones_signals_and_units_go_where_the_regressor_has_them():
    rows, gives = (
        "y2(k-1) + 273.15, 100*u1(k-3), u2(k-4), sun(k-1), ambient(k)",
        "y2(k+1), 2*(y1(k+1)-y1(k))",
    )
    meaning = Meaning.parse(rows, gives, 2, ["ambient", "wind", "sun"])
    weights = np.random.default_rng(0).normal(size=(5, 2))
    predict = Predictor(
        Outside(write_perceptron([(weights, np.zeros(2))], "relu")).as_predictor(meaning)
    )
    regressor = np.array([[20, 21, 22, 23, 0.1, 0.2, 0.3, 0.4, 5, 6, 7, 8]])
    next_c, doubled_c = np.array([296.15, 10, 0.4, 8, 5]) @ weights
    assert predict(regressor)[0] == pytest.approx([doubled_c / 2, next_c - 21], abs=1e-3)


@pytest.mark.filterwarnings("ignore:.*converge")
def test_a_scikit_learn_pipeline_predicts_as_it_did(tmp_path):
    write_log(record := logged(power=2), log := tmp_path / "log.csv")
    y, u = record.thinned(5).temperatures_c[:, 0], record.thinned(5).drives[:, 0]
    rows = np.c_[y[2:-1], y[2:-1] - y[1:-2], u[1:-2], u[:-3]]
    network = MLPRegressor(
        hidden_layer_sizes=(6, 4), activation="tanh", solver="lbfgs", max_iter=400, random_state=0
    )
    pipeline = make_pipeline(StandardScaler(), network).fit(rows, y[3:] - y[2:-1])
    terms = {"rows": "y(k), y(k)-y(k-1), u(k-1), u(k-2)", "gives": GIVES}
    edge.fit_network(log, pipeline, tmp_path / "out", **terms, period_s=5)
    changes_c = edge.load_model(tmp_path / "out").predict(np.c_[y[2:-1], y[1:-2], rows[:, 2:]])
    assert changes_c[:, 0] == pytest.approx(pipeline.predict(rows), abs=1e-3)


def test_a_file_that_is_swapped_into_a_bundle_is_refused():
    bundle = load_bundle(shipped("coil"))
    with pytest.raises(InputError, match="--network"):
        Model.from_bundle(replace(bundle, files={FILE_NAME: keras("float")}))
