"""When to start and when to stop. See "Least cost" in docs/theory.md."""

from dataclasses import dataclass


@dataclass
class Spell:
    """A plant's present run or rest. Times are in periods."""

    min_on: int
    min_off: int
    running: bool = False
    periods: int = 0
    extra_cost: float = 0.0
    """What it has cost so far by going on when the plan would have changed."""
    units: float = 0.0
    """A run's are the shares that it has given, and a rest's are its periods."""

    @property
    def left(self) -> int:
        """Until it may change."""
        return (self.min_on if self.running else self.min_off) - self.periods

    def restart(self, running: bool) -> None:
        self.running, self.periods = running, max(self.min_on, self.min_off)
        self.extra_cost, self.units = 0.0, float(self.periods)

    def count(self, running: bool, share: float) -> None:
        if running != self.running:
            self.running, self.periods, self.extra_cost, self.units = running, 0, 0.0, 0.0
        self.periods += 1
        self.units += share if running else 1.0

    def is_spent(self, saving: float, share: float, start_cost: float) -> bool:
        """The least-unit-cost rule: go on while that lowers the spell's extra cost for each unit.

        `saving` is what a change would save now, and `share` what going on would give.
        """
        units = share if self.running else 1.0
        allowance = units * (start_cost + self.extra_cost) / max(self.units, 1e-9)
        self.extra_cost += max(saving, 0.0)
        return saving > allowance
