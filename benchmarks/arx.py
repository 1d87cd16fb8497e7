"""The forecasting rival, a least-squares ARX model, and how any forecaster is scored."""

import itertools
from collections.abc import Callable, Sequence

import numpy as np

from edge.arrays import Floats
from edge.learn.record import Record
from edge.model.bundle import Bundle
from edge.model.model import Model

STARTS, HISTORY = 25, 20
LAGS = 1, 2, 3, 4, 6, 10, 15
FOLDS = 5

Forecast = Callable[[Record, int, int], Floats]
"""The `horizon` temperatures from `start` on, knowing those before it and every drive and input."""


def arx(records: Sequence[Record], lags: int, input_lags: int = 1) -> Forecast:
    """With a constant, the ambient if there is one, and `input_lags` values of each input."""

    def row(temperatures_c, data: Record, k: int) -> list[float]:
        ambient = [] if data.ambients_c is None else [data.ambients_c[k]]
        others = [values[k - lag] for values in data.inputs.values() for lag in range(input_lags)]
        span = slice(k - lags + 1, k + 1)
        return [*temperatures_c[span], *data.drives[span, 0], *ambient, *others, 1]

    rows = [row(r.temperatures_c[:, 0], r, k) for r in records for k in range(lags - 1, len(r) - 1)]
    weights = np.linalg.lstsq(rows, np.concatenate([r.temperatures_c[lags:, 0] for r in records]))[
        0
    ]

    def forecast(data: Record, start: int, horizon: int) -> Floats:
        temperatures_c = list(data.temperatures_c[:start, 0])
        for k in range(start - 1, start + horizon - 1):
            temperatures_c.append(weights @ row(temperatures_c, data, k))
        return np.array(temperatures_c[start:])

    return forecast


def no_change(data: Record, start: int, horizon: int) -> Floats:
    return data.temperatures_c[start - 1, 0].repeat(horizon)


def forecaster(model: Model) -> Forecast:
    def forecast(data: Record, start: int, horizon: int) -> Floats:
        ahead = data[: start + horizon - 1]
        known = ahead.drives, ahead.ambients_c, ahead.inputs
        return model.forecast(ahead.temperatures_c[:start], *known)[:, 0]

    return forecast


def error_c(forecast: Forecast, data: Record, horizon: int, count: int = STARTS) -> float:
    """The RMS error over the horizon, from evenly spaced starts."""
    starts = np.linspace(HISTORY, len(data) - horizon, count).astype(int)
    misses_c = [
        forecast(data, k, horizon) - data.temperatures_c[k : k + horizon, 0] for k in starts
    ]
    return float(np.sqrt(np.mean(np.square(misses_c))))


def error_in_range_c(bundle: Bundle, data: Record) -> float | None:
    """Over the bundle's own horizon, where the data stays in its trained range, if it ever does."""
    manifest, forecast = bundle.manifest, forecaster(Model.from_bundle(bundle))
    horizon, (low_c, high_c) = manifest.validation.horizon, manifest.zones[0].trained_c
    misses_c = [
        forecast(data, k, horizon) - true_c[1:]
        for k in np.linspace(HISTORY, len(data) - horizon, 2 * STARTS).astype(int)
        if k >= HISTORY and len(true_c := data.temperatures_c[k - 1 : k + horizon, 0]) > horizon
        if low_c <= true_c.min() and true_c.max() <= high_c
    ]
    return float(np.sqrt(np.mean(np.square(misses_c)))) if misses_c else None


def best_arx_c(training: Record, check: Record, horizon: int, count: int = STARTS) -> float:
    """The error of the order that does best on the check itself."""
    return min(
        error_c(arx([training], *order), check, horizon, count) for order in _orders(training)
    )


def cross_validated_arx(training: Record, horizon: int) -> Forecast:
    """Of the order that best forecasts each fifth of the training data from the other four."""
    edges = np.linspace(HISTORY, len(training), FOLDS + 1).astype(int)

    def held_out_error(order: tuple[int, int]) -> float:
        errors_c = [
            error_c(
                arx([training[:start], training[end:]], *order),
                training[start - HISTORY : end],
                min(horizon, end - start),
            )
            for start, end in itertools.pairwise(edges)
        ]
        return float(np.linalg.norm(errors_c))

    return arx([training], *min(_orders(training), key=held_out_error))


def _orders(training: Record) -> list[tuple[int, int]]:
    return sorted({(lags, each if training.inputs else 1) for lags in LAGS for each in (1, lags)})
