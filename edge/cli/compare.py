from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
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
from edge.durations import DAY_S
from edge.errors import InputError
from edge.storage.paths import RigPaths
from firmware_sim.bench import Case
from firmware_sim.compare.comparison import Entry, Result, run_comparison
from firmware_sim.compare.given import Given, given_of
from firmware_sim.compare.paper import forecasts_after_drift, run_paper
from firmware_sim.compare.plot import plot_traces
from firmware_sim.compare.scheduled import run_schedule
from firmware_sim.compare.suite import PAPER, SUITE, case_of, random_case
from firmware_sim.compare.trial import run_trial

bundle_option = click.option(
    "--bundle",
    "bundles",
    multiple=True,
    type=click.Path(file_okay=False, path_type=Path),
    help="Run the MPC on this bundle. Repeat it for more.",
)


@click.command(epilog=f"Cases: paper, {', '.join(SUITE)}.")
@click.argument("names", metavar="[CASE|RIG]...", nargs=-1)
@bundle_option
@click.option("--paper", is_flag=True, help="Score by the neural MPC paper's scenarios A to D.")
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
    bundles: tuple[Path, ...],
    paper: bool,
    seeds: int,
    count: int | None,
    varied: int | None,
    first: int,
    days: float,
    out: Path,
    as_json: bool,
) -> None:
    """Set the laws beside their rivals on simulated plants. By default, on every case.

    A plant is learned first, unless it is a rig with a bundle of its own, or one is given.
    """
    if (bundles or paper) and (len(names) != 1 or varied or count):
        raise InputError("--bundle and --paper take one case or rig.")
    if varied:
        report = _varied_rigs(range(first, first + varied), as_json)
    elif count:
        report = _random_plants(range(first, first + count), seeds, as_json)
    else:
        names = names or (*SUITE, "paper")
        report = _named(names, bundles, paper, seeds, days, out, as_json)
    if as_json:
        echo_json(report)


def _named(
    names: Sequence[str],
    bundles: Sequence[Path],
    paper: bool,
    seeds: int,
    days: float,
    out: Path,
    quiet: bool,
) -> dict[str, Any]:
    known = SUITE | {"paper": PAPER}
    rigs = {name: rig_named(name) for name in names if name not in known}
    scheduled = {name: rig for name, rig in rigs.items() if rig.schedules}
    if scheduled and (bundles or paper):
        raise InputError("A rig with a schedule runs its own bundle. Name it under [control].")
    cases = {}
    for name in (name for name in names if name not in scheduled):
        case = known.get(name) or case_of(rigs[name])
        if case.plant.lower().endswith(".fmu"):
            raise InputError("`compare` copies and alters its plant. For an FMU, use `ablate`.")
        given = given_of(bundles, rigs.get(name), Path(name))
        cases[name] = given.fitted(case), given
    by_paper = {name: cases.pop(name) for name in [*cases] if paper or name == "paper"}
    report = _plants(cases, seeds, out, quiet) if cases else {}
    report |= {name: _accounts(name, rig, days, quiet) for name, rig in scheduled.items()}
    return report | {
        name: _paper(name, *each, seeds, out, quiet) for name, each in by_paper.items()
    }


def _plants(
    cases: dict[str, tuple[Case, Given]], seeds: int, out: Path | None, quiet: bool
) -> dict[str, Any]:
    """With a folder for plots, every law runs. Without, only those that the verdicts need."""
    jobs = [
        joblib.delayed(run_comparison)(*each, seeds, out is not None) for each in cases.values()
    ]
    finished = joblib.Parallel(-1 if jobs[1:] else 1, return_as="generator")(jobs)
    report = {}
    progress = progress_bar(cases.items())
    for (name, (case, _)), (result, traces) in zip(progress, finished, strict=True):
        report[name] = result
        if out:
            plot_traces(case, traces, out / f"{Path(name).stem}.png")
        if not quiet:
            with progress.external_write_mode():
                click.echo(f"{name}: {_verdict(result)}")
                echo_laws(result.laws if out else {})
    return report


def _random_plants(numbers: range, seeds: int, quiet: bool) -> dict[str, Any]:
    cases = {f"random-{n}": (random_case(n), Given({})) for n in numbers}
    report = _plants(cases, seeds, None, quiet)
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


def _paper(
    name: str, case: Case, given: Given, seeds: int, out: Path, quiet: bool
) -> dict[str, Any]:
    """On the paper's own plant, a model that was learned here is also adapted to the drift."""
    case = replace(case, setpoints_c=case.setpoints_c[-1:])
    laws, traces, bundle = run_paper(case, given, seeds)
    plot_traces(case, traces, out / f"{Path(name).stem}.png")
    folder = next(iter(given.bundles), None)
    report: dict[str, Any] = {"laws": laws, "bundle": folder}
    words = f"the bundle is {folder or 'commissioned'}."
    if name == "paper" and not folder:
        report["forecast_error_after_drift_c"] = errors_c = forecasts_after_drift(bundle)
        words = "forecast after drift {frozen:.3f} °C, adapted {adapted:.3f}.".format_map(errors_c)
    if not quiet:
        click.echo(f"{name}: {words}")
        echo_laws(laws)
    return report


def _verdict(result: Result) -> str:
    missed = ", ".join(target for target, met in result.verdicts.items() if not met)
    source = f"The bundle is {result.bundle}, and the relay test took"
    if result.commissioning_s is not None:
        source = f"Commissioning took {result.commissioning_s:.0f} s, and the relay test"
    return (
        f"{f'misses {missed}' if missed else 'meets every target'}. The limit is "
        f"{result.limit_s:.4g} s. {source} {result.relay_test_s:.0f} s."
    )


def _accounts(name: str, rig: Rig, days: float, quiet: bool) -> dict[str, Any]:
    learned = RigPaths(Path(name), simulated=True).bundle
    report = {}
    if not quiet:
        click.echo(f"{name}, over {days:g} days of its schedule:")
    for law, outcome in run_schedule(rig, learned, days * DAY_S):
        report[law] = structs.asdict(outcome.account) | {"fault": outcome.fault}
        if not quiet:
            stopped = " It was stopped by a fault." * bool(outcome.fault)
            click.echo(f"  {law}: {outcome.account.words(outcome.currency, True)}.{stopped}")
    return {"days": days, "laws": report}


def rig_named(name: str) -> Rig:
    if not Path(name).is_file():
        raise InputError(f"{name} is neither a rig file nor one of: paper, {', '.join(SUITE)}.")
    return load_rig(Path(name))


def echo_laws(laws: dict[str, Entry]) -> None:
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
