"""PID with a filtered derivative on the reading, anti-windup and bumpless changes."""

import math
from collections.abc import Sequence

from edge.control.law import Decision, Handover, Law, Reading, Reference, Status, Zone, usable_on
from edge.model.manifest import PidGains

CLOSING_TIMES = 0.75
"""An error closes fast enough if its present slope would end it within this many integral times."""


class Pid(Law):
    """drive = kp·e + ki·∫e dt - kd·dT/dt, for one zone."""

    def __init__(self, zone: Zone, gains: PidGains, period_s: float) -> None:
        self.period_s = period_s
        self.gains = gains
        self._zone = zone
        self._timeout_s = zone.timeout_s(period_s)
        self._temperature_c = math.nan
        self._read_at_s = -math.inf
        self._called_at_s = -math.inf
        self._slope_c_per_s = 0.0
        self._error_c = 0.0
        self._integral = 0.0
        self._drive = 0.0
        self._limits = zone.min_drive, zone.max_drive

    def update(
        self,
        time_s: float,
        readings: Sequence[Reading],
        applied: Sequence[float],
        references: Sequence[Reference],
    ) -> Decision:
        elapsed_s = time_s - self._called_at_s
        self._called_at_s = time_s
        fresh = usable_on(self._zone.name, readings)
        for reading in fresh:
            self._observe(reading)
        blind = time_s - self._read_at_s > self._timeout_s
        if blind or not math.isfinite(references[0].setpoint_c):
            self._drive = 0.0
            return Decision((0.0,), Status.BLIND)

        last = applied[0] if math.isfinite(applied[0]) else self._drive
        within_drives = references[0].within_drives
        self._limits = within_drives(self._zone.min_drive), within_drives(self._zone.max_drive)
        low, high = map(within_drives, self._zone.drive_range(self._drive, self.period_s))
        self._error_c = _error_outside_band(self._temperature_c, references[0])
        if elapsed_s <= 2 * self.period_s:  # nothing is known about a pause, so it adds nothing
            self._integrate(elapsed_s, last - self._drive, low, high)
        self._drive = min(max(self._pd_terms() + self._integral, low), high)
        return Decision((self._drive,), Status.OK if fresh else Status.COASTING)

    def take_over(self, time_s: float, zones: Sequence[Handover]) -> None:
        temperature_c, drive, setpoint_c = zones[0]
        self._temperature_c, self._read_at_s = temperature_c, time_s
        self._called_at_s = time_s
        self._slope_c_per_s = 0.0
        self._error_c = setpoint_c - temperature_c
        self._drive = drive
        self._integral = drive - self._pd_terms()
        if self._saturated():
            self._integral = min(max(self._integral, self._zone.min_drive), self._zone.max_drive)

    def retune(self, gains: PidGains) -> None:
        """Change the gains, and shift the integral so that the drive does not jump."""
        before = self._pd_terms()
        self.gains = gains
        if not self._saturated():
            self._integral += before - self._pd_terms()

    def _saturated(self) -> bool:
        """Whether the drive is at the limit that the error pushes it towards."""
        low, high = self._limits
        return self._drive >= high if self._error_c > 0 else self._drive <= low

    def _pd_terms(self) -> float:
        return self.gains.kp * self._error_c - self.gains.kd * self._slope_c_per_s

    def _integrated_error_c(self) -> float:
        return self._error_c

    def _observe(self, reading: Reading) -> None:
        gap_s = reading.time_s - self._read_at_s
        if gap_s > self._timeout_s:
            self._slope_c_per_s = 0.0
        elif gap_s > 0:
            rise_c = reading.value - self._temperature_c
            filter_s = self.gains.filter_s
            self._slope_c_per_s = (filter_s * self._slope_c_per_s + rise_c) / (filter_s + gap_s)
        elif gap_s < 0:
            return
        self._temperature_c, self._read_at_s = reading.value, reading.time_s

    def _integrate(self, elapsed_s: float, tracking_error: float, low: float, high: float) -> None:
        """Anti-windup: clamp the step at the limits, and back-calculate with time constant kp/ki.

        `tracking_error` is the drive applied less the drive asked for.
        """
        kp, ki = self.gains.kp, self.gains.ki
        wanted = self._pd_terms() + self._integral
        step = ki * self._integrated_error_c() * elapsed_s
        step = min(max(step, min(low - wanted, 0.0)), max(high - wanted, 0.0))
        if kp > 0:
            step += tracking_error * min(elapsed_s * ki / kp, 1.0)
        floor = min(self._zone.min_drive, self._integral)
        ceiling = max(self._zone.max_drive, self._integral)
        self._integral = min(max(self._integral + step, floor), ceiling)


class ApproachingPid(Pid):
    """After saturation it integrates only while the error is not already closing fast enough.

    A plain PID leaves its limit at the edge of the proportional band, and then integrates the whole
    approach. Where little drive holds the setpoint, only an overshoot can undo that.
    """

    _approach_sign = 0.0
    """The error's sign, from saturation until the temperature arrives or turns back."""

    def _integrated_error_c(self) -> float:
        error_c, slope, gains = self._error_c, self._slope_c_per_s, self.gains
        if self._saturated():
            self._approach_sign = math.copysign(1, error_c)
        elif min(self._approach_sign * error_c, self._approach_sign * slope) <= 0:
            self._approach_sign = 0.0
        closing = CLOSING_TIMES * gains.kp * abs(slope) > gains.ki * abs(error_c)
        return 0.0 if self._approach_sign and closing else error_c


def _error_outside_band(temperature_c: float, reference: Reference) -> float:
    error_c = reference.setpoint_c - temperature_c
    return math.copysign(max(abs(error_c) - reference.band_c, 0.0), error_c)
