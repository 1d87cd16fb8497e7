"""Limit a zone's drive by its bound, and test its probe until each doubt has ended."""

import random
from collections.abc import Sequence

from edge.safety.probe.challenge import SLOTS, Challenge
from edge.safety.probe.direction import Direction
from edge.safety.probe.facts import GUST_C, Policy
from edge.safety.probe.trust import Trust
from edge.safety.probe_comparison import ProbeComparison
from edge.safety.side import Side
from edge.safety.trip import frozen, no_effect

FUTILE_RESPONDS, MILD_FUTILE_RESPONDS = 3.0, 1.5
"""A test is due after so much futile drive, and four times as much after each answer."""
TEST_AT = 0.4
"""The share of the headroom that the bound's lead may take before a test, which has the rest."""
SLOT_LAGS, ROUNDS = 0.6, 3
"""The first round's slots. Each later round's are twice as long."""
ODDS, STAKE_C = 5e3, 12.0
"""An answer's odds while the bound leads by no more than the stake. A loose probe reaches odds of x
in about 30/x of the tests."""
HINT_ODDS = 300.0
IDLE = 0.01
"""A law that asks for less leaves nothing to test with, and nothing to fear."""


class ProbeGuard:
    def __init__(
        self,
        directions: Sequence[Direction],
        comparison: ProbeComparison,
        neighbours: list[Side],
        chance: random.Random,
    ) -> None:
        self.directions, self._side = directions, directions[0].side
        self.trust = Trust(directions, neighbours)
        self._comparison, self._chance = comparison, chance
        self._challenge: Challenge | None = None
        self._unanswered = self._answers = 0
        """Rounds of this doubt, and tests that were answered while the drive stayed futile."""
        self._unseen_c = 0.0
        """How far the drive since the last evidence would have moved the lightest load."""
        self._limited_s = 0.0
        """How much longer to warn that the bound has cut the drive."""

    @property
    def testing(self) -> bool:
        return self._challenge is not None and not self._challenge.waited_s

    @property
    def in_doubt(self) -> bool:
        """Also between the rounds of a test, which wait while no drive is wanted."""
        return self._challenge is not None or self._unanswered > 0

    @property
    def warning(self) -> str | None:
        if not (self._challenge or self._limited_s > 0):
            return None
        return f"The drive of the zone {self._side.table.name} is limited until its probe answers."

    def check(self, active: bool, on: bool) -> None:
        """Call at each tick. While the zone is not `active` a test waits, and the bound goes on."""
        side = self._side
        if not side.reports:
            return
        self._limited_s -= side.elapsed_s
        for each in self.directions:
            each.bound.advance()
            self._unseen_c += each.bound.rate * each.side.effort * side.elapsed_s
            if side.knot_s:
                each.count_futility()
                if each.side.most_effort and (each.bound.fallen or each.holds):
                    self._answers = 0
        if self.trust.weigh(self._challenge, doubted=self._unanswered > 0):
            self._end_doubt()
        if not on:
            self._challenge = None
            self.trust.end_job()
        if active and side.elapsed_s:
            self._test(max(self.directions, key=lambda each: each.asked))

    def limit(self, drive: float, may_test: bool) -> float:
        for each in self.directions:
            each.ask(drive)
        if may_test and (challenge := self._challenge):
            drive = challenge.effort * challenge.side.full_drive
        for each in self.directions:
            side = each.side
            most = self._most(each, max(2 * side.elapsed_s, side.min_on_s, 1e-3))
            if side.effort_of(drive) > most:
                drive, self._limited_s = most * side.full_drive, side.lag_s
        return drive

    def _most(self, each: Direction, over_s: float) -> float:
        """The greatest effort that may be given for so long."""
        if each.policy is Policy.BOUNDED and each.side.reports:
            return each.bound.most(self._ceiling_c(each), over_s)
        return float("inf")

    def _ceiling_c(self, each: Direction) -> float:
        """What the bound must stay under: the limit, or less while two probes disagree.

        A guessed rate may be far too high. So with one, the start of a bend buys room to finish it.
        """
        side, comparison = each.side, self._comparison
        if comparison.unexplained and side.setpoint_c is not None:
            return min(side.limit_c, side.setpoint_c + 3 * comparison.tolerance_c)
        if side.table.fastest_c_per_min or each.bound.fallen:
            return side.limit_c
        bend_c = max(min(each.climb.peak_c - side.evident_c, GUST_C), 0.0)
        return side.limit_c + side.table.range_c * bend_c / GUST_C

    def _end_doubt(self) -> None:
        self._challenge, self._unanswered, self._unseen_c = None, 0, 0.0
        self._comparison.accept()

    def _is_due(self, each: Direction) -> bool:
        side, bound = each.side, each.bound
        futility = each.futile_s / side.table.respond_s / 4**self._answers
        if self._unanswered or self._comparison.unexplained or futility > FUTILE_RESPONDS:
            return True
        if each.policy is Policy.MILD:
            return futility > MILD_FUTILE_RESPONDS and bound.upper_c > side.limit_c
        ceiling_c = self._ceiling_c(each)
        leading = bound.upper_c - side.coast_c > TEST_AT * (ceiling_c - side.coast_c)
        if each.policy is not Policy.BOUNDED or not leading:
            return False
        # A datasheet can show that this effort never reaches the ceiling. A seen loss cannot.
        harmless = max(bound.loss(bound.upper_c), side.module_loss(ceiling_c))
        return each.asked > harmless and self.trust.since_s > side.lag_s

    def _test(self, each: Direction) -> None:
        """The bursts have the law's mean effort, if the bound has room for half a round of it."""
        side, challenge = each.side, self._challenge
        if challenge and (challenge.lapsed or (each.asked >= IDLE and challenge.side is not side)):
            self._challenge = None
        elif each.asked < IDLE:
            if challenge:
                challenge.wait()
        elif challenge:
            left_s = max(SLOTS - 2 * challenge.slots, SLOTS / 2) * challenge.slot_s
            waning = 1.0 if each.policy is Policy.COVERED else 0.5**self._unanswered
            challenge.advance(min(each.asked, waning, self._most(each, left_s)))
            self._judge(each, challenge)
        elif self._is_due(each):
            slot_s = SLOT_LAGS * side.lag_s * 2**self._unanswered
            self._challenge = Challenge(side, slot_s, self._chance)
            self._test(each)

    def _judge(self, each: Direction, challenge: Challenge) -> None:
        """A false answer would hide the bound's lead, so a greater lead needs higher odds."""
        lead_c = each.bound.upper_c - each.side.coast_c if each.policy is Policy.BOUNDED else 0.0
        if challenge.odds > ODDS * max(lead_c / STAKE_C, 1.0) ** 3:
            self._accept(each, challenge)
        elif challenge.slots > SLOTS:
            if each.side.reports > challenge.first_report:  # or it is a lost sensor
                self._count_silence(each, challenge)
            challenge.lengthen()

    def _accept(self, each: Direction, challenge: Challenge) -> None:
        side, for_s = each.side, each.side.time_s - challenge.from_s
        climbed = (side.smooth_c - challenge.from_c) / for_s / side.efforts.mean(for_s)
        self.trust.renew(challenge)
        self.trust.pace = min(max(climbed, challenge.pace), each.bound.rate)
        each.climb.begun = True
        self._answers += 1
        self._end_doubt()

    def _count_silence(self, each: Direction, challenge: Challenge) -> None:
        """A rig that has had little drive, or that half answers, is given two rounds more."""
        side = each.side
        self._unanswered += 1
        each.bound.holding /= 2
        probe = self._comparison.lowest(side.sign)
        telling = self._unseen_c > side.table.range_c / 2 or self._comparison.unexplained
        telling |= each.policy is Policy.MILD
        hinted = challenge.odds > HINT_ODDS
        last = self._unanswered >= ROUNDS + 2 * (hinted or not telling)
        if side.unchanged_s > side.time_s - challenge.from_s and (last or side.noise.stopped):
            raise frozen(probe, side.sign * side.lowest_c)
        if last:
            raise no_effect(side.table, probe, side.sign > 0)
