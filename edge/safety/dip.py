"""Judge a reading's answer to a cut of the drive."""

from edge.safety.bend import Bend
from edge.safety.bound import LEAST_GAIN, ROOM_SWING, WANDER_C, Bound
from edge.safety.suspicion import Suspicion

WEAKEST_SHARE = 1 / 50
"""Of b. Until the rate has been seen, a rig is taken to be at least this strong."""
STRONGEST_LOAD = 20.0
"""No load is taken to be more than this many times as strong as the drive."""
AMPLE = 1 / 3
"""The share of the expected fall that makes one answer enough."""
SLIGHT = 1 / 6
"""After a drop, the least share that is an answer at all."""
CREDIT, WARY_CREDIT = 50.0, 12.0
"""They bound the harm done by a draught that passes for an answer."""
TELLING_EVIDENTS = 2.5
DAILY_SLOPE = 1.5 / 3600
"""In °C/s: the steepest part of a day that swings by 6 °C either way."""
SIGMAS = 3.0
"""Noise alone makes a fall of so many standard errors in about one dip of 700."""


class Dip:
    def __init__(
        self, bound: Bound, suspicion: Suspicion, pulse_s: float, rounds: int, last: "Dip | None"
    ) -> None:
        """It follows a pulse of `pulse_s`, and so many unanswered `rounds`, `last` among them."""
        self._bound, self._side, self._suspicion = bound, bound.side, suspicion
        self._rounds = rounds
        self.bend = Bend(bound.side, pulse_s / 2, bound.hot)
        self._before_c = before_c = bound.side.readings.mean(bound.side.lag_s, pulse_s)
        self._unheated_c: float = min(last._unheated_c, before_c) if last and rounds else before_c
        """The most that the weather alone could have made of the reading before any round."""
        self._unheated_c += DAILY_SLOPE * 2 * pulse_s
        self._steepened_c = (
            bound.side.readings.slope(pulse_s / 2, pulse_s * 5 / 6) - self.bend.slope
        ) * pulse_s
        self.effort = bound.side.efforts.mean(pulse_s * 2 / 3)
        """What was cut."""
        self.fall_c = 0.0
        """Below the line that the reading was on."""

    def advance(self) -> None:
        self.fall_c = -self.bend.advance()

    @property
    def answered(self) -> bool:
        """The fall is beyond noise and gusts, and fast enough for the drive to be its cause."""
        side, suspicion, age_s = self._side, self._suspicion, self.bend.age_s
        gusts_c = side.gusts_c / 2 ** (self._rounds / 2)  # longer means are smoother
        least_c = self._evident_c + max(gusts_c, WANDER_C / 2 if self._wary else 0.0)
        least_c = max(least_c, SLIGHT * self._expected_c if suspicion.dropped else 0.0)
        after_drop = min(suspicion.drop_rate / STRONGEST_LOAD, ROOM_SWING)
        least_rate = max(
            self._bound.rates.slowest * self.effort / 2 ** (1 + self._rounds), after_drop
        )
        return age_s > side.knot_s and self.fall_c >= max(least_c, least_rate * age_s)

    @property
    def ample(self) -> bool:
        return self.fall_c >= AMPLE * self._expected_c

    @property
    def enough_alone(self) -> bool:
        """After an unanswered round, one answer must be more than the air's wander."""
        return self.ample and (not self._rounds or self.fall_c >= self._side.evident_c + WANDER_C)

    @property
    def gaining(self) -> bool:
        """Whether the reading creeps up as a heavy load's does: in this round, or evenly in all."""
        side = self._side
        gain_c, total_c = side.smooth_c - self._before_c, side.smooth_c - self._unheated_c
        evenly = gain_c > total_c / (2 * (self._rounds + 1))
        return not self._suspicion.dropped and max(gain_c, evenly * total_c) > side.evident_c

    @property
    def barren(self) -> bool:
        """Whether the pulse left no trace at all, though half of it would have been telling."""
        side = self._side
        traceless = self._suspicion.dropped or side.smooth_c - self._before_c < side.scatter_c / 2
        return bool(traceless) and self._expected_c >= 2**side.prior.exponent * self._telling_c

    @property
    def credit_c(self) -> float:
        """How much of the bound's lead over the reading this fall can answer for."""
        return self.fall_c * (WARY_CREDIT if self._wary else CREDIT)

    @property
    def beyond_weather(self) -> bool:
        return self.fall_c > max(ROOM_SWING * self.bend.age_s, self._side.evident_c + WANDER_C)

    @property
    def telling(self) -> bool:
        """Whether a healthy rig would surely have answered."""
        return self._expected_c >= self._telling_c

    @property
    def would_move_a_digit(self) -> bool:
        return self._expected_c >= TELLING_EVIDENTS * self._side.scatter_c

    @property
    def inverted(self) -> bool:
        """Whether the pulse bent the reading down and the dip bends it up, by swapped leads."""
        return min(self._steepened_c, -self.fall_c) > self._side.evident_c + max(
            WANDER_C, self._side.gusts_c
        )

    @property
    def quiet(self) -> bool:
        """Whether the reading kept its course: no hint of an answer, and no load's end."""
        expected_c, noise_c = self._expected_c, self._evident_c + self._side.gusts_c
        return (
            -max(AMPLE * expected_c, noise_c) < self.fall_c < max(SLIGHT * expected_c, noise_c / 2)
        )

    @property
    def _wary(self) -> bool:
        """Whether a loose probe is by now as likely as a heavy load."""
        return bool(self._suspicion.dropped) or (self._rounds > 1 and not self.gaining)

    @property
    def _telling_c(self) -> float:
        return TELLING_EVIDENTS * self._evident_c + (0.0 if self._suspicion.dropped else WANDER_C)

    @property
    def _evident_c(self) -> float:
        """The course is extrapolated, which magnifies the noise in it."""
        return max(self._side.evident_c, SIGMAS * self.bend.sigma_c)

    @property
    def _expected_c(self) -> float:
        """The least fall of a healthy rig by now: at first a ramp, in the end its steady gain."""
        bound, side = self._bound, self._side
        rate = bound.rates.seen or max(WEAKEST_SHARE * bound.rates.upper, side.prior.slowest_rate)
        ramp_c = rate * self.effort * self.bend.age_s
        return min(ramp_c, LEAST_GAIN * side.range_c * self.effort**side.prior.exponent)
