"""Manual drive, leases and late commands, and what the history says of them."""

import time

import pytest

from edge.errors import InputError
from edge.learn.logs import read_logs
from edge.messages import Command
from edge.service import lease, resumption
from edge.service.runner import Runner
from edge.storage.export import write_csv
from edge.storage.history import read_events, read_history

RESUMING = {"control": {"resume_within_s": 300}}


def test_a_pattern_needs_no_bundle_and_is_played_to_the_tick_and_ends_off(start):
    rig = start("heater", sim={"bundle": None}, control={"law": "mpc"})
    rig.command(Command(drive=(0.25, 0.5), for_s=20))
    assert rig.service.snapshot().law == "manual"
    list(rig.play(0.1))
    applied = [rig.service.applied[0] for _ in rig.play(25)]
    assert applied == pytest.approx([0.25] * 10 + [0.5] * 10 + [0] * 5, abs=0.02)
    assert (rig.service.machine.mode, rig.service.ended) == ("off", "time")


def test_full_drive_by_hand_stops_short_of_the_trip_but_a_loose_probe_is_caught(start):
    rig = start("heater", zone={"max_c": 100})
    rig.command(Command(drive=0.8, for_s=3600))
    hottest_c = max(moment.true_c for moment in rig.play(900))
    assert (rig.service.state.fault, hottest_c) == (None, pytest.approx(98, abs=2))
    rig = start("heater", faults=[{"kind": "detach", "at_s": 30}])
    rig.command(Command(drive=1.0, for_s=3600))
    assert max(moment.true_c for moment in rig.play(2400)) < rig.service.rig.zones[0].max_c
    assert rig.service.state.fault


def test_a_setpoint_hands_a_manual_zone_to_its_law(start):
    rig = start("heater")
    rig.command(Command(drive=0.1, for_s=10))
    rig.command(Command(setpoint_c=60))
    assert list(rig.play(20))[-1].drive > 0.5


def test_one_zone_is_driven_by_hand_beside_another_and_goes_off_alone(start):
    rig = start("two-zones", 40)
    left, _ = rig.service.rig.zone_names
    rig.command(Command(zone=left, drive=0.2, for_s=5))
    list(rig.play(3))
    assert rig.service.asked[0] == 0.2 < rig.service.asked[1]
    list(rig.play(5))
    assert [zone.switched_off for zone in rig.service.snapshot().zones] == [True, False]


@pytest.mark.parametrize(
    "command",
    [
        Command(drive=-0.5),
        Command(drive=50),
        Command(drive=float("nan")),
        Command(drive=1, for_s=1e7),
        Command(drive=1, setpoint_c=40),
        Command(setpoint_c=40, for_s=60),
        Command(preset="away"),
        Command(holder="me", lease_s=5),
    ],
)
def test_what_cannot_be_done_is_refused(start, command):
    rig = start("heater")
    with pytest.raises(InputError):
        rig.command(command)
    assert rig.service.machine.mode == "off"


@pytest.mark.parametrize(
    "command", [Command(drive=0.5), Command(mode="on", setpoint_c=50, holder="me", lease_s=60)]
)
def test_a_restart_resumes_neither_a_drive_nor_a_lease(start, mocker, command):
    mocker.patch.object(resumption, "clock_is_set", return_value=True)
    start("heater", **RESUMING).command(command)
    assert start("heater", **RESUMING).service.machine.mode == "off"


def test_a_lease_switches_off_unless_it_is_renewed_or_taken_over(start, mocker):
    now = mocker.patch.object(lease, "time").monotonic
    rig, held = start("heater"), Command(mode="on", setpoint_c=50, holder="me", lease_s=10)
    modes = []
    for now.return_value, command in [
        (0, held),
        (9, Command(holder="me", lease_s=10)),
        (18, None),
        (20, None),
        (21, held),
        (22, Command(setpoint_c=40)),
        (99, None),
    ]:
        rig.command(command or Command())
        list(rig.play(1))
        modes.append(rig.service.machine.mode)
    assert modes == ["on", "on", "on", "off", "on", "on", "on"]


def test_a_late_command_is_refused_but_a_late_off_is_obeyed(start):
    rig, late_s = start("heater", 50), time.time() - 1
    with pytest.raises(InputError, match="expired"):
        rig.command(Command(setpoint_c=90, expires_unix_s=late_s))
    rig.command(Command(mode="off", setpoint_c=90, expires_unix_s=late_s))
    assert (rig.service.machine.mode, rig.service.setpoints.setpoints_c) == ("off", [50])


def test_the_history_tells_what_ran_and_a_restarted_run_comes_after_the_last(start, paths):
    list(start("heater", 50, faults=[{"kind": "unplug", "at_s": 20}]).play(100))
    rig = start("heater")
    list(rig.play(10))
    rig.service.history.flush_soon().result()
    times_s = [row.unix_s for row in read_history(paths.history)]
    assert times_s == sorted(times_s)
    said = {event.kind: event.text for event in read_events(paths.history)}
    assert (said["law"], said["command"]) == ("mpc", '{"setpoint_c":50,"mode":"on"}')
    assert said["model"] == f"model-{rig.service.models.bundle.identity[:8]}"
    assert "is lost" in said["fault"]
    assert not any("No longer: The sensor" in event.text for event in read_events(paths.history))


def test_a_fit_never_sees_the_jump_from_one_simulated_run_to_the_next(start, paths):
    for _ in range(2):
        list((rig := start("heater", 60)).play(100))
    rig.service.history.flush_soon().result()
    with (log := paths.folder / "log.csv").open("w") as out:
        write_csv(out, paths.history, None, None)
    assert len(read_logs([log]).records) == 2


def test_the_history_says_when_a_sensor_was_lost_and_when_it_was_back(start, paths):
    rig = start("heater", 50, faults=[{"kind": "unplug", "at_s": 10, "for_s": 20}])
    list(rig.play(40))
    rig.service.history.flush_soon().result()
    lost, back = (event for event in read_events(paths.history) if event.kind == "warning")
    assert lost.text.startswith("The sensor probe is lost")
    assert back.text.startswith("No longer: The sensor probe is lost")
    assert back.unix_s - lost.unix_s == pytest.approx(15, abs=2)


def test_switching_on_starts_the_zones_that_have_a_setpoint(start):
    rig = start("two-zones")
    with pytest.raises(InputError, match="no setpoint"):
        rig.command(Command(mode="on"))
    rig.command(Command(zone="left", setpoint_c=40, mode="on"))
    assert {moment.zone for moment in rig.play(10) if moment.drive} == {"left"}


@pytest.mark.parametrize("lost_s", [0, 30])
def test_a_sensor_lost_in_a_zone_that_is_off_stops_nothing(start, lost_s):
    rig = start("two-zones", faults=[{"kind": "unplug", "at_s": lost_s}])
    left, right = rig.service.rig.zone_names
    rig.command(Command(zone=right, zone_mode="on", setpoint_c=40))
    *_, last = rig.play(400)
    assert (rig.service.state.fault, last.true_c) == (None, pytest.approx(40, abs=1))
    rig.command(Command(zone=left, zone_mode="on", setpoint_c=40))
    assert not any(moment.drive for moment in rig.play(5))


def test_a_paced_run_does_not_wait_for_a_fit(start):
    rig = start("heater", 50)
    Runner(rig.running, speed=10)
    fitting = rig.service.models.fit(0)
    list(rig.play(5))
    assert not fitting.done()
