"""One zone's model on its samples: its innovations, and their derivatives by the weights.

The equation is that of `Chain`. Heat comes from the drive, from the neighbours and the ambient,
and from the inputs. Neighbours count as measured, so each zone is trained on its own.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from edge.arrays import Floats
from edge.learn.chain import Chain, chain_of
from edge.learn.heat import Heat, View
from edge.learn.innovations import Filter, through_poles
from edge.learn.samples import Samples
from edge.learn.weights import Weights
from edge.model.manifest import AMBIENT

ROOM_C = 20.0
"""The ambient, where none is logged. It only centres the prior of `Weights.rest_c`."""
LOAD_STD_C = 1.0
"""How far the undriven temperature differs from one day's record to another's."""
SMALLEST_ERROR_C = 1e-4
"""Keeps ratios finite on noiseless data. It is below any supported sensor's step."""


class ZoneData:
    """A zone's readings and sources of heat, with temperatures as rises above the usual ambient."""

    def __init__(self, samples: Samples, zone: int) -> None:
        self.samples, self.zone = samples, zone
        ambients = int(AMBIENT in samples.signal_names)
        self.base_c = float(samples.signals[:, 0].mean()) if ambients else ROOM_C
        self.rises_c = samples.temperatures_c[:, zone] - self.base_c
        self.spread_c = float(self.rises_c.std())
        self.roughness_c = max(float(np.diff(self.rises_c, 2).std()) / 6**0.5, SMALLEST_ERROR_C)
        """About the innovations' size, known before any fit."""
        self.links = samples.zones - 1 + ambients
        sources = np.c_[np.delete(samples.temperatures_c, zone, axis=1), samples.signals]
        is_link = np.arange(sources.shape[1]) < self.links
        self.centres = np.where(is_link, self.base_c, sources.mean(axis=0))
        self.scales = np.where(is_link | (np.ptp(sources, axis=0) == 0), 1, sources.std(axis=0))
        self.sources = (sources - self.centres) / self.scales
        """The neighbours, the ambient and then the inputs."""


class Equation(NamedTuple):
    """A(q)·y(k+1) = path(q)·heat(k) + waste·swing(k)² + Σ sources(q)·source(k) + bias"""

    chain: Chain
    path: Floats
    waste: float
    sources: Floats
    """By lag and source."""
    bias: float


def equation_of(weights: Weights) -> Equation:
    chain = chain_of(tuple(weights.log_lags), tuple(weights.log_disturbances))
    gain_c, *shares = np.exp(weights.log_gains)
    entered = len(weights.log_gains)
    path = gain_c * np.array([1 - sum(shares), *shares]) @ chain.entries[:entered, :entered]
    # A source's weights are rates, so a quick lag takes little of its steady effect.
    masses = np.minimum(chain.lags / chain.lags[1:].max(), 1)
    links = np.exp(weights.log_links) * masses
    steady = np.vstack([links / (1 + links.sum()), weights.inputs * masses])
    sources = (steady @ chain.entries).T
    waste = chain.loss * gain_c * max(weights.waste[0], 0.0)  # or enough heat would cool
    bias = chain.loss * weights.rest_c[0]
    return Equation(chain, path, waste, sources, bias)


@dataclass(frozen=True)
class ZoneModel:
    data: ZoneData
    weights: Weights
    prior_mean: Weights
    prior_std: Weights
    """Zero fixes a weight."""
    neighbours: Floats
    """The other zones' efforts."""
    view: View | None = None
    """None without a network."""

    @cached_property
    def free(self) -> np.ndarray:
        """Which of the flattened weights training may change."""
        return self.prior_std.flat() > 0

    def moved(self, change: Floats) -> Self:
        """With this added to the free weights."""
        flat = self.weights.flat()
        flat[self.free] += change
        return replace(self, weights=self.weights.split(flat))

    def with_weights(self, **changes: Floats) -> Self:
        return replace(self, weights=self.weights._replace(**changes))

    def with_fixed(self, *names: str) -> Self:
        zeros = {name: np.zeros_like(getattr(self.prior_std, name)) for name in names}
        return replace(self, prior_std=self.prior_std._replace(**zeros))

    @property
    def is_linear(self) -> bool:
        return not (self.view or self.prior_std.curve.any())

    def step_response(self, periods: int) -> Floats:
        """The chain's rise at each sample from a unit step of effort, until past the dead time."""
        delay, (chain, path, *_) = self.heat.delay, self.equation
        samples = np.arange(int(delay) + periods + 1)
        heats = np.convolve((samples - delay).clip(0, 1), path)[: len(samples)]
        return through_poles(chain.denominator, heats)

    @cached_property
    def equation(self) -> Equation:
        return equation_of(self.weights)

    @cached_property
    def heat(self) -> Heat:
        return Heat(self.data.samples, self.data.zone, self.weights, self.neighbours, self.view)

    @cached_property
    def residuals(self) -> Floats:
        """What training minimises: the innovations, then each record's unknown start."""
        return self._filter(self._filter.changes(self._errors(self.equation))[:, None])[:, 0]

    @property
    def innovations_c(self) -> Floats:
        return self.residuals[: len(self.data.samples)]

    @property
    def noise_c(self) -> float:
        """The sensor's: the larger of its step/√12 and half the RMS change of the innovations."""
        rounding_c = np.quantile(np.diff(np.unique(self.data.rises_c)), 0.1) / math.sqrt(12)
        return float(max(rounding_c, np.diff(self.innovations_c).std() / 2, SMALLEST_ERROR_C))

    def unknowns(self, chain: Chain) -> Floats:
        """`Chain.offsets`, for what is not known at a record's first reading.

        Each lag may hold anything that the drive gives, and the load may differ from the usual.
        """
        data = self.data
        driven_c = math.exp(self.prior_mean.log_gains[0]) * data.samples.drives[:, data.zone].std()
        stds_c = np.append(np.full(len(chain.lags), driven_c), LOAD_STD_C)
        return stds_c[:, None] * chain.offsets

    def jacobian(self) -> Floats:
        """∂residuals/∂(free weight), by implicit differentiation of C·innovations = Δ·errors."""
        samples, count, chain = self.data.samples, self.weights.in_chain, self.equation.chain
        taps = np.arange(len(chain.spectral_factor))[:, None]
        innovations_c = samples.lagged(self.innovations_c, len(taps)) * (taps <= samples.ages)
        starts = self.residuals[len(samples) :].reshape(len(samples.firsts), -1)[:, :-1]
        places = samples.owners, samples.ages.clip(max=len(chain.lags))

        def imbalance(flat: Floats) -> Floats:
            equation = equation_of(self.weights.split(flat))
            explained = starts @ self.unknowns(equation.chain) / self.data.roughness_c
            changes = self._filter.changes(self._errors(equation) - explained[places])
            return changes - equation.chain.spectral_factor @ innovations_c

        flat, nudge = self.weights.flat(), 1e-4
        nudged = flat + nudge * np.eye(count, len(flat))[self.free[:count]]
        by_chain = (np.array([imbalance(each) for each in nudged]) - imbalance(flat)).T / nudge
        heats = samples.lagged(
            self.heat.jacobian()[:, self.free[count:]], len(self.equation.path), 1
        )
        by_heat = np.tensordot(self.equation.path, heats, 1)
        return self._filter(np.hstack([by_chain, -self._filter.changes(by_heat)]))

    @cached_property
    def _known(self) -> Floats:
        """The series that the equation weighs, in rows, each aligned with y(k+1)."""
        data, order = self.data, len(self.weights.log_lags)
        sources = data.samples.lagged(data.sources, order, 1).swapaxes(1, 2)
        heats = data.samples.lagged(self.heat.values, len(self.equation.path), 1)
        squares = data.samples.lagged(self.heat.swings**2, 1, 1)
        return np.vstack([data.samples.lagged(data.rises_c, order + 1), heats, squares, *sources])

    def _errors(self, equation: Equation) -> Floats:
        chain, path, waste, sources, bias = equation
        return np.r_[chain.denominator, -path, -waste, -sources.ravel()] @ self._known - bias

    @cached_property
    def _filter(self) -> Filter:
        """The drive before a record is unknown too, and arrives during the first dead time."""
        data, chain = self.data, self.equation.chain
        swing = 2 * data.samples.drives[:, data.zone].std()
        arriving = np.convolve(self.equation.path, np.full(math.ceil(self.heat.delay + 1), swing))
        arriving = np.append(arriving, np.zeros(len(chain.lags)))
        lasting = self.unknowns(chain).take(np.arange(len(arriving)), axis=1, mode="clip")
        unknowns = np.vstack([lasting, arriving]) / data.roughness_c
        return Filter(data.samples, chain.spectral_factor, unknowns)
