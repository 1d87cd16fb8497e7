"""The MPC keeps a rig whose load has changed, and gives way only where its model cannot serve."""

import pytest
from msgspec import structs

from edge.control.adaptive.zones import AdaptiveZones
from edge.laws import build_law
from edge.messages import Command
from edge.model.bundle import Bundle, load_bundle, shipped
from firmware_sim.bench import Bench, Case
from tests.rigs import make_rig

LEARNING = {"control": {"adapt": True}}


def heat(rig, setpoint_c, duration_s):
    """The overshoot, and the laws that were in charge."""
    rig.command(Command(mode="on", setpoint_c=setpoint_c))
    ticks = [(moment.true_c, rig.service.law_in_charge) for moment in rig.play(duration_s)]
    return max(ticks)[0] - setpoint_c, {law for _, law in ticks}


@pytest.mark.parametrize("factor", [1 / 3, 3])
def test_the_mpc_finds_another_mass_and_finds_when_it_has_gone(start, factor):
    rig = start("heater", plant={"block_j_per_k": 45 * factor}, **LEARNING)
    overshoot_c, laws = heat(rig, 60, 350)
    assert (overshoot_c < 0.03 * 38, laws) == (True, {"mpc"})
    assert rig.service.scheduler.verdict.misfits
    rig.world.plant.block_j_per_k = 45
    overshoot_c, laws = heat(rig, 85, 200)
    assert (overshoot_c < 0.03 * 25, laws) == (True, {"mpc"})
    assert rig.service.scheduler.law.primary.rate.rates == pytest.approx(1, rel=0.25)


def test_a_load_is_not_taken_for_another_mass(start):
    load = {"kind": "load", "at_s": 200, "for_s": 60, "value": -10}
    rig = start("heater", 70, faults=[load], **LEARNING)
    assert not any(any(rig.service.scheduler.verdict) for _ in rig.play(400))


def test_the_adaptive_law_has_setpoints_far_beyond_the_trained_range_and_says_so(start):
    sensors = [{"name": "block", "kind": "max31865"}]
    rig = start("heater", zone={"max_c": 280}, sensors=sensors, **LEARNING)
    assert heat(rig, 250, 20)[1] == {"adaptive"}
    assert "far from where the model was trained" in rig.service.snapshot().warnings[0]
    rig.command(Command(setpoint_c=60))
    assert list(rig.play(150))[-1].true_c == pytest.approx(60, abs=0.3)
    assert rig.service.law_in_charge == "mpc"


@pytest.mark.parametrize(("period_s", "stands_in"), [(1, False), (6, True)])
def test_it_is_preferred_to_a_model_whose_period_is_most_of_the_lag(period_s, stands_in):
    bundle, zones = load_bundle(shipped("heater")), make_rig("heater").law_zones()
    bundle = Bundle(structs.replace(bundle.manifest, period_s=period_s), bundle.files)
    law = build_law("mpc", zones, bundle, adaptive=AdaptiveZones(zones, bundle.manifest))
    Bench(Case(plant="heater", max_c=110, setpoints_c=(), hold_s=0)).run(law, [60], 12)
    assert bool(law.verdict.reason) == stands_in


def test_a_rig_that_is_nothing_like_its_model_goes_to_the_adaptive_law(start):
    rig = start("heater", plant={"block_j_per_k": 45 * 12}, zone={"respond_s": 300}, **LEARNING)
    overshoot_c, laws = heat(rig, 35, 600)
    assert (abs(overshoot_c) < 0.4, laws) == (True, {"mpc", "adaptive"})
    assert "far faster or slower" in rig.service.warnings[0]
