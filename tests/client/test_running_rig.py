"""The client against the service on a virtual clock, which moves when the script waits."""

import pytest
from click.testing import CliRunner

from edge.cli import main
from edge.cli.target import Target
from edge.client.errors import Faulted, Interrupted, Refused, TimedOut, Unreachable
from edge.client.recording import Recording
from edge.client.rig import RunningRig
from edge.learn.logs import read_logs
from edge.messages import Command
from tests.rigs import HEATER_PID

LONG = {"name": "long", "steps": [{"to_c": 50, "soak_s": 9000}]}


class VirtualLink:
    def __init__(self, scenario):
        self.scenario, self.history = scenario, scenario.service.history.query

    def latest(self):
        return self.scenario.service.snapshot()

    def following(self):
        list(self.scenario.play(1))
        return self.latest()

    def command(self, command):
        return self.scenario.service.obey(command)

    def close(self):
        pass


@pytest.fixture
def connect(start, closed_later):
    def connect(kind, **changes):
        link = VirtualLink(start(kind, **changes))
        link.following()
        return closed_later(RunningRig(link, leave_on=False, lease_s=3600))

    return connect


def test_a_fault_ends_an_experiment_and_keeps_what_was_sound(connect, tmp_path):
    rig = connect("heater", faults=[{"kind": "stuck-on", "at_s": 100}])
    began = rig.read()
    with pytest.raises(Faulted):
        rig.step_test(0.2, for_s=600)
    assert rig.read().mode == "fault"
    with pytest.raises(Refused, match="reset"):
        rig.set(40)
    rig.history(began.unix_s).to_csv(tmp_path / "step.csv")
    (record,) = read_logs([tmp_path / "step.csv"]).records
    assert "manual" in (text := (tmp_path / "step.csv").read_text()) and "fault: " in text
    assert record.drives[[50, 70], 0] == pytest.approx([0, 0.2])


def test_a_recording_with_no_reading_is_saved_and_its_text_stays_text(tmp_path):
    Recording([0.0], {"drive": [0.0]}, ["on"], [], {"law": ["=1+1"]}).to_csv(tmp_path / "r.csv")
    assert (tmp_path / "r.csv").read_text().splitlines() == [
        "time,drive,temperature_c,mode,law",
        "1970-01-01T00:00:00.000+00:00,0.0,,on,'=1+1",
    ]


def test_a_program_that_stalls_is_not_done(connect):
    program = {"name": "cold", "steps": [{"to_c": 15}], "stall_s": 30}
    rig = connect("heater", zone={"pid": HEATER_PID}, programs=[program])
    with pytest.raises(Interrupted, match="no nearer"):
        rig.run_program("cold")


def test_one_zone_is_driven_while_the_other_holds(connect):
    rig = connect("two-zones")
    held, driven = (zone.name for zone in rig.status().zones)
    with pytest.raises(Refused, match=f"{held}, {driven}"):
        rig.read()
    rig.set(35, held)
    recording = rig.play([0.5, 0.25], for_s=40, zone=driven)
    assert {0.5, 0.25} <= set(recording.columns["drive"])
    assert [zone.switched_off for zone in rig.status().zones] == [False, True]
    assert rig.release() and not any(s.drive for s in list(rig.samples(5, held))[2:])


def test_a_script_that_loses_one_zone_is_told_and_still_ends_the_other(connect):
    rig = connect("two-zones")
    rig.set(40)
    rig.wait(2)
    rig._link.command(Command(zone="right", setpoint_c=45))
    with pytest.raises(Interrupted, match="or a zone"):
        rig.wait(2)
    assert rig.release()
    assert [zone.switched_off for zone in rig.status().zones] == [True, False]


def test_a_script_neither_waits_for_nor_ends_another_zones_program(connect):
    rig = connect("two-zones", programs=[LONG])
    rig._link.command(Command(zone="left", program="long"))
    rig.drive(0.5, 10, "right")
    rig.wait_until_done(timeout_s=20)
    rig.set(40, "right")
    assert rig.release()
    with pytest.raises(TimedOut):
        rig.wait_until_done(timeout_s=5, zone="left")
    rig.set(40, "right")
    rig._link.command(Command(zone="left", zone_mode="off"))
    with pytest.raises(Interrupted, match="left is off"):
        rig.wait_until_done(timeout_s=5, zone="left")


def test_the_shell_waits_for_and_speaks_of_the_zone_that_it_names(start, paths, mocker):
    link = VirtualLink(start("two-zones", programs=[LONG]))
    mocker.patch.object(Target, "connect", lambda *_, leave_on: RunningRig(link, leave_on))
    for options, words in [
        ("left --program long", "Done.\n"),
        ("right --drive 0.5 --for 10 --wait --timeout 20", "Finished. The zone right is off."),
        ("right --setpoint 40", "is off; --zone right --zone-mode on starts it."),
        ("right --setpoint 45 --wait", "right is off, so nothing was changed"),
        ("left --drive 0.2 --for 900", "ends in 900 s."),
        ("right --drive 0.2 --for 30", "ends in 30 s."),
        ("right --setpoint 40", "Done.\n"),
    ]:
        arguments = ["set", str(paths.rig_path), "--sim", "--zone", *options.split()]
        assert words in CliRunner().invoke(main, arguments).output


def test_nothing_switches_on_after_the_close_or_with_no_setpoint(connect):
    with connect("heater") as rig:
        rig.set(40)
        rig.off()
        with pytest.raises(Refused):
            rig.set(None)
    with pytest.raises(Unreachable, match="closed"):
        rig.set(50)
    assert rig.read().mode == "off"


def test_a_program_that_a_person_stops_is_not_done(start, closed_later):
    link = VirtualLink(start("heater"))
    rig = closed_later(RunningRig(link, leave_on=False))
    rig.command(program="bake")
    rig.wait(5)
    link.command(Command(program_action="end"))
    with pytest.raises(Interrupted, match="taken the rig over"):
        rig.wait_until_done()


@pytest.mark.parametrize(
    "changes", [{"setpoint_c": float("nan")}, {"setpoint_c": "40"}, {"set": 40}, {"drive": -1}]
)
def test_a_bad_command_is_refused(connect, changes):
    rig = connect("heater")
    with pytest.raises(Refused):
        rig.command(**changes)
    assert rig.read().mode == "off"
