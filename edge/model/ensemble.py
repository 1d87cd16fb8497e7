"""Look PID gains up in a stack of tree ensembles, kept as plain arrays."""

import io
import zipfile
from collections.abc import Sequence
from typing import NamedTuple, Self

import msgspec
import numpy as np

from edge.arrays import Floats
from edge.errors import InputError
from edge.model.bundle import ENSEMBLE_FILES, MAX_BYTES, Bundle
from edge.model.manifest import PidGains, Positive
from edge.model.physics import Physics

INFO_FILE, TREES_FILE = ENSEMBLE_FILES
DERIVATIVE_FILTER = 5
"""The derivative time over its filter's time constant."""
MAX_DEPTH = 12


class Info(msgspec.Struct, frozen=True, kw_only=True):
    period_s: Positive
    physics: Physics
    feature_ranges: tuple[list[float], list[float]]
    """The lowest and highest setpoint, starting temperature, ambient and load in training."""
    gain_ranges: tuple[list[float], list[float]]
    """The same for the logs of kp, the integral time and the derivative time."""


class Trees(NamedTuple):
    """Every tree's nodes, end to end. A leaf is its own child, and its value carries its weight."""

    roots: np.ndarray
    features: np.ndarray
    thresholds: Floats
    children: np.ndarray
    """Node n's left child is at 2n, and its right one at 2n + 1."""
    values: Floats
    offset: Floats

    def predict(self, features: Floats) -> Floats:
        rounded, nodes = features.astype(np.float32), self.roots  # as scikit-learn compares them
        for _ in range(MAX_DEPTH):
            right = rounded.take(self.features.take(nodes)) > self.thresholds.take(nodes)
            nodes = self.children.take(2 * nodes + right)
        return self.values.take(nodes, axis=0).sum(axis=0) + self.offset


class Ensemble(NamedTuple):
    info: Info
    trees: Trees

    @classmethod
    def from_bundle(cls, bundle: Bundle) -> Self:
        if not {INFO_FILE, TREES_FILE} <= bundle.files.keys():
            raise InputError("This bundle has no gain ensemble. Run `thermedge tune`.")
        try:
            info = msgspec.json.decode(bundle.files[INFO_FILE], type=Info)
            arrays = np.load(io.BytesIO(bundle.files[TREES_FILE]))
            if sum(entry.file_size for entry in arrays.zip.infolist()) > MAX_BYTES:
                raise ValueError("it is too large")
            ensemble = cls(info, Trees(*(arrays[name] for name in Trees._fields)))
            ensemble.gains([0.0] * 4)
        except (
            ValueError,
            TypeError,
            LookupError,
            zipfile.BadZipFile,
            msgspec.DecodeError,
        ) as error:
            raise InputError(f"The gain ensemble is damaged ({error}). Tune again.") from error
        return ensemble

    def to_files(self) -> dict[str, bytes]:
        np.savez_compressed(file := io.BytesIO(), allow_pickle=False, **self.trees._asdict())
        return {INFO_FILE: msgspec.json.encode(self.info), TREES_FILE: file.getvalue()}

    def gains(self, features: Sequence[float]) -> PidGains:
        """Outside the trained range, they are those at its edge."""
        scenario = np.clip(features, *self.info.feature_ranges)
        logs = self.trees.predict(tree_inputs(self.info.physics, scenario))
        return PidGains(*map(float, gains_from_logs(logs.clip(*self.info.gain_ranges))))


def tree_inputs(physics: Physics, scenarios: Floats) -> Floats:
    """A scenario, its step and the heat that holds either end, as trees split on one feature."""
    setpoint_c, start_c, ambient_c, load = scenarios.T
    needs = [
        physics.conductance * (value_c - ambient_c) - load for value_c in (setpoint_c, start_c)
    ]
    return np.array([setpoint_c, start_c, ambient_c, load, setpoint_c - start_c, *needs]).T


def gains_from_logs(logs: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    """kp, ki, kd and the derivative's filter."""
    kp, integral_s, derivative_s = np.exp(logs).T
    return kp, kp / integral_s, kp * derivative_s, derivative_s / DERIVATIVE_FILTER
