"""Turn one zone's demand into what its outputs may do: limits, slew and the changeover rest."""

import math
from collections.abc import Sequence

from edge.hardware.outputs.output import DriveLimits, Stage

SLEW_STEP_S = 0.1


class ZoneDrive:
    def __init__(
        self,
        stages: Sequence[Stage],
        limits: DriveLimits,
        changeover_s: float,
        time_s: float,
        direction: int,
    ) -> None:
        self._stages = stages
        self._limits = limits
        self._changeover_s = changeover_s
        self._time_s = self._driven_s = time_s
        self._demand = 0.0
        self._slewed_s = -math.inf
        self.direction = direction
        """The way it drove last, 1 or -1; 0 if it never has."""
        self.drive = 0.0
        self.delivered_s = 0.0
        """The integral of `drive` over time."""

    def follow(self, time_s: float, target: float) -> float:
        """Move towards `target`, and return when to be called again."""
        self._count(time_s)
        low, high, slew_per_s = self._limits
        target = low if target < low else high if target > high else target
        reversing = target * self.direction < 0
        if target * self._demand < 0 or (reversing and time_s < self._rested_s()):
            target = 0.0
        due_s = self._slew(time_s, target, slew_per_s)
        for stage in self._stages:
            due_s = min(due_s, stage.follow(time_s, self._demand))
        self.note_drive()
        if reversing and not self.drive and self._rested_s() > time_s:
            return min(due_s, self._rested_s())
        return due_s

    def cut(self, time_s: float) -> None:
        self._count(time_s)
        for stage in self._stages:
            stage.cut(time_s)
        self._demand = 0.0
        self.note_drive()  # a plug takes time to obey

    def note_drive(self) -> None:
        """Take up what the stages give now."""
        self.drive = sum([stage.drive for stage in self._stages])
        if self.drive:
            self.direction = 1 if self.drive > 0 else -1

    def _count(self, time_s: float) -> None:
        if self.drive:
            self.delivered_s += self.drive * (time_s - self._time_s)
            self._driven_s = time_s
        self._time_s = time_s

    def _rested_s(self) -> float:
        return math.inf if self.drive else self._driven_s + self._changeover_s

    def _slew(self, time_s: float, target: float, slew_per_s: float) -> float:
        if slew_per_s == math.inf:
            self._demand = target
        elif target != self._demand:
            move = slew_per_s * min(time_s - self._slewed_s, SLEW_STEP_S)
            self._demand = min(max(target, self._demand - move), self._demand + move)
            self._slewed_s = time_s
        return math.inf if self._demand == target else time_s + SLEW_STEP_S
