"""The real service, its nodes and its board, against Mosquitto."""

import json
import subprocess
from functools import partial

import pytest

from edge.messages import HistoryQuery, Past
from edge.telemetry.connection import Connection
from edge.telemetry.remote import Remote
from firmware_sim.mosquitto import Mosquitto
from tests.processes import COMMAND, Bench
from tests.rigs import ROOT, write_rig
from tests.telemetry.support import LinkedRig, Listener, settings_for, until

NODE = {"name": "n", "kind": "mqtt", "format": "tasmota", "topic": "tele/n/SENSOR", "stale_s": 3}


def mqtt(broker, **more):
    return {"host": broker.host, "port": broker.port, **more}


def flood_freeze_and_restart_the_broker(spawn, folder, mosquitto, listener):
    where = "thermedge/v1/rig-sim/command"
    listener.publish(where, b'{"mode": "off"}', retain=True)
    bench = Bench(write_rig(folder, mqtt=mqtt(mosquitto, commands=True)), spawn)
    bench.heat()
    seen = len(bench.truth())
    until(lambda: listener.payloads("telemetry"))
    for payload in [
        b'{"setpoint_c": NaN}',
        b'{"setpoint_c": "20"}',
        b'{"max_c": 500}',
        b"\xff" * 5000,
    ] * 500:
        listener.publish(where, payload)
    mosquitto.freeze()
    until(lambda: len(bench.truth()) > seen + 40)
    mosquitto.stop()
    mosquitto.start()
    listener.heard.clear()
    until(lambda: listener.payloads("state"))
    assert all(drive == 1 for _, _, drive in bench.truth()[seen:])
    listener.publish(where, b'{"mode": "off"}')
    until(lambda: bench.truth()[-1][2] == 0)


def check_a_slow_node_and_lose_a_quick_one(spawn, folder, mosquitto, _):
    changes = {"mqtt": mqtt(mosquitto), "sim": {"radio": {"interval_s": 0.5}}}
    bench = Bench(write_rig(folder, sensors=[NODE], **changes), spawn)
    write_rig(folder, sensors=[NODE | {"stale_s": 0.6}], **changes)
    done = subprocess.run(
        [*COMMAND, "check", *map(str, bench.flags)], capture_output=True, text=True
    )
    assert "TelePeriod" in done.stdout
    assert done.returncode == 2

    write_rig(folder, sensors=[NODE], **changes)
    bench.heat()
    until(lambda: (bench.folder / "display.json").exists())
    mosquitto.stop()
    until(lambda: bench.truth()[-1][2] == 0)


def test_a_brokers_trouble_changes_the_drive_only_of_a_rig_whose_node_needs_it(spawn, side_by_side):
    side_by_side(
        partial(flood_freeze_and_restart_the_broker, spawn),
        partial(check_a_slow_node_and_lose_a_quick_one, spawn),
    )


def test_the_shipped_configuration_gives_each_role_only_its_topics(tmp_path, program, closed_later):
    (secret := tmp_path / "secret").write_text("correct horse\n")
    (passwords := tmp_path / "thermedge.passwd").touch(0o600)
    for user in "rig", "viewer", "dashboard":
        subprocess.run(
            [program("mosquitto_passwd"), "-b", passwords, user, "correct horse"], check=True
        )
    (tmp_path / "thermedge.acl").write_text((ROOT / "deploy/mosquitto.acl").read_text())
    config = (ROOT / "deploy/mosquitto.conf").read_text().replace("/etc/mosquitto", str(tmp_path))
    with Mosquitto(tmp_path, config.replace("\nlistener 1883", ""), program("mosquitto")) as broker:
        rig, viewer, dashboard = (
            closed_later(Listener(settings_for(broker, username=user, password_file=str(secret))))
            for user in ("rig", "viewer", "dashboard")
        )
        assert all(client.wait(30) for client in (rig, viewer, dashboard))

        def sent():
            viewer.publish("thermedge/v1/oven/command", b'"viewer"')
            dashboard.publish("thermedge/v1/oven/command", b'"dashboard"')
            return len(rig.heard) > 5

        until(sent)
        assert set(rig.decoded("command")) == {"dashboard"}
        as_rig, as_dashboard = (
            settings_for(broker, username=user, password_file=str(secret))
            for user in ("rig", "dashboard")
        )
        oven = closed_later(LinkedRig(as_rig, history=lambda _: Past()))
        remote = closed_later(Remote(as_dashboard))
        oven.until(lambda: "oven" in remote.rigs)
        assert (
            remote.history("oven", HistoryQuery(zone="main", from_unix_s=0, to_unix_s=1)) == Past()
        )
        namesake = closed_later(LinkedRig(as_rig))
        namesake.until(lambda: "Another rig" in (namesake.link.warning or ""))
        oven.close()
        until(lambda: remote.rigs["oven"].stale)
        remote.remove("oven")
        stranger = closed_later(Listener(settings_for(broker)))
        until(lambda: "refused" in stranger.problem)


@pytest.mark.parametrize("trusted", [True, False])
def test_tls(tmp_path, program, closed_later, trusted):
    key, certificate = tmp_path / "key", tmp_path / "certificate"
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -addext"
    files = ["subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate]
    subprocess.run([program("openssl"), *request.split(), *files], check=True, capture_output=True)
    config = f"allow_anonymous true\ncertfile {certificate}\nkeyfile {key}"
    with Mosquitto(tmp_path, config, program("mosquitto")) as broker:
        settings = settings_for(broker, tls=True, ca_file=str(certificate) if trusted else None)
        connection = closed_later(Connection(settings))
        connection.start()
        until(
            lambda: connection.problem is None if trusted else "certificate" in connection.problem
        )


def test_home_assistant_finds_the_rigs_own_range(tmp_path, spawn, mosquitto, listener):
    settings = mqtt(mosquitto, home_assistant=True, commands=True)
    spawn("run", write_rig(tmp_path, "tec", mqtt=settings), "--sim")
    climate = json.loads(until(lambda: listener.payloads("zone_main/config"))[0])
    assert (climate["min_temp"], climate["max_temp"], climate["temperature_unit"]) == (
        1.8,
        58.2,
        "C",
    )
