"""Forecast error on public logs, whole and cut short, over that of a cross-validated ARX model."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import geometric_mean
from typing import Any, NamedTuple

import click

from benchmarks.arx import (
    HISTORY,
    cross_validated_arx,
    error_c,
    error_in_range_c,
    forecaster,
    no_change,
)
from edge.cli.report import echo_table
from edge.errors import InputError
from edge.learn.fit import fit
from edge.learn.logs import LogOptions, read_logs
from edge.learn.record import Record
from edge.model.manifest import Origin, ZoneEntry
from edge.model.model import Model

CUT, MOST_CHECKED = 250, 1500
WORST_RATIO = 1.3


class Log(NamedTuple):
    rig: str
    period_s: float
    horizon: int
    options: dict[str, Any]


_OVEN = {
    "log_period_s": 1,
    "temperature": "2",
    "drive": "3",
    "ambient": "4",
    "drive_range": (0, 255),
}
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
    "tclab_nd_step50.csv": Log("A", 3, 24, _TCLAB),
    "tclab_nd_sine_5min.csv": Log("A", 3, 24, _TCLAB),
    "tclab_nd_sine_2min.csv": Log("A", 3, 24, _TCLAB),
    "tclab_apm_multistep_1s.txt": Log(
        "B", 2, 24, {"drive": "2", "inputs": ("3",), "temperature": "4"}
    ),
    "tclab_early_steps_degF_noheader.txt": Log("C", 3, 24, _EARLY),
    "unthermal_prbs.csv": Log("D", 1.6, 20, _PERCENT),
    "unthermal_profile_closedloop.csv": Log("D", 0.8, 20, _PERCENT),
    "tec12706_staircase_5min_noheader.csv": Log("E", 5, 24, _OVEN),
    "tec12706_pid_step.csv": Log("E", 2, 24, _OVEN),
    "building_darkgreybox_hourly.csv": Log("F", 3600, 12, {"drive_range": (0, 160)}),
    "building_anon_semicolon.csv": Log("G", 900, 24, _ANON),
    "heat_pump_house_excited.csv": Log("H", 900, 48, {"inputs": ("sun_w_m2",)}),
    "heat_pump_house_ordinary.csv": Log("H", 900, 48, {"inputs": ("sun_w_m2",)}),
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
    "final": Splits(0.7, 0.7, 0.18, 0.92),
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
    ratio: float | None
    """Our error over the ARX model's, or None if `fit` refused."""
    arx_skill: float
    """The ARX model's error over that of expecting no change."""
    warned: bool = False
    covered: bool | None = None
    """Whether the error was within the stated one. None if the check left the trained range."""

    def __str__(self) -> str:
        if self.ratio is None:
            return f"refused ({self.arx_skill:.1f})"
        return f"{self.ratio:.2f}{' *' * self.warned}"


def compare(training: Record, check: Record, factor: int, horizon: int) -> Result:
    zones = [ZoneEntry(name="main", min_drive=0, max_drive=1)]
    check = check.thinned(factor)
    arx_c = error_c(cross_validated_arx(training.thinned(factor), horizon), check, horizon)
    arx_skill = arx_c / error_c(no_change, check, horizon)
    try:
        bundle = fit([training], zones, Origin("log"), period_s=factor * training.period_s).bundle
    except InputError:
        return Result(None, arx_skill)
    stated, fresh_c = bundle.manifest.validation, error_in_range_c(bundle, check)
    ours_c = error_c(forecaster(Model.from_bundle(bundle)), check, horizon)
    covered = None if fresh_c is None else fresh_c <= stated.worst_c
    return Result(ours_c / arx_c, arx_skill, bool(stated.cautions), covered)


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, path_type=Path))
@click.option("--set", "chosen", type=click.Choice(list(SETS)), default="final")
def main(data: Path, chosen: str) -> None:
    rows, by_rig = {}, defaultdict(list)
    for name, log in LOGS.items():
        record = max(read_logs([data / name], LogOptions(**log.options)).records, key=len)
        rows[name] = row = dict.fromkeys(("first part", "last part", "early 250", "late 250"), "")
        cuts = splits(record, round(log.period_s / record.period_s), SETS[chosen])
        for split, parts in zip(row, cuts, strict=False):
            row[split] = result = compare(*parts, log.horizon)
            by_rig[log.rig].append(result)
    echo_table(rows)
    print("* has a warning. A refusal shows the ARX model's error over that of no change.")
    results = [result for each in by_rig.values() for result in each]
    fitted = [result for result in results if result.ratio]
    means = [geometric_mean(r.ratio for r in each if r.ratio) for each in by_rig.values()]
    high = [result.warned for result in fitted if result.ratio > WORST_RATIO]
    refused = [result.arx_skill < 0.8 for result in results if not result.ratio]
    covered = [result.covered for result in fitted if result.covered is not None]
    print(f"Geometric mean over {len(means)} rigs: {geometric_mean(means):.2f}.")
    print(f"Of {len(fitted)} fits, {sum(result.warned for result in fitted)} have a warning.")
    print(f"Above {WORST_RATIO}: {len(high)}, of which {high.count(False)} with no warning.")
    print(
        f"Refused: {len(refused)}, of which the ARX beats no change by a fifth on {sum(refused)}."
    )
    print(f"Within the stated error: {sum(covered)} of {len(covered)}.")


if __name__ == "__main__":
    main()
