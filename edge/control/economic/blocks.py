"""Turn the plan's free shares into runs and rests, for a supply that cannot or should not modulate.

Each choice is between two solutions of the same QP, with the supply held on and held off. See
"Runs and rests" in docs/buildings.md.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from edge.arrays import Floats
from edge.control.economic.day import Day
from edge.control.economic.program import Plan, Program
from edge.control.economic.supply import Supply

RESERVE = 0.15
"""The share of each supply that plans leave unused after the present period, for feedback."""
NEGLIGIBLE = 0.01
"""A planned share this near to off, or to running, counts as that."""


@dataclass
class Spell:
    """A supply's present run or rest."""

    running: bool
    periods: int
    early_cost: float = 0.0
    """What the run has cost so far by giving its effort sooner than was needed."""


class Blocks:
    def __init__(self, day: Day, supplies: Sequence[Supply], program: Program) -> None:
        self._day, self._supplies, self._program = day, supplies, program
        self._spells: dict[int, Spell] = {}

    def restart(self, efforts: Floats) -> None:
        self._spells = {
            index: Spell(efforts[each.zone] * each.sign > 0, max(each.min_on, each.min_off))
            for index, each in enumerate(self._supplies)
            if each.level
        }

    def plan(self, period_costs: Floats) -> Plan:
        """`period_costs` is what each supply costs at full effort for the present period."""
        limits: Floats = np.zeros((2, len(self._day.starts), len(self._supplies)))
        limits[1], limits[1, 0] = 1 - RESERVE, 1
        for index, spell in self._spells.items():
            supply = self._supplies[index]
            left = (supply.min_on if spell.running else supply.min_off) - spell.periods
            limits = self._held(limits, index, spell.running, left)
        plan = self._program.solve(limits)
        for index, spell in self._spells.items():
            least, most = limits[:, 0, index]
            running = bool(least)
            if most and not least:
                running, plan = self._choose(index, limits, plan, period_costs[index])
            limits = self._held(limits, index, running, 1)
            if running != spell.running:
                spell = self._spells[index] = Spell(running, 0)
            spell.periods += 1
        return Plan(plan.shares.clip(*limits), plan.cost)

    def _choose(self, index: int, limits: Floats, free: Plan, cost: float) -> tuple[bool, Plan]:
        """Whether a supply that is free to change runs in this period, and the plan if so."""
        supply, spell, share = self._supplies[index], self._spells[index], free.shares[0, index]
        if share > supply.level - NEGLIGIBLE if spell.running else share < NEGLIGIBLE:
            return spell.running, free

        def held(running: bool, periods: int) -> Plan:
            return self._program.solve(self._held(limits, index, running, periods))

        start_cost, stay = supply.start_periods * cost, held(spell.running, 1)
        change = held(not spell.running, supply.min_off if spell.running else supply.min_on)
        saving, allowance = stay.cost - change.cost, 0.0
        if spell.running:  # least unit cost: go on while that lowers the run's mean extra cost
            allowance = (start_cost + spell.early_cost) / spell.periods
            spell.early_cost += max(saving, 0.0)
        if saving > allowance:  # the whole run or rest must also be worth the start that it adds
            ended = (change.shares[:, index] > NEGLIGIBLE) == spell.running
            periods = self._day.starts[np.argmax(ended)]
            if not ended.any() or held(spell.running, periods).cost - change.cost > start_cost:
                return not spell.running, change
        return spell.running, stay

    def _held(self, limits: Floats, index: int, running: bool, periods: int) -> Floats:
        """The limits with one supply running, or off, for the first so many periods.

        While it runs, its zone's other supply is off.
        """
        limits, within, supply = (
            limits.copy(),
            self._day.share_within(periods),
            self._supplies[index],
        )
        stopped = [index]
        if running:
            least, most = limits[:, :, index]
            np.maximum(least, supply.level * within, out=least)
            np.maximum(most, within, out=most)
            stopped = [
                i for i, s in enumerate(self._supplies) if s.zone == supply.zone and i != index
            ]
        limits[:, :, stopped] = np.minimum(limits[:, :, stopped], 1 - within[:, None])
        return limits
