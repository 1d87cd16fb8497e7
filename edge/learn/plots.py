"""Pictures of a fit."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure
from scipy.sparse.csgraph import laplacian

from edge.learn.fit import Fitted
from edge.learn.record import Record
from edge.model.manifest import Symbols

MAX_POINTS = 4000
FORECASTS_SHOWN = 6


def plot_fit(fitted: Fitted, records: Sequence[Record]) -> Figure:
    figure = Figure(figsize=(11, 7), layout="constrained")
    axes = figure.subplot_mosaic("TTT;DDD;FEC", height_ratios=[2, 1, 2.5])
    period_s = records[0].period_s
    temperatures_c = np.concatenate([record.temperatures_c for record in records])
    shown = slice(None, None, max(len(temperatures_c) // MAX_POINTS, 1))
    minutes = np.arange(len(temperatures_c))[shown] * period_s / 60
    axes["T"].plot(minutes, temperatures_c[shown], lw=1)
    axes["T"].set(title="The data", ylabel="°C")
    axes["D"].plot(minutes, np.concatenate([record.drives for record in records])[shown], lw=0.8)
    axes["D"].set(xlabel="minutes", ylabel="drive")

    held_out = fitted.held_out
    ahead_s = held_out.period_s * (1 + np.arange(len(held_out.targets_c)))
    unseen = np.where(held_out.weights > 0, 1.0, np.nan)
    whole = np.argsort(-np.nansum(unseen, axis=(0, 2)), kind="stable")[: 5 * FORECASTS_SHOWN : 5]
    axes["F"].plot(ahead_s, (unseen * held_out.targets_c)[:, whole, 0], "k.", ms=2)
    for label, forecast_c, colour in (
        ("model", fitted.forecast_c, "C0"),
        ("linear", fitted.linear_forecast_c, "C1"),
    ):
        axes["F"].plot(ahead_s, forecast_c[:, whole, 0], colour, lw=1)
        axes["E"].plot(ahead_s, held_out.errors_by_step_c(forecast_c), colour, label=label)
    axes["F"].set(title="Forecasts of held-out samples", xlabel="seconds ahead", ylabel="°C")
    axes["E"].set(title="Their RMS error", xlabel="seconds ahead", ylabel="°C", ylim=0)
    axes["E"].legend()

    model = fitted.bundle.manifest.model
    for curve in model.curves if model else ():
        axes["C"].plot(curve.drives, np.array(curve.efforts) / np.abs(curve.efforts).max())
    axes["C"].set(title="The actuator's curve", xlabel="drive", ylabel="effect")
    return figure


def plot_graph(symbols: Symbols) -> Figure:
    count = len(symbols.outputs)
    joined = np.zeros((count, count))
    pairs = [[symbols.outputs.index(label) for label in edge] for edge in symbols.edges]
    for a, b in pairs:
        joined[a, b] = joined[b, a] = 1
    closeness = np.linalg.eigh(laplacian(joined))[1][:, 1]  # by which neighbours sit together
    order = closeness.argsort().argsort()
    places = np.exp(2j * np.pi * order / count)
    figure = Figure(figsize=(5, 5), layout="constrained")
    axes = figure.subplots()
    for pair in pairs:
        axes.plot(places[pair].real, places[pair].imag, "k")
    for place, label in zip(places, symbols.outputs, strict=True):
        box = {
            "boxstyle": "round,pad=0.6",
            "fc": "peachpuff" if label in symbols.holdable else "white",
        }
        axes.text(
            place.real, place.imag, label, ha="center", va="center", bbox=box, parse_math=False
        )
    axes.set(
        title="Neighbouring outputs; shaded ones can be held", xlim=(-1.3, 1.3), ylim=(-1.3, 1.3)
    )
    axes.axis("off")
    return figure
