"""The model as it is trained: an actuator curve, a linear path and a network that corrects it."""

import io
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from edge.arrays import Floats
from edge.learn.windows import Windows
from edge.model.manifest import AMBIENT, Curve, Dynamics, Layout, Structure
from edge.model.rollout import Predict, Rollout, lagged, roll_out


class Weights(NamedTuple):
    linear: Floats
    bias: Floats
    hidden: Floats
    hidden_bias: Floats
    output: Floats
    log_slopes: Floats
    """Of each zone's actuator curve, which therefore always rises."""
    observer: Floats

    def flat(self) -> Floats:
        return np.concatenate([array.ravel() for array in self])

    def split(self, flat: Floats) -> "Weights":
        """Views of the last axis of `flat`, shaped like these weights."""
        parts = np.split(flat, np.cumsum([array.size for array in self])[:-1], axis=-1)
        pairs = zip(parts, self, strict=True)
        return Weights(*(part.reshape(*flat.shape[:-1], *array.shape) for part, array in pairs))


@dataclass(frozen=True)
class Network:
    """change = scale_c·(linear·A·x + bias + output·σ(hidden·B·x + hidden_bias))

    x is the regressor less `centre`. A and B, the two feature matrices, scale it and take
    differences. See "Model" in docs/theory.md.
    """

    structure: Structure
    layout: Layout
    centre: Floats
    scale_c: float
    linear_features: Floats
    hidden_features: Floats
    weights: Weights
    prior_std: Weights
    """Each weight's prior standard deviation about `prior_mean`. Zero fixes the weight."""
    prior_mean: Weights

    def with_weights(self, **changes: Floats) -> Self:
        return replace(self, weights=self.weights._replace(**changes))

    def with_fixed(self, *names: str) -> Self:
        zeros = {name: np.zeros_like(getattr(self.prior_std, name)) for name in names}
        return replace(self, prior_std=self.prior_std._replace(**zeros))

    def to_bytes(self) -> bytes:
        """What adaptation needs to go on training, beside the manifest."""
        arrays = [self.centre, np.array(self.scale_c), self.linear_features, self.hidden_features]
        np.savez(file := io.BytesIO(), *arrays, *self.weights, allow_pickle=False)
        return file.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes, dynamics: Dynamics) -> Self:
        """With every weight fixed."""
        centre, scale_c, linear, hidden, *arrays = np.load(io.BytesIO(data)).values()
        weights = Weights(*arrays)
        fixed = weights.split(0 * weights.flat())
        shape = dynamics.structure, dynamics.layout
        return cls(*shape, centre, float(scale_c), linear, hidden, weights, fixed, weights)

    def __call__(self, inputs: Floats) -> Floats:
        w, x = self.weights, inputs - self.centre
        change = x @ (w.linear @ self.linear_features).T + w.bias
        if w.hidden.size:
            change += self._activations(x) @ w.output.T
        return self.scale_c * change

    def jacobian(self, inputs: Floats) -> Floats:
        w = self.weights
        backpropagated = (
            w.output
            * self._activation_slopes(self._activations(inputs - self.centre))[..., None, :]
        )
        nonlinear = np.tensordot(backpropagated, w.hidden @ self.hidden_features, axes=1)
        return self.scale_c * (w.linear @ self.linear_features + nonlinear)

    def efforts(self, windows: Windows) -> Floats:
        return np.einsum(
            "swzk,zk->swz", self._segment_drives(windows), np.exp(self.weights.log_slopes)
        )

    def roll_out(self, windows: Windows, predict: Predict | None = None) -> Rollout:
        """`predict` stands in for the float network, as its TFLite file does in validation."""
        known = windows.readings_c, self.efforts(windows), windows.signals_of(self.layout)
        return roll_out(self.layout, predict or self, self.weights.observer, *known)

    def error_c(self, windows: Windows) -> float:
        return windows.error_c(self.roll_out(windows).forecast_c)

    def sensitivities(self, windows: Windows, rollout: Rollout) -> Floats:
        """∂forecast/∂weight for each free weight, by forward differentiation of `roll_out`."""
        zones, lags = self.layout.zones, self.layout.temperatures
        free = self.prior_std.flat() > 0
        jacobians = self.jacobian(rollout.inputs)
        derivatives = self._direct_effects(windows, rollout.inputs, jacobians).compress(
            free, axis=-1
        )
        state = np.zeros((derivatives.shape[1], lags.stop + zones, derivatives.shape[-1]))
        rows, columns = np.nonzero(self.prior_std.observer)
        gains = np.arange(derivatives.shape[-1] - len(rows), derivatives.shape[-1])
        for step, change in enumerate(derivatives):
            change += jacobians[step, ..., lags] @ state[:, lags]
            change += state[:, :zones] + state[:, lags.stop :]
            state[:, zones : lags.stop] = state[:, : lags.stop - zones]
            state[:, :zones] = change
            if step < len(rollout.innovations_c):
                state -= self.weights.observer @ change
                state[:, rows, gains] += rollout.innovations_c[step][:, columns]
        return derivatives[len(rollout.innovations_c) :]

    def dynamics(self, windows: Windows) -> Dynamics:
        """The actuator curves, and the model linearised by its mean Jacobian over the windows."""
        inputs = self.roll_out(windows).inputs.reshape(-1, self.layout.width)
        jacobian = self.jacobian(inputs).mean(axis=0)
        knots = windows.knots
        rises = np.exp(self.weights.log_slopes) * np.diff(knots)
        efforts = np.column_stack([np.zeros(len(rises)), rises.cumsum(axis=1)])
        efforts -= efforts[:, knots == 0]
        means = dict(zip(windows.signal_names, windows.signals.mean((0, 1)).tolist(), strict=True))
        return Dynamics(
            layout=self.layout,
            curves=tuple(Curve(tuple(knots.tolist()), tuple(row)) for row in efforts.tolist()),
            jacobian=jacobian.tolist(),
            bias=(self(inputs) - inputs @ jacobian.T).mean(axis=0).tolist(),
            observer=self.weights.observer.tolist(),
            ambient_c=means.get(AMBIENT, 0.0),
            input_means=tuple(means[name] for name in self.layout.inputs),
            structure=self.structure,
            hidden_units=len(self.weights.hidden),
        )

    def _activations(self, x: Floats) -> Floats:
        total = x @ (self.weights.hidden @ self.hidden_features).T + self.weights.hidden_bias
        return total.clip(0) if self.structure == "paper" else np.tanh(total)

    def _activation_slopes(self, units: Floats) -> Floats:
        return np.sign(units) if self.structure == "paper" else 1 - units**2

    def _segment_drives(self, windows: Windows) -> Floats:
        return windows.segment_drives[windows.lead_in - self.layout.past_drives :]

    def _direct_effects(self, windows: Windows, inputs: Floats, jacobians: Floats) -> Floats:
        """∂change/∂weight at each step, with the regressor's temperatures held constant."""
        layout, x = self.layout, inputs - self.centre
        flat = np.zeros((*jacobians.shape[:-1], self.weights.flat().size))
        effects = self.weights.split(flat)
        values = self._activations(x)
        for zone in range(layout.zones):
            effects.linear[:, :, zone, zone] = self.scale_c * x @ self.linear_features.T
            effects.bias[:, :, zone, zone] = self.scale_c
            effects.output[:, :, zone, zone] = self.scale_c * values
        backpropagated = (
            self.scale_c * self.weights.output * self._activation_slopes(values)[..., None, :]
        )
        effects.hidden_bias[:] = backpropagated
        effects.hidden[:] = (
            backpropagated[..., None] * (x @ self.hidden_features.T)[:, :, None, None]
        )
        if self.prior_std.log_slopes.any():
            effort_parts = self._segment_drives(windows) * np.exp(self.weights.log_slopes)
            parts = lagged(layout, effort_parts)[layout.lags - 1 :]
            for zone in range(layout.zones):
                own = slice(zone, None, layout.zones)
                by_effort = jacobians[..., layout.efforts][..., own]
                effects.log_slopes[:, :, :, zone] = by_effort @ parts[:, :, own]
        return flat
