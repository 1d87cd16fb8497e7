"""Hand control to a detuned PID while the model is not valid. See "Fallback" in docs/theory.md."""

import math
from collections.abc import Sequence

from edge.control.actuator import effort_at
from edge.control.law import Decision, Handover, Law, Reading, Reference, Status, latest_values
from edge.control.model_law import ModelLaw
from edge.durations import DAY_S
from edge.model.manifest import ZoneEntry

CHECK_PERIODS = 4
MEAN_CHECKS = 6
"""The time constant, in checks, of the disturbance's moving average."""
MIN_AMPLITUDE = 0.06
"""The least excursion from that average that counts, as a share of the actuator's span."""
NOISE_SIGMAS = 3
"""An excursion must also exceed this many standard deviations of the estimate's error."""
MAX_REVERSALS = 7
REVERSAL_CHECKS = 150
"""The time constant, in checks, with which reversals are forgotten.

It is a day at most, since the sun and the occupants reverse a building's load each day.
"""
PAUSE_CHECKS = 25
"""A gap of this many checks means that control was off, and resets the count."""
MIN_EXTRAPOLATION_C = 10.0
"""The model is used this far outside its trained range, or by the range's width if that is more."""


class WithFallback(Law):
    """After an oscillation the PID stays in control until a pause, such as switching off and on.

    After a setpoint outside the model's range, the model returns when the setpoint does.
    """

    def __init__(self, primary: ModelLaw, backup: Law, entries: Sequence[ZoneEntry]) -> None:
        self.period_s = primary.period_s
        self.primary = primary
        self._backup = backup
        self._active: Law = primary
        self._monitors = [
            _ModelMonitor(primary, index, entry) for index, entry in enumerate(entries)
        ]
        self._calls = 0
        self._checked_at_s = -math.inf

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
        if self._calls >= CHECK_PERIODS and readings and decision.status is not Status.BLIND:
            self._check(time_s, readings, decision.drives, references)
        return decision

    def take_over(self, time_s: float, zones: Sequence[Handover]) -> None:
        self._checked_at_s = -math.inf
        self._active.take_over(time_s, zones)

    def inherit(self, predecessor: Law) -> None:
        if isinstance(predecessor, WithFallback):
            self.primary.inherit(predecessor.primary)

    def forecast(self) -> Sequence[Sequence[float]]:
        return self._active.forecast()

    def _check(
        self,
        time_s: float,
        readings: Sequence[Reading],
        drives: Sequence[float],
        references: Sequence[Reference],
    ) -> None:
        paused = time_s - self._checked_at_s > PAUSE_CHECKS * CHECK_PERIODS * self.period_s
        self._calls, self._checked_at_s = 0, time_s
        pairs = zip(self._monitors, references, strict=True)
        valid = [monitor.check(reference, paused) for monitor, reference in pairs]
        chosen = self.primary if all(valid) else self._backup
        if chosen is not self._active:
            latest_c = latest_values(readings)
            zones = [
                Handover(latest_c[zone.name], drive, reference.setpoint_c)
                for zone, drive, reference in zip(
                    self.primary.zones, drives, references, strict=True
                )
                if zone.name in latest_c
            ]
            if len(zones) == len(drives):
                self._active = chosen
                chosen.take_over(time_s, zones)


class _ModelMonitor:
    """Counts reversals of one zone's estimated disturbance about its moving average.

    A real load seldom alternates, so repeated reversals at a steady setpoint are taken as model
    error.
    """

    def __init__(self, law: ModelLaw, index: int, entry: ZoneEntry) -> None:
        self._estimator, self._zone = law.estimator, index
        row = law.system.disturbance.start + index
        zone, curve = law.zones[index], law.curves[index]
        span = effort_at(curve, zone.max_drive) - effort_at(curve, zone.min_drive)
        noise_c = entry.response.noise_c if entry.response else 0.0
        self._threshold_c = max(
            MIN_AMPLITUDE * span * abs(law.system.input_gain[index, index]),
            NOISE_SIGMAS * noise_c * math.sqrt(law.estimator.steady_covariance[row, row]),
        )
        low_c, high_c = entry.trained_c or (-1e9, 1e9)
        margin_c = max(high_c - low_c, MIN_EXTRAPOLATION_C)
        self._low_c, self._high_c, self._jump_c = (
            low_c - margin_c,
            high_c + margin_c,
            margin_c / 100,
        )
        self._forgetting = min(max(1 / REVERSAL_CHECKS, CHECK_PERIODS * law.period_s / DAY_S), 1)
        self._mean_c = self._setpoint_c = self._reversals = self._last_excursion_c = 0.0

    def check(self, reference: Reference, reset: bool) -> bool:
        """Update the count, and say whether the model is valid for this reference.

        Within comfort bounds nothing is counted, since the drive is meant to come and go.
        """
        disturbance_c = self._estimator.disturbance_c(self._zone)
        low_c = high_c = setpoint_c = reference.setpoint_c
        if reference.comfort:
            _, low_c, high_c = reference.comfort[0]
        if reset or reference.comfort:
            self._mean_c, self._reversals = disturbance_c, 0.0
        if self._reversals < MAX_REVERSALS:
            excursion_c = disturbance_c - self._mean_c
            self._mean_c += excursion_c / MEAN_CHECKS
            jumped = abs(setpoint_c - self._setpoint_c) > self._jump_c
            self._reversals *= 0.5 if jumped else 1 - self._forgetting
            if abs(excursion_c) > self._threshold_c and excursion_c * self._last_excursion_c <= 0:
                self._last_excursion_c, self._reversals = excursion_c, self._reversals + 1
        self._setpoint_c = setpoint_c
        return self._reversals < MAX_REVERSALS and self._low_c <= high_c and low_c <= self._high_c
