"""Write the zones' models as the one NARX predictor that a bundle holds."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import linalg

from edge.arrays import Floats
from edge.learn.chain import chain_of
from edge.learn.network import Network, rounded
from edge.learn.zone_model import SMALLEST_ERROR_C, ZoneModel
from edge.model.manifest import AMBIENT, Curve, Dynamics, Layout, Noise

EXTRAPOLATION = 1.5
"""A network holds its outputs beyond this many times the reach of each feature from its mean."""


class Assembled(NamedTuple):
    dynamics: Dynamics
    network: Network


def assemble(models: Sequence[ZoneModel], int8: bool = True) -> Assembled:
    """Its linearisation is the zones' chains. It is not yet tuned."""
    if int8:
        models = [
            m.with_weights(hidden=rounded(m.weights.hidden), output=rounded(m.weights.output))
            for m in models
        ]
    samples, layout = models[0].data.samples, _layout(models)
    picks = _Picks(layout)
    mean_efforts = [m.view.mean_effort if m.view else m.heat.efforts.mean() for m in models]
    usual = samples.signals.mean(axis=0)
    centre = np.array(layout.at_rest(samples.temperatures_c.mean(axis=0), mean_efforts, usual))
    jacobian, bias = map(np.array, zip(*(_linear(m, picks, centre) for m in models), strict=True))
    network = _network(models, picks, centre, jacobian, bias)
    if network.relu:
        network = network.as_perceptron(int8)
    dynamics = Dynamics(
        layout=layout,
        curves=tuple(_curve(samples.knots, model.heat.slopes) for model in models),
        jacobian=jacobian.tolist(),
        bias=(bias - jacobian @ centre).tolist(),
        noises=tuple(map(_noise, models)),
        ambient_c=float(usual[0]) if layout.ambient else 0.0,
        input_means=tuple(usual[layout.ambient :].tolist()),
        hidden_units=sum(len(m.weights.hidden) + network.relu for m in models),
    )
    return Assembled(dynamics, network)


def _layout(models: Sequence[ZoneModel]) -> Layout:
    """A network is evaluated once for each term of the heat's path, a period further back."""
    names, view = models[0].data.samples.signal_names, models[0].view
    order, older = len(models[0].weights.log_lags), len(models[0].equation.path) - 1
    delays = [int(model.heat.delay) for model in models]
    return Layout(
        zones=len(models),
        lags=max(order, view.layout.lags + older if view else 0),
        drive_lags=max(delays) - min(delays) + 2 + older + (view.lag if view else 0),
        delay=min(delays),
        ambient=AMBIENT in names,
        inputs=tuple(name for name in names if name != AMBIENT),
        signal_lags=order if names else 1,
    )


class _Picks:
    """The rows that pick each value out of the regressor, by lag and channel."""

    def __init__(self, layout: Layout) -> None:
        self.layout, rows, width = layout, np.eye(layout.width), layout.width
        self.temperatures = rows[layout.temperatures].reshape(-1, layout.zones, width)
        self.efforts = rows[layout.efforts].reshape(-1, layout.zones, width)
        self.signals = rows[layout.measured].reshape(layout.signal_lags, layout.signals, width)

    def delayed(self, delay: float) -> Floats:
        """Each zone's effort, so many periods ago."""
        lags = self.layout.delay + np.arange(len(self.efforts))
        return np.tensordot((1 - np.abs(lags - delay)).clip(0), self.efforts, 1)

    def regressor(self, other: Layout, lag: int) -> Floats:
        """Another layout's regressor, `lag` periods ago. Its efforts count from this one's."""
        efforts = self.efforts[lag:][: other.drive_lags]
        parts = [*self.temperatures[lag:][: other.lags], *efforts]
        return np.vstack([*parts, *self.signals[lag:][:1]])


def _linear(model: ZoneModel, picks: _Picks, centre: Floats) -> tuple[Floats, float]:
    """A zone's weights on the regressor, and its change at `centre`."""
    data, (chain, path, _, by_source, bias) = model.data, model.equation
    own = picks.temperatures[: len(chain.lags), data.zone]
    shares = np.insert(np.exp(model.weights.log_crossings), data.zone, 1)
    efforts = [shares @ picks.delayed(model.heat.delay + lag) for lag in range(len(path))]
    row = path @ efforts - chain.denominator[1:] @ own - own[0]
    for lag, weights in enumerate(by_source / data.scales):
        neighbours = np.delete(picks.temperatures[lag], data.zone, axis=0)
        row += weights @ np.vstack([neighbours, *picks.signals[lag:][:1]])
        bias -= weights @ data.centres
    return row, row @ centre + bias + chain.loss * data.base_c


def _network(
    models: Sequence[ZoneModel], picks: _Picks, centre: Floats, linear: Floats, bias: Floats
) -> Network:
    """A copy of each zone's network for each term of its heat's path."""
    bias, copies = bias.copy(), []
    for zone, model in enumerate(models):
        if not (view := model.view):
            continue
        weights, units, own = model.weights, model.heat.units, np.eye(len(models))[[zone]]
        reaches = np.c_[view.features.min(axis=0), view.features.max(axis=0)][:-1]
        for lag, share in enumerate(model.equation.path):
            *slopes, level = view.regression @ units @ (share * weights.output[0])
            features = view.matrix @ picks.regressor(view.layout, lag)
            offsets = features @ centre - view.centre
            bias[zone] -= level + np.dot(slopes, offsets)
            copies.append(
                {
                    "features": features,
                    "bounds": EXTRAPOLATION * reaches - offsets[:, None],
                    "skip": -np.outer(slopes, own),
                    "hidden": weights.hidden,
                    "hidden_bias": weights.hidden_bias + weights.hidden @ offsets,
                    "added": weights.output[:1],
                    "gains": weights.output[1:],
                    "gain_bias": -weights.output[1:] @ units.mean(axis=0),
                    "swings": picks.delayed(model.heat.delay + view.lag + lag)[zone : zone + 1],
                    "waste": model.equation.waste * (lag == 0) * own,
                    "mixing": share * own,
                }
            )

    def stacked(name: str) -> Floats:
        return np.concatenate([copy[name] for copy in copies] or [np.zeros(0)])

    def blocks(name: str) -> Floats:
        return linalg.block_diag(*(copy[name] for copy in copies))

    gains = blocks("gains")
    return Network(
        centre=centre,
        linear=linear,
        bias=bias,
        features=stacked("features"),
        bounds=stacked("bounds").T,
        skip=stacked("skip").T,
        hidden=blocks("hidden"),
        hidden_bias=stacked("hidden_bias"),
        added=blocks("added"),
        gains=gains if gains.any() else np.zeros(0),
        gain_bias=stacked("gain_bias"),
        swings=stacked("swings"),
        waste=stacked("waste").T,
        mixing=stacked("mixing").T,
        relu=any(model.view and model.view.relu for model in models),
    )


def _curve(knots: Floats, slopes: Floats) -> Curve:
    efforts = np.append(0, np.cumsum(slopes * np.diff(knots)))
    return Curve(tuple(knots.tolist()), tuple((efforts - efforts[knots == 0]).tolist()))


def _noise(model: ZoneModel) -> Noise:
    """A calm log says little of another day, so each disturbance gets at least size one."""
    chain, weights = model.equation.chain, model.weights
    sizes = np.logaddexp(2 * weights.log_disturbances, 0) / 2
    reading_c = max(model.innovations_c.std(), SMALLEST_ERROR_C) / chain.innovation_std
    return Noise(
        steady=chain_of(tuple(weights.log_lags), tuple(sizes)).disturbances.tolist(),
        initial=(model.unknowns(chain) / reading_c).tolist(),
    )
