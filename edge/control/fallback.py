"""Let a model's law control while the model deserves it, and PID otherwise."""

import math
from collections.abc import Sequence

from edge.control.actuator import effort_at
from edge.control.law import Decision, Handover, Law, Reading, Reference, Status, latest_values
from edge.control.model_law import ModelLaw
from edge.model.manifest import ZoneEntry

LOOK_EVERY = 4
"""In periods. The other times here are in looks."""
MEAN_MEMORY, SWING_MEMORY, PAUSE = 6, 150, 25
LEAST_SWING, NOISES = 0.06, 3
MOST_SWINGS = 7
LEAST_REACH_C = 10.0


class WithFallback(Law):
    """A model that has proved poor stays out until the next `take_over` or pause."""

    def __init__(self, primary: ModelLaw, backup: Law, entries: Sequence[ZoneEntry]) -> None:
        self.period_s = primary.period_s
        self.primary = primary
        self._backup = backup
        self._active: Law = primary
        self._watches = [_Watch(primary, index, entry) for index, entry in enumerate(entries)]
        self._calls = 0
        self._looked_at_s = -math.inf

    def update(
        self,
        time_s: float,
        readings: Sequence[Reading],
        applied: Sequence[float],
        references: Sequence[Reference],
    ) -> Decision:
        decision = self._active.update(time_s, readings, applied, references)
        if self._active is self._backup and decision.status is not Status.BLIND:
            decision = Decision(decision.drives, Status.FALLBACK)
        self._calls += 1
        if self._calls >= LOOK_EVERY and readings and decision.status is not Status.BLIND:
            self._look(time_s, readings, decision.drives, references)
        return decision

    def take_over(self, time_s: float, zones: Sequence[Handover]) -> None:
        self._looked_at_s = -math.inf
        self._active.take_over(time_s, zones)

    def forecast(self) -> Sequence[Sequence[float]]:
        return self._active.forecast()

    def _look(
        self,
        time_s: float,
        readings: Sequence[Reading],
        drives: Sequence[float],
        references: Sequence[Reference],
    ) -> None:
        paused = time_s - self._looked_at_s > PAUSE * LOOK_EVERY * self.period_s
        self._calls, self._looked_at_s = 0, time_s
        pairs = zip(self._watches, references, strict=True)
        verdicts = [watch.trusts(reference.setpoint_c, paused) for watch, reference in pairs]
        deserving = self.primary if all(verdicts) else self._backup
        if deserving is not self._active:
            latest_c = latest_values(readings)
            zones = [
                Handover(latest_c[zone.name], drive, reference.setpoint_c)
                for zone, drive, reference in zip(
                    self.primary.zones, drives, references, strict=True
                )
                if zone.name in latest_c
            ]
            if len(zones) == len(drives):
                self._active = deserving
                deserving.take_over(time_s, zones)


class _Watch:
    """A disturbance that swings to and fro at a steady setpoint is the model's own error."""

    def __init__(self, law: ModelLaw, index: int, entry: ZoneEntry) -> None:
        self._state, self._place = law.estimator.state, law.system.disturbance.start + index
        zone, curve = law.zones[index], law.curves[index]
        span = effort_at(curve, zone.max_drive) - effort_at(curve, zone.min_drive)
        noise_c = entry.response.noise_c if entry.response else 0.0
        self._least_c = max(
            LEAST_SWING * span * abs(law.system.push[index, index]),
            NOISES * noise_c * math.sqrt(law.estimator.steady_variance[self._place, self._place]),
        )
        low_c, high_c = entry.trained_c or (-1e9, 1e9)
        reach_c = max(high_c - low_c, LEAST_REACH_C)
        self._low_c, self._high_c, self._jump_c = low_c - reach_c, high_c + reach_c, reach_c / 100
        self._mean_c = self._setpoint_c = self._swings = self._side = 0.0

    def trusts(self, setpoint_c: float, afresh: bool) -> bool:
        disturbance_c = self._state.item(self._place)
        if afresh:
            self._mean_c, self._swings = disturbance_c, 0.0
        if self._swings < MOST_SWINGS:
            off_c = disturbance_c - self._mean_c
            self._mean_c += off_c / MEAN_MEMORY
            jumped = abs(setpoint_c - self._setpoint_c) > self._jump_c
            self._swings *= 0.5 if jumped else 1 - 1 / SWING_MEMORY
            if abs(off_c) > self._least_c and off_c * self._side <= 0:
                self._side, self._swings = off_c, self._swings + 1
        self._setpoint_c = setpoint_c
        return self._swings < MOST_SWINGS and self._low_c <= setpoint_c <= self._high_c
