"""A first bundle from ordinary use, through the whole service."""

from concurrent.futures import Future

import numpy as np
import pytest

from edge.commission.experience import crossings, travel_on
from edge.control.adaptive.dither import Dither
from edge.control.law import Reference
from edge.errors import InputError
from edge.messages import Command
from edge.model.bundle import load_bundle
from edge.storage.lessons import Travel

UNKNOWN = {"sim": {"bundle": None}, "control": {"adapt": True}}


@pytest.fixture
def fits(mocker):
    """Stands in for the fitting process, and refuses every job."""
    refused = Future()
    refused.set_exception(InputError("No."))
    return mocker.patch("edge.commission.fitter.Fitter.start", return_value=refused)


def test_a_few_setpoints_give_a_bundle_that_controls_and_outlasts_a_restart(start, paths):
    rig = start("heater", **UNKNOWN)
    for setpoint_c in 70, 45, 80, 55, 75:
        rig.command(Command(mode="on", setpoint_c=setpoint_c))
        last = list(rig.play(300))
    assert rig.service.law_name == "mpc"
    assert max(moment.true_c for moment in last) < 75.6
    assert last[-1].true_c == pytest.approx(75, abs=0.1)
    rig.service.models.stored.result()
    assert load_bundle(paths.bundle).manifest.model
    assert start("heater", **UNKNOWN).service.law_name == "mpc"


def test_one_setpoint_with_no_band_is_neither_excited_nor_fitted(start, fits):
    held = list(start("heater", 60, **UNKNOWN).play(1400))[300:]
    assert np.ptp([moment.true_c for moment in held]) < 0.15
    assert not fits.called


def test_a_band_is_used_for_excitation_and_never_left(start, fits):
    moments = list(start("heater", 60, zone={"comfort_c": 1}, **UNKNOWN).play(1400))
    true_c = np.array([moment.true_c for moment in moments])
    assert np.ptp(true_c[300:600]) < 0.15
    assert np.ptp(true_c[750:1200]) > 0.8
    assert 59 - 0.1 < true_c[300:].min() < true_c[300:].max() < 61
    assert fits.call_count == 1


def test_excitation_stays_near_the_edge_of_a_wide_band():
    dither, set_back = Dither(hold_s=1), Reference(setpoint_c=21, band_c=9)
    moved = [dither.moved(time_s, 0, set_back) for time_s in range(20)]
    assert {each.setpoint_c - each.band_c for each in moved} == {12, 13.5}


def test_noise_is_no_travel():
    travel = Travel(20, 20, 20)
    for value_c in [20, *(60 + np.random.default_rng(0).normal(0, 0.2, 1000))]:
        travel_on(travel, value_c, range_c=100)
    assert crossings(travel, 100) == pytest.approx(1, abs=0.05)
