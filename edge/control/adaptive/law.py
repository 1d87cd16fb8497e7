"""The law "adaptive": predictive control of one zone, on the models that fit best so far."""

import math
from collections.abc import Sequence

import numpy as np

from edge.control.adaptive.bank import ModelBank
from edge.control.adaptive.drive import Modulation
from edge.control.adaptive.forecast import Forecast
from edge.control.adaptive.prior import NEW_JOB, Belief, commissioned_belief
from edge.control.adaptive.start import GentleStart
from edge.control.cycling import Cycling, Prospect
from edge.control.law import (
    PAUSE_PERIODS,
    Decision,
    Handover,
    Law,
    Reading,
    Reference,
    Status,
    Zone,
    usable_on,
)
from edge.model.manifest import Response

STEPS_IN_A_LAG = 20
"""A step then adds about 5 % to the lag."""
STEPS_SINCE_START = 30
"""A step is also at most this share of the time since a start, while the lag is in doubt."""
START_RESPONDS = 4
"""The gentle start may allow for the setpoint so far ahead, as it may take as long to end."""
HORIZON_STEPS = 1.5
"""The tracking horizon is at least this many steps. One would be deadbeat."""
HOLD_SIGMAS, HOLD_TIMES = 6.0, 100.0
"""It is holding once the reading has been so near the setpoint for so many time scales.

By then the slow masses have settled. A false model takes ten times as long to win.
"""


class Adaptive(Law):
    """It is called at the sensor's rate, and steps as often as the rig's lag needs."""

    def __init__(
        self,
        zone: Zone,
        period_s: float,
        response: Response | None = None,
        belief: Belief | None = None,
    ) -> None:
        """`response` is as commissioned, if the rig has been, and `belief` is from earlier use."""
        self.period_s, self.zone, self._response = period_s, zone, response
        commissioned = commissioned_belief(response, zone.full_drives) if response else None
        self._belief = belief or commissioned
        self._start_afresh()

    def _start_afresh(self) -> None:
        zone, response = self.zone, self._response
        self.bank = bank = ModelBank(zone, self.period_s, self._belief)
        timed = {switch.sign: switch for switch in zone.switches if switch.wears}
        fulls = bank.full_drives
        self._switches = {row: timed[full] for row, full in enumerate(fulls) if full in timed}
        """By row among the models' weights."""
        self._cycling = Cycling(zone)
        self._modulation = Modulation(bank, [full not in timed for full in fulls])
        self._starts = [
            GentleStart(bank, row, zone.respond_s)
            for row, full in enumerate(fulls)
            if response is None and full not in timed
        ]
        self._called_at_s = self._read_at_s = self._started_s = self._stepped_s = -math.inf
        self._latest_c = self._setpoint_c = math.nan
        self._drive = self._wanted = 0.0
        self._readings: list[Reading] = []
        self._given_s = bank.inputs(0.0)

    def update(
        self,
        time_s: float,
        readings: Sequence[Reading],
        applied: Sequence[float],
        references: Sequence[Reference],
    ) -> Decision:
        zone, reference, elapsed_s = self.zone, references[0], time_s - self._called_at_s
        if fresh := usable_on(zone.name, readings):
            _, self._read_at_s, self._latest_c = fresh[-1]
        blind = time_s - self._read_at_s > zone.timeout_s(self.period_s)
        if blind or not math.isfinite(reference.setpoint_c):
            self._called_at_s, self._drive = -math.inf, 0.0
            return Decision((0.0,), Status.BLIND)
        self._called_at_s = time_s
        if elapsed_s > PAUSE_PERIODS * self.period_s:
            self._restart(time_s, None)
        elif elapsed_s > 0:
            drive = applied[0] if math.isfinite(applied[0]) else self._drive
            self._given_s += elapsed_s * self.bank.inputs(drive)
            self._readings += fresh
        moved_c = abs(reference.setpoint_c - self._setpoint_c)
        if moved_c > NEW_JOB * self.bank.range_c:
            self.bank.expect_change()
        jumped = moved_c != 0 and not reference.ahead
        step_s = self._step_s(time_s)
        if jumped or math.isnan(moved_c) or time_s - self._stepped_s > step_s - self.period_s / 2:
            self._learn(time_s)
            self._wanted = self._decide(time_s, step_s, reference)
        if not math.isfinite(self._wanted + self.bank.rate):
            self._start_afresh()
            return Decision((0.0,), Status.SOLVE_FAILED)
        self._setpoint_c = reference.setpoint_c
        low, high = zone.drive_range(self._drive, self.period_s)
        self._drive = min(max(self._wanted, low), high)
        return Decision((self._drive,), Status.OK if fresh else Status.COASTING)

    def take_over(self, time_s: float, zones: Sequence[Handover]) -> None:
        self._latest_c, drive, _ = zones[0]
        self._called_at_s = self._read_at_s = time_s
        self._restart(time_s, drive)
        for start in self._starts:
            start.allow(drive)

    def _restart(self, time_s: float, steady_drive: float | None) -> None:
        self.bank.restart(time_s, self._latest_c, steady_drive)
        self._started_s = self._stepped_s = self._strayed_s = time_s
        self._drive, self._setpoint_c = steady_drive or 0.0, math.nan
        self._readings, self._given_s[:] = [], 0

    def _step_s(self, time_s: float) -> float:
        since_s = time_s - self._started_s
        return max(
            min(self.bank.lag_s / STEPS_IN_A_LAG, since_s / STEPS_SINCE_START), self.period_s
        )

    def _learn(self, time_s: float) -> None:
        if time_s > self._stepped_s:
            self.bank.predict(time_s, self._given_s / (time_s - self._stepped_s))
            if readings := self._readings:
                mean_c = sum(reading.value for reading in readings) / len(readings)
                mean_s = sum(reading.time_s for reading in readings) / len(readings)
                self.bank.correct(mean_c, time_s - mean_s, self._holding(time_s, mean_c))
        self._stepped_s, self._readings, self._given_s[:] = time_s, [], 0

    def _holding(self, time_s: float, reading_c: float) -> bool:
        if not abs(reading_c - self._setpoint_c) < HOLD_SIGMAS * self.bank.noise.std_c:
            self._strayed_s = time_s
        return time_s - self._strayed_s > HOLD_TIMES * self.bank.time_scale_s

    def _decide(self, time_s: float, step_s: float, reference: Reference) -> float:
        bank = self.bank
        models = bank.plausible_models()
        least_s = HORIZON_STEPS * step_s + bank.noise.resolving_time_s(bank.rate)
        forecast = Forecast(models, bank.history, time_s, least_s, self.zone, reference)
        modulated = len(self._switches) < len(bank.full_drives)
        drive = self._modulation.drive(models, forecast) if modulated else 0.0
        if self._switches:
            prospects = [forecast.prospect(models, *each) for each in self._switches.items()]
            drive = self._switch(prospects, step_s, drive)
        if self._starts:
            soon_s = np.array([START_RESPONDS * self.zone.respond_s])
            setpoint_c = reference.setpoints_at(time_s, soon_s).item()
            for start in self._starts:
                drive = start.limit(drive, step_s, self._latest_c, setpoint_c)
        return drive

    def _switch(self, prospects: Sequence[Prospect], step_s: float, drive: float) -> float:
        """The drive once relays and compressors have had their say. `drive` is the others'."""
        sign = self._cycling.direction(prospects, step_s, self.bank.noise.std_c, drive)
        timed = any(switch.sign == sign for switch in self._switches.values())
        return sign if timed else drive * abs(sign)
