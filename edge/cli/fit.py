from functools import partial
from pathlib import Path
from typing import Any, Literal, get_args

import click
from matplotlib.figure import Figure

from edge.cli.choices import choice_options
from edge.cli.log_options import log_options, zone_options
from edge.cli.numbers import SECONDS, Between
from edge.cli.progress import progress_bar
from edge.cli.report import echo_json, json_option
from edge.errors import InputError
from edge.files import write_atomically
from edge.learn.fit import STAGES, fit
from edge.learn.logs import LogOptions, read_logs
from edge.learn.outside.adoption import adopt
from edge.learn.outside.graph import read_network
from edge.learn.outside.meaning import PAPER_GIVES, PAPER_ROWS
from edge.learn.plots import plot_fit, plot_graph
from edge.learn.report import write_report, write_symbolic_report
from edge.model.bundle import PLOT, Bundle, check_destination
from edge.model.manifest import AUTOMATIC, Choices, Origin, OutsideNetwork, Structure
from edge.model.summary import summarise
from edge.quantities import seconds


@click.command()
@click.argument("logs", metavar="LOG...", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option("--out", metavar="BUNDLE", required=True, type=click.Path(path_type=Path))
@log_options
@click.option(
    "--structure",
    type=click.Choice([*get_args(Structure), "symbolic"], case_sensitive=False),
    default="narx",
    help='"paper" is the plain 4-10-1 ReLU network; "symbolic" reads labels.',
)
@click.option("--period", type=SECONDS, metavar="SECONDS", help="The model's period.")
@click.option(
    "--probe-lag",
    "probe_lag_s",
    type=Between(0, 1e6, seconds),
    metavar="SECONDS",
    help="How far the probe trails what it measures. By default it is guessed.",
)
@choice_options
@click.option(
    "--network",
    metavar="FILE.tflite",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Use a network that was trained elsewhere, at --period or else the log's.",
)
@click.option("--rows", metavar="TERMS", help=f'Its inputs. By default, "{PAPER_ROWS}".')
@click.option("--gives", metavar="TERMS", help=f'Its output. By default, "{PAPER_GIVES}".')
@json_option
def command(
    logs: tuple[Path, ...],
    out: Path,
    structure: Structure | Literal["symbolic"],
    period: float | None,
    probe_lag_s: float | None,
    choices: Choices,
    network: Path | None,
    rows: str | None,
    gives: str | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Learn a bundle from logs of one rig.

    For several zones, repeat --temperature and --drive, in pairs.
    """
    check_destination(out)
    if (rows or gives) and not network:
        raise InputError("--rows and --gives describe a --network. Give that too.")
    if network and structure != "narx":
        raise InputError("A --network has its own structure. Leave out --structure.")
    if structure == "symbolic" and choices != AUTOMATIC:
        raise InputError("A symbolic controller has no MPC, and chooses its own network.")
    origin = Origin("log", tuple(path.name for path in logs))
    notes: list[str] = []
    if structure == "symbolic":
        bundle, figure = _fit_labels(logs, origin, **options)
        page = write_symbolic_report(out.name, bundle.manifest)
    else:
        learn = partial(fit, structure=structure)
        if network:
            described = OutsideNetwork(network.name, rows or PAPER_ROWS, gives or PAPER_GIVES)
            learn = partial(adopt, read_network(network), described)
        read = read_logs(logs, *zone_options(**options))
        records, zones, notes = read.records, read.zones(probe_lag_s), read.notes
        click.echo("\n".join(notes), err=as_json)
        with progress_bar(
            desc="Fitting", total=STAGES, bar_format="{l_bar}{bar}| {elapsed}"
        ) as bar:
            fitted = learn(
                records, zones, origin, choices=choices, period_s=period, advance=bar.update
            )
        bundle, figure = fitted.bundle, plot_fit(fitted, records)
        page = write_report(out.name, fitted, records, notes)
    bundle.save(out)
    write_atomically(report := out / "report.html", page.encode())
    figure.savefig(plot := out / PLOT)
    if as_json:
        places = {"bundle": str(out), "plot": str(plot), "report": str(report)}
        echo_json(places | {"inferred": notes, "manifest": bundle.manifest})
    else:
        wrote = f"Wrote {out}, with a plot in {plot} and a report in {report}"
        click.echo("\n".join([*summarise(bundle.manifest), wrote]))


def _fit_labels(
    paths: tuple[Path, ...],
    origin: Origin,
    drive: tuple[str, ...],
    temperature: tuple[str, ...],
    log_period_s: float | None,
    **_: Any,
) -> tuple[Bundle, Figure]:
    from edge.learn.logs.labels import read_labels  # scikit-learn takes a second to load
    from edge.learn.symbolic import fit_symbolic

    period_s = LogOptions(log_period_s=log_period_s).log_period_s or 1.0
    columns = [next(iter(given), None) for given in (drive, temperature)]
    runs = [run for path in paths for run in read_labels(path, *columns)]
    with progress_bar(desc="Trying orders", bar_format="{desc}: {n}") as bar:
        bundle = fit_symbolic(runs, period_s, origin, advance=bar.update)
    assert bundle.manifest.symbols
    return bundle, plot_graph(bundle.manifest.symbols)
