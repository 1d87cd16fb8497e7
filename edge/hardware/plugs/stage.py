"""A plug in the keeper: a switch whose drive and minimum times follow what it reports."""

from typing import NamedTuple

from edge.hardware.network import Network
from edge.hardware.outputs import Plug
from edge.hardware.outputs.relay import SwitchedStage
from edge.hardware.plugs.lease import Lease


class PlugState(NamedTuple):
    name: str
    on: bool
    proven: bool
    silence: str | None
    failure: tuple[str, str] | None
    caution: str | None


class PlugStage(SwitchedStage):
    def __init__(self, plug: Plug, network: Network, time_s: float) -> None:
        super().__init__(plug, time_s)
        self._lease = Lease(plug, network, time_s)

    def follow(self, time_s: float, demand: float) -> float:
        lease = self._lease
        lease.note_need(time_s, self._table.sign * demand > 0)
        self._exchange(time_s)
        if not lease.usable:  # the time that it misses is not made up for
            demand = self._owed_s = 0.0
        due_s = super().follow(time_s, demand)
        return min(due_s, self._exchange(time_s))

    def cut(self, time_s: float) -> None:
        self._lease.note_need(time_s, False)
        self._lease.cut(time_s)
        super().cut(time_s)
        self._exchange(time_s)

    def state(self, time_s: float) -> PlugState:
        name, lease = self._table.name, self._lease
        proven = lease.proven(time_s)
        return PlugState(name, lease.on, proven, lease.silence, lease.failure, lease.caution)

    def _set(self, time_s: float, on: bool) -> None:
        if on:
            self._lease.begin(time_s)
        else:
            self._lease.end(time_s)

    def _exchange(self, time_s: float) -> float:
        lease = self._lease
        due_s = lease.step(time_s)
        if self._on and not lease.pulsing:
            self._on = False
            self._hold(time_s, False)
        if lease.on != bool(self.drive) or (lease.on and not self._on):
            self._hold(time_s, lease.on and self._on)
        self.drive = self._table.sign * lease.on
        return due_s
