"""Commissioning's excitation: a baseline, a pulse test, then random steps within the limits.

It has no model. It bounds each step by the lag and the heating rate that it has measured so far.
"""

import itertools
import math
import random
import statistics
from collections.abc import Generator, Sequence

from edge.control.law import Decision, Law, Reading, Reference, Status, Zone, usable_on

PULSE_LEVELS = 0.15, 0.35, 0.7, 1.0
"""Shares of full drive, each about twice the last, tried in turn until the reading moves."""
TARGETS = 0.2, 1.0, 0.6, 0.85, 0.15, 0.5
"""The temperatures that a round visits, as shares of the working range. Each half spans it."""
MIN_SEGMENTS = 4
MAX_SEGMENTS = 30
"""Bounds on the number of levels held for each target."""
ARRIVAL_BAND = 0.07
"""A target is reached within this share of the working range."""
RANGE_USED = 0.85
"""The working range, as a share of the way from rest to each limit."""
LAG_MARGIN = 1.5
"""The safety factor on the measured lag, in predicting where the temperature will go."""
MAX_DRIFT = 0.005
"""The rig is at rest once a baseline drifts by less than this share of the allowed range."""
MAX_BASELINES = 40
DETECTION_SIGMAS = 5
"""A rise is detectable above this many standard deviations of the noise."""
DETECTION_STEPS = 2.5
"""And above this many steps of the sensor, since flicker about one level spans two."""
LONGEST_HOLD = 3
"""A level is held for a uniformly random time, from one unit to this many.

The unit is the lag, or if longer the time in which full drive would cross `SHORTEST_CROSSING`.
"""
SHORTEST_CROSSING = 0.1
"""Of the working range. Shorter holds would leave a heavy, quick rig where it started."""
TOWARDS_TARGET = 0.9
"""The probability that a level leads towards the target, and `TOWARDS_ON_ARRIVAL` once there."""
TOWARDS_ON_ARRIVAL = 0.7
LEVEL_GROWTH = 1.6
"""A level is at most this many times the largest so far, plus 0.1, as power may be nonlinear."""
BASELINE_PARTS = 3
"""A baseline lasts `respond_s` over this, and at least `MIN_BASELINE` samples."""
MIN_BASELINE = 12
MIN_DETECTABLE = 0.005
"""The least rise that counts as detected, as a share of the working range."""
PULSE_RISE = 3
"""The pulse goes on until the rise is this many times the detectable one."""
COAST_TIME = 1.5
"""How long the coast after the pulse is watched, over the time that detection took."""
FILTER_PARTS = 4
"""The reading's filter has a time constant of the lag over this."""
DRIVE_FILTER = 6
"""The drive's filter is this many times slower, so that it lags about as the slope does."""
LEAST_STEP = 0.2
"""A step's share of the safe one is drawn from this to `GREATEST_STEP`, and clipped to 1."""
GREATEST_STEP = 1.3
MIN_RATE_STEP = 0.15
"""A smaller change of drive does not update the heating rate, which is divided by it."""

Script = Generator[float, None, None]
"""Yields a drive, and resumes a period later with the reading and its slope up to date."""


class Refusal(Exception):
    """Commissioning cannot go on, for the reason given."""


class Excitation(Law):
    """`update` raises `Refusal` for a rig that answers the wrong way, or not at all."""

    def __init__(self, zone: Zone, period_s: float, seed: int = 0) -> None:
        self.period_s = period_s
        self.rounds = 0.0
        """Progress, in passes through `TARGETS`. It repeats them until it is stopped."""
        self.rest_c: float | None = None
        """Where the rig stood at the start. Set this and `rounds` to carry on an earlier run."""
        self.lag_s = zone.respond_s / 8
        self.resolution_c = zone.step_c
        """The least error that the sensor could show: its step, or twice its noise."""
        self._zone = zone
        self._random = random.Random(seed)
        self._time_s = self._reading_c = self._filtered_c = self._twice_filtered_c = math.nan
        self._recent_drive = 0.0
        self._rate_c_per_s = 0.0
        """The largest change of slope that has been seen for a unit of drive."""
        self._max_level_tried = 0.0
        self._script = self._run()

    def update(
        self,
        time_s: float,
        readings: Sequence[Reading],
        applied: Sequence[float],
        references: Sequence[Reference],
    ) -> Decision:
        fresh_c = [reading.value for reading in usable_on(self._zone.name, readings)]
        self._time_s = time_s
        self._reading_c = statistics.fmean(fresh_c) if fresh_c else self._reading_c
        if math.isnan(self._reading_c):
            return Decision((0.0,), Status.BLIND)
        if math.isnan(self._filtered_c):
            self._filtered_c = self._twice_filtered_c = self._reading_c
        share = self.period_s / (self._smoothing_s + self.period_s)
        self._filtered_c += share * (self._reading_c - self._filtered_c)
        self._twice_filtered_c += share * (self._filtered_c - self._twice_filtered_c)
        self._recent_drive += (applied[0] - self._recent_drive) * share / DRIVE_FILTER
        return Decision((next(self._script),), Status.OK if fresh_c else Status.COASTING)

    @property
    def _smoothing_s(self) -> float:
        return max(self.lag_s / FILTER_PARTS, self.period_s)

    @property
    def _slope(self) -> float:
        return (self._filtered_c - self._twice_filtered_c) / self._smoothing_s

    def _run(self) -> Script:
        zone = self._zone
        noise_c, drift_c_per_s = yield from self._measure_baseline()
        self.resolution_c = max(self._zone.step_c, 2 * noise_c)
        start_c = self.rest_c = self._filtered_c if self.rest_c is None else self.rest_c
        top_c = start_c + RANGE_USED * max(zone.max_c - start_c, 0) * (zone.max_drive > 0)
        bottom_c = start_c - RANGE_USED * max(start_c - zone.min_c, 0) * (zone.min_drive < 0)
        detectable_c = max(
            DETECTION_SIGMAS * noise_c,
            DETECTION_STEPS * self._zone.step_c,
            MIN_DETECTABLE * (top_c - bottom_c),
        )
        if top_c - bottom_c < 6 * detectable_c:
            raise Refusal(
                f"At {start_c:.1f} °C there is no room between the limits to try the drive. "
                "Let the rig come to rest, or widen min_c and max_c."
            )
        above_c, below_c = top_c - self._filtered_c, self._filtered_c - bottom_c
        heats = not zone.min_drive or (zone.max_drive > 0 and above_c >= below_c / 2)
        full, headroom_c = (zone.max_drive, above_c) if heats else (zone.min_drive, below_c)
        yield from self._pulse_test(full, headroom_c, detectable_c, drift_c_per_s)
        for visit in itertools.count(round(self.rounds * len(TARGETS))):
            target_c = bottom_c + TARGETS[visit % len(TARGETS)] * (top_c - bottom_c)
            yield from self._visit(target_c, bottom_c, top_c)
            self.rounds = (visit + 1) / len(TARGETS)

    def _measure_baseline(self) -> Generator[float, None, tuple[float, float]]:
        """The noise and the drift with the drive off, measured again until the rig is at rest."""
        max_drift_c = MAX_DRIFT * (self._zone.max_c - self._zone.min_c)
        for _ in range(MAX_BASELINES):
            samples_c = []
            for _ in range(
                max(round(self._zone.respond_s / BASELINE_PARTS / self.period_s), MIN_BASELINE)
            ):
                samples_c.append(self._reading_c)
                yield 0.0
            slope, level = statistics.linear_regression(range(len(samples_c)), samples_c)
            noise_c = statistics.pstdev([c - level - slope * k for k, c in enumerate(samples_c)])
            drifted_c = abs(slope) * len(samples_c) - 3 * noise_c - self._zone.step_c
            if drifted_c < max_drift_c:
                break
        return noise_c, (drifted_c > 0) * slope / self.period_s

    def _pulse_test(
        self, full: float, headroom_c: float, detectable_c: float, drift_c_per_s: float
    ) -> Script:
        """Raise the drive until a rise is detected, then cut it, to find the lag and the rate."""
        sign = math.copysign(1, full)
        start_c, start_s = self._filtered_c, self._time_s

        def rise_c() -> float:
            return sign * (self._reading_c - start_c)

        def drifted_c() -> float:
            return sign * drift_c_per_s * (self._time_s - start_s)

        for level in PULSE_LEVELS:
            began_s, start_c, start_s = self._time_s, self._filtered_c, self._time_s
            while self._time_s - began_s < self._zone.respond_s and rise_c() < detectable_c + max(
                drifted_c(), 0
            ):
                if rise_c() < min(drifted_c(), 0) - 3 * detectable_c:
                    raise Refusal(
                        f"A small pulse meant to {'heat' if sign > 0 else 'cool'} moved the "
                        "temperature the other way. Swap the Peltier's leads, or correct the "
                        "output's `action` or pins."
                    )
                yield level * full
            if rise_c() >= detectable_c:
                break
        else:
            raise Refusal(
                f"Full drive did not move the temperature in {self._zone.respond_s:g} s. Check the "
                "supply, the wiring and the probe's contact, or raise respond_s for a slow rig."
            )
        detected_s, detected_c = self._time_s, rise_c()
        enough_c, until_s = (
            max(PULSE_RISE * detectable_c, headroom_c / 20),
            detected_s + 2 * (detected_s - began_s),
        )
        while self._time_s == detected_s or (rise_c() < enough_c and self._time_s < until_s):
            yield level * full
        cut_s, cut_c = self._time_s, max(rise_c(), detected_c)  # the weather may take a rise back
        slope = max((cut_c - detected_c) / (cut_s - detected_s), cut_c / (cut_s - began_s))
        peak_c = cut_c
        while self._time_s < cut_s + (detected_s - began_s) * COAST_TIME:
            peak_c = max(peak_c, rise_c())
            yield 0.0
        dead_time_s = cut_s - began_s - cut_c / slope
        coast_s = min((peak_c - cut_c) / slope, detected_s - began_s)
        self.lag_s = max(dead_time_s, coast_s, 3 * self.period_s, (detected_s - began_s) / 4)
        self._twice_filtered_c = self._filtered_c
        self._rate_c_per_s, self._max_level_tried = slope / abs(level * full), level

    def _visit(self, target_c: float, bottom_c: float, top_c: float) -> Script:
        """Hold random levels for random times, mostly ones that lead towards `target_c`."""
        from_below, arrived = self._filtered_c < target_c, False
        nearest_c, progressed_at = math.inf, 0
        for count in range(1, MAX_SEGMENTS):
            low, steady, high = self._safe_drives(bottom_c, top_c)
            towards = (self._filtered_c < target_c) == (
                self._random.random() < (TOWARDS_ON_ARRIVAL if arrived else TOWARDS_TARGET)
            )
            level = steady + ((high if towards else low) - steady) * min(
                self._random.uniform(LEAST_STEP, GREATEST_STEP), 1
            )
            unit_s = max(self.lag_s, SHORTEST_CROSSING * (top_c - bottom_c) / self._rate_c_per_s)
            yield from self._hold(
                level, self._random.uniform(1, LONGEST_HOLD) * unit_s, bottom_c, top_c
            )
            away_c = abs(self._filtered_c - target_c)
            if away_c < nearest_c - ARRIVAL_BAND * (top_c - bottom_c) / 3:
                nearest_c, progressed_at = away_c, count
            passed = from_below != (self._filtered_c < target_c)
            arrived = arrived or passed or away_c < ARRIVAL_BAND * (top_c - bottom_c)
            if count >= MIN_SEGMENTS and (arrived or count - progressed_at >= MIN_SEGMENTS):
                return

    def _safe_drives(self, bottom_c: float, top_c: float) -> tuple[float, float, float]:
        """The lowest, the steady and the highest drive.

        Held for `LAG_MARGIN` lags at the measured rate, either end just reaches the edge of the
        range.
        """
        zone, rate = self._zone, self._rate_c_per_s
        allowed = min(LEVEL_GROWTH * self._max_level_tried + 0.1, 1.0)
        least, most = allowed * zone.min_drive, allowed * zone.max_drive
        steady = min(max(self._recent_drive - self._slope / rate, least), most)
        predicted_c, rise_per_drive_c = self._predicted_c(), LAG_MARGIN * rate * self.lag_s
        low = steady - max(predicted_c - bottom_c, 0) / rise_per_drive_c if zone.min_drive else 0.0
        high = steady + max(top_c - predicted_c, 0) / rise_per_drive_c if zone.max_drive else 0.0
        return max(low, least), steady, min(high, most)

    def _predicted_c(self) -> float:
        """The filtered reading, extrapolated over the lag and the filter's own delay."""
        return self._filtered_c + self._slope * (LAG_MARGIN * self.lag_s + self._smoothing_s)

    def _hold(self, level: float, for_s: float, bottom_c: float, top_c: float) -> Script:
        """Hold a level, or cut it for one lag if the temperature is about to leave the range."""
        zone, end_s = self._zone, self._time_s + for_s
        change, slope = level - self._recent_drive, self._slope
        while self._time_s < end_s:
            ends_c = self._predicted_c(), self._reading_c
            if (level > 0 and max(ends_c) > top_c) or (level < 0 and min(ends_c) < bottom_c):
                level, end_s = 0.0, self._time_s + self.lag_s
            yield level
            if level and abs(change) > MIN_RATE_STEP:
                self._rate_c_per_s = max(self._rate_c_per_s, (self._slope - slope) / change)
        if level:
            self._max_level_tried = max(
                self._max_level_tried, level / (zone.max_drive if level > 0 else zone.min_drive)
            )
