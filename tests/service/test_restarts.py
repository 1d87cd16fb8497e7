"""What outlasts a restart, a power cut and a full disk."""

import math
import sqlite3
import sys
from contextlib import suppress

import pytest

from edge.channel import server
from edge.control.adaptive.zones import AdaptiveZones
from edge.errors import InputError
from edge.files import write_atomically
from edge.messages import Command
from edge.service import resumption
from edge.service.assembly import open_service
from edge.storage import history, state
from firmware_sim.board import SimulatedBoard
from firmware_sim.scenario import Scenario, open_scenario
from tests.rigs import make_rig, tables_of
from tests.telemetry.support import until

RESUMING = {"control": {"resume_within_s": 300}}
FULL = OSError(28, "No space left on device")


@pytest.fixture
def synchronised(mocker):
    """Each start is after a reboot, with a clock that is set."""
    mocker.patch.object(resumption, "uptime", return_value=None)
    return mocker.patch.object(resumption, "clock_is_set", return_value=True)


@pytest.fixture
def crash(paths):
    """Run a heater's service that ends by an exception, and return the mode that it came up in."""

    def crash(**changes):
        with suppress(MemoryError), open_scenario(make_rig("heater", **changes), paths) as rig:
            raise MemoryError
        return rig.service.machine.mode

    return crash


def leave_on(paths, command):
    with open_scenario(make_rig("heater"), paths) as rig:
        rig.command(command)


def errors_after_a_restart_c(paths, law, outage_s):
    control = {"resume_within_s": 300, "adapt": False, "law": law}
    rig = make_rig("laser", control=control, plant={"ambient_c": 15})
    board = SimulatedBoard(rig)
    with open_service(rig, paths, board) as running:
        scenario = Scenario(board, running)
        scenario.command(Command(mode="on", setpoint_c=25))
        list(scenario.play(45))
    board.run_until(board.now() + outage_s)
    with open_service(rig, paths, board) as running:
        return [moment.true_c - 25 for moment in Scenario(board, running).play(10)]


@pytest.mark.parametrize(("law", "within_c"), [("ensemble-pid", 0.05), ("adaptive", 0.1)])
def test_a_restart_takes_up_the_drive_that_held_it(paths, law, within_c):
    assert max(map(abs, errors_after_a_restart_c(paths, law, 0))) < within_c


def test_a_rig_that_has_cooled_meanwhile_starts_afresh(paths, mocker):
    take_over = mocker.spy(AdaptiveZones, "take_over")
    assert errors_after_a_restart_c(paths, "adaptive", 20)[0] < -2
    take_over.assert_not_called()


def test_a_fault_outlasts_a_restart_until_reset(start):
    list(start("heater", 60, faults=[{"kind": "unplug"}]).play(70))
    rig = start("heater", **RESUMING)
    with pytest.raises(InputError, match="reset"):
        rig.command(Command(mode="on"))
    rig.command(Command(reset=True))
    assert not any(moment.drive for moment in rig.play(5))
    rig.command(Command(mode="on"))
    assert list(rig.play(5))[-1].drive == 1


def test_a_restart_stays_off_by_default(start, synchronised):
    start("heater", 60)
    rig = start("heater")
    assert not any(moment.drive for moment in rig.play(5))
    assert "resume_within_s" in rig.service.note


def test_a_program_resumes_after_any_number_of_clean_stops_but_only_three_crashes(
    paths, crash, synchronised
):
    leave_on(paths, Command(program="bake"))
    for _ in range(5):
        with open_scenario(make_rig("heater", **RESUMING), paths) as rig:
            assert rig.service.machine.mode == "on"
    assert [crash(**RESUMING) for _ in range(6)] == ["on"] * 4 + ["off"] * 2


@pytest.mark.parametrize("obstacle", ["clock", "outage", "disk", "off"])
def test_a_restart_stays_off_when_in_doubt(start, synchronised, mocker, paths, obstacle):
    start("heater", 60, **RESUMING)
    if obstacle == "clock":
        synchronised.return_value = False
    elif obstacle == "outage":
        mocker.patch("edge.service.assembly.time").time.return_value = 4e9
    elif obstacle == "disk":
        mocker.patch.object(resumption, "save_state", side_effect=OSError)
    else:
        paths.off_mark.touch()
    assert not any(moment.drive for moment in start("heater", **RESUMING).play(5))


@pytest.mark.parametrize(
    ("boot", "since_boot_s", "mode"), [("a", 1299, "on"), ("a", 1301, "off"), ("b", 1010, "off")]
)
def test_within_one_boot_an_outage_is_timed_with_no_clock(
    start, synchronised, boot, since_boot_s, mode
):
    synchronised.return_value = False
    resumption.uptime.side_effect = lambda: state.Uptime("a", 1000)
    start("heater", 60, **RESUMING)
    later = [state.Uptime("a", 1000)]  # as the first service closes
    resumption.uptime.side_effect = lambda: (later or [state.Uptime(boot, since_boot_s)]).pop()
    assert start("heater", **RESUMING).service.machine.mode == mode


def test_this_machines_own_boot_times_a_plain_restart(start, mocker):
    mocker.patch.object(resumption, "clock_is_set", return_value=False)
    start("heater", 60, **RESUMING)
    assert (start("heater", **RESUMING).service.machine.mode == "on") == (sys.platform == "linux")


def test_an_endless_outage_needs_no_clock_and_a_loop_of_crashes_only_delays_it(
    start, paths, crash, synchronised
):
    synchronised.return_value, always = False, {"control": {"resume_within_s": math.inf}}
    leave_on(paths, Command(mode="on", setpoint_c=60))
    assert [crash(**always) for _ in range(5)] == ["on"] * 4 + ["off"]
    assert list(start("heater", tick_s=5, **always).play(3700))[-1].drive > 0


@pytest.mark.parametrize(
    ("command", "control", "mode"),
    [
        (Command(mode="on"), {}, "on"),
        (Command(mode="on", preset="away"), {}, "on"),
        (Command(mode="on", setpoint_c=21), {}, "off"),
        (Command(program="day-night"), {}, "off"),
        (Command(mode="on"), {"resume_within_s": 0}, "off"),
    ],
)
def test_by_default_a_schedule_resumes_and_nothing_else(
    start, synchronised, command, control, mode
):
    synchronised.return_value = False
    start("room", control=control).command(command)
    assert start("room", control=control).service.machine.mode == mode


@pytest.mark.parametrize(
    ("right", "max_c", "words"),
    [
        ({"setpoint_c": 55}, 90, "resume_within_s does not allow it."),
        ({"setpoint_c": 55}, 50, "the limits no longer allow the setpoint of 55 °C."),
        ({"drive": 0.5}, 90, "a script or a manual drive was in charge."),
        ({"program": "p"}, 90, "resume_within_s does not allow it. Switch on to carry on"),
        ({"program": "p"}, 50, "step 1 of the program p goes to 55 °C"),
    ],
)
def test_a_zone_that_stays_off_beside_one_that_resumes_says_why(start, right, max_c, words):
    schedules, programs = [{"zone": "left", "low_c": 40}], [{"name": "p", "steps": [{"to_c": 55}]}]
    rig = start("two-zones", schedules=schedules, programs=programs)
    rig.command(Command(mode="on"))
    rig.command(Command(zone="right", zone_mode="on", **right))
    zones = [zone | {"max_c": max_c} for zone in tables_of("two-zones")["zones"]]
    rig = start("two-zones", zones=zones, schedules=schedules, programs=[])
    assert {moment.zone for moment in rig.play(20) if moment.drive} == {"left"}
    assert f"in the zone right: {words}" in rig.service.snapshot().progress
    rig.command(Command(zone="right", zone_mode="on", setpoint_c=40))
    assert rig.service.snapshot().progress is None


def test_a_law_that_cannot_be_built_is_the_reason_given(start):
    start("heater", 60)
    note = start("heater", control={"law": "typo", "resume_within_s": math.inf}).service.note
    assert "stays off" in note and "no law" in note and ".." not in note


def test_a_newer_releases_state_is_refused_and_left_as_it_is(start, paths):
    paths.folder.mkdir(parents=True)
    paths.state.write_bytes(text := b'{"format":99,"mode":{"new":"shape"}}')
    with pytest.raises(InputError, match=r"format 99.*Upgrade"):
        start("heater")
    assert paths.state.read_bytes() == text


def test_a_fault_and_what_led_to_it_are_on_disk_at_once(start, paths):
    rig = start("heater", 60, faults=[{"kind": "offset", "at_s": 20, "value": 99}])
    while not rig.service.state.fault:
        list(rig.play(1))
    until(lambda: any(event.kind == "fault" for event in history.read_events(paths.history)))
    assert len([row for row in history.read_history(paths.history) if row.drive]) >= 18


@pytest.mark.parametrize("text", [b"", b'{"format":1,"mode":"on","setp', b"\0" * 99])
def test_a_torn_state_gives_a_safe_start(start, paths, text):
    paths.folder.mkdir(parents=True)
    paths.state.write_bytes(text)
    service = start("heater", **RESUMING).service
    assert (service.state.mode, service.state.fault.code) == ("off", "state")


def test_writes_are_few(start, mocker):
    write = mocker.patch.object(state, "write_atomically")
    rig = start("heater", 60)
    for _ in rig.play(600):
        rig.command(Command(setpoint_c=60))
    assert write.call_count <= 6  # the guard's bound is saved as it rises in the heat-up
    write.reset_mock()
    list(rig.play(600))
    assert write.call_count <= 2  # the accounts, and what it has learned


def test_a_full_disk_stops_nothing(start, mocker):
    mocker.patch.object(state, "write_atomically", side_effect=FULL)
    full = sqlite3.OperationalError("disk is full")
    full.sqlite_errorcode = sqlite3.SQLITE_FULL
    mocker.patch.object(history, "connect", side_effect=full)
    rig = start("heater", 60)
    assert list(rig.play(600))[-1].true_c == pytest.approx(60, abs=0.1)
    assert len(rig.service.snapshot().warnings) == 2


def test_a_fault_on_a_full_disk_is_saved_once_there_is_room(start, mocker, paths):
    write = mocker.patch.object(state, "write_atomically", side_effect=FULL)
    rig = start("heater", 60, faults=[{"kind": "unplug"}])
    list(rig.play(70))
    until(lambda: rig.service.saver.problem)
    write.side_effect = write_atomically
    list(rig.play(10))
    until(lambda: state.load_state(paths.state, 0).fault)


def test_the_services_address_appears_once_there_is_room(mocker, tmp_path, closed_later):
    write = mocker.patch.object(server, "write_atomically", side_effect=FULL)
    closed_later(server.Server(tmp_path / "address", print))
    write.side_effect = write_atomically
    until((tmp_path / "address").exists)


def interrupt_a_program(start):
    rig = start("heater", **RESUMING)
    rig.command(Command(program="bake"))
    list(rig.play(100))
    return rig.service.state.place.setpoint_c


def test_a_resume_waits_for_the_clock(start, synchronised):
    setpoint_c = interrupt_a_program(start)
    synchronised.return_value = False
    list(start("heater", **RESUMING).play(100))  # a second power cut while it waits
    rig = start("heater", **RESUMING)
    assert not any(moment.drive for moment in rig.play(100))
    assert "waits for the clock" in rig.service.snapshot().progress
    synchronised.return_value = True
    moments = list(rig.play(5))
    assert moments[0].setpoint_c == pytest.approx(setpoint_c, abs=0.01)
    assert any(moment.drive for moment in moments)


def test_the_wait_for_the_clock_counts_as_outage(start, synchronised):
    interrupt_a_program(start)
    synchronised.return_value = False
    rig = start("heater", **RESUMING)
    list(rig.play(302))
    synchronised.return_value = True
    assert not any(moment.drive for moment in rig.play(5))
    assert "not set in time" in rig.service.note


@pytest.mark.parametrize("told_off", [False, True])
def test_a_program_that_did_not_resume_keeps_its_place_until_told_off(start, told_off):
    setpoint_c = interrupt_a_program(start)
    start("heater")
    rig = start("heater")
    assert "carry on with the program bake" in rig.service.snapshot().progress
    if told_off:
        rig.command(Command(mode="off"))
        assert rig.service.state.place is None
    else:
        rig.command(Command(mode="on"))
        assert rig.service.setpoints.setpoints_c == [pytest.approx(setpoint_c, abs=0.01)]
        moment = next(rig.play(1))  # the block is cold again, and the ramp starts from there
        assert moment.setpoint_c == pytest.approx(moment.reading_c, abs=0.01)


def test_a_mark_of_off_does_not_outlast_switching_on(start, synchronised, paths):
    rig = start("heater", **RESUMING)
    paths.off_mark.touch()
    rig.command(Command(mode="on", setpoint_c=60))
    assert start("heater", **RESUMING).service.machine.mode == "on"


@pytest.mark.parametrize(
    ("flag", "kernel_us", "rtc_s", "is_set"),
    [
        (False, 16_000_000, None, False),
        (True, 16_000_000, None, True),
        (False, 40_000, None, True),
        (False, 16_000_000, 1_800_000_001, True),
        (False, 16_000_000, 45, False),
    ],
    ids=["nothing", "timesyncd", "chrony", "rtc", "rtc-without-battery"],
)
def test_what_sets_the_clock(mocker, tmp_path, flag, kernel_us, rtc_s, is_set):
    mocker.patch.object(resumption, "TIMESYNCD_FLAG", tmp_path if flag else tmp_path / "absent")
    mocker.patch.object(resumption, "_kernel_error_us", return_value=kernel_us)
    mocker.patch.object(resumption, "RTCS", tmp_path)
    if rtc_s:
        (tmp_path / "rtc0").mkdir()
        (tmp_path / "rtc0/since_epoch").write_text(f"{rtc_s}\n")
    assert resumption.clock_is_set(1.8e9) == is_set


def test_commissioning_heats_nothing_that_it_could_not_record(start, mocker):
    mocker.patch.object(history, "connect", side_effect=FULL)
    rig = start("heater")
    rig.service.history.flush_soon().result()
    assert not any(moment.drive for moment in rig.commission())
    assert "history cannot be written" in rig.service.note
