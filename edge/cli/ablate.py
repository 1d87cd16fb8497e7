from pathlib import Path
from typing import Any, get_args

import click
import joblib

from edge.cli.choices import HIDDEN, HORIZON, MOVE_WEIGHT
from edge.cli.compare import bundle_option, echo_laws, rig_named
from edge.cli.progress import progress_bar
from edge.cli.report import echo_json, json_option
from edge.model.bundle import Bundle
from edge.model.manifest import Choices, Structure
from firmware_sim.compare.ablation import Variant, run_seed, summaries, write_log, write_results
from firmware_sim.compare.given import given_of
from firmware_sim.compare.suite import PAPER, SUITE, case_of


class Several(click.ParamType):
    """Values with commas between."""

    name = "list"

    def __init__(self, each: click.ParamType) -> None:
        self._each = each

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        return [self._each.convert(part.strip(), param, ctx) for part in value.split(",")]


def _several(name: str, each: click.ParamType, metavar: str, help: str) -> Any:
    def joined(_: object, __: object, lists: tuple[list[Any], ...]) -> list[Any]:
        return [value for values in lists for value in values]

    kind, metavar = Several(each), f"{metavar},..."
    return click.option(name, type=kind, multiple=True, callback=joined, metavar=metavar, help=help)


@click.command(epilog=f"Cases: paper, {', '.join(SUITE)}.")
@click.argument("name", metavar="CASE|RIG")
@_several("--hidden", HIDDEN, "N", "The network's units; 0 is none.")
@click.option("--float", "as_float", is_flag=True, help="Without rounding to int8.")
@_several("--horizon", HORIZON, "N", "The MPC's, in periods.")
@_several("--move-weight", MOVE_WEIGHT, "W", "The MPC's, in °C.")
@_several("--structure", click.Choice(get_args(Structure)), "NAME", "As for fit.")
@bundle_option
@click.option("--seeds", type=click.IntRange(1, 100), default=5, show_default=True)
@click.option("--jobs", type=click.IntRange(1), help="Seeds at a time; by default, one a core.")
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    default="ablation",
    show_default=True,
    help="For the tables, the plot and each seed's log.",
)
@json_option
def command(
    name: str,
    bundles: tuple[Path, ...],
    seeds: int,
    jobs: int | None,
    out: Path,
    as_json: bool,
    **values: Any,
) -> None:
    """Change one choice at a time on a simulated plant, and score the MPC over seeds.

    Each seed has its own excitation, fits and sensor noise. With no choice given, it tries no
    network, float weights and the paper's network.
    """
    given = given_of(bundles)
    case = given.fitted((SUITE | {"paper": PAPER}).get(name) or case_of(rig_named(name)))
    variants: dict[str, Variant | Bundle] = {**_variants(**values), **given.bundles}
    variants = variants or {**_variants([0], True, [], [], ["paper"])}
    out.mkdir(parents=True, exist_ok=True)
    tasks = [joblib.delayed(run_seed)(case, variants, seed) for seed in range(1, seeds + 1)]
    finished = joblib.Parallel(min(jobs or joblib.cpu_count(), seeds), return_as="generator")(tasks)
    runs = []
    for seed, (record, own) in enumerate(progress_bar(finished, total=seeds), 1):
        write_log(record, out / f"log-{seed}.csv")
        runs += own
    write_results(runs, out)
    if as_json:
        echo_json({"variants": summaries(runs), "runs": [run._asdict() for run in runs]})
        return
    echo_laws(summaries(runs))
    for run in (run for run in runs if run.refusal):
        click.echo(f"{run.variant} is left out at seed {run.seed}: {run.refusal}")
    click.echo(f"{out} has ablation.csv, .svg and .pdf, runs.csv, and each seed's log.")


def _variants(
    hidden: list[int],
    as_float: bool,
    horizon: list[int],
    move_weight: list[float],
    structure: list[Structure],
) -> dict[str, Variant]:
    choices = {f"hidden {count}": Choices(hidden=count) for count in hidden}
    choices |= {"float": Choices(int8=False)} if as_float else {}
    choices |= {f"horizon {steps}": Choices(horizon=steps) for steps in horizon}
    choices |= {f"move weight {each:g}": Choices(move_weight_c=each) for each in move_weight}
    variants = {name: Variant(choices=each) for name, each in choices.items()}
    return variants | {f"structure {name}": Variant(name) for name in structure}
