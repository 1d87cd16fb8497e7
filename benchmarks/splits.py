"""Forecast error over the best ARX model's on every log, whole and cut short, in several splits."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import click
import numpy as np

from benchmarks.forecast import HISTORY, OVEN, arx_forecaster, best_arx_c, error_c, model_forecaster
from edge.cli.report import echo_table
from edge.errors import InputError
from edge.learn.fit import fit
from edge.learn.logs import LogOptions, read_logs
from edge.learn.record import Record
from edge.model.manifest import Origin, ZoneEntry
from edge.model.model import Model

CUT, MOST_CHECKED = 250, 1500
WORST_RATIO = 1.15


class Log(NamedTuple):
    period_s: float
    horizon: int
    options: dict[str, Any]


_PERCENT = {"drive_range": (0, 100)}
_TCLAB = {"temperature": "T1", "drive": "Q1", **_PERCENT}
_EARLY = {"time": "1", "drive": "2", "temperature": "3", "unit": "F", "drive_range": (0, 255)}
_ANON = {
    "temperature": "yTi",
    "drive": "Thm",
    "ambient": "Ta",
    "inputs": ("Ps",),
    "drive_range": (0, 80),
}
LOGS = {
    "tclab_nd_step50.csv": Log(3, 24, _TCLAB),
    "tclab_nd_sine_5min.csv": Log(3, 24, _TCLAB),
    "tclab_nd_sine_2min.csv": Log(3, 24, _TCLAB),
    "tclab_apm_multistep_1s.txt": Log(2, 24, {"drive": "2", "inputs": ("3",), "temperature": "4"}),
    "tclab_early_steps_degF_noheader.txt": Log(3, 24, _EARLY),
    "unthermal_prbs.csv": Log(1.6, 20, _PERCENT),
    "unthermal_profile_closedloop.csv": Log(0.8, 20, _PERCENT),
    "tec12706_staircase_5min_noheader.csv": Log(5, 24, OVEN),
    "tec12706_pid_step.csv": Log(2, 24, OVEN),
    "building_darkgreybox_hourly.csv": Log(3600, 12, {"drive_range": (0, 160)}),
    "building_anon_semicolon.csv": Log(900, 24, _ANON),
    "heat_pump_house_excited.csv": Log(900, 48, {"inputs": ("sun_w_m2",)}),
    "heat_pump_house_ordinary.csv": Log(900, 48, {"inputs": ("sun_w_m2",)}),
}


class Splits(NamedTuple):
    """As shares of a log."""

    first: float
    last: float
    forward: float
    """Where 250 samples start that are checked on what follows."""
    backward: float
    """Where 250 samples end that are checked on what came before."""


SETS = {
    "first": Splits(3 / 4, 2 / 3, 0.1, 1.0),
    "second": Splits(2 / 3, 4 / 5, 0.0, 0.85),
    "fresh": Splits(4 / 5, 3 / 4, 0.25, 0.7),
}
"""The method was developed with the first two in view."""


def splits(record: Record, factor: int, at: Splits) -> Iterator[tuple[Record, Record, int]]:
    """The parts to fit and to check, and the model's period in their samples."""
    end, start = int(at.first * len(record)), round((1 - at.last) * len(record))
    yield record[:end], record[end - HISTORY * factor :], factor
    yield record[start:], record[:start], factor
    fine = record.thinned(factor) if len(record) // factor >= 2 * CUT else record
    if len(fine) >= 2 * CUT:
        early, late = int(at.forward * len(fine)), int(at.backward * len(fine)) - CUT
        yield fine[early:][:CUT], fine[early + CUT - HISTORY :][:MOST_CHECKED], 1
        yield fine[late:][:CUT], fine[:late][-MOST_CHECKED:], 1


class Result(NamedTuple):
    """Each error is over that of the best ARX model, which is chosen in hindsight."""

    ours: float
    ten_lags: float
    warned: bool


def compare(training: Record, check: Record, factor: int, horizon: int) -> Result | None:
    """None if `fit` refused."""
    zones = [ZoneEntry(name="main", min_drive=0, max_drive=1)]
    try:
        bundle = fit([training], zones, Origin("log"), period_s=factor * training.period_s).bundle
    except InputError:
        return None
    training, check = training.thinned(factor), check.thinned(factor)
    rivals = model_forecaster(Model.from_bundle(bundle)), arx_forecaster(training, 10)
    ours_c, ten_lags_c = (error_c(each, check, horizon) for each in rivals)
    best_c = best_arx_c(training, check, horizon)
    return Result(ours_c / best_c, ten_lags_c / best_c, bool(bundle.manifest.validation.cautions))


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, path_type=Path))
@click.option("--set", "chosen", type=click.Choice(list(SETS)), default="fresh")
def main(data: Path, chosen: str) -> None:
    rows, results = {}, []
    for name, log in LOGS.items():
        record = max(read_logs([data / name], LogOptions(**log.options)).records, key=len)
        rows[name] = row = dict.fromkeys(("first part", "last part", "early 250", "late 250"), "")
        cuts = splits(record, round(log.period_s / record.period_s), SETS[chosen])
        for split, parts in zip(row, cuts, strict=False):
            results.append(result := compare(*parts, log.horizon))
            row[split] = f"{result.ours:.2f}{' *' * result.warned}" if result else "refused"
    echo_table(rows)
    print(f"* has a warning. Of {len(results)} fits, {results.count(None)} were refused.")
    for name in "ours", "ten_lags":
        ratios = np.array([getattr(result, name) for result in results if result])
        print(
            f"{name}: {(ratios > WORST_RATIO).sum()} are above {WORST_RATIO}. "
            f"Geometric mean: {np.exp(np.log(ratios).mean()):.2f}. Worst: {ratios.max():.2f}."
        )


if __name__ == "__main__":
    main()
