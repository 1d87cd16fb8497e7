"""One zone rests, by a command or a window, while another goes on."""

import numpy as np
import pytest
from msgspec import structs

from edge.messages import Command
from edge.model.bundle import Bundle
from edge.service import resumption
from edge.service.commands import obey
from tests.rigs import tables_of

ZONES = [zone | {"pid": {"kp": 0.15, "ki": 0.002}} for zone in tables_of("two-zones")["zones"]]


def driven(rig, duration_s=20):
    list(rig.play(2))
    return {moment.zone for moment in rig.play(duration_s) if moment.drive}


def test_each_zone_has_its_own_switch_and_the_last_switches_the_rig(start):
    rig = start("two-zones", zones=ZONES)
    for command, zones in [
        (Command(zone="left", zone_mode="on", setpoint_c=50), {"left"}),
        (Command(zone="right", zone_mode="on", setpoint_c=50), {"left", "right"}),
        (Command(zone="left", zone_mode="off"), {"right"}),
        (Command(setpoint_c=55), {"right"}),
        (Command(mode="on"), {"left", "right"}),
        (Command(zone="left", mode="off"), set()),
        (Command(zone="left", zone_mode="off"), set()),
        (Command(zone="left", zone_mode="on"), {"left"}),
        (Command(zone="left", zone_mode="off"), set()),
    ]:
        rig.command(command)
        assert driven(rig) == zones
        assert rig.service.machine.mode == ("on" if zones else "off")


def test_a_zone_stays_off_when_the_rig_resumes(start, mocker):
    mocker.patch.object(resumption, "clock_is_set", return_value=True)
    changes = {"zones": ZONES, "control": {"resume_within_s": 600}}
    start("two-zones", **changes).command(Command(zone="left", zone_mode="on", setpoint_c=50))
    assert driven(start("two-zones", **changes)) == {"left"}


def test_under_one_mpc_a_paused_zone_leaves_its_neighbour_on_its_setpoint(start):
    rig = start("two-zones")
    rig.commission()
    window = {"name": "lid", "kind": "gpio", "pin": 5, "zone": "left"}
    faults = [{"kind": "reads-open", "at_s": 1000, "for_s": 1500}]
    rig = start("two-zones", 45, "mpc", windows=[window], faults=faults)
    list(rig.play(1040))
    paused = list(rig.play(1400))
    assert not any(moment.drive for moment in paused if moment.zone == "left")
    assert paused[-1].true_c == pytest.approx(45, abs=0.2)
    after = list(rig.play(1000))
    assert max(moment.true_c for moment in after) < 46
    assert [moment.true_c for moment in after[-2:]] == pytest.approx([45, 45], abs=0.2)


@pytest.mark.parametrize(
    ("command", "reason"),
    [
        (Command(zone_mode="off"), "zone's name"),
        (Command(zone="left", zone_mode="off", mode="on"), "whole rig"),
        (Command(zone="attic", zone_mode="off"), "no zone"),
    ],
)
def test_a_bad_command_changes_nothing(start, command, reason):
    rig = start("two-zones", 50, zones=ZONES)
    assert reason in obey(rig.service, command).reason
    assert driven(rig) == {"left", "right"}


@pytest.mark.parametrize("other", [{"setpoint_c": 50}, {"drive": 0.5, "for_s": 900}])
def test_a_program_goes_on_to_its_end_in_the_zone_that_was_left_alone(start, other):
    steps = [{"to_c": 55, "soak_s": 60}]
    programs = [{"name": "p", "by_the_clock": True, "steps": steps}]
    rig = start("two-zones", zones=ZONES, programs=programs)
    rig.command(Command(program="p"))
    rig.command(Command(zone="right", **other))
    assert "one runs at a time" in obey(rig.service, Command(zone="right", program="p")).reason
    assert driven(rig, 50) == {"left", "right"}
    list(rig.play(10))
    assert (driven(rig), rig.service.note) == ({"right"}, "The program has finished.")


def test_a_model_of_swapped_probes_is_neither_installed_nor_used(start, paths):
    zones = [zone | {"max_c": 110} for zone in tables_of("two-zones")["zones"]]
    rig = start("two-zones", zones=zones)
    rig.commission()
    bundle = rig.service.models.bundle
    model = bundle.manifest.model
    jacobian, efforts = np.array(model.jacobian), model.layout.efforts
    jacobian[:, efforts] = jacobian[:, efforts].reshape(2, -1, 2)[..., ::-1].reshape(2, -1)
    model = structs.replace(model, jacobian=jacobian.tolist())
    Bundle(structs.replace(bundle.manifest, model=model), bundle.files).save(paths.bundle)
    assert start("two-zones", zones=zones).service.models.bundle is None

    sensors = tables_of("two-zones")["sensors"]
    rig = start("two-zones", zones=zones, control={"commission_within_s": 2500})
    rig.world.plant.sensor_c = lambda name: rig.world.plant.probes_c[name == sensors[0]["name"]]
    rig.commission()
    assert "Swap their probes" in rig.service.note
