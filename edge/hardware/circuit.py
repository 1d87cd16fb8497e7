"""A boiler or pump, and the valves of the zones that it serves.

The source runs while a zone calls for it and a valve is open. Its minimum on time holds the last
open valve open; if that one is lost all the same, the source stops at once. A zone's drive is its
valve's while the source runs, and otherwise zero.
"""

import math
from abc import abstractmethod
from collections.abc import Sequence

from edge.hardware.outputs import Switched, Valve
from edge.hardware.outputs.output import Stage
from edge.hardware.valves.stage import ValveStage


class Branch(Stage):
    """What a zone sees of its valve. It only notes the demand, which the circuit then acts on."""

    def __init__(self, valve: Stage, table: Switched | Valve) -> None:
        self.valve, self.demand, self._table = valve, 0.0, table
        self.open_from_s = math.inf
        """When water can flow, which is a travel after the valve began to open."""

    def follow(self, time_s: float, demand: float) -> float:
        self.demand = demand
        return math.inf

    def move(self, time_s: float, hold: bool, idle: bool) -> float:
        """`hold` keeps it open, and `idle` says that no zone calls."""
        due_s = self._move(time_s, hold, idle)
        opens_s = min(self.open_from_s, time_s + self._table.travel_s)
        self.open_from_s = opens_s if self._passes else math.inf
        return min(due_s, opens_s) if self._passes and opens_s > time_s else due_s

    @abstractmethod
    def rest(self, time_s: float) -> None:
        """With the source off for safety."""

    @property
    @abstractmethod
    def calls(self) -> bool:
        """Whether its zone wants heat, and the valve can be expected to let it through."""

    @property
    @abstractmethod
    def _passes(self) -> bool: ...

    @abstractmethod
    def _move(self, time_s: float, hold: bool, idle: bool) -> float: ...


class MotorBranch(Branch):
    """With the source off it stays as it is, which spares its battery and lets a pump run on."""

    valve: ValveStage

    def rest(self, time_s: float) -> None:
        self.move(time_s, hold=True, idle=True)

    @property
    def calls(self) -> bool:
        return self.valve.share_for(self.demand) > 0 and self.valve.usable

    @property
    def _passes(self) -> bool:
        return self.valve.passes

    def _move(self, time_s: float, hold: bool, idle: bool) -> float:
        stays = not self.valve.share_for(self.demand) and (hold or idle)
        return self.valve.stay(time_s) if stays else self.valve.follow(time_s, self.demand)


class WaxBranch(Branch):
    """A switch that warms a wax actuator. That takes minutes to shut, so a pump can run on."""

    def rest(self, time_s: float) -> None:
        self.valve.cut(time_s)
        self.open_from_s = math.inf

    @property
    def calls(self) -> bool:
        return self._passes and self._table.sign * self.demand > 0

    @property
    def _passes(self) -> bool:
        return self.valve.drive != 0

    def _move(self, time_s: float, hold: bool, idle: bool) -> float:
        return self.valve.follow(time_s, self._table.sign if hold else self.demand)


class Circuit:
    def __init__(self, table: Switched, source: Stage, branches: Sequence[Branch]) -> None:
        self.source, self._table, self._branches = source, table, branches
        self._started_s = -math.inf

    def follow(self, time_s: float) -> float:
        """After each zone has given its demand. Return when to be called again."""
        branches, running, due_s = self._branches, self.source.drive != 0, math.inf
        idle = not any(branch.calls for branch in branches)
        bound = time_s < self._started_s + self._table.min_on_s
        opened = {branch for branch in branches if branch.open_from_s <= time_s}
        for branch in sorted(branches, key=lambda each: -self._table.sign * each.demand):
            last = running and opened == {branch}
            relieved = last and any(each.calls for each in branches if each is not branch)
            due_s = min(due_s, branch.move(time_s, last and (bound or relieved), idle))
            (opened.add if branch.open_from_s <= time_s else opened.discard)(branch)
        if opened:
            called = any(branch.calls for branch in branches if running or branch in opened)
            due_s = min(due_s, self.source.follow(time_s, self._table.sign * called))
        else:
            self.source.cut(time_s)
        if self.source.drive and not running:
            self._started_s = time_s
        self._deliver()
        return due_s

    def cut(self, time_s: float) -> None:
        self.source.cut(time_s)
        for branch in self._branches:
            branch.rest(time_s)
        self._deliver()

    def _deliver(self) -> None:
        for branch in self._branches:
            branch.drive = branch.valve.drive if self.source.drive else 0.0


def branch_of(table: Switched | Valve, valve: Stage) -> Branch:
    return (MotorBranch if isinstance(valve, ValveStage) else WaxBranch)(valve, table)
