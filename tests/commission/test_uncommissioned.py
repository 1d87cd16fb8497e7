"""The whole service, with no bundle and no gains."""

import pytest

from edge.messages import Command

UNKNOWN = {"sim": {"bundle": None}}


def test_it_controls_at_once_and_keeps_its_model_while_off(start):
    rig = start("heater", 70, **UNKNOWN)
    first = list(rig.play(250))
    assert rig.service.law_name == "adaptive"
    assert max(moment.true_c for moment in first) < 71
    assert first[-1].true_c == pytest.approx(70, abs=0.1)

    rig.command(Command(mode="off"))
    list(rig.play(600))
    rig.command(Command(mode="on"))
    second = list(rig.play(2))
    (second_asked,) = rig.service.asked
    second += rig.play(250)
    assert first[1].drive < 0.55 < 0.99 < second_asked  # no need to start gently again
    assert max(moment.true_c for moment in second) < 71


def test_what_it_learned_from_a_fault_is_forgotten(start):
    rig = start("heater", 70, faults=[{"kind": "detach", "at_s": 200}], **UNKNOWN)
    misled = rig.service.scheduler.law
    list(rig.play(1500))
    assert rig.service.state.fault
    assert rig.service.models.build("adaptive") is not misled


def test_a_commissioned_rig_can_change_to_it_and_back(start):
    rig = start("heater", 60)
    list(rig.play(250))
    for law in "adaptive", "mpc", "adaptive":
        rig.command(Command(law=law))
        assert all(abs(moment.true_c - 60) < 0.5 for moment in rig.play(150))


def test_two_coupled_zones_reach_their_own_setpoints(start):
    rig = start("two-zones", 45, **UNKNOWN)
    rig.command(Command(setpoint_c=40, zone=rig.service.rig.zone_names[1]))
    moments = list(rig.play(700))
    assert [moment.true_c for moment in moments[-2:]] == pytest.approx([45, 40], abs=0.2)
