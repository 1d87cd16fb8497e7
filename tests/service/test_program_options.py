"""A delayed start, joining part-way, steps at a fixed drive, messages and an offset."""

import threading
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from click.testing import CliRunner

from edge.cli import main
from edge.config.week import moment
from edge.errors import InputError
from edge.messages import Command
from edge.service.runner import Runner
from tests.rigs import make_rig, write_rig
from tests.telemetry.support import until

BERLIN = ZoneInfo("Europe/Berlin")
SATURDAY = datetime(2027, 3, 27, 22, 0, tzinfo=BERLIN).timestamp()
"""The clocks go forward that night."""
RESUME = {"adapt": False, "resume_within_s": float("inf")}


def program(*steps, **keys):
    return [{"name": "p", "steps": [*steps], **keys}]


@pytest.mark.parametrize(
    ("text", "hours"),
    [
        ("23:30", 1.5),
        ("7am", 8),
        ("02:30", 4),
        ("22:00", 23),
        ("Mon 06:00", 31),
        ("saturday 22:00", 167),
        ("in 1 h 30 min", 1.5),
        ("2027-03-29", 25),
        ("2027-03-28 12:00", 13),
        ("2027-03-28T12:00:00.000Z", 15),
    ],
)
def test_a_time_is_when_it_next_comes(text, hours):
    assert moment(text, SATURDAY, BERLIN) == SATURDAY + 3600 * hours


def test_a_delayed_start_gives_no_drive_until_its_time_even_across_a_restart(start):
    tables = {"programs": program({"drive": 0.5, "soak_s": 60}), "timezone": "Europe/Berlin"}
    rig = start("heater", start_unix_s=SATURDAY, control=RESUME, **tables)
    rig.command(Command(program="p", at="22:05"))
    assert not any(each.drive for each in rig.play(100))
    assert "It starts in 3 min" in rig.service.snapshot().progress
    assert "no setpoint to hold" in rig.service.obey(Command(program_action="end")).reason
    rig = start("heater", start_unix_s=SATURDAY + 200, control=RESUME, **tables)
    driven = [n for n, each in enumerate(rig.play(200)) if each.drive]
    assert (driven[0], driven[-1]) == pytest.approx((100, 160), abs=1.5)


def test_switching_off_ends_a_delayed_start_and_a_skip_brings_it_forward(start):
    rig = start("heater", programs=program({"to_c": 60}))
    rig.command(Command(program="p", at="in 30 s"))
    rig.command(Command(mode="off"))
    assert not any(each.drive for each in rig.play(60))
    rig.command(Command(program="p", at="in 1 h"))
    rig.command(Command(program_action="skip"))
    assert list(rig.play(10))[-1].drive > 0.5


@pytest.mark.parametrize(
    ("present_c", "join", "step"), [(22, True, 1), (55, True, 3), (95, True, 3), (55, False, 1)]
)
def test_a_warm_zone_joins_the_rise_or_says_what_it_waits_for(start, present_c, join, step):
    steps = [{"to_c": c, "rate_c_per_min": 1, "soak_s": 60} for c in (30, 50, 80, 80, 40, 90)]
    rig = start("heater", programs=program(*steps, join=join), plant={"ambient_c": present_c})
    rig.command(Command(program="p"))
    assert list(rig.play(3))[-1].setpoint_c == pytest.approx(present_c, abs=0.3)
    now = rig.service.snapshot()
    assert (now.program_step, "must first cool" in now.progress) == (step, not join)


def test_a_fixed_drive_counts_from_its_temperature_and_a_pause_stops_it(start):
    steps = {"drive": 0.8, "to_c": 40, "soak_s": 30, "message": "Hops"}, {"to_c": 50, "soak_s": 900}
    rig = start("heater", programs=program(*steps))
    rig.command(Command(program="p"))
    list(rig.play(20))
    rig.command(Command(program_action="pause"))
    assert not any(each.drive for each in rig.play(30))
    rig.command(Command(program_action="resume"))
    moments = list(rig.play(900))
    there = next(n for n, each in enumerate(moments) if each.reading_c >= 40)
    assert {round(each.drive, 3) for each in moments[: there + 29]} == {0.8}
    assert moments[there + 32].setpoint_c == 50
    assert moments[-1].true_c == pytest.approx(50, abs=0.2)
    (alert,) = rig.service.news
    assert alert.text == "Step 1 says: “Hops”"
    assert rig.service.wall() - alert.unix_s == pytest.approx(900 - there, abs=1)


def test_a_fixed_drive_stops_short_of_the_limit(start):
    rig = start("heater", programs=program({"drive": 0.4, "soak_s": 900}), zone={"max_c": 45})
    rig.command(Command(program="p"))
    peak_c = max(each.true_c for each in rig.play(600))
    now = rig.service.snapshot()
    assert peak_c < 48
    assert now.fault or "withheld" in " ".join(now.warnings)


def test_an_offset_keeps_the_program_and_outlasts_a_restart(start):
    tables = {"programs": program({"to_c": 40, "soak_s": 900}, {"to_c": 100}), "control": RESUME}
    rig = start("heater", **tables)
    rig.command(Command(program="p"))
    list(rig.play(10))
    assert "step 2 of the program p goes to 110" in rig.service.obey(Command(offset_c=10)).reason
    rig.command(Command(offset_c=5))
    rig.command(Command(offset_c=-2))
    rig = start("heater", **tables)
    assert list(rig.play(5))[-1].setpoint_c == 38
    rig.command(Command(program_action="skip"))
    assert list(rig.play(5))[-1].setpoint_c == 98
    rig.command(Command(program="p"))
    assert list(rig.play(5))[-1].setpoint_c == 40


def test_what_cannot_be_meant_is_refused(start):
    rig = start("heater", programs=program({"to_c": 40}))
    for changes, reason in [
        ({"at": "03:00"}, "go with a program"),
        ({"program": "p", "at": "25:00"}, "is not a time"),
        ({"program": "p", "at": ""}, "is not a time"),
        ({"program": "p", "at": "2020-01-01"}, "not within the coming year"),
        ({"program": "p", "offset_c": float("nan")}, "do not allow"),
        ({"offset_c": 1}, "No program"),
        ({"drive": 0.1, "until": "in 1 h", "for_s": 5}, "not both"),
    ]:
        assert reason in rig.service.obey(Command(**changes)).reason
    for step, reason in [
        ({"drive": 0.5}, "how long"),
        ({"drive": -0.5, "soak_s": 5}, "takes a drive from 0 to 1"),
        ({"drive": 0.5, "to_c": 40, "rate_c_per_min": 1}, "cannot keep to a rate"),
    ]:
        with pytest.raises(InputError, match=reason):
            make_rig("heater", programs=program(step))


def test_the_command_line_books_shifts_and_goes_away(start, paths):
    def use():
        try:
            until(paths.address.exists)
            for options in (
                ["--program", "p", "--at", "in 2 h", "--offset", "1.8F"],
                ["--away", "--until", "in 5 days"],
            ):
                result = CliRunner().invoke(main, ["set", str(paths.rig_path), "--sim", *options])
                seen.append((result.output, runner.soon(runner.snapshot)))
        finally:
            runner.stop()

    programs = [{"name": "p", "steps": [{"to_c": 20, "soak_s": 60}]}]
    write_rig(paths.rig_path.parent, "room", programs=programs)
    runner, seen = Runner(start("room", programs=programs).running, speed=20), []
    (user := threading.Thread(target=use)).start()
    runner.run()
    user.join()
    (said, booked), (_, away) = seen
    assert booked.program_offset_c == 1, said
    assert booked.program_starts_unix_s - booked.unix_s == pytest.approx(2 * 3600, abs=600)
    assert away.zones[0].following == "away"
    assert away.zones[0].until_unix_s - away.unix_s == pytest.approx(5 * 86_400, abs=600)
