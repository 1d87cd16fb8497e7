"""A bank of extended Kalman filters, one for each dead time and pair of small lags.

    y' = d - a·(y - y₀) + Σ sign·b·(F[m] + g·F[m³ - m])     summed over heating and cooling

m is the share of full drive in one direction, and F is the model's dead time and small lags. Each
filter estimates y, d, a and each direction's b and g. Its likelihood ranks it against the others.
"""

import math
from typing import NamedTuple

import numpy as np

from edge.arrays import Floats
from edge.control.adaptive.history import InputHistory
from edge.control.adaptive.lags import Lags, advance_lag, lag_grid
from edge.control.adaptive.noise import NoiseModel
from edge.control.adaptive.prior import (
    CURVE_RANGE,
    KEPT_EVIDENCE,
    MASS_STD,
    Belief,
    Effect,
    prior_of,
    range_of,
)
from edge.control.law import Zone

Y, LOAD, LOSS = 0, 1, 2
"""The rows of y, d and a in the state. Each direction's b follows, and then each one's g."""

LOAD_STD = 0.01
"""d's standard deviation at a start, away from rest, in the zone's ranges per total lag."""
MAX_EVIDENCE = 400.0
"""No model's log likelihood falls further behind the best, so that any may come back."""
TAIL_DEGREES = 8.0
"""The likelihood is Student's t, so that one surprise does not decide the ranking."""
SAMPLES = 8
"""The models that control looks at, so that one with a chance of an eighth is among them."""
QUANTILES = (np.arange(SAMPLES) + 0.5) / SAMPLES
MOST_LOSS = 1.5
"""The bound on a·τ₁. Beyond 1 the two lags only change places, as in another model."""
CAUTION = 1.0
"""Control assumes a b this many standard deviations above its estimate."""
ANSWER_SIGMAS = 3.0
MODEL_ERROR = 0.02
"""The share of each change in the drive's effect, and in the loss, that is allowed to d."""
JUMP_DOUBT = 0.1
"""The relative change of 1/mass, and the change of g, allowed for in each lag of surprises."""
RATE_DRIFT = 0.05
"""The relative change of 1/mass allowed for, as the reading moves through the zone's range."""
ROUND_OFF = 1e-15
"""The share of each prior variance added at each reading, which keeps P positive definite."""
TINY = 1e-100
"""A floor on divisors."""


class Models(NamedTuple):
    """Equally likely models. The last axis of each array runs over them."""

    lags: Lags
    temperature_c: Floats
    slope: Floats
    """y' with no drive, in °C/s."""
    loss: Floats
    weights: Floats
    """The slope that a unit of each input adds."""
    surest_rates: Floats
    """A low estimate of each direction's b."""
    lag_states: Floats
    """The longer and the shorter lag's outputs, for each input."""


class ModelBank:
    """Call `restart` first. Every array's last axis runs over the models."""

    def __init__(self, zone: Zone, period_s: float, belief: Belief | None = None) -> None:
        self.full_drives = zone.full_drives
        self._signs = np.sign(self.full_drives)[:, None]
        count = len(self.full_drives)
        self._rates, self._curves = slice(3, 3 + count), slice(3 + count, 3 + 2 * count)
        self._scaled = slice(LOAD, self._rates.stop)  # what goes with 1/mass
        self.lags = lag_grid(period_s, zone.respond_s)
        self._total_s = total_s = self.lags.total_s
        self._log_total = np.log(total_s)
        self._most_loss = MOST_LOSS / self.lags.long_s
        self.range_c = range_of(zone)
        self.noise = NoiseModel(zone.step_c, self.range_c)

        prior = prior_of(zone, self.full_drives, total_s, belief)
        self._state, std = (np.pad(rows, [(LOSS, 0), (0, 0)]) for rows in (prior.mean, prior.std))
        self._curved = prior.std[-count:] > 0
        self._covariance = np.eye(len(std))[:, :, None] * std**2
        self._round_off = ROUND_OFF * std**2
        self._log_likelihood = prior.log_weight
        self._lag_states = np.zeros((2, 2 * count, len(total_s)))
        self._time_s, self._origin_c = -math.inf, math.nan
        self._rank()

    @property
    def _variances(self) -> Floats:
        """A writable view of P's diagonal."""
        diagonal: Floats = np.einsum("iim->im", self._covariance)
        return diagonal

    @property
    def temperature_c(self) -> float:
        """The best model's estimate of y, or NaN before the first start."""
        return math.nan if math.isnan(self._origin_c) else self._state.item(Y, self._best)

    @property
    def time_scale_s(self) -> float:
        """How long full drive takes to show in the reading."""
        return self.lag_s + self.noise.resolving_time_s(self.rate)

    def inputs(self, drive: float) -> Floats:
        """m for each direction, and then m³ - m for each."""
        shares = [max(drive / full, 0.0) for full in self.full_drives]
        return np.array(shares + [share**3 - share for share in shares])

    def restart(self, time_s: float, temperature_c: float, steady_drive: float | None) -> None:
        """After a time off, or at rest under another law's `steady_drive`. The model is kept."""
        state, covariance = self._state, self._covariance
        first = math.isnan(self._origin_c)
        if first or steady_drive is not None:
            inputs = self.inputs(steady_drive or 0.0)
            self.history = InputHistory(time_s, inputs, self.lags.delay_s.max())
            self._lag_states[:] = inputs[:, None]
        elif time_s > self._time_s:
            self.history.add(time_s, self.inputs(0.0))
            self._filter_inputs(time_s)
        self._time_s = time_s
        if first:
            self._origin_c = temperature_c
        else:
            self.expect_change()
        state[Y] = temperature_c
        covariance[Y] = covariance[:, Y] = 0
        covariance[Y, Y] = self.noise.variance_c2
        if steady_drive is not None:
            slope, gradient = self._slope(self._lag_states[1])
            state[LOAD] -= slope
            gradient[LOAD] = 0
            self._transform(LOAD, -gradient)
        covariance[LOAD, LOAD] += (LOAD_STD * self.range_c / self._total_s) ** 2
        self._rank()

    def expect_change(self) -> None:
        """Allow for another mass: top up the variance along the scaling of d, a and b."""
        rates = self._state[self._rates]
        variances = self._variances[self._rates]
        known = (variances / (rates**2 + TINY)).min(axis=0)
        self._add_scaling_noise((MASS_STD**2 - known).clip(0))
        self._log_likelihood.clip(-KEPT_EVIDENCE, out=self._log_likelihood)

    def predict(self, time_s: float, mean_inputs: Floats) -> None:
        """The time update, under the inputs that were applied since the last."""
        state, elapsed_s = self._state, time_s - self._time_s
        self.history.add(time_s, mean_inputs)
        before = self._lag_states[1].copy()
        slope, gradient = self._slope(self._filter_inputs(time_s))
        decay = state[LOSS] * elapsed_s
        span_s = elapsed_s / (1 + decay / 2 + decay**2 / 12)  # Padé's (1 - exp(-a·t))/a
        self._last_slope, rise_c = slope, span_s * slope
        state[Y] += rise_c
        gradient *= span_s
        gradient[Y] += 1
        self._transform(Y, gradient)

        moved = np.abs(self._lag_states[1] - before)[: len(self._signs)]
        change = (np.abs(state[self._rates]) * moved).sum(axis=0) + state[LOSS] * np.abs(rise_c)
        load_variance = self.noise.load_variance(elapsed_s, self.time_scale_s)
        best = self._best
        load_variance += (MODEL_ERROR * change[best]) ** 2 * max(self.lag_s / elapsed_s, 1)
        self._covariance[LOAD, LOAD] += load_variance
        self._add_scaling_noise(RATE_DRIFT**2 * abs(rise_c[best]) / self.range_c)
        self._time_s = time_s

    def correct(self, reading_c: float, age_s: float, holding: bool = False) -> None:
        """The measurement update, with a reading that is `age_s` old.

        While `holding`, the drive only answers the noise, which would teach a false model until the
        loop burst. So only y and d are estimated then, as in Schmidt's filter.
        """
        state, covariance, best = self._state, self._covariance, self._best
        innovations_c = reading_c + age_s * self._last_slope - state[Y]
        if jump_c := self.noise.update(self._time_s, innovations_c[best], covariance[Y, Y, best]):
            self._allow_for_jump(jump_c)
        variances_c2 = covariance[Y, Y].clip(0) + self.noise.variance_c2
        change = covariance[Y] * (innovations_c / variances_c2)
        root = covariance[Y] / np.sqrt(variances_c2)
        explained = root[:, None] * root
        if holding:
            change[LOSS:] = explained[LOSS:, LOSS:] = 0
        else:
            self._weigh_evidence(innovations_c, variances_c2)
        state += change
        covariance -= explained
        self._variances[:] += self._round_off
        self._keep_within_bounds()
        self._replace_diverged(innovations_c)
        self._rank()

    def has_answered(self, direction: int) -> bool:
        """Whether this direction's b is likely to be `ANSWER_SIGMAS` above zero."""
        row = self._rates.start + direction
        found = self._state[row] > ANSWER_SIGMAS * np.sqrt(self._variances[row].clip(0))
        return bool(self._posterior @ found > 0.5)

    def belief(self) -> Belief | None:
        """The posterior's means, once a drive has surely moved the rig."""
        state = self._state @ self._posterior
        rates, curves = state[self._rates].tolist(), state[self._curves].tolist()
        effects = {
            full > 0: Effect(rates[row], curves[row])
            for row, full in enumerate(self.full_drives)
            if rates[row] > 0 and self.has_answered(row)
        }
        if not (effects and np.isfinite(state).all()):
            return None
        loss = max(state.item(LOSS), 0.0)
        return Belief(self.lag_s, loss, effects.get(True), effects.get(False))

    def plausible_models(self) -> Models:
        """Models at even quantiles of the posterior, each conditioned on a high b."""
        chosen = self._posterior[:-1].cumsum().searchsorted(QUANTILES)
        state, covariance = self._state.take(chosen, -1), self._covariance.take(chosen, -1)
        stds = np.sqrt(covariance.diagonal().T[self._rates].clip(TINY))
        surest_rates = (state[self._rates] - 2 * stds).clip(0)
        for row, std in enumerate(stds, self._rates.start):
            state += covariance[row] / std * (CAUTION + (-state[row] / std).clip(0))
        loss = state[LOSS].clip(1e-6 / self._total_s[chosen])
        rates = self._signs * state[self._rates].clip(1e-12)
        return Models(
            self.lags.take(chosen),
            state[Y],
            state[LOAD] - state[LOSS] * (state[Y] - self._origin_c),
            loss,
            np.concatenate([rates, rates * state[self._curves].clip(*CURVE_RANGE)]),
            surest_rates,
            self._lag_states.take(chosen, -1),
        )

    def _allow_for_jump(self, jump_c: float) -> None:
        """A surprise is most likely a step of load, but may be another mass or curve."""
        delay_s, long_s, short_s = (each.item(self._best) for each in self.lags)
        direction = np.array([1, 1 / self.noise.jump_time_s(delay_s, long_s + short_s)]) * jump_c
        self._covariance[:LOSS, :LOSS] += np.outer(direction, direction)[:, :, None]
        doubt = JUMP_DOUBT**2 * min(self.noise.interval_s / self.lag_s, 1)
        self._add_scaling_noise(doubt)
        self._variances[self._curves] += doubt * self._curved

    def _keep_within_bounds(self) -> None:
        """a is projected along its covariance, so that the net slope does not jump."""
        state = self._state
        excess = state[LOSS] - state[LOSS].clip(0, self._most_loss)
        state -= self._covariance[LOSS] * (excess / self._variances[LOSS])
        state[self._curves].clip(*CURVE_RANGE, out=state[self._curves])

    def _weigh_evidence(self, innovations_c: Floats, variances_c2: Floats) -> None:
        surprise = np.log1p(innovations_c**2 / (TAIL_DEGREES * variances_c2))
        self._log_likelihood -= (np.log(variances_c2) + (TAIL_DEGREES + 1) * surprise) / 2
        self._log_likelihood -= self._log_likelihood.max()
        self._log_likelihood.clip(-MAX_EVIDENCE, out=self._log_likelihood)

    def _replace_diverged(self, innovations_c: Floats) -> None:
        """Such a filter starts again from the best one's estimate, with the least likelihood."""
        diverged = np.abs(innovations_c - innovations_c[self._best]) > self.range_c
        diverged |= self._variances.min(axis=0) < 0
        if diverged.any():
            for array in self._state, self._covariance:
                array[..., diverged] = array[..., [self._best]]
            self._log_likelihood[diverged] = -MAX_EVIDENCE

    def _filter_inputs(self, time_s: float) -> Floats:
        """Move F on to this time, and return the mean of its outputs meanwhile."""
        lags, elapsed_s = self.lags, time_s - self._time_s
        delayed = self.history.means(np.array([[self._time_s], [time_s]]) - lags.delay_s)[:, 0]
        lagged = advance_lag(self._lag_states[0], delayed, elapsed_s / lags.long_s)
        return advance_lag(self._lag_states[1], lagged, elapsed_s / lags.short_s)

    def _slope(self, filtered: Floats) -> tuple[Floats, Floats]:
        """y' for these outputs of F, and its gradient with respect to the state."""
        state, count = self._state, len(self._signs)
        gradient = np.empty_like(state)
        gradient[Y], gradient[LOAD], gradient[LOSS] = -state[LOSS], 1, self._origin_c - state[Y]
        cubic = self._signs * filtered[count:]
        gradient[self._rates] = self._signs * filtered[:count] + state[self._curves] * cubic
        gradient[self._curves] = state[self._rates] * cubic
        return (gradient[self._scaled] * state[self._scaled]).sum(axis=0), gradient

    def _transform(self, row: int, gradient: Floats) -> None:
        """P ← A·P·Aᵀ, where A is the identity with this gradient as one row."""
        covariance = self._covariance
        cross = np.einsum("ijm,jm->im", covariance, gradient)
        covariance[row] = covariance[:, row] = cross
        covariance[row, row] = (cross * gradient).sum(axis=0)

    def _add_scaling_noise(self, variance: Floats | float) -> None:
        root = np.sqrt(variance) * self._state[self._scaled]
        self._covariance[self._scaled, self._scaled] += root[:, None] * root

    def _rank(self) -> None:
        """The posterior is the likelihood times the chance that each b is positive."""
        stds = np.sqrt(self._variances[self._rates].clip(TINY))
        rates = self._state[self._rates]
        wrong_sign = np.logaddexp(0, -1.7 * rates / stds).sum(axis=0)  # logistic for normal
        scores = self._log_likelihood - wrong_sign
        self._best = best = int(scores.argmax())
        weights = np.exp(scores - scores[best])
        self._posterior = weights / weights.sum()
        self.lag_s = math.exp(self._posterior @ self._log_total)
        """The posterior's geometric mean of the total lag."""
        self.rate = float((np.abs(rates) + stds).min(axis=0) @ self._posterior)
        """A high estimate of the weaker direction's b."""
