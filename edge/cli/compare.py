from collections import Counter
from pathlib import Path
from typing import Any

import click
import joblib
import numpy as np
from msgspec import structs

from edge.cli.numbers import DAYS
from edge.cli.progress import progress_bar
from edge.cli.report import echo_json, echo_table, json_option
from edge.config.rig import Rig
from edge.config.rig_file import load_rig
from edge.errors import InputError
from edge.storage.paths import RigPaths
from firmware_sim.bench import Case
from firmware_sim.compare.comparison import Entry, Result, run_comparison
from firmware_sim.compare.paper import run_paper
from firmware_sim.compare.plot import plot_traces
from firmware_sim.compare.scheduled import run_schedule
from firmware_sim.compare.suite import PAPER, SUITE, case_of, random_case
from firmware_sim.compare.trial import run_trial


@click.command(epilog=f"Cases: paper, {', '.join(SUITE)}.")
@click.argument("names", metavar="[CASE|RIG]...", nargs=-1)
@click.option("--seeds", type=click.IntRange(1, 100), default=5, show_default=True)
@click.option(
    "--random", "count", type=click.IntRange(1, 10_000), help="Run so many random plants instead."
)
@click.option(
    "--varied",
    type=click.IntRange(1, 10_000),
    help="Run so many rigs of random structure instead, with no commissioning.",
)
@click.option("--first", type=click.IntRange(0), default=0, help="The first random plant's number.")
@click.option(
    "--days",
    type=DAYS,
    default=2,
    show_default=True,
    help="For a rig with a schedule, whose accounts are compared.",
)
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    default="comparison",
    show_default=True,
    help="For the plots.",
)
@json_option
def command(
    names: tuple[str, ...],
    seeds: int,
    count: int | None,
    varied: int | None,
    first: int,
    days: float,
    out: Path,
    as_json: bool,
) -> None:
    """Commission simulated plants, and set the laws beside their rivals. By default, every case."""
    if varied:
        report = _varied_rigs(range(first, first + varied), as_json)
    elif count:
        report = _random_plants(range(first, first + count), seeds, as_json)
    else:
        names = names or (*SUITE, "paper")
        rigs = {name: _rig(name) for name in names if name not in (*SUITE, "paper")}
        scheduled = {name: rig for name, rig in rigs.items() if rig.schedules}
        stepped = [name for name in names if name not in (*scheduled, "paper")]
        cases = {name: SUITE.get(name) or case_of(rigs[name]) for name in stepped}
        report = _plants(cases, seeds, out, as_json) if cases else {}
        for name, rig in scheduled.items():
            report[name] = _accounts(name, rig, days, as_json)
        if "paper" in names:
            report["paper"] = _paper(seeds, out, as_json)
    if as_json:
        echo_json(report)


def _plants(cases: dict[str, Case], seeds: int, out: Path | None, quiet: bool) -> dict[str, Any]:
    """With a folder for plots, every law runs. Without, only those that the verdicts need."""
    jobs = [joblib.delayed(run_comparison)(case, seeds, out is not None) for case in cases.values()]
    finished = joblib.Parallel(-1, return_as="generator")(jobs)
    report = {}
    progress = progress_bar(cases.items())
    for (name, case), (result, traces) in zip(progress, finished, strict=True):
        report[name] = result
        if out:
            plot_traces(case, traces, out / f"{Path(name).stem}.png")
        if not quiet:
            with progress.external_write_mode():
                click.echo(f"{name}: {_verdict(result)}")
                _echo_laws(result.laws if out else {})
    return report


def _random_plants(numbers: range, seeds: int, quiet: bool) -> dict[str, Any]:
    report = _plants({f"random-{n}": random_case(n) for n in numbers}, seeds, None, quiet)
    if not quiet:
        _echo_counts([result.verdicts for result in report.values()])
    return report


def _varied_rigs(numbers: range, quiet: bool) -> dict[str, Any]:
    finished = joblib.Parallel(-1, return_as="generator")(map(joblib.delayed(run_trial), numbers))
    report = {}
    progress = progress_bar(numbers)
    for number, trial in zip(progress, finished, strict=True):
        report[f"varied-{number}"] = structs.asdict(trial) | {"verdicts": trial.verdicts}
        missed = ", ".join(target for target, met in trial.verdicts.items() if not met)
        if missed and not quiet:
            progress.write(f"varied-{number} ({trial.kind}) misses: {missed}.")
    if not quiet:
        _echo_counts([entry["verdicts"] for entry in report.values()])
    return report


def _echo_counts(verdicts: list[dict[str, bool]]) -> None:
    met = Counter[str]()
    for each in verdicts:
        met.update(each | {"all": all(each.values())})
    for target, count in met.items():
        click.echo(f"{target}: {count:d} of {len(verdicts)}")


def _paper(seeds: int, out: Path, quiet: bool) -> dict[str, Any]:
    laws, traces, errors_c = run_paper(seeds)
    plot_traces(PAPER, traces, out / "paper.png")
    if not quiet:
        frozen_c, adapted_c = errors_c["frozen"], errors_c["adapted"]
        click.echo(f"paper: forecast after drift {frozen_c:.3f} °C, adapted {adapted_c:.3f}.")
        _echo_laws(laws)
    return {"laws": laws, "forecast_error_after_drift_c": errors_c}


def _verdict(result: Result) -> str:
    missed = ", ".join(target for target, met in result.verdicts.items() if not met)
    return (
        f"{f'misses {missed}' if missed else 'meets every target'}. The limit is "
        f"{result.limit_s:.4g} s. Commissioning took {result.commissioning_s:.0f} s, and "
        f"the relay test {result.relay_test_s:.0f} s."
    )


def _accounts(name: str, rig: Rig, days: float, quiet: bool) -> dict[str, Any]:
    learned = RigPaths(Path(name), simulated=True).bundle
    report = {}
    for law, outcome in run_schedule(rig, learned, days * 86400):
        report[law] = structs.asdict(outcome.account) | {"fault": outcome.fault}
        if not quiet:
            stopped = " It was stopped by a fault." * bool(outcome.fault)
            click.echo(f"{name}, {law}: {outcome.account.words(outcome.currency, True)}.{stopped}")
    return {"days": days, "laws": report}


def _rig(name: str) -> Rig:
    if not Path(name).is_file():
        raise InputError(f"{name} is neither a rig file nor one of: paper, {', '.join(SUITE)}.")
    return load_rig(Path(name))


def _echo_laws(laws: dict[str, Entry]) -> None:
    echo_table(
        {
            name: {
                key: f"{_short(mean, 4)} ±{_short(entry.interval[key], 2)}"
                for key, mean in entry.mean.items()
            }
            for name, entry in laws.items()
        }
    )


def _short(value: float, digits: int) -> str:
    return np.format_float_positional(value, digits, fractional=False, trim="-")
