"""One zone rests, by a command or a window, while another goes on."""

import numpy as np
import pytest
from msgspec import structs

from benchmarks.rigs import commission
from edge.messages import Command
from edge.model.bundle import Bundle, load_bundle
from edge.service import resumption
from tests.rigs import tables_of

ZONES = [zone | {"pid": {"kp": 0.15, "ki": 0.002}} for zone in tables_of("two-zones")["zones"]]
WARM = [{"name": "warm", "steps": [{"to_c": 55, "rate_c_per_min": 6, "soak_s": 600}]}]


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


@pytest.fixture(scope="module")
def bundle(tmp_path_factory):
    return load_bundle(commission("two-zones", tmp_path_factory.mktemp("bundle")))


def test_under_one_mpc_a_paused_zone_leaves_its_neighbour_on_its_setpoint(start, paths, bundle):
    bundle.save(paths.bundle)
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
    assert reason in rig.service.obey(command).reason
    assert driven(rig) == {"left", "right"}


@pytest.mark.parametrize("other", [{"setpoint_c": 50}, {"drive": 0.5, "for_s": 900}])
def test_a_program_goes_on_to_its_end_in_the_zone_that_was_left_alone(start, other):
    steps = [{"to_c": 55, "soak_s": 60}]
    programs = [{"name": "p", "by_the_clock": True, "steps": steps}]
    rig = start("two-zones", zones=ZONES, programs=programs)
    rig.command(Command(program="p"))
    rig.command(Command(zone="right", **other))
    assert "one runs at a time" in rig.service.obey(Command(zone="right", program="p")).reason
    assert driven(rig, 50) == {"left", "right"}
    list(rig.play(10))
    assert driven(rig) == {"right"}
    assert rig.service.note.startswith("The program has finished.")


@pytest.mark.parametrize(
    "move", [{"step": 1}, *({"program_action": each} for each in ("pause", "resume", "skip"))]
)
def test_one_zone_moves_a_program_only_if_it_is_alone_in_it(start, move):
    rig = start("two-zones", zones=ZONES, programs=WARM)
    rig.command(Command(program="warm"))
    assert "runs in the zone right" in rig.service.obey(Command(zone="left", **move)).reason
    rig.command(Command(zone="right", setpoint_c=40))
    assert "runs in the zone left" in rig.service.obey(Command(zone="right", **move)).reason
    rig.command(Command(zone="left", **move))


def test_a_script_also_holds_what_it_switches_on_without_naming_it(start):
    rig = start("two-zones", zones=ZONES)
    rig.command(Command(setpoint_c=50))
    rig.command(Command(zone="left", mode="on", holder="me", lease_s=0))
    assert driven(rig) == set()
    assert "held the zones left, right" in rig.service.note


def test_a_scripts_zone_ends_alone_also_at_a_restart(start):
    changes = {"zones": ZONES, "schedules": [{"zone": "left", "low_c": 45}]}
    rig = start("two-zones", **changes)
    rig.command(Command(mode="on"))
    for lease_s, zones in (0, {"left"}), (600, {"left", "right"}):
        rig.command(Command(zone="right", drive=0.5, holder="me", lease_s=lease_s))
        assert driven(rig) == zones
    assert driven(start("two-zones", **changes)) == {"left"}


@pytest.mark.parametrize("end", [{"drive": 0.5, "for_s": 5}, {"holder": "me", "lease_s": 0}])
def test_being_away_takes_no_end_from_a_zone_with_no_schedule(start, end):
    schedules = [{"zone": "left", "low_c": 45}, {"zone": "left", "away": True, "low_c": 40}]
    rig = start("two-zones", 50, zones=ZONES, schedules=schedules)
    rig.command(Command(zone="right", zone_mode="on", **end))
    rig.command(Command(preset="away"))
    list(rig.play(5))
    assert driven(rig) == {"left"}
    assert "the zone right" in rig.service.note


def test_a_program_that_waits_outlasts_another_zones_end_and_ramps_afresh(start):
    rig = start("two-zones", zones=ZONES, programs=WARM)
    rig.command(Command(zone="left", program="warm"))
    list(rig.play(100))
    rig = start("two-zones", zones=ZONES, programs=WARM)
    rig.command(Command(zone="right", drive=0.5, for_s=5))
    list(rig.play(10))
    assert (rig.service.machine.mode, rig.service.setpoints.in_program) == ("off", ["left"])
    rig.command(Command(zone="left", zone_mode="on"))
    rig.command(Command(zone="right", drive=0.1, for_s=900))
    list(rig.play(100))
    rig.command(Command(zone="left", zone_mode="off"))
    list(rig.play(200))
    rig.command(Command(zone="left", zone_mode="on"))
    moment = next(rig.play(1))
    assert moment.setpoint_c == pytest.approx(moment.reading_c, abs=0.2)


def test_a_model_of_swapped_probes_is_neither_installed_nor_used(start, paths, bundle):
    zones = [zone | {"max_c": 110} for zone in tables_of("two-zones")["zones"]]
    model = bundle.manifest.model
    jacobian, efforts = np.array(model.jacobian), model.layout.efforts
    jacobian[:, efforts] = jacobian[:, efforts].reshape(2, -1, 2)[..., ::-1].reshape(2, -1)
    model = structs.replace(model, jacobian=jacobian.tolist())
    Bundle(structs.replace(bundle.manifest, model=model), bundle.files).save(paths.bundle)
    assert start("two-zones", zones=zones).service.models.bundle is None

    sensors = tables_of("two-zones")["sensors"]
    weak = [zone | {"full_drive_c": 100} for zone in zones]  # or the guards would stop it first
    rig = start("two-zones", zones=weak, control={"commission_within_s": 2500})
    rig.world.plant.sensor_c = lambda name: rig.world.plant.probes_c[name == sensors[0]["name"]]
    rig.commission()
    assert "Swap their probes" in rig.service.note
