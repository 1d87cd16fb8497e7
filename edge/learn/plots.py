"""Pictures of a fit. Margins are fixed, since a layout engine would double the time to draw."""

from collections.abc import Sequence
from datetime import date

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure, FigureBase
from scipy.sparse.csgraph import laplacian

from edge.arrays import Floats
from edge.learn.fit import Fitted
from edge.learn.record import Record
from edge.learn.scoring import Forecasts
from edge.model.manifest import AMBIENT, Manifest, Symbols

MAX_POINTS = 2000
MAX_INPUTS_SHOWN = 4
_UNITS_S = {"days": 86_400, "hours": 3600, "minutes": 60, "seconds": 1}
_LEGEND = {"fontsize": "small", "framealpha": 0.85}


def time_unit(span_s: float) -> tuple[str, int]:
    """The largest unit of which the span has a few."""
    return next((unit for unit in _UNITS_S.items() if span_s >= 3 * unit[1]), ("seconds", 1))


def plot_fit(fitted: Fitted, records: Sequence[Record]) -> Figure:
    """Everything on one sheet."""
    figure = Figure(figsize=(11, 11))
    grid, manifest = figure.add_gridspec(3, 2, height_ratios=[1.5, 1, 1]), fitted.bundle.manifest
    draw_data(figure.add_subfigure(grid[0, :]), manifest, records)
    draw_forecasts(figure.add_subfigure(grid[1, :]), fitted)
    draw_errors(figure.add_subfigure(grid[2, 0]), fitted)
    draw_curves(figure.add_subfigure(grid[2, 1]), manifest)
    sign(figure, ", ".join(manifest.origin.sources))
    return figure


def sign(figure: Figure, name: str) -> None:
    """So that a picture that is pasted elsewhere still says what it is."""
    words = f"{name[:60]}  {date.today()}"
    figure.text(0.995, 0.003, words, ha="right", va="bottom", size=8, c="0.4", parse_math=False)


def draw_data(figure: FigureBase, manifest: Manifest, records: Sequence[Record]) -> None:
    """Records follow each other, with a line where one ends."""
    inputs = list(records[0].inputs)[:MAX_INPUTS_SHOWN]
    spacing = {"left": 0.09, "right": 0.98, "top": 0.92, "bottom": 0.13, "hspace": 0.12}
    heights = [2.2, *[1] * (1 + len(inputs))]
    panels = figure.subplots(len(heights), sharex=True, height_ratios=heights, gridspec_kw=spacing)
    count = sum(map(len, records))
    unit, unit_s = time_unit(count * records[0].period_s)
    shown = [record.thinned(max(count // MAX_POINTS, 1)) for record in records]
    ends = np.cumsum([len(record) for record in shown])[:-1]

    def joined(parts: Sequence[Floats]) -> Floats:
        return np.insert(np.concatenate(parts), ends, np.nan, axis=0)

    times = joined([np.arange(sum(map(len, shown)), dtype=float)]) * shown[0].period_s / unit_s
    names = [zone.name for zone in manifest.zones]
    panels[0].plot(times, joined([r.temperatures_c for r in shown]), lw=1.2, label=names)
    for zone in records[0].inners_c:
        inner_c = joined([record.inners_c[zone] for record in shown])
        panels[0].plot(times, inner_c, f"C{zone}:", lw=1, label=f"{names[zone]}, inner sensor")
    if records[0].ambients_c is not None:
        panels[0].plot(times, joined([r.signals[AMBIENT] for r in shown]), "0.5", label=AMBIENT)
    for end in ends[:50]:
        panels[0].axvline(end * shown[0].period_s / unit_s, c="0.7", lw=0.6)
    panels[0].set(title="The data", ylabel="temperature, °C")
    panels[0].legend(ncols=4, loc="best", **_LEGEND)
    panels[1].plot(times, 100 * joined([r.drives for r in shown]), lw=0.9, drawstyle="steps-post")
    panels[1].set(ylabel="drive, %")
    for panel, name in zip(panels[2:], inputs, strict=True):
        panel.plot(times, joined([record.inputs[name] for record in shown]), "C2", lw=0.9)
        panel.set_ylabel(name[:16], parse_math=False)
    panels[-1].set(xlabel=f"time, {unit}")


def draw_forecasts(figure: FigureBase, fitted: Fitted) -> None:
    """Of the held-out forecasts that are scored for longest, three that are picked by rule."""
    held_out, trial = fitted.held_out, fitted.held_out.trial
    samples, counts = trial.samples, held_out.squares.count(axis=0)
    whole = np.flatnonzero(counts >= 0.8 * counts.max())

    def ranked(forecasts: Forecasts) -> np.ndarray:
        return whole[np.argsort(forecasts.squares.mean(axis=0)[whole])]

    by_error = ranked(held_out)
    picks = {
        "The largest change": ranked(trial.unchanged)[-1],
        "A typical forecast": by_error[len(by_error) // 2],
        "The worst forecast": by_error[-1],
    }
    spacing = {"left": 0.09, "right": 0.98, "top": 0.88, "bottom": 0.2, "wspace": 0.28}
    panels = figure.subplots(1, len(picks), gridspec_kw=spacing)
    unit, unit_s = time_unit(samples.period_s * trial.horizon)
    for panel, (title, pick) in zip(panels, picks.items(), strict=True):
        start, steps = trial.starts[pick], counts[pick]
        offsets = np.arange(-min(samples.ages[start], 20), steps + 1)
        times = offsets * samples.period_s / unit_s
        measured = panel.plot(times, samples.temperatures_c[start + offsets], "k.", ms=3)
        forecast = panel.plot(times[-steps:], held_out.values_c[:steps, pick], lw=1.8)
        panel.axvline(0, c="0.7", lw=0.6)
        panel.set(title=title, xlabel=f"{unit} ahead")
        panel.ticklabel_format(useOffset=False)
    panels[0].set(ylabel="temperature, °C")
    panels[0].legend([measured[0], forecast[0]], ["measured", "forecast"], **_LEGEND)


def draw_errors(figure: FigureBase, fitted: Fitted) -> None:
    trial, panel = fitted.held_out.trial, _single(figure)
    unit, unit_s = time_unit(trial.samples.period_s * trial.horizon)
    ahead = (1 + np.arange(trial.horizon)) * trial.samples.period_s / unit_s
    for label, forecasts, style in (
        ("expecting no change", trial.unchanged, "k:"),
        ("a linear model", fitted.linear_held_out, "C1--"),
        ("this model", fitted.held_out, "C0"),
    ):
        panel.plot(ahead, np.sqrt(forecasts.squares.mean(axis=1)), style, label=label)
    panel.set(title="Forecast error", xlabel=f"{unit} ahead", ylabel="RMS error, °C", ylim=0)
    panel.legend(loc="upper left", **_LEGEND)


def draw_curves(figure: FigureBase, manifest: Manifest) -> None:
    panel = _single(figure)
    assert manifest.model
    for zone, curve in zip(manifest.zones, manifest.model.curves, strict=True):
        drives = np.linspace(zone.min_drive, zone.max_drive, 101)
        efforts = np.interp(drives, curve.drives, curve.efforts)
        panel.plot(100 * drives, 100 * efforts / np.abs(efforts).max(), label=zone.name)
    panel.axline((0, 0), slope=1, c="k", ls=":", lw=1, label="in proportion")
    panel.set(title="The actuator's curve", xlabel="drive, %", ylabel="effect, % of the most")
    panel.legend(loc="upper left", **_LEGEND)


def _single(figure: FigureBase) -> Axes:
    return figure.subplots(gridspec_kw={"left": 0.18, "right": 0.96, "top": 0.88, "bottom": 0.2})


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
