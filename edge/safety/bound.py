"""An upper bound on the true temperature, were the probe to have come loose since it last answered.

The bound U runs open-loop from the last trusted temperature A and holding effort u₀:

    dU/dt = b·(u - u₀ - (U - A)/G)

b and G are upper estimates of the rate and the steady gain. Nothing needs the room's temperature.
"""

import math

from edge.safety.rates import RESERVE, Rates
from edge.safety.rise import Rise
from edge.safety.side import Side

DEVELOPED_LAGS = 2.0
"""A rise that takes so long shows the whole rate."""
SURE_RESERVE = 1.25
"""On the effort that a slope takes, once no weather can have swollen the rate seen."""
NEAR_RATE = 10.0
TELLING_EFFORT = 0.3
"""A rise under less effort may be mostly the sun's, and so says little of the rate."""
LEAST_GAIN = 1 / 4
"""Of the range: the least that full drive holds. It limits how fast u₀ may grow with A."""

WANDER_C = 0.75
"""Beyond what is evident: how far a room's air wanders from a trough to a peak."""
NOISE_SPAN = 8.0
"""In standard deviations: from the lowest of a few hundred knots to the highest of a million."""
ROOM_SWING = 6 / 3600
"""In °C/s: more than the weather changes a loose probe's slope by."""
ROOM_CLIMB_C = 10.0
"""More than the weather moves a loose probe by in one unbroken climb, however slow."""
WARMEST_ROOM_C = 60.0
"""A reading that stands above this is not of the room, so its probe is in place."""
SLOWEST_PROBE_S = 120.0
"""The time constant in still air of a probe in a heavy sheath."""
THERMOWELL_S = 400.0
"""The same for 6 mm of solid steel at 15 W/m²K, for rules that a short guess would make unsafe."""
HARD_EFFORT = 0.9
"""A law that pushes this hard is not holding its setpoint, however near the reading is."""
AWAY_EFFORT = 0.1
"""A zone that is held with less may be at the room's temperature, where a loose probe hides."""

WEATHER_S = 3 * 3600.0
"""The longest time constant with which u₀ follows a rising effort."""
FOLLOW_LAGS = 2.0
"""The shortest, in lags. A falling effort, which is the safe way, is followed with this one."""
RECOVERY_LAGS, RECENT_LAGS = 4.0, 12.0


class Bound:
    def __init__(self, side: Side) -> None:
        self.side = side
        self.upper_c = self.anchor_c = math.nan
        self.holding = self._vouched_holding = 0.0
        """The second is as an answer or a held setpoint last bore it out."""
        self.rates = Rates(side)
        self.drop_c = self.drop_s = 0.0
        """How far, and for how long, the reading has fallen faster than a door or load explains."""
        self.certain = False
        """Whether the probe has answered as no weather could, and the zone been driven since."""
        self.in_place = False
        """Whether, had it come loose since, the reading would have shown it."""
        self._rise = Rise(side)
        self._foot_c = math.inf
        """Where the rises began that have followed each other with no rest or dip."""
        self._gain_c = side.prior.gain_c
        self.trusted_s = self._dipped_s = math.inf
        """The time since the probe last answered at all, and since it answered a dip."""

    @property
    def coast_c(self) -> float:
        """Where the hottest probe would go if the drive fell to the holding one now."""
        side = self.side
        return side.highest_c + max(side.slope, 0.0) * side.lag_s

    @property
    def unconfirmed_c(self) -> float:
        """How far the zone may be above its reading.

        Near the room's temperature a probe can fall out with no drop. Only G then holds U down,
        and a rig that is made to run hot may be a lagged boiler.
        """
        side, hidden = self.side, self.holding < AWAY_EFFORT and not self.in_place
        boiler = hidden and side.limit_c > WARMEST_ROOM_C
        return (self.upper_c - side.highest_c) * (side.prior.insulation if boiler else 1)

    @property
    def hot(self) -> bool:
        """Whether the zone is heated, and was last known to be above any room's temperature."""
        return self.side.sign > 0 and self.anchor_c > WARMEST_ROOM_C

    @property
    def losing(self) -> float:
        """u₀, or what a zone at A loses even to the warmest room, which needs no probe to know."""
        above_c = self.anchor_c - WARMEST_ROOM_C if self.hot else 0.0
        return max(self.holding, above_c / (self.side.prior.insulation * self._gain_c))

    def advance(self, suspected: bool) -> None:
        """Call at each tick. Under suspicion a dip earns nothing below A: the zone forgets it."""
        side, leaks = self.side, self._leaks(suspected)
        if math.isnan(self.upper_c):
            self.upper_c = self.anchor_c = side.lowest_c
        floor_c = min(self.anchor_c, self.upper_c) if suspected else -math.inf
        step_c = self.rates.upper * side.elapsed_s
        excess = side.effort - self.losing - leaks * self._leak()
        self.upper_c += step_c * excess / (1 + leaks * step_c / self._gain_c)  # backward Euler
        self.upper_c = max(self.upper_c, self.coast_c, floor_c)
        self.trusted_s += side.elapsed_s
        self._dipped_s += side.elapsed_s

    def allowed_effort(self, ceiling_c: float, horizon_s: float, suspected: bool) -> float:
        """The steady effort under which U is at the ceiling after `horizon_s`."""
        reach_c, leaks = self.rates.upper * horizon_s, self._leaks(suspected)
        if leaks:
            reach_c = -self._gain_c * math.expm1(-reach_c / self._gain_c)
        return self.losing + leaks * self._leak() + (ceiling_c - self.upper_c) / reach_c

    def sum_drop(self) -> None:
        """A one-sided cumulative sum (Page's test) of the fall that nothing stated explains."""
        side = self.side
        by_loads = self.rates.likely * (side.open_door * self.holding + side.table.outside_load)
        by_drive = self.rates.upper * side.eased_effort
        if not side.most_effort:  # an idle zone may lose as much as full drive gives
            by_drive += RESERVE * self.rates.likely
        self.drop_c = max(self.drop_c - side.change_c - side.knot_s * (by_loads + by_drive), 0.0)
        self.drop_s = self.drop_s + side.knot_s if self.drop_c else 0.0

    def has_risen(self, testing: bool) -> bool:
        """Trust the probe if its reading has risen under drive as no loose probe's could."""
        side = self.side
        pushed = max(side.most_effort - self.holding, side.most_effort / 2)
        self._rise.advance(self.rates.slowest * pushed / 2, testing)
        rise_c = self._rise.sum_c
        wander_c = max(WANDER_C, side.gusts_c)
        least_c = max(side.evident_c + wander_c, NOISE_SPAN * side.knot_sigma_c + wander_c / 2)
        lost_c = max(self.anchor_c - side.smooth_c, 0.0)
        if not pushed or rise_c < least_c + lost_c:
            return False
        slope = rise_c / self._rise.for_s
        if lost_c > least_c and slope <= ROOM_SWING:  # the morning sun on a probe that fell out
            return False
        if pushed >= TELLING_EFFORT:
            whole = slope > ROOM_SWING and self._rise.for_s > DEVELOPED_LAGS * side.lag_s
            self.rates.learn(min(side.slope, slope) / pushed, rise_c, whole)
            self.certain |= slope > ROOM_SWING and self.rates.answered_c > side.range_c / 10
        unbroken = self.trusted_s < min(RECENT_LAGS * side.lag_s, self._dipped_s)
        self._foot_c = min(self._foot_c if unbroken else math.inf, side.smooth_c - rise_c)
        self.certain |= side.smooth_c - self._foot_c > ROOM_CLIMB_C
        self.trust(min(self._holding_now(), self.holding + rise_c / (LEAST_GAIN * side.range_c)))
        return True

    def trust_after_dip(
        self, effort: float, slope: float, fall_c: float, age_s: float, certain: bool
    ) -> None:
        """`effort` gave `slope`, until it was cut. Unless `certain`, u₀ moves only half way."""
        self.rates.learn(fall_c / age_s / effort, fall_c)
        holding = min(effort - slope / (self.rates.upper if slope < 0 else self.rates.seen), 1.0)
        self.trust(self.holding)
        self.holding += max(holding - self.holding, 0.0) / (1 if certain else 2)
        self.certain, self._dipped_s = certain, 0.0

    def trust(self, holding: float) -> None:
        self.upper_c, self.anchor_c = self.coast_c, self.side.smooth_c
        self.holding = self._vouched_holding = max(holding, 0.0)
        self.drop_c = self.drop_s = self.trusted_s = 0.0
        self._gain_c = self.side.prior.gain_c
        self._rise.restart()

    def share_certainty(self, answered: "Bound") -> None:
        """One probe serves both directions, so a sure answer in either vouches for it."""
        if answered.certain:
            self.trust(self.holding)
            self.certain = True

    def forgive(self, credit_c: float) -> None:
        """Lower U by an answer too small to trust the probe on. The next pulse is then stronger."""
        self.upper_c = max(self.upper_c - credit_c, self.coast_c)
        self.anchor_c = min(self.anchor_c, self.upper_c)

    def distrust(self, plainly: bool) -> None:
        """A dip went unanswered, so take back what was only inferred. U may have been too low.

        If it did so `plainly`, U is credited with half the losses. The next pulse lasts twice as
        long, and so adds no more heat than the last did, however wrong u₀ and G are.
        """
        if self.holding > self._vouched_holding:
            self.holding = self._vouched_holding
            self.upper_c = max(self.upper_c, self.side.limit_c)
        if plainly:
            self.holding = self._vouched_holding = self.holding / 2
            self._gain_c *= 2
        self.certain, self._foot_c = False, math.inf

    def follow(self) -> None:
        """Keep A, u₀ and U up to date. Call it only while the probe is under no test."""
        side = self.side
        if self.drop_c >= side.evident_c:
            return
        if self._unmasked and self._recent_effort <= self.holding + TELLING_EFFORT:
            self._sink()
        beyond = side.at_setpoint and side.efforts.mean(side.lag_s) <= self.holding + AWAY_EFFORT
        if beyond or not side.most_effort:
            self.anchor_c = min(self.anchor_c, side.smooth_c)
        falling = side.slope * side.lag_s < -side.band_c
        hard = self._recent_effort >= HARD_EFFORT
        held = side.at_setpoint and not (falling or hard)
        self._review_place(standing=side.smooth_c >= self.anchor_c - side.band_c and not falling)
        holding, shortest_s = self._holding_now(), FOLLOW_LAGS * side.lag_s
        share = side.knot_s / (side.knot_s + max(shortest_s, self._memory_s()))
        coasting = not (side.most_effort or self.rates.seen)
        if coasting:  # what it loses by itself is what would hold it
            holding = min(
                max(side.efforts.mean(shortest_s) - side.slope / self.rates.upper, 0.0), 1.0
            )
        if holding < self.holding or coasting:
            self.holding += (holding - self.holding) * side.knot_s / (side.knot_s + shortest_s)
        elif held or self.in_place:
            self.holding += (holding - self.holding) * share
        if held:
            self._vouched_holding = self.holding
        if self.in_place:
            self.anchor_c = max(self.anchor_c, side.smooth_c)
            self.upper_c += (self.coast_c - self.upper_c) * share

    def sink_with_reading(self) -> None:
        """Near the room's temperature, a zone whose probe is loose cools with the room too."""
        if self.holding < AWAY_EFFORT:
            self._sink()

    def sink_if_too_slow_to_be_loose(self) -> None:
        """A loose probe at y falls by at least (y - room)/τ, so a slower fall is the zone's own."""
        side = self.side
        loose_slope = (WARMEST_ROOM_C - side.smooth_c) / THERMOWELL_S
        latest_slope = side.change_c / side.knot_s
        if self.hot and loose_slope < min(side.slope, latest_slope, 0.0):
            self._sink()

    def _sink(self) -> None:
        fall_c = max(self.anchor_c - self.side.smooth_c, 0.0)
        self.anchor_c, self.upper_c = self.anchor_c - fall_c, self.upper_c - fall_c

    @property
    def _recent_effort(self) -> float:
        return self.side.efforts.mean(max(self.side.lag_s, self.side.cycle_s))

    @property
    def _unmasked(self) -> bool:
        """Whether the rig is so slow that a probe which falls out drops faster than any door."""
        side = self.side
        masked_c = SLOWEST_PROBE_S * self.rates.seen * (side.open_door + side.table.outside_load)
        return 0 < masked_c < side.range_c / 5

    def _leaks(self, suspected: bool) -> bool:
        """Under suspicion G is infinite, once b is near the rate seen: the zone loses only u₀."""
        return not (suspected and self.rates.upper <= NEAR_RATE * self.rates.seen)

    def _leak(self) -> float:
        return (self.upper_c - self.anchor_c) / self._gain_c

    def _memory_s(self) -> float:
        """How slowly u₀ follows a rising effort, which may be a law winding up on a loose probe."""
        side, recent_s = self.side, RECENT_LAGS * self.side.lag_s
        if self.certain and self.trusted_s < recent_s:
            return self.trusted_s / 4
        away = self.in_place and self.holding >= AWAY_EFFORT + side.table.outside_load
        return min(recent_s, WEATHER_S) if away else WEATHER_S

    def _holding_now(self) -> float:
        """u₀, brought within what the effort that acts now, less what the slope takes, allows."""
        side = self.side
        acting = side.efforts.mean(max(2 * side.lag_s, side.cycle_s), side.lag_s / 2)
        slope = side.readings.slope(2 * max(side.lag_s, side.cycle_s))
        rising, falling = max(slope, 0.0) / self.rates.likely, max(-slope, 0.0) / self.rates.upper
        recovering = self._dipped_s < RECOVERY_LAGS * side.lag_s  # which would understate it
        most = math.inf if recovering else max(acting - rising + falling, 0.0)
        steepest = max(rising, side.slope / self.rates.likely)  # a rise may still be gathering pace
        taken = steepest * (SURE_RESERVE if self.certain else RESERVE)
        return min(max(self.holding, acting - taken), most)

    def _review_place(self, standing: bool) -> None:
        """A probe that comes loose far from the room's temperature leaves no reading standing.

        On a slow rig it need not even stand, as that fall would show as a drop.
        """
        side = self.side
        recent_s = RECENT_LAGS * side.lag_s
        if standing and not side.noise.repeats and side.sign * side.smooth_c > WARMEST_ROOM_C:
            self.certain, self.trusted_s = True, 0.0
        elif self.certain and self.trusted_s > recent_s:
            self.certain = side.efforts.mean(recent_s) >= AWAY_EFFORT
        plain = self.trusted_s < recent_s and self._unmasked
        self.in_place = self.certain and side.unchanged_s <= side.lag_s and (standing or plain)
