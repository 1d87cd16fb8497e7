"""The model as it is trained: an actuator curve, a linear path and a network that corrects it."""

import io
import itertools
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from edge.arrays import Floats
from edge.learn.windows import Windows
from edge.model.manifest import AMBIENT, Curve, Dynamics, Layout, Structure
from edge.model.rollout import Predict, Rollout, roll_out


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
        """Views of `flat`, shaped like these weights."""
        pairs = zip(self, itertools.accumulate(array.size for array in self), strict=True)
        return Weights(*(flat[end - like.size : end].reshape(like.shape) for like, end in pairs))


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
        linear, bias = self._linear_path
        change = linear @ inputs.T + bias
        if self.weights.hidden.size:
            change += self.scale_c * self.weights.output @ self.activations(inputs.T)
        return change.T

    def jacobian(self, inputs: Floats) -> Floats:
        """∂change/∂input, indexed by row of `inputs`, zone and input."""
        slopes = self.activation_slopes(self.activations(inputs.T))
        by_unit = self.scale_c * self.weights.output[..., None] * slopes
        shape = self.layout.zones, *inputs.T.shape
        return np.moveaxis(np.broadcast_to(self.backpropagate(by_unit), shape), -1, 0)

    def mean_jacobian(self, inputs: Floats) -> Floats:
        slopes = self.activation_slopes(self.activations(inputs.T)).mean(axis=1)
        return self.backpropagate((self.scale_c * self.weights.output * slopes)[..., None])[..., 0]

    def backpropagate(self, by_unit: Floats) -> Floats:
        """From ∂change/∂(each unit's sum) to ∂change/∂input. Units and inputs are on axis -2."""
        linear = self._linear_path[0].astype(by_unit.dtype)[..., None]
        hidden = self._hidden_path[0].astype(by_unit.dtype)
        return linear + hidden.T @ by_unit if hidden.size else linear

    def activations(self, columns: Floats) -> Floats:
        """The hidden units, for a regressor in each column."""
        matrix, bias = self._hidden_path
        total = matrix @ columns + bias
        return total.clip(0) if self.structure == "paper" else np.tanh(total)

    def activation_slopes(self, units: Floats) -> Floats:
        return np.sign(units) if self.structure == "paper" else 1 - units**2

    def efforts(self, windows: Windows) -> Floats:
        parts, slopes = windows.segments_of(self.layout), np.exp(self.weights.log_slopes)
        return (slopes[:, None] @ parts)[:, :, 0].swapaxes(1, 2)

    def roll_out(self, windows: Windows, predict: Predict | None = None) -> Rollout:
        """`predict` stands in for the float network, as its TFLite file does in validation."""
        known = windows.readings_c, self.efforts(windows), windows.signals_of(self.layout)
        return roll_out(self.layout, predict or self, self.weights.observer, *known)

    def error_c(self, windows: Windows) -> float:
        return windows.error_c(self.roll_out(windows).forecast_c)

    def centred(self, windows: Windows) -> Self:
        """With the mean estimated disturbance moved into the bias.

        A quick observer cancels any bias, so training leaves the steady state undetermined.
        """
        summed_c = self.roll_out(windows).innovations_c.sum(axis=0).mean(axis=0)
        disturbance_c = self.weights.observer[-self.layout.zones :] @ summed_c
        return self.with_weights(bias=self.weights.bias + disturbance_c / self.scale_c)

    def regressors(self, windows: Windows) -> Floats:
        """A row for each step of each window."""
        return self.roll_out(windows).inputs.reshape(-1, self.layout.width)

    def dynamics(self, windows: Windows) -> Dynamics:
        """The actuator curves, and the model linearised by its mean Jacobian over the windows."""
        inputs = self.regressors(windows)
        jacobian = self.mean_jacobian(inputs)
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

    @cached_property
    def _linear_path(self) -> tuple[Floats, Floats]:
        """As a matrix on a column of the regressor, and an offset."""
        matrix = self.scale_c * self.weights.linear @ self.linear_features
        return matrix, (self.scale_c * self.weights.bias - matrix @ self.centre)[:, None]

    @cached_property
    def _hidden_path(self) -> tuple[Floats, Floats]:
        matrix = self.weights.hidden @ self.hidden_features
        return matrix, (self.weights.hidden_bias - matrix @ self.centre)[:, None]
