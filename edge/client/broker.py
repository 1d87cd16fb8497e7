"""The way to a service through an MQTT broker."""

import threading

from edge.client.errors import Stopped, Unreachable
from edge.client.lease import LEASE_S
from edge.messages import Answer, Command, HistoryQuery, Past, Snapshot
from edge.telemetry.remote import LATE_S, Remote, Unanswered
from edge.telemetry.settings import MqttSettings
from edge.telemetry.topics import rig_key

CONNECT_S = 5.0


class BrokerLink:
    def __init__(self, settings: MqttSettings, rig: str, simulated: bool) -> None:
        self._key = rig_key(rig, simulated)
        self._where = "{}:{}".format(*settings.address)
        self._arrival = threading.Condition()
        self._heard: Snapshot | None = None
        """The last snapshot, unless it is older than the last command."""
        self._patience_s = LATE_S
        self._remote = Remote(settings, self._key, self._hear)
        if not self._remote.connection.wait(CONNECT_S):
            problem = self._remote.connection.problem
            self.close()
            raise Unreachable(f"The broker at {self._where} {problem}.")

    def latest(self) -> Snapshot:
        heard, rig = self._heard, self._remote.rigs.get(self._key)
        return heard if heard and rig and not rig.stale else self.following()

    def following(self) -> Snapshot:
        with self._arrival:
            # What the broker retains comes in the first wait, and says how long a silence may be.
            if self._arrival.wait(self._patience_s) or self._arrival.wait(self._interval_s()):
                return self._remote.rigs[self._key].snapshot
        if problem := self._remote.connection.problem:
            raise Unreachable(f"The broker at {self._where} {problem}.")
        if self._key in self._remote.rigs:
            raise Stopped(f"The rig {self._key} has stopped reporting to {self._where}.")
        raise Stopped(
            f"The broker at {self._where} has no rig {self._key}. Check that it runs, its `name` "
            "and [mqtt] table, and whether it is simulated."
        )

    def command(self, command: Command) -> Answer:
        try:
            answer = self._remote.command(self._key, command)
        except Unanswered as error:
            raise Unreachable(str(error)) from None
        self._heard = None
        return answer

    def history(self, query: HistoryQuery) -> Past:
        try:
            return self._remote.history(self._key, query)
        except Unanswered as error:
            raise Unreachable(str(error)) from None

    def close(self) -> None:
        self._remote.close()

    def _hear(self, _: str, snapshot: Snapshot) -> None:
        with self._arrival:
            self._heard = snapshot
            self._patience_s = LEASE_S  # a script outlasts any break that its lease does
            self._arrival.notify_all()

    def _interval_s(self) -> float:
        rig = self._remote.rigs.get(self._key)
        return rig.snapshot.link.interval_s if rig and rig.snapshot.link else 0.0
