"""`edge.fit_network`: a bundle from a network that a script holds."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from edge.arrays import Floats
from edge.errors import InputError
from edge.learn.logs import LogOptions, read_logs
from edge.learn.outside.adoption import adopt
from edge.learn.outside.graph import read_network
from edge.learn.outside.meaning import PAPER_GIVES, PAPER_ROWS
from edge.learn.tflite import ACTIVATIONS, write_perceptron
from edge.model.bundle import check_destination
from edge.model.manifest import Choices, Manifest, Origin, OutsideNetwork

Layers = list[tuple[Floats, Floats]]


def fit_network(
    logs: str | PathLike[str] | Sequence[str | PathLike[str]],
    network: Any,
    out: str | PathLike[str],
    *,
    rows: str = PAPER_ROWS,
    gives: str = PAPER_GIVES,
    period_s: float | None = None,
    activation: str = "relu",
    horizon: int | None = None,
    move_weight_c: float | None = None,
    probe_lag_s: float | None = None,
    **log_options: Any,
) -> Manifest:
    """As `thermedge fit --network`, for a rig of one zone.

    `network` is a .tflite file, a scikit-learn MLPRegressor, a Pipeline of scalers and one, or each
    layer's (weights, biases), with a row of weights for each input and `activation` between layers.
    """
    check_destination(Path(out))
    paths = [Path(logs)] if isinstance(logs, str | PathLike) else [*map(Path, logs)]
    try:
        given = msgspec.to_builtins(
            {"horizon": horizon, "move_weight_c": move_weight_c}, enc_hook=np.generic.item
        )
        choices, options = msgspec.convert(given, Choices), LogOptions(**log_options)
    except (TypeError, msgspec.ValidationError) as error:
        raise InputError(f"{error}.") from None
    if isinstance(network, str | PathLike):
        name, data = Path(network).name, read_network(Path(network))
    else:
        name, data = type(network).__name__, _as_graph(network, activation)
    read = read_logs(paths, options)
    bundle = adopt(
        data,
        OutsideNetwork(name, rows, gives),
        read.records,
        read.zones(probe_lag_s),
        Origin("log", tuple(path.name for path in paths)),
        period_s=period_s,
        choices=choices,
    ).bundle
    bundle.save(out)
    return bundle.manifest


def _as_graph(network: Any, activation: str) -> bytes:
    *scalers, last = (step for _, step in getattr(network, "steps", [("", network)]))
    try:
        if hasattr(last, "coefs_") and last.out_activation_ == "identity":
            activation, last = last.activation, zip(last.coefs_, last.intercepts_, strict=True)
        layers: Layers = [
            (np.array(w, float, ndmin=2), np.array(b, float, ndmin=1)) for w, b in last
        ]
        for scaler in reversed(scalers):
            layers[0] = _after(scaler, *layers[0])
        width = len(layers[0][0])
        for weights, biases in layers:
            if weights.shape != (width, *biases.shape):
                raise ValueError(f"weights of shape {weights.shape} follow {width} values")
            if not np.isfinite(weights + biases).all():
                raise ValueError("a weight is not a number")
            width = len(biases)
    except (TypeError, ValueError, IndexError) as error:
        raise InputError(
            "Give a .tflite file, a fitted MLPRegressor, or each layer's (weights, biases), with a "
            f"row of weights for each input: {error}."
        ) from None
    if activation not in ACTIVATIONS:
        raise InputError(f"The activation must be one of: {', '.join(ACTIVATIONS)}.")
    return write_perceptron(layers, activation)


def _after(scaler: Any, weights: Floats, biases: Floats) -> tuple[Floats, Floats]:
    """A layer with the scaler before it folded in. That is found by trial, so any will do."""
    width = scaler.n_features_in_
    trials = np.vstack([np.zeros(width), np.eye(width), -100 * np.arange(1, width + 1)])
    offset, *units, far = scaler.transform(trials)
    matrix = units - offset
    if not np.allclose(trials[-1] @ matrix + offset, far):
        raise ValueError(f"{type(scaler).__name__} is not affine")
    return matrix @ weights, offset @ weights + biases
