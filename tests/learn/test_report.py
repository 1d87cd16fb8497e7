"""The report's verdict follows the model's skill, and the page stands alone."""

import re
from dataclasses import replace

import numpy as np
import pytest
from msgspec import structs
from scipy.signal import lfilter

from edge.learn.assessment import Grade, assess
from edge.learn.fit import fit
from edge.learn.record import Record
from edge.learn.report import write_report
from edge.model.bundle import load_bundle, shipped
from edge.model.manifest import Origin, ZoneEntry


@pytest.mark.parametrize("name", ["heater", "room", "tec", "coil"])
def test_a_shipped_model_is_trusted(name):
    assessment = assess(load_bundle(shipped(name)).manifest)
    assert (assessment.grade, assessment.advice) == (Grade.GOOD, [])


@pytest.mark.parametrize(("share", "grade"), [(0.2, Grade.FAIR), (0.9, Grade.POOR)])
def test_a_small_error_is_no_merit_where_little_moves(share, grade):
    manifest = load_bundle(shipped("heater")).manifest
    errors = structs.replace(manifest.validation, persistence_c=manifest.validation.error_c / share)
    assessment = assess(structs.replace(manifest, validation=errors))
    assert assessment.grade == grade
    assert assessment.advice


def test_a_doubtful_model_gets_no_credit_for_its_own_margins():
    manifest = load_bundle(shipped("heater")).manifest
    errors = structs.replace(manifest.validation, response_error=0.5, cautions=("Doubt.",))
    assessment = assess(structs.replace(manifest, validation=errors))
    assert (assessment.grade, assessment.advice[0]) == (Grade.POOR, "Doubt.")
    assert {f.grade for f in assessment.findings if "margin" in f.name} == {Grade.UNKNOWN}


def test_the_page_opens_with_its_verdict_and_keeps_names_as_text():
    random = np.random.default_rng(1)
    drives = np.repeat(random.uniform(size=(30, 1)), 15, axis=0)
    readings_c = 20 + lfilter([0, 2], [1, -0.95], drives, axis=0) + random.normal(0, 0.02, (450, 1))
    whole = Record(2.0, readings_c, drives, inputs={"$<b>_": random.uniform(size=450)})
    records, zones = [whole[:200], whole[210:]], [ZoneEntry(name="main", min_drive=0, max_drive=1)]
    fitted = fit(records, zones, Origin("log", ("<i>.csv",)), period_s=2)
    page = write_report("<script>", fitted, records, ["<u>"])
    assert re.search("<h2>(.*)</h2>", page)[1] == "You can trust this model"
    assert f"{readings_c.min():.1f} to {readings_c.max():.1f} °C" in page
    assert not re.search("<script|<[biu]>|http", page)

    manifest = fitted.bundle.manifest
    errors = structs.replace(manifest.validation, error_c=manifest.validation.persistence_c)
    bundle = replace(fitted.bundle, manifest=structs.replace(manifest, validation=errors))
    assert "Do not rely" in write_report("rig", replace(fitted, bundle=bundle), records)
