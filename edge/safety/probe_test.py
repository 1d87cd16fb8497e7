"""Keep the drive safe while a zone's probe is in doubt, and settle the doubt by experiment.

A loose probe, an open door and a cold day look alike. But when the drive is cut, only an attached
probe's reading bends down: a loose one relaxes towards the room, which bends it up if at all.
A round of the test is a steady pulse of drive, and then a dip to none.
"""

import math
from collections.abc import Sequence

from edge.safety.bound import HARD_EFFORT, LEAST_GAIN, WANDER_C, Bound
from edge.safety.bursts import Bursts
from edge.safety.dip import Dip
from edge.safety.prior import LOAD_FACTOR
from edge.safety.probe_comparison import ProbeComparison
from edge.safety.rates import SLOWEST_SHARE
from edge.safety.side import Side
from edge.safety.still_reading import StillReading
from edge.safety.suspicion import Suspicion
from edge.safety.trip import frozen, no_effect

PULSE_LAGS, DIP_LAGS = 3.0, 4.5
"""In the first round: a lag to act and two to be measured, and a reserve for a longer lag."""
ROUNDS, MOST_DOUBLINGS = 3, 4
"""Each round is twice as long as the last. The third, or a later one, can latch the fault."""
MEMORY_ROUNDS = 6
"""An answer older than this no longer supports the next."""
STALL_ROUNDS = 2
"""A dip is due when hard effort has long brought no rise. Each answer doubles the next wait."""
FEWEST_REPORTS = 3
PULSE_EVIDENTS = 2.0
"""The first pulse is always allowed the effort to move the reading by this many evident changes."""
UNCONFIRMED_SHARE, UNCONFIRMED_ROUNDS = 1 / 2, 2
"""A dip is due once the bound is so much of the range above the reading, whatever the limit,
unless the present slope would confirm the probe within so many rounds."""


class ProbeTest:
    def __init__(self, sides: Sequence[Side], comparison: ProbeComparison) -> None:
        self.bounds = [Bound(side) for side in sides]
        self._driven = self.bounds[0]
        self._suspicion = Suspicion(comparison)
        self._still = StillReading()
        self._unanswered = self._stalls = 0
        self._last_answered = self._last_inverted = False
        self._last_dip: Dip | None = None
        self._overdrawn = False
        """Whether the least pulses have carried the bound so far out that no more may be given."""
        self._begin_round()

    @property
    def testing(self) -> bool:
        return self._suspicion.raised or self._dip is not None

    @property
    def dipping(self) -> bool:
        return self._dip is not None

    @property
    def warning(self) -> str | None:
        side = self._driven.side
        if self._suspicion.raised and side.most_effort:
            return f"The drive of the zone {side.table.name} is limited until its probe answers."
        if self._still.unexplained and not side.most_effort:
            return f"The sensor {self._probe} has not changed since the drive ended. Is it frozen?"
        return None

    def check(self, active: bool) -> None:
        """Call at each tick. While the rig is not `active`, only the bounds go on."""
        side = self._driven.side
        if not side.reports:
            return
        for bound in self.bounds:
            bound.advance(self._suspicion.raised)
        if not active:
            self._begin_round()
        if side.knot_s:
            self._watch()
            if self._still.is_frozen(self._driven, active, self.testing):
                raise frozen(self._probe, side.sign * side.lowest_c)
            if self._dip:
                self._judge(self._dip)
            elif active:
                self._time_pulse()

    def limit(self, drive: float) -> float:
        bound = next((each for each in self.bounds if each.side.sign * drive > 0), None)
        if self._dip or bound is None or not bound.coast_c < bound.side.limit_c:
            return 0.0
        side, suspicion = bound.side, self._suspicion
        ceiling_c = min(side.limit_c, suspicion.ceiling_c if bound is self._driven else math.inf)
        horizon_s = max(suspicion.raised * (self._round_s - self._pulse_s), side.lag_s / 2)
        effort = bound.allowed_effort(ceiling_c, horizon_s, self._suspicion.raised)
        most = abs(side.drive_for(min(max(effort, self._least_effort(bound)), 1.0)))
        self._limiting |= effort < 1 and (abs(drive) > most or bound.upper_c >= ceiling_c)
        if suspicion.raised and side.prior.exponent > 1:
            most = self._bursts.limit(bound, abs(drive), most)
        return math.copysign(min(abs(drive), most) * self._still.share, drive)

    @property
    def _probe(self) -> str:
        return self._suspicion.comparison.lowest(self._driven.side.sign)

    @property
    def _round_s(self) -> float:
        return PULSE_LAGS * self._driven.side.lag_s * 2**self._unanswered

    def _least_effort(self, bound: Bound) -> float:
        """A weaker pulse could go unanswered on a healthy rig, for its rate or its steady gain."""
        side, rounds = bound.side, self._unanswered
        rate = bound.rates.seen * 2 ** (rounds / 2) or bound.rates.upper / LOAD_FACTOR
        rate = max(rate, SLOWEST_SHARE * bound.rates.upper)
        by_rate = PULSE_EVIDENTS * side.evident_c / (rate * PULSE_LAGS * side.lag_s)
        by_gain = self._suspicion.raised * (1 + rounds) * side.evident_c / LEAST_GAIN / side.range_c
        return min(max(by_rate, by_gain ** (1 / side.prior.exponent)), 1.0)

    def _begin_round(self) -> None:
        self._dip: Dip | None = None
        self._pulse_s = self._pushed_s = self._limited_s = self._since_dip_s = 0.0
        self._limiting, self._bursts = False, Bursts()

    def _clear(self) -> None:
        self._suspicion.lift()
        self._unanswered, self._last_inverted = 0, False
        self._begin_round()

    def _watch(self) -> None:
        suspicion = self._suspicion
        for bound in self.bounds:
            bound.sink_if_too_slow_to_be_loose()
            if suspicion.watch_for_drop(bound):  # its onset would pass for an answer
                self._last_answered = False
                self._begin_round()
        for bound in self.bounds:
            if suspicion.dropped in (None, bound) and bound.has_risen(self.testing):
                for other in self.bounds:
                    other.share_certainty(bound)
                self._clear()
            elif not self.testing:
                bound.follow()
            elif suspicion.raised and not suspicion.dropped:
                bound.sink_with_reading()
        suspicion.watch(self._driven, self._round_s)

    def _time_pulse(self) -> None:
        """Any steady drive serves as the pulse. The dip follows once there is cause for one."""
        driven = max(self.bounds, key=lambda bound: bound.side.efforts.mean(2 * bound.side.lag_s))
        if driven is not self._driven and driven.side.most_effort:
            self._driven = driven
            self._suspicion.turn()
            self._begin_round()
        side, round_s = self._driven.side, self._round_s
        self._pulse_s = self._pulse_s + side.knot_s if side.most_effort else 0.0
        self._limited_s = max(self._limited_s + side.knot_s * (1 if self._limiting else -0.5), 0.0)
        self._limiting = False
        pushed = side.efforts.mean(side.lag_s) >= HARD_EFFORT
        self._stalls *= pushed or not side.at_setpoint
        self._pushed_s = self._pushed_s + side.knot_s if pushed else 0.0
        self._since_dip_s += side.knot_s
        self._last_answered &= self._since_dip_s < MEMORY_ROUNDS * round_s
        if self._pulse_s >= round_s and self._dip_is_due():
            effort = min(side.efforts.mean(round_s / 3, ago * round_s / 3) for ago in (0, 1))
            if effort >= self._least_effort(self._driven) / 2:
                self._overdrawn = self._driven.upper_c > side.limit_c + side.range_c / 10
                self._dip = self._last_dip = Dip(
                    self._driven, self._suspicion, round_s, self._unanswered, self._last_dip
                )

    def _dip_is_due(self) -> bool:
        bound, side, round_s = self._driven, self._driven.side, self._round_s
        limited = self._limited_s >= (round_s if bound.in_place else side.lag_s / 2)
        unconfirmed = bound.unconfirmed_c > UNCONFIRMED_SHARE * side.range_c
        stalled = min(self._pushed_s, bound.trusted_s) >= STALL_ROUNDS * round_s * 2**self._stalls
        rounds = UNCONFIRMED_ROUNDS if unconfirmed else MEMORY_ROUNDS
        slope = max(side.slope, side.readings.slope(round_s))  # one lag may span no digit
        will_confirm = rounds * round_s * slope > side.evident_c + WANDER_C
        return self._suspicion.raised or limited or ((unconfirmed or stalled) and not will_confirm)

    def _judge(self, dip: Dip) -> None:
        """A slight answer counts only if the next dip has one too."""
        side = self._driven.side
        dip.advance()
        long_enough = dip.bend.age_s >= max(self._round_s, DIP_LAGS * side.lag_s)
        covered = dip.credit_c >= self._driven.upper_c - self._driven.coast_c
        if dip.answered and covered and (dip.enough_alone or self._last_answered):
            self._accept(dip)
        elif long_enough and dip.bend.reports >= FEWEST_REPORTS:
            self._last_answered = dip.answered
            if dip.answered:
                self._driven.forgive(dip.credit_c)
            else:
                self._count_silence(dip)
            self._begin_round()

    def _count_silence(self, dip: Dip) -> None:
        """A heavy load, or one that ends in the dip, may hide an answer, and gets a round more."""
        side, suspicion, round_s = self._driven.side, self._suspicion, self._round_s
        suspicion.raised = True
        self._driven.distrust(plainly=dip.barren)
        self._unanswered = min(self._unanswered + 1, MOST_DOUBLINGS)
        still = side.unchanged_s > dip.bend.age_s + round_s
        if still and (side.noise.stopped or (self._unanswered > 1 and dip.would_move_a_digit)):
            raise frozen(self._probe, side.sign * side.lowest_c)
        silent = dip.telling and not dip.gaining
        plain = self._unanswered >= ROUNDS and silent and dip.quiet
        final = self._unanswered > ROUNDS and (silent or self._overdrawn)
        inverted, self._last_inverted = self._last_inverted and dip.inverted, dip.inverted
        if plain or final or inverted:
            raise no_effect(side.table.name, self._probe, side.sign > 0)

    def _accept(self, dip: Dip) -> None:
        certain = dip.ample and (self._last_answered or dip.beyond_weather)
        self._last_answered, self._stalls = True, min(self._stalls + 1, MOST_DOUBLINGS)
        for bound in self.bounds:
            if bound is self._driven:
                bound.trust_after_dip(
                    dip.effort, dip.bend.slope, dip.fall_c, dip.bend.age_s, certain
                )
            else:
                bound.trust(0.0)
        self._clear()
