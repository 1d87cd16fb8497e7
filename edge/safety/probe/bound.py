"""An upper bound U on the true temperature, had the probe come loose since its last evidence.

    dU/dt = r·(u - loss(U))

It runs open-loop on the applied effort u. A heavier load is a slower filter of the same effort,
with the same gain, so it stays under the highest that U has been.
"""

import math

from edge.safety.probe.facts import AIR_C, GUST_C, Facts
from edge.safety.side import Side

FOLLOW_LAGS, SLOWEST_FOLLOW_LAGS = 4.0, 16.0
"""The holding effort's time constant. It rises ever more slowly as a hold goes on, so that a door
or a cold sample adds little to it."""
FADE_LAGS = 30.0
"""Its time constant once the reading has fallen away, as the load or the lid may have changed."""
LEAST_RISE_C = 10.0
"""How far above the air a zone is taken to be, where the warmest air tells nothing."""
REST_STEPS = 50
"""Euler steps over an outage."""


class Bound:
    def __init__(self, side: Side, facts: Facts) -> None:
        self.seen = 0.0
        """The fastest that full drive has been seen to move the zone, in °C/s."""
        self._given_rate = facts.rate
        self.upper_c = self.anchor_c = -math.inf
        """U, and A: the reading at the last evidence."""
        self.holding = 0.0
        """u₀, the effort that the zone has been seen to lose at A."""
        self._side, self._steady_rise_c = side, facts.steady_rise_c
        self._coldest_c, self._warmest_c = sorted(side.sign * air_c for air_c in AIR_C)
        self._marked_c = -math.inf
        """U as it would be had it started afresh at the last `mark`."""
        self._held_s = self._rested_s = 0.0

    @property
    def rate(self) -> float:
        return max(self._given_rate, self.seen)

    @property
    def started(self) -> bool:
        return self.anchor_c > -math.inf

    @property
    def headroom_c(self) -> float:
        """Never less than the band, so that it has a ratio."""
        return max(self._side.limit_c - self.upper_c, self.band_c)

    @property
    def band_c(self) -> float:
        """How far a reading may stray from its course, and still be on it."""
        return GUST_C + self._side.scatter_c + self._side.table.comfort_c

    @property
    def fallen(self) -> bool:
        return self._side.lowest_c < self.anchor_c - 2 * self.band_c

    @property
    def warning(self) -> str | None:
        if self.seen <= self._given_rate:
            return None
        return (
            f"The zone {self._side.table.name} has moved by {60 * self.seen:.3g} °C a minute, "
            "which the guards now allow for. Give that or more as its fastest_c_per_min."
        )

    def loss(self, upper_c: float) -> float:
        """The least effort that the zone loses at this temperature.

        A loose probe reads the air, so the reading is where losses end. Above A, u₀ grows as it
        would in the coldest air.
        """
        side, anchor_c = self._side, self.anchor_c
        reading_c = max(side.lowest_c, self._coldest_c)
        by_design = (upper_c - min(reading_c, self._warmest_c)) / self._steady_rise_c
        air_c = reading_c if reading_c <= upper_c < anchor_c else self._coldest_c
        seen = self.holding * (upper_c - air_c) / (anchor_c - air_c) if anchor_c > air_c else 0.0
        return max(by_design, seen, side.module_loss(upper_c))

    def advance(self) -> None:
        """Call at each tick that has a reading."""
        side = self._side
        self.anchor_c = self.anchor_c if self.started else side.lowest_c
        for _ in range(REST_STEPS * (self._rested_s > 0)):
            self._step(0.0, self._rested_s / REST_STEPS)
        self._rested_s = 0.0
        self._step(side.effort, side.elapsed_s)

    def rest(self, for_s: float) -> None:
        """The zone had no drive for so long, while the service was stopped."""
        self._rested_s = for_s

    def note_rate(self) -> None:
        """Call at a knot with evidence. It takes two lags, which hot water poured in does not."""
        side = self._side
        if side.most_effort > 1 / 2 and side.age_s > 2 * side.lag_s:
            slope = min(side.readings.slope(side.lag_s, ago_s) for ago_s in (0, side.lag_s))
            self.seen = max(self.seen, (slope - side.scatter_c / side.lag_s) / side.most_effort)

    def most(self, ceiling_c: float, over_s: float) -> float:
        """The steady effort that takes U to the ceiling in this time."""
        return max(self.loss(self.upper_c) + (ceiling_c - self.upper_c) / self.rate / over_s, 0.0)

    def mark(self) -> None:
        self._marked_c = self._side.coast_c

    def trust(self) -> None:
        """The probe was in place at some time since the mark. A cooler zone loses less."""
        self.upper_c, reading_c = self._marked_c, self._side.lowest_c
        if (fall_c := self.anchor_c - reading_c) > self.band_c:
            self.holding *= max(1 - fall_c / max(self.anchor_c - self._warmest_c, LEAST_RISE_C), 0)
        if not 0 < fall_c <= self.band_c:
            self.anchor_c = reading_c

    def follow(self, pace: float, in_place: bool) -> None:
        """Call at each knot. The loss is the effort, less what the slope takes at the zone's rate.

        That rate is between `pace` and r, and u₀ moves only as far as that range forces it to. It
        may always fall, but rises only while the probe is `in_place`.
        """
        side = self._side
        window_s = 2 * side.lag_s + side.cycle_s
        given, slope = side.efforts.mean(window_s, side.lag_s / 2), side.readings.slope(window_s)
        rising = max(slope - side.scatter_c / window_s, 0.0)
        least = given - max(slope, 0.0) / pace if pace else given * (not rising)
        most = max(given - rising / self.rate, 0.0)
        self._held_s = self._held_s + side.knot_s if rising <= pace / 10 else 0.0
        follow_s = FOLLOW_LAGS * side.lag_s + side.cycle_s
        if least > self.holding and in_place and not self.fallen:
            follow_s += min(self._held_s / 3, SLOWEST_FOLLOW_LAGS * side.lag_s)
            self.holding += (least - self.holding) * side.knot_s / follow_s
        elif most < self.holding and side.most_effort and slope * window_s > -side.scatter_c:
            self.holding += (most - self.holding) * side.knot_s / follow_s

    def _step(self, effort: float, elapsed_s: float) -> None:
        side, coast_c = self._side, self._side.coast_c
        self.upper_c, self._marked_c = (
            max(c + self.rate * elapsed_s * (effort - self.loss(c)), coast_c)
            for c in (max(self.upper_c, side.highest_c), max(self._marked_c, side.highest_c))
        )
        if self.fallen:
            self.holding *= math.exp(-elapsed_s / (FADE_LAGS * side.lag_s + side.cycle_s))
