"""Say whether a law's model or the adaptive law is in charge, and why.

See "Who is in charge" in docs/laws.md.
"""

import math
from collections.abc import Sequence
from enum import StrEnum

from edge.control.adaptive.zones import AdaptiveZones
from edge.control.hunting import HuntingWatch
from edge.control.law import (
    PAUSE_PERIODS,
    Decision,
    Handover,
    Law,
    Reading,
    Reference,
    Status,
    Verdict,
    latest_values,
)
from edge.control.model_law import ModelLaw
from edge.control.plan import Plan
from edge.model.manifest import ZoneEntry

CHECK_PERIODS = 4
LONGEST_PERIOD = 0.4
"""Of the lag. A period adds about its own length to the loop's dead time, by averaging and hold."""
MIN_EXTRAPOLATION_C = 10.0
"""The model is used this far outside its trained range, or by the range's width if that is more."""
OTHER_LOAD, OTHER_RIG = 1.7, 6.0
"""A rate that is off by the first factor is another load, and by the second another rig."""


class Reason(StrEnum):
    """Why the adaptive law is in charge."""

    SLOW = "the model's period is too long for feedback"
    """Only the MPC can plan for least cost, though."""
    UNTRAINED = "the setpoint is far from where the model was trained"
    """The model returns when it does."""
    UNLIKE = "the rig moves far faster or slower than its model"
    """This lasts until a pause, as the next two do."""
    HUNTING = "the loop cycled under the model"
    FAILED = "the model's law found no drive, several times in a row"


class Arbiter(Law):
    """Its period is that of the law in charge, so read it anew after each call."""

    def __init__(
        self,
        primary: ModelLaw,
        adaptive: AdaptiveZones,
        entries: Sequence[ZoneEntry],
        prefers_quick: bool = False,
    ) -> None:
        """Unless it `prefers_quick` feedback, a model keeps the rig whatever its period."""
        self.primary, self._adaptive = primary, adaptive
        lag_s = min((each.response.lag_s for each in entries if each.response), default=math.inf)
        longest_s = max(LONGEST_PERIOD * lag_s, 2 * adaptive.period_s)
        self._slow = prefers_quick and primary.period_s > longest_s
        self._ranges_c = [_usable_range_c(entry) for entry in entries]
        self._check_s = CHECK_PERIODS * primary.period_s
        self._watches = [
            HuntingWatch(primary, zone, entry.response, self._check_s)
            for zone, entry in enumerate(entries)
        ]
        self._due_s, self._failures = -math.inf, 0
        self._put_in_charge(None)

    def update(
        self,
        time_s: float,
        readings: Sequence[Reading],
        applied: Sequence[float],
        references: Sequence[Reference],
    ) -> Decision:
        if time_s >= self._due_s:
            self._arbitrate(time_s, readings, applied, references)
        decision = self._active.update(time_s, readings, applied, references)
        if self._active is self.primary:
            self._failures = self._failures + 1 if decision.status is Status.SOLVE_FAILED else 0
        if self.verdict.reason in (None, Reason.SLOW) or decision.status is Status.BLIND:
            return decision
        return Decision(decision.drives, Status.FALLBACK)

    def take_over(self, time_s: float, zones: Sequence[Handover]) -> None:
        self._due_s = -math.inf
        for law in self.primary, self._adaptive:
            law.take_over(time_s, zones)

    def inherit(self, predecessor: Law) -> None:
        if isinstance(predecessor, Arbiter):
            self.primary.inherit(predecessor.primary)

    def forecast(self) -> Sequence[Sequence[float]]:
        return self._active.forecast()

    def plan(self) -> Plan | None:
        return self._active.plan()

    def _arbitrate(
        self,
        time_s: float,
        readings: Sequence[Reading],
        applied: Sequence[float],
        references: Sequence[Reference],
    ) -> None:
        """A running law hands over without a bump, so only once each zone has been read."""
        paused = time_s - self._due_s > PAUSE_PERIODS * self._check_s
        self._due_s = time_s + self._check_s - self.period_s / 2
        pairs = zip(self._watches, references, strict=True)
        hunting = [watch.check(reference, paused) for watch, reference in pairs]
        if paused:
            self._failures = 0
            if self.verdict.reason is Reason.UNLIKE:
                self.primary.rate.reset()
        reason = Reason.HUNTING if any(hunting) else self._reason_for(references)
        if paused or bool(reason) == bool(self.verdict.reason):
            self._put_in_charge(reason)
            return
        self._heard_c |= latest_values(readings)
        latest_c, zones = self._heard_c, self.primary.zones
        if all(zone.name in latest_c for zone in zones) and math.isfinite(sum(applied)):
            self._put_in_charge(reason)
            standing = zip(zones, applied, references, strict=True)
            handovers = [Handover(latest_c[z.name], u, aim.setpoint_c) for z, u, aim in standing]
            self._active.take_over(time_s - self.period_s, handovers)
        else:
            self._due_s = time_s

    def _reason_for(self, references: Sequence[Reference]) -> Reason | None:
        if self._failures >= CHECK_PERIODS:
            return Reason.FAILED
        if self._misfit > OTHER_RIG:
            return Reason.UNLIKE
        for (least_c, most_c), aim in zip(self._ranges_c, references, strict=True):
            low_c, high_c = aim.comfort[0][1:] if aim.comfort else (aim.setpoint_c,) * 2
            if high_c < least_c or low_c > most_c:
                return Reason.UNTRAINED
        return Reason.SLOW if self._slow and not any(aim.comfort for aim in references) else None

    @property
    def _misfit(self) -> float:
        rates = self.primary.rate.rates.tolist()
        return float(max(max(rates), 1 / min(rates)))

    def _put_in_charge(self, reason: Reason | None) -> None:
        self.verdict = Verdict(reason, self._misfit > OTHER_LOAD or reason is Reason.HUNTING)
        self._active: Law = self._adaptive if reason else self.primary
        self.period_s = self._active.period_s
        self._heard_c: dict[str, float] = {}
        """The readings since a handover fell due. Wireless nodes do not report together."""


def _usable_range_c(entry: ZoneEntry) -> tuple[float, float]:
    low_c, high_c = entry.trained_c or (-math.inf, math.inf)
    margin_c = max(high_c - low_c, MIN_EXTRAPOLATION_C)
    return low_c - margin_c, high_c + margin_c
