"""A room on a wireless sensor and a plug: real processes, and Mosquitto between them."""

import json
import subprocess
import time
from contextlib import closing
from functools import partial

import psutil
import pytest

from edge.hardware.plugs.dialects import dialect_of
from edge.telemetry.connection import Connection
from firmware_sim.plugs import FIRMWARES
from tests.processes import Bench, thermedge
from tests.rigs import ROOM_PID, make_rig, write_rig
from tests.telemetry.support import Listener, settings_for, until

EXPIRY_S = 3
QUICK = {"expiry_s": EXPIRY_S, "min_on_s": 0.2, "min_off_s": 0.2}


def write_room(folder, broker, **output):
    return write_rig(
        folder,
        "plug-room",
        output=QUICK | output,
        zone={"pid": ROOM_PID},
        mqtt={"host": broker.host, "port": broker.port},
        sim={"radio": {"interval_s": 0.3}},
    )


def heat(bench, listener):
    """Until the plug has passed its test, and is on again."""
    service = bench.spawn("run", *bench.flags, "--setpoint", 25)

    def relied_on():
        plugs = [plug for each in listener.decoded("/telemetry")[-1:] for plug in each["plugs"]]
        return any(plug["timer_tested"] and plug["on"] for plug in plugs)

    until(relied_on, 60)
    assert bench.truth()[-1][2] == 1
    return service


def lose_the_broker_and_then_the_service(spawn, folder, mosquitto, listener):
    bench = Bench(write_room(folder, mosquitto), spawn)
    service = heat(bench, listener)
    assert bench.seconds_to_off(mosquitto.stop) < EXPIRY_S + 0.5
    assert "heater (plug): silent" in thermedge("status", *bench.flags)
    mosquitto.start()
    until(lambda: bench.truth()[-1][2] == 1)
    assert bench.seconds_to_off(service.kill) < 1.5  # by the keeper, before the timer
    assert not any(message.topic.startswith("cmnd/") for message in listener.heard)
    with closing(Listener(settings_for(mosquitto))) as late:
        until(lambda: late.payloads("/availability"))
    assert not any(message.retained and "/cmnd/" in message.topic for message in late.heard)


def hang_the_service_and_then_lose_the_machine(spawn, folder, mosquitto, listener):
    bench = Bench(write_room(folder, mosquitto, format="shelly"), spawn)
    service = psutil.Process(heat(bench, listener).pid)
    assert bench.seconds_to_off(service.suspend) < 3.2
    service.resume()
    until(lambda: bench.truth()[-1][2] == 1)

    def cut_the_power():
        processes = [service, *service.children()]
        for stop in psutil.Process.suspend, psutil.Process.kill:
            for process in processes:
                stop(process)

    assert 1.5 < bench.seconds_to_off(cut_the_power) < EXPIRY_S + 0.5


class Device:
    """A plug on the real topics, with a link that a test can cut."""

    def __init__(self, broker, **output):
        self.table = make_rig("plug-room", output=QUICK | output).plugs[0]
        self.faults = set()
        self._connection = connection = Connection(settings_for(broker))
        self.close = connection.close
        self.plug = FIRMWARES[self.table.format](
            self.table,
            self.faults.__contains__,
            lambda m: connection.publish(m.topic, m.payload, retain=m.retained),
        )
        for topic in self.plug.topics:
            connection.subscribe(topic, lambda m: self.plug.hear(time.monotonic(), m))
        connection.start()
        assert connection.wait(30)

    def is_on(self):
        self.plug.step(time.monotonic())
        return self.plug.on


def run_with_no_gpio_and_lose_the_link(spawn, folder, mosquitto, listener):
    zigbee = {"format": "zigbee2mqtt", "topic": "zigbee2mqtt/heater"}
    rig = write_room(folder, mosquitto, **zigbee)

    def latest():
        return listener.decoded("/telemetry")[-1]

    with closing(Device(mosquitto, **zigbee)) as device:
        spawn("run", rig, "--setpoint", 25, stderr=subprocess.PIPE)
        until(lambda: listener.payloads("/telemetry"))
        listener.publish("zigbee2mqtt/desk", b'{"temperature": 12}')
        until(lambda: device.is_on() and latest()["plugs"][0]["timer_tested"])
        device.faults.add("link-lost")
        until(lambda: not device.is_on(), EXPIRY_S + 0.5)
        until(lambda: "stopped answering" in str(latest()["warnings"]))


def break_the_rig_file_and_then_lose_the_link(folder, mosquitto, _):
    """`off` still finds the plug, and says when it is silent."""
    rig = write_room(folder, mosquitto)
    with closing(Device(mosquitto)) as device:
        thermedge("run", rig, "--duration", 0.1)
        rig.write_text("broken [")
        device.plug.on = True
        thermedge("off", rig)
        assert not device.is_on()
        device.faults.add("link-lost")
        assert "Cannot tell that the plug heater is off" in thermedge("off", rig, code=2)


def test_whatever_is_lost_the_plug_ends_off(spawn, side_by_side):
    side_by_side(
        partial(lose_the_broker_and_then_the_service, spawn),
        partial(hang_the_service_and_then_lose_the_machine, spawn),
        partial(run_with_no_gpio_and_lose_the_link, spawn),
        break_the_rig_file_and_then_lose_the_link,
    )


@pytest.mark.parametrize("output", [{}, {"format": "esphome", "topic": "den/switch/heater"}])
def test_check_and_off_reach_it_with_no_service(tmp_path, mosquitto, closed_later, output):
    device = closed_later(Device(mosquitto, **output))
    rig = write_room(tmp_path, mosquitto, **output)
    device.faults.add("no-timer")
    for message in dialect_of(device.table).on():
        device.plug.hear(0.0, message)
    findings = json.loads(thermedge("check", rig, "--listen", 0.1, "--json"))
    assert any("It answers, and is on" in finding["what"] for finding in findings)
    assert "Every output is off" in thermedge("off", rig)
    assert not device.is_on()
