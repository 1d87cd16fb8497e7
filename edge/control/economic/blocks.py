"""Turn a zone's free shares into runs and rests, for a supply that cannot or should not modulate.

Each choice is between solutions of the same QP, with the supply held on and held off.
"""

from collections.abc import Sequence

import numpy as np

from edge.arrays import Floats
from edge.control.economic.day import Day
from edge.control.economic.program import Plan, Program
from edge.control.economic.spell import Spell
from edge.control.economic.supply import Supply

NEGLIGIBLE = 0.01
"""A planned share this near to off, or to running, counts as that."""
RESERVE = 0.15
"""The share of each supply that plans leave unused after the present period, for feedback."""
TERMINAL_SHARE = 0.9
"""Stored heat is valued at this share of the cheapest, so none is bought only to be stored."""


class Blocks:
    """One zone's plan. Call `pose`, let any source add its terms, and then call `plan`."""

    def __init__(self, day: Day, supplies: Sequence[Supply]) -> None:
        self._day, self.supplies, self.program = day, supplies, Program(day, supplies)
        self._spells = {n: Spell(s.min_on, s.min_off) for n, s in enumerate(supplies) if s.level}

    def restart(self, effort: float) -> None:
        for index, spell in self._spells.items():
            spell.restart(effort * self.supplies[index].sign > 0)

    def pose(self, costs: Floats, expected: Floats, last_effort: float, room_c: Floats) -> None:
        """`costs` is by block and supply, and `expected` has the efforts of its recent plans."""
        self.program.pose((last_effort / self.program.full_efforts).clip(0), room_c)
        self.costs, self._expected = costs, expected
        self.start_costs = costs[0] * [supply.start_periods for supply in self.supplies]
        self.limits: Floats = np.zeros((2, *costs.shape))
        """The least and the greatest shares."""
        self.limits[1], self.limits[1, 0] = 1 - RESERVE, 1
        for index, spell in self._spells.items():
            if spell.left > 0:
                self.limits = self.held(self.limits, index, spell.running, spell.left)

    def plan(self) -> Floats:
        """The efforts in each block."""
        self.costs -= self._terminal_credits()
        limits = self.limits
        plan = self.program.solve(self.costs, limits)
        for index, spell in self._spells.items():
            least, most = limits[:, 0, index]
            running = bool(least)
            if most and not least:
                running, plan = self._choose(index, limits, plan)
            limits = self.held(limits, index, running, 1)
            spell.count(running, plan.shares[0, index])
        return plan.shares.clip(*limits) @ self.program.full_efforts

    def held(self, limits: Floats, index: int, running: bool, periods: int) -> Floats:
        """The limits with one supply running, or off, for the first so many periods.

        While it runs, its zone's other supply is off.
        """
        limits, within = limits.copy(), self._day.share_within(periods)
        stopped = [index]
        if running:
            least, most = limits[:, :, index]
            np.maximum(least, self.supplies[index].level * within, out=least)
            np.maximum(most, within, out=most)
            stopped = [other for other in range(len(self.supplies)) if other != index]
        limits[:, :, stopped] = np.minimum(limits[:, :, stopped], 1 - within[:, None])
        return limits

    def _choose(self, index: int, limits: Floats, free: Plan) -> tuple[bool, Plan]:
        """Whether a supply that is free to change runs in this period, and the plan if so."""
        spell, share = self._spells[index], free.shares[0, index]
        supply = self.supplies[index]
        wanted = share > supply.level - NEGLIGIBLE if spell.running else share < NEGLIGIBLE
        if wanted:
            return spell.running, free

        def held(running: bool, periods: int) -> Plan:
            return self.program.solve(self.costs, self.held(limits, index, running, periods))

        start_cost, stay = self.start_costs[index], held(spell.running, 1)
        change = held(not spell.running, spell.min_off if spell.running else spell.min_on)
        if spell.is_spent(stay.cost - change.cost, stay.shares[0, index], start_cost):
            # The whole run or rest must also be worth the start that it adds.
            ended = (change.shares[:, index] > NEGLIGIBLE) == spell.running
            periods = self._day.starts[np.argmax(ended)]
            if not ended.any() or held(spell.running, periods).cost - change.cost > start_cost:
                return not spell.running, change
        return spell.running, stay

    def _terminal_credits(self) -> Floats:
        """What outlasts the horizon replaces effort that would be bought later.

        That holds only as far as the zone goes on needing this supply and not its opposite.
        """
        day = self._day
        uses = day.lengths @ np.outer(self._expected, 1 / self.program.full_efforts).clip(0) + 1e-9
        cheapest = (self.costs / day.weights[:, None]).min(axis=0)
        values = TERMINAL_SHARE * cheapest * (2 * uses / uses.sum() - 1).clip(0)
        return np.outer(day.weights * day.left_over[:, self.supplies[0].zone], values)
