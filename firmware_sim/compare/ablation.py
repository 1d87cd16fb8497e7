"""Change one choice at a time, and score the MPC that results, over fresh logs and fresh noise."""

import csv
import math
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from matplotlib import rc_context
from matplotlib.figure import Figure

from edge.control.law import Decision, Law, Reading, Reference, Status
from edge.errors import InputError
from edge.laws import build_law
from edge.learn.record import Record
from edge.model.bundle import Bundle
from edge.model.manifest import AUTOMATIC, Choices, Structure
from edge.model.model import Model
from edge.spreadsheets import as_text
from firmware_sim.bench import Case
from firmware_sim.compare.comparison import Entry, summarised
from firmware_sim.compare.learn import excite, learn
from firmware_sim.compare.score import run_case, score

BASELINE, LINEAR = "automatic", "linear model"
ROUNDS = 2.0
"""Of excitation, as a nonlinear rig is commissioned for."""
TEST_SEEDS = 1_000_000
"""Added to a seed for the log that forecasts are scored on, and for the noise under control."""
FORECASTS, FORECAST_RESPONDS = 40, 2.0
FIGURES = (
    "forecast_c",
    "overshoot_c",
    "settling_s",
    "offset_c",
    "load_error_c",
    "travel",
    "fallback",
)


class Variant(NamedTuple):
    structure: Structure = "narx"
    choices: Choices = AUTOMATIC


class Run(NamedTuple):
    variant: str
    seed: int
    figures: dict[str, float]
    """Empty if its fit was refused."""
    refusal: str = ""


def run_seed(
    case: Case, variants: Mapping[str, Variant | Bundle], seed: int
) -> tuple[Record, list[Run]]:
    """The log that every variant is fitted to, and their runs. A bundle is run as it is."""
    record, test = (excite(case, each, ROUNDS).record for each in (seed, seed + TEST_SEEDS))
    runs = []
    for name, variant in ({BASELINE: Variant()} | dict(variants)).items():
        try:
            bundle = variant if isinstance(variant, Bundle) else learn(case, record, *variant)
            runs.append(Run(name, seed, _figures(case, bundle, test, seed, linear=False)))
            if name == BASELINE:
                runs.append(Run(LINEAR, seed, _figures(case, bundle, test, seed, linear=True)))
        except InputError as refusal:
            runs.append(Run(name, seed, {}, str(refusal)))
    return record, runs


def summaries(runs: Sequence[Run]) -> dict[str, Entry]:
    """Of each variant, over the seeds at which it was fitted."""
    by_variant: dict[str, list[dict[str, float]]] = {}
    for run in (run for run in runs if run.figures):
        by_variant.setdefault(run.variant, []).append(run.figures)
    return {name: summarised(figures) for name, figures in by_variant.items()}


def write_log(record: Record, path: Path) -> None:
    table = np.c_[record.period_s * np.arange(len(record)), record.temperatures_c, record.drives]
    np.savetxt(path, table, "%.10g", ",", header="time_s,temperature_c,drive", comments="")


def write_results(runs: Sequence[Run], folder: Path) -> None:
    entries = summaries(runs)
    each = [["variant", "seed", *FIGURES, "refusal"]] + [
        [as_text(run.variant), run.seed, *map(run.figures.get, FIGURES), run.refusal]
        for run in runs
    ]
    means = [["variant", "seeds", *(key + end for key in FIGURES for end in ("", "_ci95"))]] + [
        [as_text(name), sum(run.variant == name and not run.refusal for run in runs)]
        + [part[key] for key in FIGURES for part in (entry.mean, entry.interval)]
        for name, entry in entries.items()
    ]
    for name, rows in ("runs.csv", each), ("ablation.csv", means):
        with (folder / name).open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows(rows)
    with rc_context({"svg.fonttype": "none", "pdf.fonttype": 42, "text.parse_math": False}):
        figure = _plot(runs, entries)
        for suffix in "svg", "pdf":
            figure.savefig(folder / f"ablation.{suffix}")


def _plot(runs: Sequence[Run], entries: Mapping[str, Entry]) -> Figure:
    """Each mean with its 95 % interval, over the seeds' own values."""
    names, shown = [*entries], FIGURES[:-1]
    figure = Figure(figsize=(10, 2 + 0.6 * len(names)), layout="constrained")
    for panel, key in zip(figure.subplots(2, 3, sharey=True).flat, shown, strict=True):
        seeds = [(run.figures[key], names.index(run.variant)) for run in runs if run.figures]
        panel.plot(*np.reshape(seeds, (-1, 2)).T, ".", color="0.6")
        means, halves = np.reshape(
            [(e.mean[key], e.interval[key]) for e in entries.values()], (-1, 2)
        ).T
        panel.errorbar(means, range(len(names)), xerr=halves, fmt="o", capsize=3)
        panel.set_yticks(range(len(names)), names)
        panel.set(xlabel=key, xlim=(0, None), ylim=(len(names) - 0.5, -0.5))
    return figure


def _figures(case: Case, bundle: Bundle, test: Record, seed: int, linear: bool) -> dict[str, float]:
    law = _Watched(build_law("linear-mpc" if linear else "mpc", case.zones(), bundle))
    figures = score(case, run_case(case, law, seed + TEST_SEEDS))._asdict()
    misses_c = [*_misses_c(Model.from_bundle(bundle, linear=linear), test, case.respond_s)]
    figures["forecast_c"] = math.sqrt(np.mean(np.square(misses_c)))
    figures["fallback"] = law.fallback_s / law.total_s
    return {key: figures[key] for key in FIGURES}


def _misses_c(model: Model, test: Record, respond_s: float) -> Iterator[np.ndarray]:
    """Over the same time for every model, whatever its period."""
    log = test.thinned(round(model.period_s / test.period_s))
    steps = math.ceil(FORECAST_RESPONDS * respond_s / model.period_s)
    for known in np.linspace(steps, len(log) - steps, FORECASTS).astype(int):
        forecast_c = model.forecast(log.temperatures_c[:known], log.drives[: known + steps - 1])
        yield forecast_c - log.temperatures_c[known : known + steps]


class _Watched(Law):
    """Times how long another law stood in, during which the scores are not the model's."""

    def __init__(self, law: Law) -> None:
        self._law, self.period_s = law, law.period_s
        self.total_s = self.fallback_s = 0.0

    def update(
        self,
        time_s: float,
        readings: Sequence[Reading],
        applied: Sequence[float],
        references: Sequence[Reference],
    ) -> Decision:
        decision = self._law.update(time_s, readings, applied, references)
        self.period_s = self._law.period_s
        self.total_s += self.period_s
        self.fallback_s += self.period_s * (decision.status is Status.FALLBACK)
        return decision
