"""The predictor as arrays: what the TFLite graph computes, in double precision."""

import io
from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np
from scipy import linalg

from edge.arrays import Floats
from edge.learn.heat import LEAST_GAIN
from edge.model.manifest import Dynamics

NETWORK_FILE = "network.npz"


@dataclass(frozen=True, kw_only=True)
class Network:
    """With x the regressor less `centre`, each zone's change of temperature is

        linear·x + bias + skip·z + mixing·(added·h + g·s) + waste·s²

        z = clip(features·x, bounds)
        s = swings·x
        h = σ(hidden·z + hidden_bias)
        g = max(gains·h + gain_bias, LEAST_GAIN - 1)

    `hidden`, `added` and `gains` are stored in int8. With no `bounds` there is no skip, and with no
    `gains` no g or s.
    """

    centre: Floats
    linear: Floats
    bias: Floats
    features: Floats
    bounds: Floats
    skip: Floats
    hidden: Floats
    hidden_bias: Floats
    added: Floats
    gains: Floats
    gain_bias: Floats
    swings: Floats
    waste: Floats
    mixing: Floats
    relu: bool = False

    def __call__(self, rows: Floats) -> Floats:
        x = rows - self.centre
        change_c = x @ self.linear.T + self.bias
        if not self.hidden.size:
            return change_c
        features = x @ self.features.T
        if self.bounds.size:
            features = features.clip(*self.bounds)
            change_c += features @ self.skip.T
        totals = features @ self.hidden.T + self.hidden_bias
        units = totals.clip(0) if self.relu else np.tanh(totals)
        heats = units @ self.added.T
        if self.gains.size:
            gains = np.maximum(units @ self.gains.T + self.gain_bias, LEAST_GAIN - 1)
            swings = x @ self.swings.T
            heats += gains * swings
            change_c += swings**2 @ self.waste.T
        return change_c + heats @ self.mixing.T

    def through(self, inputs: Floats) -> Self:
        """The network that gives for x what this one gives for `inputs`·x."""
        on_x = {name: getattr(self, name) for name in ("linear", "features", "swings")}
        return replace(self, **{name: rows @ inputs for name, rows in on_x.items() if rows.size})

    def as_perceptron(self, int8: bool) -> Self:
        """A ReLU network with no gains, as one with a single hidden layer and nothing beside it.

        Each zone's linear path becomes a unit that is biased to stay active. It is made a feature
        of its own, and each output weight is moved into its unit, so int8 holds both exactly.
        """
        zones, linear = len(self.linear), self.linear + self.skip @ self.features
        basis = np.vstack([linear, linalg.null_space(linear).T])
        output = self.mixing @ self.added
        sizes = np.abs(output).sum(axis=0)
        hidden = sizes[:, None] * self.hidden @ self.features @ np.linalg.inv(basis)
        scales = np.abs(hidden).max(axis=0).clip(1e-12)
        hidden, lift_c = np.vstack([np.eye(zones, len(basis)), hidden]) / scales, 100.0
        return replace(
            self,
            linear=0 * self.linear,
            bias=self.bias - lift_c,
            features=scales[:, None] * basis,
            bounds=np.zeros(0),
            hidden=rounded(hidden) if int8 else hidden,
            hidden_bias=np.append(np.full(zones, lift_c), sizes * self.hidden_bias),
            added=np.hstack([np.eye(zones), np.sign(output)]),
            mixing=np.eye(zones),
        )

    def to_bytes(self) -> bytes:
        arrays = {field.name: getattr(self, field.name) for field in fields(self)}
        np.savez(file := io.BytesIO(), allow_pickle=False, **arrays)
        return file.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes, dynamics: Dynamics) -> Self:
        arrays, relu = dict(np.load(io.BytesIO(data))), dynamics.structure == "paper"
        if "centre" in arrays:
            return replace(cls(**{each.name: arrays[each.name] for each in fields(cls)}), relu=relu)
        # Formats 1 and 2 number the arrays, and scale the linear path and the output.
        centre, scale_c, scaling, features, linear, bias, hidden, hidden_bias, output = (
            arrays[f"arr_{number}"] for number in range(9)
        )
        return cls(
            centre=centre,
            linear=scale_c * linear @ scaling,
            bias=scale_c * bias,
            features=features,
            hidden=hidden,
            hidden_bias=hidden_bias,
            added=scale_c * output,
            mixing=np.eye(len(bias)),
            relu=relu,
            **dict.fromkeys(
                ("bounds", "skip", "gains", "gain_bias", "swings", "waste"), np.zeros(0)
            ),
        )


def to_int8(weights: Floats) -> tuple[np.ndarray, Floats]:
    """The codes, and each row's scale."""
    scales = np.maximum(np.abs(weights).max(axis=1, initial=0), 1e-20) / 127
    return np.round(weights / scales[:, None]).astype(np.int8), scales


def rounded(weights: Floats) -> Floats:
    codes, scales = to_int8(weights)
    return codes * scales[:, None]
