"""What the telemetry tests share."""

import json
import time
from pathlib import Path

from edge.messages import Answer, SensorReport, Snapshot, ZoneReport
from edge.telemetry.connection import Connection
from edge.telemetry.link import Link
from edge.telemetry.settings import MqttSettings

NO_REPORT = Path(__file__).with_name("no report")


def until(condition, timeout_s=30):
    deadline_s = time.monotonic() + timeout_s
    while not (result := condition()):
        assert time.monotonic() < deadline_s, "it never happened"
        time.sleep(0.01)
    return result


def settings_for(broker, **changes):
    return MqttSettings(host=broker.host, port=broker.port, **changes)


def zone(**changes):
    fields = {
        "name": "main",
        "temperature_c": 39.5,
        "setpoint_c": 40.0,
        "min_c": 0.0,
        "max_c": 90.0,
        "min_setpoint_c": 5.0,
        "max_setpoint_c": 80.0,
        "can_heat": True,
        "can_cool": False,
        "asked": 0.3,
        "applied": 0.25,
    }
    return ZoneReport(**fields | changes)


def snapshot(**changes):
    probe = SensorReport(name="probe", role="controlled", value_c=39.5, age_s=0.4, stale=False)
    fields = {
        "rig": "oven",
        "simulated": False,
        "unix_s": 1.8e9,
        "mode": "on",
        "law": "mpc",
        "laws": ("mpc", "pid"),
        "law_status": "ok",
        "period_s": 2.0,
        "zones": (zone(),),
        "sensors": (probe,),
    }
    return Snapshot(**fields | changes)


class Listener(Connection):
    """Another client of the broker, which keeps all it hears."""

    def __init__(self, settings):
        super().__init__(settings)
        self.heard = []
        self.subscribe("#", self.heard.append)
        self.start()

    def ready(self):
        """Wait until the broker has taken the subscription."""
        self.heard.clear()
        until(lambda: self.publish("ping", b"") and self.payloads("ping"))
        return self

    def payloads(self, ending):
        return [message.payload for message in self.heard if message.topic.endswith(ending)]

    def decoded(self, ending):
        return [json.loads(payload) for payload in self.payloads(ending)]


class LinkedRig:
    """Ticks while a test waits, as the service would."""

    def __init__(self, settings, name="oven", simulated=False, history=None, report=NO_REPORT):
        self.link = Link(
            settings,
            name,
            simulated=simulated,
            history=history,
            report=report,
            documents={},
            edit=None,
        )
        self.close = self.link.close
        self.snapshot = snapshot(rig=name, simulated=simulated)
        self.obeyed, self.foreseen = [], []

    def obey(self, command):
        self.obeyed.append(command)
        return Answer(False, "Too hot.") if command.setpoint_c == 700 else Answer(True)

    def foresee(self, forecast):
        self.foreseen.append(forecast)
        return Answer(True)

    def until(self, condition):
        def tick():
            self.link.serve(self.obey, self.foresee)
            self.link.publish(self.snapshot)
            return condition()

        return until(tick)
