"""The shipped ACL on a real Mosquitto: who may send on each topic, and who hears it."""

import subprocess

from edge.hardware.outputs import Plug
from edge.hardware.plugs.dialects import dialect_of
from firmware_sim.mosquitto import Mosquitto
from tests.rigs import ROOT
from tests.telemetry.support import Listener, settings_for, until

ROLES = "rig", "dashboard", "homeassistant", "viewer", "node"
PLUGS = {
    "tasmota": ["tasmota_A1B2C3"],
    "shelly": ["shellyplusplugs-a1b2c3", "nodes/heater", "shellies/heater"],
    "zigbee2mqtt": ["zigbee2mqtt/heater", "zigbee2mqtt/house/upstairs/den/heater"],
    "esphome": ["den/switch/heater", "nodes/den/switch/heater", "esphome/den/switch/heater"],
}
READINGS = (
    "lab/sensor/temp/state",
    "zigbee2mqtt/den/desk",
    "tele/lab/SENSOR",
    "shellyhtg3-a1b2c3/status/temperature:0",
    "shellies/shellyht-A1B2C3/sensor/temperature",
    "rtl_433/pi/events",
    "garden/temperature",
)
SENDERS = {
    "thermedge/v1/oven/command": {"dashboard", "homeassistant"},
    "thermedge/v1/oven/forecast/price": {"homeassistant"},
    "thermedge/v1/oven/edit": {"dashboard"},
    "thermedge/v1/oven/query": {"dashboard", "viewer"},
    "thermedge/v1/oven/state": {"rig", "dashboard"},
    "thermedge/v1/oven/telemetry": {"rig"},
    "homeassistant/sensor/oven/status/config": {"rig", "dashboard", "homeassistant", "node"},
    "zigbee2mqtt/bridge/request/permit_join": {"homeassistant", "node"},
    "zigbee2mqtt/den/desk": {"homeassistant", "node"},
    "lab/sensor/temp/state": {"node"},
}


def needed_routes():
    """Each as its sender, its topic and who must hear it."""
    reports, commands = [*READINGS], []
    for format, topics in PLUGS.items():
        for dialect in (dialect_of(Plug(name="p", format=format, topic=t)) for t in topics):
            reports += dialect.topics
            commands += [m.topic for m in dialect.prepare() + dialect.on() + dialect.ask()]
    for role in "rig", "homeassistant":
        yield from (("node", topic, role) for topic in reports)
        yield from ((role, topic, "node") for topic in commands)


def test_devices_keep_their_own_prefixes_and_each_role_its_rights(tmp_path, program, closed_later):
    (secret := tmp_path / "secret").write_text("horse")
    (passwords := tmp_path / "passwords").write_text("".join(f"{r}:horse\n" for r in ROLES))
    subprocess.run([program("mosquitto_passwd"), "-U", passwords], check=True, capture_output=True)
    config = f"password_file {passwords}\nacl_file {ROOT / 'deploy/mosquitto.acl'}"
    needed = {*needed_routes()}
    with Mosquitto(tmp_path, config, program("mosquitto")) as broker:
        clients = {
            role: closed_later(
                Listener(settings_for(broker, username=role, password_file=str(secret)))
            )
            for role in ROLES
        }

        def deliveries():
            heard = ((role, m) for role, client in clients.items() for m in [*client.heard])
            return {(m.payload.decode(), m.topic, role) for role, m in heard}

        def flush(name):
            """Until all that each role has sent is handled, and each is subscribed."""
            topics = dict.fromkeys(ROLES, f"thermedge/v1/{name}/query")
            topics |= dict.fromkeys(["rig", "homeassistant", "node"], f"cmnd/{name}")

            def echoed():
                for role, topic in topics.items():
                    clients[role].publish(topic, role.encode())
                return {(role, topic, role) for role, topic in topics.items()} <= deliveries()

            until(echoed)

        flush("before")
        for topic in {topic for _, topic, _ in needed} | {*SENDERS}:
            for role, client in clients.items():
                assert client.publish(topic, role.encode())
        flush("sent")
        flush("delivered")
        delivered = deliveries()
    assert needed - delivered == set()
    assert {t: {s for s, topic, _ in delivered if topic == t} for t in SENDERS} == SENDERS
    onlookers = {topic for _, topic, role in delivered if role in ("viewer", "dashboard")}
    assert all(topic.startswith("thermedge/") for topic in onlookers)
