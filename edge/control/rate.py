"""Estimate θ, the rig's rate over its model's, which goes with the inverse of its mass.

    y(k+1) - y(k) = c(φ) + θ·n(φ) + d,        n = f - c

c is what the small lags carry on by themselves, and n is the net heating: the effort less the
losses. So θ changes how fast a zone moves, and not where it settles. See "Rate" in docs/theory.md.
"""

import math
from collections.abc import Sequence

import numpy as np

from edge.arrays import Floats
from edge.control.adaptive.prior import MASS_STD
from edge.model.manifest import Response
from edge.model.state_space import StateSpace

LEAST_RATE, MOST_RATE = 1 / 10, 10.0
MODEL_ERROR = 0.3
"""The share of the net heating's effect, and of the lag before it, by which the model may err."""
DOUBT_LAGS = 10.0
"""The time constant with which θ's variance fades, so that a later load is not taken for a mass."""
SETTLED = 1e-4
"""The relative variance below which θ is held."""


class RateEstimator:
    """The second stage of Friedland's filter, on the innovations of the `Estimator`."""

    def __init__(self, system: StateSpace, period_s: float, responses: Sequence[Response]) -> None:
        """With no `responses`, θ stays at 1."""
        self._system, zones = system, system.layout.zones
        self._zones = [_ZoneRate(response, period_s) for response in responses]
        self._coasting = np.zeros((system.layout.width, zones))
        for zone, response in enumerate(responses):
            own = np.arange(system.layout.temperatures.stop)[zone::zones]
            pole = math.exp(-period_s / response.time_constant_s)
            self._coasting[own, zone] = _without_loss(system.jacobian[zone, own], pole)
        linear = np.pad(system.jacobian.T, [(0, system.signal_jacobian.shape[1]), (0, 0)])
        self._net = linear - self._coasting
        self._sensitivity = np.zeros((system.size, zones))
        """∂x̂/∂θ."""
        self.reset()

    def reset(self) -> None:
        self.learning = False
        self._set_rates(np.ones(self._system.layout.zones))

    def residuals(self, changes_c: Floats, regressors: Floats) -> Floats:
        """r = c + θ·(f - c) - J·φ, from the model's changes f at each row φ."""
        return changes_c * self.rates - regressors.dot(self._left_out)

    def expect_change(self, disturbances_c: Floats) -> None:
        """The load may be another. At rest n = -d/θ, and the disturbance makes up for any θ."""
        if not self.learning:
            self._sensitivity[:] = 0
            self._sensitivity[self._system.disturbance] = np.diag(disturbances_c / self.rates)
        for zone in self._zones:
            zone.variance, self.learning = zone.prior_variance, True

    def update(
        self, residuals_c: Floats, regressor: Floats, innovations_c: Sequence[float], gain: Floats
    ) -> Floats:
        """Take the period that has ended, and the gain that corrected the estimate after it.

        Return what the change of θ adds to that estimate.
        """
        sensitivity, rates = self._system.a.dot(self._sensitivity), self.rates.tolist()
        nets_c = (residuals_c + regressor.dot(self._net)).tolist()
        self.learning = False
        for index, (zone, rate) in enumerate(zip(self._zones, rates, strict=True)):
            sensitivity[index, index] = own = sensitivity.item(index, index) + nets_c[index] / rate
            step = zone.step(rate * own, innovations_c[index])
            rates[index] = min(max(rate * (1 + step), LEAST_RATE), MOST_RATE)
            self.learning |= zone.variance > SETTLED
        self._sensitivity = sensitivity - gain.dot(sensitivity[: len(rates)])
        before = self.rates
        self._set_rates(np.array(rates))
        return self._sensitivity.dot(self.rates - before)

    def _set_rates(self, rates: Floats) -> None:
        self.rates = rates
        self._left_out = self._net + self._coasting * rates


class _ZoneRate:
    def __init__(self, response: Response, period_s: float) -> None:
        lag = 1 + response.lag_s / period_s
        self.variance = 0.0
        """Of θ, relative to it."""
        dominance = max(1 - response.lag_s / response.time_constant_s, 0)
        self.prior_variance = (MASS_STD * dominance) ** 2
        """θ moves the main pole, so it can be told from the lags only as far as that dominates."""
        self._timing = MODEL_ERROR * lag
        self._effect_c = self._mistimed_c2 = 0.0
        """The last effect, and the square of the miss that its coming early or late would give."""
        self._noise_c2, self._fading = response.noise_c**2, math.exp(-1 / (DOUBT_LAGS * lag))
        self._missed_c2, self._averaging = 0.0, 1 + lag / 2
        """The moving mean square of what θ has not explained, which a load makes large."""

    def step(self, effect_c: float, innovation_c: float) -> float:
        """θ's relative change, by a scalar Kalman filter. Doubling θ would add `effect_c`."""
        shift_c, self._effect_c = self._timing * (effect_c - self._effect_c), effect_c
        self._mistimed_c2 = max(self._mistimed_c2 * math.exp(-1 / self._timing), shift_c**2)
        modelled_c2 = (MODEL_ERROR * effect_c) ** 2 + self._mistimed_c2
        other_c2 = self._noise_c2 + self._missed_c2 + modelled_c2 + 1e-12
        total_c2 = self.variance * effect_c**2 + other_c2
        step = self.variance * effect_c * innovation_c / total_c2
        missed_c = innovation_c - step * effect_c
        self._missed_c2 += (missed_c**2 - self._missed_c2) / self._averaging
        self.variance *= self._fading * other_c2 / total_c2
        return min(max(step, -1 / 2), 1.0)


def _without_loss(weights: Floats, near: float) -> Floats:
    """A zone's weights on its own temperatures, with its main pole, `near` this one, moved to 1."""
    newest = np.eye(len(weights))[0]
    denominator = np.append(1, -weights - newest)
    main = min(np.roots(denominator).real, key=lambda p: abs(math.log((1 - p) / (1 - near))))
    others = np.polydiv(denominator, [1, -main])[0]
    return -np.convolve(others, [1, -1])[1:] - newest
