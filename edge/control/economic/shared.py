"""What a boiler or pump adds to the plans of the zones that it serves.

A zone pays the fixed draw, and the start, only when no other zone is expected to. So heat is
cheaper while another room is being heated, and the rooms take theirs together.
"""

from collections.abc import Sequence

import numpy as np

from edge.arrays import Floats
from edge.control.economic.blocks import Blocks
from edge.control.economic.day import Day
from edge.control.economic.spell import Spell
from edge.control.economic.supply import Supply, periods_in
from edge.control.law import Source

VALVE_SHARE = 0.5
"""Of a start's cost. A zone that joins a run pays this much, for moving its valve."""


class SharedSource:
    def __init__(self, source: Source, day: Day, supplies: Sequence[Supply]) -> None:
        self._supplies = [
            s
            for s in supplies
            if s.source and s.source.name == source.name and s.sign == source.sign
        ]
        self._zones = [each.zone for each in self._supplies]
        self._least_efforts = np.array([each.level * each.full_effort for each in self._supplies])
        self._spell = Spell(1, periods_in(source.min_off_s, day.period_s))
        """Each zone's own run outlasts the minimum on time."""

    def restart(self, efforts: Floats) -> None:
        self._spell.restart(bool(self._duties(efforts).any()))

    def charge(self, blocks: Blocks, efforts: Floats) -> None:
        """Before a zone plans. `efforts` has every zone's latest plan, by block and zone."""
        for index, supply in enumerate(blocks.supplies):
            if supply not in self._supplies:
                continue
            others = self._duties(efforts)
            others[:, self._supplies.index(supply)] = 0
            alone = 1 - others.max(axis=1)
            blocks.costs[:, index] *= 1 + alone * supply.source_share
            blocks.start_costs[index] *= VALVE_SHARE + (1 - VALVE_SHARE) * alone[0]
            if not self._spell.running and self._spell.left > 0:
                blocks.limits = blocks.held(blocks.limits, index, False, self._spell.left)

    def count(self, efforts: Floats) -> None:
        """Take the efforts of this period."""
        self._spell.count(bool(self._duties(efforts).any()), 1.0)

    def _duties(self, efforts: Floats) -> Floats:
        """The share of the time for which each zone would have it run."""
        return (efforts[..., self._zones] / self._least_efforts).clip(0, 1)
