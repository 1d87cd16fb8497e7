import gc
import json
import subprocess
import sys
import tracemalloc

import pytest

from edge.hardware.network import Message
from edge.messages import Answer, Command, FaultReport
from edge.model.manifest import MAX_ZONES
from edge.telemetry.command_queue import CommandQueue
from tests.rigs import ROOT
from tests.telemetry.support import LinkedRig, Listener, settings_for, snapshot, until

COMMAND = "thermedge/v1/oven/command"


@pytest.fixture
def start(mosquitto, listener, closed_later):
    def start(name="oven", simulated=False, **changes):
        rig = closed_later(LinkedRig(settings_for(mosquitto, **changes), name, simulated))
        rig.until(lambda: listener.payloads("/availability"))
        return rig

    return start


def test_a_late_subscriber_gets_state_fault_and_availability(
    start, listener, mosquitto, closed_later
):
    rig = start()
    rig.snapshot = snapshot(fault=FaultReport(code="hot", what="Too hot.", check="", unix_s=1))
    rig.until(lambda: listener.decoded("/fault")[-1])
    late = closed_later(Listener(settings_for(mosquitto)))
    until(lambda: len(late.heard) == 3)
    assert late.decoded("thermedge/v1/oven/state")[0]["zones"][0]["applied"] == 0.25
    assert late.decoded("thermedge/v1/oven/fault")[0]["what"] == "Too hot."
    assert late.payloads("thermedge/v1/oven/availability") == [b"online"]
    rig.close()
    until(lambda: late.payloads("/availability")[-1] == b"offline")


def test_a_killed_process_leaves_its_will(mosquitto, listener):
    script = f"""
import os, time
from tests.telemetry.support import LinkedRig, MqttSettings
link = LinkedRig(MqttSettings(host="127.0.0.1", port={mosquitto.port})).link
while link.warning: time.sleep(0.01)
os._exit(1)
"""
    subprocess.run([sys.executable, "-c", script], cwd=ROOT, timeout=60)
    assert until(lambda: listener.payloads("/availability")) == [b"offline"]


def test_a_name_is_one_topic_level_and_a_simulation_has_its_own(start, listener):
    start("a/+/#", simulated=True)
    assert listener.payloads("thermedge/v1/a%2F%2B%2F%23-sim/telemetry")


def test_commands_are_answered_by_their_id(start, listener):
    rig = start(commands=True)
    listener.publish(COMMAND, b'{"id": "a", "setpoint_c": 45, "mode": "on"}')
    listener.publish(COMMAND, b'{"id": "b", "setpoint_c": 700}')
    rig.until(lambda: len(listener.payloads("/answer")) == 2)
    assert rig.obeyed[0] == Command(setpoint_c=45, mode="on")
    assert listener.decoded("/answer") == [
        {"id": "a", "accepted": True, "reason": ""},
        {"id": "b", "accepted": False, "reason": "Too hot."},
    ]


def test_a_second_rig_of_one_name_is_refused(start, listener, mosquitto):
    first = start(commands=True)
    second = LinkedRig(settings_for(mosquitto, commands=True))
    second.snapshot = snapshot(law="second")
    second.until(lambda: "Another rig" in (second.link.warning or ""))
    second.until(lambda: "second rig" in (first.link.warning or ""))
    listener.publish(COMMAND, b'{"setpoint_c": 45}')
    first.until(lambda: second.until(lambda: True) and listener.payloads("/answer"))
    second.close()
    listener.publish("thermedge/v1/oven/availability", b"offline")  # as its will would
    first.until(lambda: listener.payloads("/availability")[-2:] == [b"offline", b"online"])
    assert (first.obeyed, second.obeyed) == ([Command(setpoint_c=45)], [])
    assert {heard["law"] for heard in listener.decoded("/telemetry")} == {"mpc"}
    assert listener.payloads("/availability").count(b"offline") == 1


def test_what_waited_through_a_stall_is_refused_but_off(mocker):
    clock = mocker.patch("edge.telemetry.command_queue.time").monotonic
    answers = {}
    waiting = CommandQueue(True, lambda tag, answer: answers.update({tag: answer.accepted}))

    def tick(time_s, **modes):
        clock.return_value = time_s
        for tag, mode in modes.items():
            waiting.on_message(
                Message(COMMAND, json.dumps({"id": tag, "mode": mode}).encode(), False)
            )
        waiting.serve(lambda _: Answer(True))

    tick(0)
    tick(1, before="on")
    tick(60, during="on", off="off")
    tick(60.1, still_in_the_socket="on")
    tick(61, after="on")
    assert [tag for tag, accepted in answers.items() if accepted] == ["before", "off", "after"]


def test_commands_are_off_by_default(start, listener):
    rig = start()
    listener.publish(COMMAND, b'{"mode": "on"}')
    (answer,) = rig.until(lambda: listener.decoded("/answer"))
    assert "commands = true" in answer["reason"]
    assert not rig.obeyed


def test_a_retained_command_is_not_replayed(start, listener):
    listener.publish(COMMAND, b'{"mode": "on"}', retain=True)
    until(lambda: listener.payloads(COMMAND))
    rig = start(commands=True)
    listener.publish(COMMAND, b'{"law": "pid"}')
    assert rig.until(lambda: rig.obeyed) == [Command(law="pid")]


def test_bad_payloads_are_refused_and_reach_nothing(start, listener):
    bad = [
        b"on",
        b"\xff\xfe",
        b'{"law": "\xff"}',
        b"[]",
        b"null",
        b'{"setpoint_c": NaN}',
        b'{"setpoint_c": 1e999}',
        b'{"setpoint_c": "40"}',
        b'{"setpoint_c": true}',
        b'{"max_c": 500}',
        b'{"mode": "commissioning"}',
        b'{"id": 5, "mode": "on"}',
        b'{"x":' + b"[" * 1000,
        json.dumps({"law": "x" * 40_000}).encode(),
    ]
    rig = start(commands=True)
    for payload in [b" " * 100_000, b" " * 5_000_000, *bad]:
        listener.publish(COMMAND, payload)
    rig.until(lambda: len(listener.payloads("/answer")) == len(bad))
    assert not any(answer["accepted"] for answer in listener.decoded("/answer"))
    listener.publish(COMMAND, b'{"mode": "off"}')
    assert rig.until(lambda: rig.obeyed) == [Command(mode="off")]


@pytest.mark.parametrize(
    ("flood", "sent", "taken"),
    [
        ({"mode": "on"}, {"mode": "off"}, Command(mode="off")),
        ({"mode": "on"}, {"mode": "off", "expires_unix_s": 4e9}, Command(mode="off")),
        ({"mode": "on"}, {"zone": "a", "zone_mode": "off"}, Command(zone="a", zone_mode="off")),
        ({"zone": "typo", "zone_mode": "off"}, {"mode": "off", "law": "pid"}, Command(mode="off")),
    ],
)
def test_a_flood_is_refused_but_cannot_bar_off(start, listener, flood, sent, taken):
    rig = start(commands=True)
    for body in [flood] * 100 + [sent, {"id": "last"}]:
        listener.publish(COMMAND, json.dumps(body).encode())
    until(lambda: any(answer["id"] == "last" for answer in listener.decoded("/answer")))
    rig.link.serve(rig.obey, rig.foresee)
    places = 16 + MAX_ZONES * ("zone_mode" in flood)
    assert rig.obeyed == [Command(**flood)] * places + [taken]


def test_subscriptions_and_discovery_return_with_the_broker(start, listener, mosquitto):
    rig = start(commands=True, home_assistant=True)
    mosquitto.stop()
    rig.until(lambda: rig.link.warning)
    mosquitto.start()
    listener.ready()
    rig.until(lambda: listener.payloads("/zone_main/config") and listener.payloads("/state"))
    listener.publish(COMMAND, b'{"reset": true}')
    assert rig.until(lambda: rig.obeyed) == [Command(reset=True)]


def test_discovery_is_sent_again_when_home_assistant_restarts(start, listener):
    rig = start(home_assistant=True)
    listener.publish("homeassistant/status", b"online")
    rig.until(lambda: len(listener.payloads("/zone_main/config")) == 2)


def test_a_frozen_broker_neither_blocks_nor_fills_memory(start, mosquitto):
    rig = start()
    mosquitto.freeze()
    tracemalloc.start()
    for count in range(5000):  # each is a change, so 100 MB are offered
        rig.link.publish(snapshot(law=str(count), progress="x" * 10_000))
    gc.collect()
    held_bytes, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert held_bytes < 5e6
