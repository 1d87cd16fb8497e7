"""The heat that a zone's drive gives: a rising curve, a dead time, and a network on the state.

    heat = u + max(g, LEAST_GAIN - 1)·(u - ū) + a,      [a, g] = V·σ(H·features + c)

u is the delayed effort. The network's g has no mean, and its a no linear part, so the chain stays
the model's linearisation. See "Model" in docs/theory.md.
"""

import math
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from edge.arrays import Floats
from edge.learn.samples import Samples
from edge.learn.weights import Weights
from edge.model.manifest import MAX_DELAY, Layout

LEAST_GAIN = 0.05
"""The network cannot take the effort's effect below this share of its mean."""


class View(NamedTuple):
    """What a network sees: features = matrix·regressor - centre, for a regressor of `layout`."""

    layout: Layout
    matrix: Floats
    centre: Floats
    features: Floats
    """Their values at each sample, with a last column of ones."""
    regression: Floats
    """From values at each sample to their least-squares coefficients on `features`."""
    mean_effort: float
    lag: int = 0
    """How many periods old the effort is whose gain it changes."""
    relu: bool = False


@dataclass(frozen=True)
class Heat:
    samples: Samples
    zone: int
    weights: Weights
    neighbours: Floats
    """The other zones' efforts, which are given."""
    view: View | None

    @property
    def shapes(self) -> Floats:
        return curve_shapes(tuple(self.samples.knots))

    @cached_property
    def slopes(self) -> Floats:
        """Of the actuator's curve, in each segment. Their mean is one."""
        slopes = np.exp(self.shapes @ self.weights.curve)
        return slopes / np.average(slopes, weights=np.diff(self.samples.knots))

    @cached_property
    def efforts(self) -> Floats:
        return self.samples.segment_drives[:, self.zone] @ self.slopes

    @property
    def delay(self) -> float:
        """In periods. A fraction is interpolated."""
        return round(math.exp(min(self.weights.log_delay[0], math.log(MAX_DELAY))), 12)

    @cached_property
    def values(self) -> Floats:
        heat = self._delayed(self.efforts + self.neighbours @ np.exp(self.weights.log_crossings))
        if self.view:
            heat += self._curved(self.units @ self.weights.output[0])
            heat += self._gains.clip(LEAST_GAIN - 1) * self.swings
        return heat

    @cached_property
    def units(self) -> Floats:
        assert self.view
        totals = self.view.features @ np.c_[self.weights.hidden, self.weights.hidden_bias].T
        return totals.clip(0) if self.view.relu else np.tanh(totals)

    def jacobian(self) -> Floats:
        """∂heat/∂weight, with a column for each weight from `log_delay` on."""
        samples, crossings = self.samples, np.exp(self.weights.log_crossings)
        widths = np.diff(samples.knots) / np.ptp(samples.knots)
        by_shape = self.slopes[:, None] * (self.shapes - (self.slopes * widths) @ self.shapes)
        by_curve = samples.segment_drives[:, self.zone] @ by_shape

        def by_delay(efforts: Floats, lag: int = 0) -> Floats:
            newer, older = samples.lagged(efforts, 2, int(self.delay) + lag)
            return self.delay * (older - newer)

        linear = [
            by_delay(self.efforts + self.neighbours @ crossings)[:, None],
            self._delayed(self.neighbours * crossings),
            self._delayed(by_curve),
        ]
        if not self.view:
            return np.hstack(linear)
        gains = self._gains.clip(LEAST_GAIN - 1)
        linear[0][:, 0] += gains * by_delay(self.efforts, self.view.lag)
        linear[2] += gains[:, None] * self._delayed(by_curve, self.view.lag)
        by_added, by_gain = map(self._by_network, range(2))
        swings = self.swings * (gains == self._gains)
        network = self._curved(by_added) + swings[:, None] * (by_gain - by_gain.mean(axis=0))
        return np.hstack([*linear, network])

    @cached_property
    def _gains(self) -> Floats:
        return (self.units - self.units.mean(axis=0)) @ self.weights.output[1]

    @cached_property
    def swings(self) -> Floats:
        if not self.view:
            return np.zeros(len(self.samples))
        return self._delayed(self.efforts, self.view.lag) - self.view.mean_effort

    def _delayed(self, values: Floats, lag: int = 0) -> Floats:
        whole, fraction = divmod(self.delay, 1)
        newer, older = self.samples.lagged(values, 2, int(whole) + lag)
        return newer + fraction * (older - newer)

    def _curved(self, values: Floats) -> Floats:
        """Less their linear part."""
        assert self.view
        return values - self.view.features @ (self.view.regression @ values)

    def _by_network(self, row: int) -> Floats:
        """The derivatives of one output by the hidden weights, their biases and the outputs'."""
        assert self.view
        slopes = np.sign(self.units) if self.view.relu else 1 - self.units**2
        by_total = slopes * self.weights.output[row]
        by_hidden = by_total[:, :, None] * self.view.features[:, None, :-1]
        by_output = [self.units * (row == each) for each in range(2)]
        return np.hstack([by_hidden.reshape(len(slopes), -1), by_total, *by_output])


@lru_cache(1)
def curve_shapes(knots: tuple[float, ...]) -> Floats:
    """Columns by segment, for the log of a curve's slope. Each is a usual amount of its shape.

    Heating may be unlike cooling; a valve's slope grows exponentially, and a dimmer's as a power;
    the remaining columns each bend the log slope at one knot.
    """
    middles, inner = np.convolve(knots, [0.5, 0.5], "valid"), np.array(knots[1:-1])
    bends = (middles[:, None] - inner).clip(0) * np.sqrt(np.diff(middles))
    return np.c_[0.3 * np.sign(middles), 3 * middles, 0.7 * np.log(np.abs(middles)), 6 * bends]
