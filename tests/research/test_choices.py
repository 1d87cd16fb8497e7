import csv
import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
from ai_edge_litert.interpreter import Interpreter

from edge.config.rig_file import load_rig
from edge.errors import InputError
from edge.learn.adapt import adapt
from edge.model.bundle import load_bundle, shipped
from edge.model.manifest import Choices
from edge.model.predictor import FILE_NAME
from firmware_sim.compare.given import given_of
from firmware_sim.compare.suite import case_of
from tests.learn.rigs import fitted, logged
from tests.learn.support import thermedge
from tests.rigs import write_rig


def has_int8(bundle):
    tensors = Interpreter(model_content=bundle.files[FILE_NAME]).get_tensor_details()
    return any(tensor["dtype"] == np.int8 for tensor in tensors)


def test_choices_hold_on_a_rig_that_needs_no_network_and_outlast_adaptation():
    choices = Choices(hidden=3, int8=False, horizon=12, move_weight_c=2.5)
    first = fitted(logged(600), period_s=2, choices=choices)
    for bundle in first, adapt(first, [logged(600, gain=35, seed=1)]):
        model = bundle.manifest.model
        assert (model.hidden_units, model.tuning.horizon, model.tuning.move_weight_c) == (
            3,
            12,
            2.5,
        )
        assert not has_int8(bundle)
    assert has_int8(load_bundle(shipped("coil")))


@pytest.mark.parametrize(("structure", "hidden"), [("hammerstein", 2), ("anarx", 0), ("paper", 1)])
def test_a_size_that_the_structure_cannot_have_is_refused(structure, hidden):
    with pytest.raises(InputError, match="--hidden"):
        fitted(logged(), structure=structure, choices=Choices(hidden=hidden))


def test_a_comparison_takes_the_rigs_own_bundle_first_and_keeps_each_period(tmp_path):
    path = write_rig(tmp_path)
    rig = load_rig(path)
    assert not given_of([], rig, path).bundles, "a stand-in under [sim] is not its own"
    shutil.copytree(shipped("heater"), own := tmp_path / "rig.state/sim/bundle")
    given = given_of([shipped("coil")], rig, path)
    assert [*given.bundles] == [str(own), str(shipped("coil"))]
    case = given.fitted(replace(case_of(rig), sample_s=7))
    assert all(bundle.manifest.period_s % case.sample_s == 0 for bundle in given.bundles.values())
    (make,) = given.further_laws(case).values()
    assert make().period_s == load_bundle(shipped("coil")).manifest.period_s


def test_an_ablation_gives_a_table_and_a_vector_plot(tmp_path):
    options = "--move-weight 300 --seeds 1 --json --out"
    report = json.loads(thermedge("ablate", "paper", *options.split(), tmp_path))["variants"]
    with (tmp_path / "ablation.csv").open() as file:
        rows = {row["variant"]: row for row in csv.DictReader(file)}
    assert [*rows] == [*report] == ["automatic", "linear model", "move weight 300"]
    usual, linear, slow = (
        {k: float(row[k]) for k in report["automatic"]["mean"]} for row in rows.values()
    )
    assert slow["forecast_c"] == usual["forecast_c"] < linear["forecast_c"] / 2
    assert slow["travel"] < usual["travel"] and slow["settling_s"] > usual["settling_s"]
    assert ">move weight 300</text>" in (tmp_path / "ablation.svg").read_text()


def test_commissioning_takes_the_choices_too(tmp_path):
    options = "--hidden", 3, "--float", "--horizon", 20
    printed = thermedge("commission", write_rig(tmp_path), "--sim", "--json", *options)
    model = load_bundle(json.loads(printed)["bundle"]).manifest.model
    assert (model.hidden_units, model.tuning.horizon) == (3, 20)
