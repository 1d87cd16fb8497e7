"""Plugs of every firmware under the whole service, on the virtual clock."""

import itertools
import json

import pytest

from edge.config.simulation import Fault
from edge.errors import InputError
from edge.hardware.network import Message
from edge.hardware.plugs.dialects import dialect_of
from edge.messages import Command
from tests.rigs import ROOM_PID, make_rig

TOPICS = {
    "tasmota": "heater",
    "shelly": "shellyplug-a1",
    "zigbee2mqtt": "zigbee2mqtt/heater",
    "esphome": "den/switch/heater",
}


@pytest.fixture(params=TOPICS)
def room(request, start):
    def room(*faults, setpoint_c=25, plant=None, **output):
        output |= {"format": request.param, "topic": TOPICS[request.param]}
        zone = {"pid": ROOM_PID}
        return start("plug-room", setpoint_c, faults=faults, output=output, zone=zone, plant=plant)

    return room


def spans_s(moments):
    """The lengths of the pulses, and of the rests between them."""
    runs = [(bool(on), len([*run])) for on, run in itertools.groupby(m.drive for m in moments)]
    return [[n for on, n in runs[1:-1] if on == wanted] for wanted in (True, False)]


def strike(rig, kind, **more):
    rig.world.inject(Fault(kind=kind, at_s=rig.world.time_s, **more))


def test_the_first_pulse_tests_the_timer_and_the_next_is_renewed(room):
    rig = room()
    assert not rig.service.snapshot().plugs[0].timer_tested
    moments = list(rig.play(600))
    assert spans_s(moments) == [[pytest.approx(70, abs=1)], [pytest.approx(65, abs=2)]]
    assert all(moment.drive == 1 for moment in moments[200:])
    (plug,) = rig.service.snapshot().plugs
    assert (plug.on, plug.timer_tested, plug.off_within_s) == (True, True, 35)


@pytest.mark.parametrize(
    ("kind", "what"), [("no-timer", "did not switch itself off"), ("no-renewal", "being renewed")]
)
def test_a_plug_whose_timer_fails_is_refused_until_it_is_mended(room, kind, what):
    rig = room({"kind": kind, "for_s": 600})
    moments = list(rig.play(600))
    assert what in rig.service.state.fault.what
    assert max(spans_s(moments)[0]) <= 76
    assert not any(moment.drive for moment in moments[420:])
    rig.command(Command(reset=True, mode="on"))
    assert list(rig.play(300))[-1].drive == 1


def test_a_gateway_that_only_expects_off_proves_nothing(start):
    output = {"format": "zigbee2mqtt", "topic": TOPICS["zigbee2mqtt"]}
    faults = [{"kind": "no-timer"}]
    rig = start("plug-room", 25, faults=faults, output=output, zone={"pid": ROOM_PID})
    while not list(rig.play(1))[-1].drive:
        pass
    list(rig.play(71))
    for listener in rig.world.listeners:
        listener(Message(output["topic"], b'{"state": "OFF"}'))
    list(rig.play(10))
    assert "did not switch itself off" in rig.service.state.fault.what


def test_a_timer_that_breaks_later_is_found_by_the_daily_test(start):
    faults = [{"kind": "no-timer", "at_s": 600}]
    rig = start("plug-room", 20, tick_s=30, faults=faults, zone={"pid": ROOM_PID})
    list(rig.play(86_000))
    assert not rig.service.state.fault
    assert list(rig.play(2000))[-1].drive == 0
    assert rig.service.state.fault.code == "plug"


def test_a_lost_link_ends_off_warns_and_mends_itself(room):
    rig = room({"kind": "link-lost", "at_s": 300, "for_s": 900})
    moments = list(rig.play(400))
    assert moments[299].drive == 1
    assert not any(moment.drive for moment in moments[331:])
    assert rig.service.applied[0] == 0
    snapshot = rig.service.snapshot()
    assert "The plug heater cannot be switched" in snapshot.warnings[0]
    assert snapshot.plugs[0].on is None
    assert list(rig.play(1200))[-1].drive == 1
    assert not rig.service.state.fault


def test_a_plug_that_never_answers_latches_a_fault(room):
    rig = room({"kind": "link-lost"})
    assert not any(moment.drive for moment in rig.play(700))
    assert "topic" in rig.service.state.fault.check


def test_the_applied_drive_is_what_it_reports_and_a_press_of_its_button_rests_it(room):
    rig = room(min_off_s=200)
    list(rig.play(600))
    strike(rig, "button", for_s=2)
    pairs = [(moment.drive, rig.service.applied[0]) for moment in rig.play(300)]
    truth, applied = map(sum, zip(*pairs, strict=True))
    assert truth == pytest.approx(100, abs=2)
    assert applied == pytest.approx(truth, abs=2)


def test_a_plug_that_will_not_go_off_is_reported(room):
    rig = room({"kind": "locked-on", "at_s": 300})
    list(rig.play(400))
    rig.command(Command(mode="off"))
    is_esphome = rig.service.rig.plugs[0].format == "esphome"  # a will has 30 s more to come
    list(rig.play(70 if is_esphome else 40))
    assert "stays on" in rig.service.state.fault.what


def test_a_plug_that_ignores_on_latches_a_fault(room):
    rig = room({"kind": "ignores-on"})
    list(rig.play(360))
    assert "stays off when it is told on" in rig.service.state.fault.what


def test_a_plug_that_may_come_on_after_a_power_cut_is_warned_of(room):
    for faults in [], [{"kind": "boots-on"}]:
        rig = room(*faults)
        assert list(rig.play(210))[-1].drive == 1
        warned = "after a power cut" in str(rig.service.snapshot().warnings)
        assert warned == (bool(faults) and rig.service.rig.plugs[0].format != "esphome")


def test_a_welded_relay_is_warned_of_and_latches_at_the_limit(start):
    changes = {"faults": [{"kind": "stuck-on", "at_s": 600}], "zone": {"pid": ROOM_PID}}
    rig = start("plug-room", 15, tick_s=30, plant={"heating_w": 4000}, **changes)
    warnings = set()
    while not rig.service.state.fault and rig.world.time_s < 86_400:
        list(rig.play(300))
        warnings |= {*rig.service.guards.warnings()}
    assert "stuck on" in " ".join(warnings)
    assert rig.service.state.fault.code == "too-hot"


def test_a_plug_that_cools_keeps_a_compressors_times(room):
    rig = room(setpoint_c=24, action="cool", plant={"ambient_c": 26, "cooling_w": 1500})
    ons_s, offs_s = spans_s(rig.play(5000))
    assert len(ons_s) >= 3
    assert min(ons_s) >= 179
    assert min(offs_s) >= 299
    assert rig.service.zones[0].switches == ((-1, 1200, 180, 300),)


def dialect(format, **changes):
    output = {"format": format, "topic": TOPICS[format]} | changes
    return dialect_of(make_rig("plug-room", output=output).plugs[0])


@pytest.mark.parametrize(("expiry_s", "pulse"), [(11, b"110"), (12, b"112"), (60, b"160")])
def test_tasmotas_timer_is_set_before_each_on(expiry_s, pulse):
    assert dialect("tasmota", expiry_s=expiry_s).on() == [
        Message("cmnd/heater/PulseTime1", pulse),
        Message("cmnd/heater/POWER1", b"ON"),
    ]


def test_a_shellys_off_has_no_timer_to_switch_it_on_again():
    assert json.loads(dialect("shelly").off()[0].payload)["params"] == {"id": 0, "on": False}


@pytest.mark.parametrize("format", TOPICS)
@pytest.mark.parametrize("payload", [b"", b"\xff", b"[" * 5000, b'{"state": [], "result": 1}'])
def test_nonsense_is_no_state(format, payload):
    speaker = dialect(format)
    assert speaker.read(Message(speaker.topics[-1], payload)) is None


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"output": {"topic": "cmnd/heater/POWER"}}, "only the Topic"),
        ({"output": {"format": "esphome"}}, "PREFIX/switch/NAME"),
        ({"output": {"format": "zigbee2mqtt", "channel": 2}}, "no `channel`"),
        ({"output": {"topic": "#"}}, "no \\+ or #"),
        ({"mqtt": None, "sensors": [{"name": "air", "kind": "sht4x"}]}, "needs a broker"),
    ],
)
def test_a_bad_table_is_refused(changes, message):
    with pytest.raises(InputError, match=message):
        make_rig("plug-room", **changes)
