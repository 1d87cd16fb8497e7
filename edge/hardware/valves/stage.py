"""A valve in the keeper. It moves only for a whole step, and its drive follows what it reports."""

import math
from typing import NamedTuple

from edge.hardware.network import Network
from edge.hardware.outputs import Valve
from edge.hardware.outputs.output import Stage
from edge.hardware.valves.head import Head


class ValveState(NamedTuple):
    name: str
    opening: float | None
    problem: str | None


class ValveStage(Stage):
    def __init__(self, valve: Valve, network: Network) -> None:
        self.share: float | None = None
        """Of its full drive, as it was last told."""
        self._table = valve
        self._heads = [Head(valve, topic, network) for topic in valve.topics]
        self._held_until_s = -math.inf

    @property
    def usable(self) -> bool:
        return any(not head.problem for head in self._heads)

    @property
    def passes(self) -> bool:
        """Whether a head that still answers is open, and has not been told to shut."""
        least = self._table.min_opening
        return bool(self.share) and any(
            not head.problem and (head.obeys or (head.reported or 0.0) > least)
            for head in self._heads
        )

    def share_for(self, demand: float) -> float:
        """It opens at half a step, and shuts below a quarter of one."""
        share, step = max(self._table.sign * demand, 0.0), self._table.step
        return share if share >= step / (4 if self.share else 2) else 0.0

    def follow(self, time_s: float, demand: float) -> float:
        share, table = self.share_for(demand), self._table
        at_an_end = not (share and self.share) or share >= table.max_drive
        worth_it = share != self.share and (
            at_an_end or abs(share - (self.share or 0)) >= table.step
        )
        if worth_it and (not share or time_s >= self._held_until_s):
            self._held_until_s = time_s + table.dwell_s * bool(share or self.share)
            self.share, worth_it = share, False
            for head in self._heads:
                head.tell(table.opening_for(share))
        return min(self.stay(time_s), self._held_until_s if worth_it else math.inf)

    def stay(self, time_s: float) -> float:
        """A head that is lost is taken to stand where it last reported."""
        due_s = min([head.step(time_s) for head in self._heads])
        table, told = self._table, self.share or 0.0
        shares = [told if h.obeys else table.share_at(h.reported or 0.0) for h in self._heads]
        self.drive = table.sign * sum(shares) / len(shares)
        return due_s

    def state(self) -> ValveState:
        heads = self._heads
        openings = [head.reported for head in heads if head.reported is not None]
        problem = next((head.problem for head in heads if head.problem), None)
        return ValveState(
            self._table.name, sum(openings) / len(openings) if openings else None, problem
        )
