"""Weigh the evidence that a zone's probe is in place. One probe serves both directions."""

import math
from collections.abc import Sequence

from edge.safety.probe.challenge import Challenge
from edge.safety.probe.direction import SLIGHT, Direction
from edge.safety.probe.facts import GUST_C
from edge.safety.side import Side, foremost

LIKE_SHARE = 1 / 4
"""A bend is no evidence if it is less than this of what the pace already shown would give."""
SETTLE_LAGS = 20.0
"""After evidence, the time in which the holding effort is learned: five of its time constants."""
PLATEAU_C = 2.0
"""Either side of a stated one, for the weather's pressure, a mixture and a probe's own error."""


class Trust:
    def __init__(self, directions: Sequence[Direction], neighbours: list[Side]) -> None:
        self.since_s = math.inf
        """Since the last evidence."""
        self.pace = 0.0
        """The slope that full drive has shown in this job, which is at most the zone's rate."""
        self._directions, self._side, self._neighbours = directions, directions[0].side, neighbours
        self._course_c: tuple[float, float] | None = None
        """Where the last evidence began and ended, while the job and its setpoint are the same."""
        self._aim_c: float | None = None

    def weigh(self, challenge: Challenge | None, doubted: bool) -> bool:
        """Call at each tick, and return whether there is evidence.

        A probe is `doubted` once a round has gone unanswered. One bend may then be the sun's.
        """
        self.since_s += self._side.elapsed_s
        stands = climbs = False
        for each in self._directions:
            neighbour = foremost(each.side.sign, self._neighbours)
            stands |= each.standing.advance(neighbour[0])
            if each.side.knot_s:
                each.climb.advance(each.bound.holding, self.pace, neighbour)
                if self._climbs(each, challenge, doubted):
                    climbs = each.climb.begun = True
        if stands or climbs:
            self.renew(challenge, at_once=climbs)
        if self._directions[0].standing.marked:
            self._mark()
        if self._side.knot_s:
            self._learn_losses(testing=bool(challenge) and not (stands or climbs))
        return stands or climbs

    def renew(self, challenge: Challenge | None, at_once: bool = True) -> None:
        """The probe is in place now or, unless `at_once`, was at some time since the mark."""
        side = self._side
        from_c = challenge.from_c * challenge.side.sign * side.sign if challenge else side.lowest_c
        self.since_s, self._course_c = 0.0, (from_c, side.lowest_c)
        if at_once:
            self._mark()
        for each in self._directions:
            each.bound.trust()
            each.climb.trust(anew=True)
            each.futile_s = 0.0
            if each.side.knot_s and each.side.most_effort > SLIGHT:
                slope = each.side.readings.slope(2 * side.lag_s) - side.scatter_c / side.lag_s / 4
                self.pace = max(self.pace, slope / each.side.most_effort)
                each.bound.note_rate()

    def end_job(self) -> None:
        """The next load may be any other."""
        self.pace, self._course_c = 0.0, None
        for each in self._directions:
            each.climb.begun, each.highest_c = False, -math.inf

    def _climbs(self, each: Direction, challenge: Challenge | None, doubted: bool) -> bool:
        side, climb = each.side, each.climb
        if not climb.bent:
            return climb.kept and not doubted
        if challenge:
            challenge.bends += 1
        expected = self.pace * (side.efforts.mean(2 * side.lag_s) - each.bound.holding)
        like = max(side.slope, side.change_c / side.knot_s) >= LIKE_SHARE * expected
        doubted |= bool(challenge) and each.dropped
        return (like and not doubted) or bool(challenge and challenge.bends > 1)

    def _mark(self) -> None:
        for each in self._directions:
            each.bound.mark()

    def _learn_losses(self, testing: bool) -> None:
        settling, plateau = self._is_settling() and not testing, self._on_a_plateau()
        for each in self._directions:
            if settling or plateau:
                each.bound.mark()
                each.bound.trust()
                each.climb.trust(anew=False)
            each.futile_s *= not plateau
            if not (testing or plateau):
                each.bound.follow(self.pace, settling or self.since_s < self._side.lag_s)

    def _is_settling(self) -> bool:
        """Whether a live reading goes on from recent evidence to its setpoint, on an eased drive.

        A probe that came loose meanwhile would have left that course, unless the air is on it.
        """
        side, aim_c = self._side, self._side.setpoint_c
        if aim_c is not None and self._aim_c is not None and abs(aim_c - self._aim_c) > GUST_C:
            self._course_c = None
        self._aim_c = aim_c
        cycle_s = max(each.side.cycle_s for each in self._directions)
        recent = self.since_s < SETTLE_LAGS * side.lag_s + 4 * cycle_s
        on_aim = aim_c is not None and abs(side.lowest_c - aim_c) <= side.step_c / 2
        live = on_aim or side.unchanged_s < 3 * side.lag_s  # or a law would wind up on it
        if not (self._course_c and recent and live) or any(each.hard for each in self._directions):
            return False
        course_c = [*self._course_c, self._course_c[1] if aim_c is None else aim_c]
        band_c = self._directions[0].bound.band_c
        return min(course_c) - band_c < side.smooth_c < max(course_c) + band_c

    def _on_a_plateau(self) -> bool:
        """Only if it was there at the last evidence: a loose probe may pass through on its way."""
        side, anchor_c = self._side, self._directions[0].bound.anchor_c
        return any(
            max(abs(side.sign * value_c - plateau_c) for value_c in (side.lowest_c, anchor_c))
            < PLATEAU_C
            for plateau_c in side.table.plateaus_c
        )
