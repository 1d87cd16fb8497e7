"""Let a model's law control while the model deserves it, and PID otherwise."""

import math
from collections.abc import Sequence

import numpy as np

from edge.control.actuator import effort_at
from edge.control.law import Decision, Handover, Law, Reading, Reference, Status, usable
from edge.control.model_law import ModelLaw

WATCH_EVERY = 4
"""Periods between two looks at the model."""
MEMORY = 25
"""In looks."""
RESTLESS = 0.3
"""Of the actuator's span. A disturbance that keeps swinging this far is the model's own error."""
LEAST_REACH_C = 10.0


class WithFallback(Law):
    """A model that has proved poor stays out until the next `take_over` or pause."""

    def __init__(
        self, primary: ModelLaw, backup: Law, trained_c: Sequence[tuple[float, float]]
    ) -> None:
        self.period_s = primary.period_s
        self.primary = primary
        self._backup = backup
        self._active: Law = primary
        reaches_c = [max(high - low, LEAST_REACH_C) for low, high in trained_c]
        self._ranges_c = [(a - r, b + r) for (a, b), r in zip(trained_c, reaches_c, strict=True)]
        self._spans_c = np.abs(primary.system.push.diagonal()) * [
            effort_at(curve, zone.max_drive) - effort_at(curve, zone.min_drive)
            for zone, curve in zip(primary.zones, primary.curves, strict=True)
        ]
        self._calls = 0
        self._looked_at_s = -math.inf
        self._forget()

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
        if self._calls >= WATCH_EVERY:
            self._look(time_s, readings, decision.drives, references)
        return decision

    def take_over(self, time_s: float, zones: Sequence[Handover]) -> None:
        self._forget()
        self._active.take_over(time_s, zones)

    def forecast(self) -> Sequence[Sequence[float]]:
        return self._active.forecast()

    def _forget(self) -> None:
        self._means = [math.nan] * len(self._ranges_c)
        self._variance = 0.0

    def _look(
        self,
        time_s: float,
        readings: Sequence[Reading],
        drives: Sequence[float],
        references: Sequence[Reference],
    ) -> None:
        latest_c = {reading.channel: reading.value for reading in readings if usable(reading)}
        zones = [
            Handover(latest_c.get(zone.name, math.nan), drive, reference.setpoint_c)
            for zone, drive, reference in zip(self.primary.zones, drives, references, strict=True)
        ]
        if not all(math.isfinite(sum(zone)) for zone in zones):
            return
        if time_s - self._looked_at_s > MEMORY * WATCH_EVERY * self.period_s:
            self._forget()
        self._calls, self._looked_at_s = 0, time_s
        if self._active is self.primary:
            self._watch_disturbance()
        pairs = zip(zones, self._ranges_c, strict=True)
        known = all(low <= zone.setpoint_c <= high for zone, (low, high) in pairs)
        deserving = self.primary if known and self._variance < RESTLESS**2 else self._backup
        if deserving is not self._active:
            self._active = deserving
            deserving.take_over(time_s, zones)

    def _watch_disturbance(self) -> None:
        disturbance = self.primary.estimator.state[self.primary.system.disturbance]
        swing = 0.0
        for index, share in enumerate((disturbance / self._spans_c).tolist()):
            mean = share if math.isnan(self._means[index]) else self._means[index]
            self._means[index] = mean + 4 * (share - mean) / MEMORY
            swing = max(swing, min(abs(share - mean), 2 * RESTLESS))
        self._variance += (swing**2 - self._variance) / MEMORY
