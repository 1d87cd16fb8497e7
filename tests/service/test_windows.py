"""Windows that pause a zone, and contacts that fail."""

import pytest

from edge.errors import InputError
from edge.hardware.network import Message
from edge.hardware.windows import Contact, WirelessWindow
from edge.messages import Command
from edge.service.machine import Phase
from edge.storage.history import read_history
from tests.rigs import make_rig

WIRED = {"name": "door", "kind": "gpio", "pin": 5}
ZIGBEE = {"name": "door", "kind": "mqtt", "format": "zigbee2mqtt", "topic": "zigbee2mqtt/door"}
TICK_S = 30


@pytest.fixture
def room(start):
    def room(window, *faults, setpoint_c=20, law=None, **changes):
        changes |= {"windows": [window], "faults": faults, "mqtt": {}}
        return start("room", setpoint_c, law, TICK_S, **changes)

    return room


def warnings(rig):
    return " ".join(rig.service.snapshot().warnings)


@pytest.mark.parametrize("law", ["mpc", "pid"])
@pytest.mark.parametrize("window", [WIRED, ZIGBEE, WIRED | {"invert": True}])
def test_an_open_window_pauses_with_no_trip_windup_or_lesson(room, paths, window, law):
    rig = room(window, {"kind": "window", "at_s": 30_000, "for_s": 1800, "value": 10}, law=law)
    assert list(rig.play(30_120))[-5].drive > 0
    assert not any(moment.drive for moment in rig.play(1600))
    assert "paused, as door is open" in warnings(rig)
    assert rig.service.snapshot().zones[0].paused
    after = list(rig.play(25_000))
    assert max(moment.true_c for moment in after) < {"mpc": 20.2, "pid": 21}[law]
    assert after[-1].true_c == pytest.approx(20, abs=0.2)
    assert not rig.service.state.fault
    rig.service.history.flush_soon().result()
    rows = list(read_history(paths.history, 0))
    began_s = rows[0].unix_s
    assert {row.mode for row in rows if 30_030 < row.unix_s - began_s < 31_770} == {"paused"}


@pytest.mark.parametrize(
    ("window", "faults"),
    [
        (WIRED, [{"kind": "silent", "at_s": 20_000}]),
        (ZIGBEE, [{"kind": "reads-open", "at_s": 20_000}]),
        (
            ZIGBEE,
            [{"kind": "window", "at_s": 20_000, "for_s": 300}, {"kind": "silent", "at_s": 20_100}],
        ),
    ],
    ids=["cut wire", "lost magnet", "battery dies while open"],
)
def test_a_dead_contact_pauses_for_an_hour_at_most(room, window, faults):
    rig = room(window, *faults)
    list(rig.play(23_500))
    assert rig.service.machine.phase is Phase.ON_PAUSED
    assert list(rig.play(20_000))[-1].true_c == pytest.approx(20, abs=0.3)
    assert "max_pause_s" in warnings(rig)


def test_frost_ends_a_pause(room):
    window = WIRED | {"max_pause_s": 86_400}
    plant = {"ambient_c": -5, "start_c": 15, "heating_w": 3000}
    rig = room(window, {"kind": "reads-open"}, plant=plant)
    moments = list(rig.play(50_000))
    assert 6 < min(moment.true_c for moment in moments) < 10
    assert moments[-1].true_c == pytest.approx(20, abs=0.5)
    assert "at or below" in warnings(rig)


def test_a_contact_that_is_never_heard_counts_as_closed(room):
    rig = room(ZIGBEE, {"kind": "silent"})
    assert list(rig.play(600))[-1].drive > 0
    assert rig.service.snapshot().windows[0].open is None


def test_a_program_waits_out_a_pause_and_is_not_ended_by_it(start):
    programs = [{"name": "p", "stall_s": 200, "steps": [{"to_c": 50, "soak_s": 300}]}]
    faults = [{"kind": "window", "at_s": 200, "for_s": 900}]
    rig = start("heater", programs=programs, windows=[WIRED], faults=faults)
    rig.command(Command(program="p"))
    moments = list(rig.play(1600))
    assert rig.service.note.startswith("The program has finished.")
    assert sum(abs(moment.reading_c - 50) <= 0.5 for moment in moments) >= 300


def test_commissioning_waits_for_a_window_and_stops_for_one_that_stays_open(start):
    window = WIRED | {"delay_s": 0, "max_pause_s": 100, "frost_c": 0}
    rig = start("heater", windows=[window], faults=[{"kind": "window", "at_s": 200}])
    rig.service.commission()
    assert sum(moment.drive for moment in rig.play(202)) > 0
    assert not any(moment.drive for moment in rig.play(90))
    assert rig.service.machine.phase is Phase.EXCITING_PAUSED
    list(rig.play(20))
    assert "door reads open" in rig.service.note


@pytest.mark.parametrize(
    ("table", "payload", "is_open"),
    [
        ({}, b"ON", True),
        ({}, b"close", False),
        ({"invert": True}, b"1", False),
        ({"format": "zigbee2mqtt"}, b'{"contact": false, "battery": 90}', True),
        ({"format": "json", "path": "Switch1.Action"}, b'{"Switch1": {"Action": "OFF"}}', False),
        ({"format": "zigbee2mqtt"}, b'{"battery": 90}', None),
        ({}, b"\xff", None),
    ],
)
def test_payloads(table, payload, is_open):
    contact = Contact(WirelessWindow(name="door", topic="door", **table))
    contact.hear(Message("door", payload, retained=True))
    assert contact.open is None
    contact.hear(Message("door", payload))
    assert (contact.open, "it sent" in contact.problem) == (is_open, is_open is None)


@pytest.mark.parametrize(
    ("window", "message"),
    [
        (WIRED | {"pin": 17}, "GPIO17 is used twice"),
        (WIRED | {"zone": "attic"}, "does not have"),
        (ZIGBEE, "needs a broker"),
    ],
)
def test_a_bad_table_is_refused(window, message):
    with pytest.raises(InputError, match=message):
        make_rig("heater", windows=[window])
