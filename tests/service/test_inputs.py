"""Inputs, inner sensors and power meters: from a payload to the law, the history and a fit."""

import csv
import io

import pytest

from edge.commission.records import records_of
from edge.hardware.sensors import BadSample, Node
from edge.messages import Command
from edge.storage.export import write_csv
from edge.storage.history import read_history
from tests.rigs import tables_of

SUN = {"name": "sun", "kind": "mqtt", "role": "input", "topic": "sun", "unit": "W/m²"}
METER = {"name": "meter", "kind": "mqtt", "role": "power", "topic": "plug", "format": "tasmota"}
PUMP = {"name": "pump", "kind": "gpio", "pin": 5}
PIPE = {"name": "pipe", "kind": "tmp117", "role": "inner", "max_c": 30}


@pytest.mark.parametrize(
    ("keys", "payload", "value"),
    [
        ({"role": "input"}, b"54000", 54000),
        ({"role": "input"}, b"ON", 1),
        ({"role": "input", "format": "json", "path": "occupancy"}, b'{"occupancy":false}', 0),
        ({"role": "power", "unit": "kW"}, b"1.5", 1500),
        ({"role": "power", "format": "tasmota"}, b'{"ENERGY":{"Total":3.1,"Power":41}}', 41),
        ({"role": "power", "format": "shelly"}, b'{"id":0,"apower":8.9}', 8.9),
        ({"role": "power", "format": "zigbee2mqtt"}, b'{"power":12,"state":"ON"}', 12),
    ],
)
def test_a_payload_gives_its_value(keys, payload, value):
    assert Node(name="n", topic="t", **keys).decode(payload) == (value, None)


@pytest.mark.parametrize("payload", [b"unavailable", b"nan", b"1e99", b"", b"[1]"])
def test_a_payload_that_is_no_value_is_refused(payload):
    with pytest.raises(BadSample):
        Node(name="n", topic="t", role="input").decode(payload)


def test_each_reaches_the_law_the_history_the_export_and_a_fit(start, paths, mocker):
    sensors = [*tables_of("room")["sensors"], SUN, METER, PIPE, PUMP]
    rig = start("room", tick_s=30, sensors=sensors, mqtt={}, sim={"radio": {"interval_s": 30}})
    rig.world.plant.sensor_c = {"sun": 640.0, "pipe": 25.0}.get
    rig.world.plant.metered_w = lambda zone: 300.0
    rig.command(Command(mode="on", setpoint_c=21, law="pid"))
    update = mocker.spy(rig.service.scheduler.law, "update")
    list(rig.play(1800))
    rig.world.plant.sensor_c = {
        "sun": 640.0,
        "pipe": 45.0,
        "pump": 1.0,
    }.get  # past its bound and the zone's trip
    list(rig.play(1800))
    heard = {reading.channel: reading.value for reading in update.call_args.args[1]}
    assert (heard["input:sun"], heard["power:main"]) == (640, 300)
    snapshot = rig.service.snapshot()
    assert (snapshot.fault, snapshot.zones[0].applied) == (None, 0)
    assert snapshot.account.energy_kwh == pytest.approx(0.3, abs=0.01)

    rig.service.history.flush_soon().result()
    (record,) = records_of(read_history(paths.history), ["main"])
    assert (record.inputs["sun"].mean(), record.powers_w.mean()) == (640, 300)
    assert record.inputs["pump"][[0, -1]].tolist() == [0, 1]
    assert record.inners_c[0][[0, -1]] == pytest.approx([25, 45], abs=0.05)
    write_csv(text := io.StringIO(), paths.history, None, None)
    first, *_, last = csv.DictReader(io.StringIO(text.getvalue()))
    assert (last["sun"], last["power_w"], last["law"]) == ("640.0", "300.0", "pid")
    assert 'command: {"setpoint_c":21' in first["events"]


@pytest.mark.parametrize("follows", [True, False])
def test_an_ambient_that_follows_the_drive_is_noticed_and_the_weather_is_not(start, follows):
    rig = start("room", tick_s=60)
    plant = rig.world.plant
    rig.command(Command(drive=(0.2, 0.7, 0.0, 0.6, 0.1, 0.8, 0.0), for_s=8 * 3600))
    for _ in rig.play(8 * 3600):
        near_the_radiator_c = 10 + plant.emitted_w / 300
        plant.sensor_c = {
            "outdoors": near_the_radiator_c if follows else 10 + plant.time_s / 4000
        }.get
    assert any("follows the drive" in w for w in rig.service.snapshot().warnings) == follows
