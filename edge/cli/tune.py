import shutil
from contextlib import AbstractContextManager, ExitStack
from pathlib import Path

import click
import joblib
from msgspec import structs

from edge.cli.numbers import CELSIUS
from edge.cli.problems import datasheet_problem, learned_problem, narrowed
from edge.cli.progress import progress_bar
from edge.cli.report import echo_json, json_option
from edge.cli.target import Target
from edge.errors import InputError
from edge.learn.gains.problem import Problem
from edge.learn.gains.searches import DEFAULT, METHODS
from edge.learn.gains.tune import SCENARIOS, Tuned, tune
from edge.model.bundle import Bundle, load_bundle
from edge.storage.bundles import blank_bundle, stored_bundle
from edge.storage.paths import RigPaths

_PATH = click.Path(path_type=Path)


@click.command()
@click.argument("rig", required=False, type=_PATH)
@click.option("--bundle", type=_PATH, help="Tune from this learned bundle, and add to it.")
@click.option("--sim", is_flag=True, help="Tune the bundle of the rig's simulated runs only.")
@click.option("--board", type=_PATH, hidden=True)
@click.option("--search", type=click.Choice(METHODS), default=DEFAULT, show_default=True)
@click.option(
    "--setpoints", type=(CELSIUS, CELSIUS), metavar="LOW HIGH", help="By default, all in reach."
)
@click.option(
    "--scenarios", type=click.IntRange(100, 100_000), default=SCENARIOS, show_default=True
)
@click.option("--seed", type=click.IntRange(0, 2**30), default=0)
@click.option(
    "--jobs",
    type=click.IntRange(1, 256),
    default=1,
    help="Processes to search in, of about 100 MiB each.",
)
@click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster.")
@json_option
def command(
    rig: Path | None,
    bundle: Path | None,
    sim: bool,
    board: Path | None,
    search: str,
    setpoints: tuple[float, float] | None,
    scenarios: int,
    seed: int,
    jobs: int,
    scheduler: str | None,
    as_json: bool,
) -> None:
    """Search PID gains for many scenarios, and add their ensemble to the bundle.

    A rig's TEC is taken from its datasheet figures if the rig file gives them, and otherwise from
    its commissioned bundle. If it is interrupted, run it again to carry on.
    """
    if rig and not bundle:
        problem, bundles = _from_rig(Target(rig, sim, board))
    elif bundle and not rig:
        bundles = {bundle: load_bundle(bundle)}
        problem = learned_problem(bundles[bundle])
    else:
        raise InputError("Give either RIG or --bundle BUNDLE.")
    problem = narrowed(problem, setpoints) if setpoints else problem
    first = next(iter(bundles)).resolve()
    progress = first.with_name(f".{first.name}.tuning")
    with (
        _back_end(scheduler, jobs),
        progress_bar(desc="Searching", total=scenarios, unit=" scenarios") as bar,
    ):
        tuned = tune(problem, METHODS[search], progress, scenarios, seed, bar.update)
    for place, present in bundles.items():
        _with_ensemble(present, tuned).save(place)
    shutil.rmtree(progress)
    figures = tuned.figures
    if as_json:
        echo_json({"bundles": list(map(str, bundles)), "figures": figures})
        return
    click.echo(
        f"Tuned for {figures.reach_c[0]:.1f} to {figures.reach_c[1]:.1f} °C.\n"
        f"Mean cost on {figures.held_out} held-out scenarios: {figures.ensemble_cost:.4f} by "
        f"lookup, {figures.searched_cost:.4f} searched afresh, {figures.fixed_cost:.4f} fixed.\n"
        f"Loops that still swing at a corner of the tolerances: {figures.ringing_at_corners}.\n"
        f'Added to {" and ".join(map(str, bundles))}. Set law = "ensemble-pid" to use it.'
    )


def _from_rig(target: Target) -> tuple[Problem, dict[Path, Bundle]]:
    """Datasheet gains suit the real rig and its simulation alike, so both get them."""
    rig, places = target.rig(), [target.paths]
    problem = datasheet_problem(rig)
    if problem and not target.paths.simulated:
        places.append(RigPaths(target.path, simulated=True))
    blank = blank_bundle(rig, problem.period_s if problem else rig.tick_s)
    bundles = {Path(rig.control.bundle or h.bundle): stored_bundle(rig, h) or blank for h in places}
    return problem or learned_problem(next(iter(bundles.values()))), bundles


def _with_ensemble(bundle: Bundle, tuned: Tuned) -> Bundle:
    manifest = bundle.manifest
    if manifest.model is None:
        zones = (structs.replace(manifest.zones[0], pid=tuned.fixed),)
        manifest = structs.replace(manifest, zones=zones, period_s=tuned.ensemble.info.period_s)
    return Bundle(manifest, {**bundle.files, **tuned.ensemble.to_files()})


def _back_end(scheduler: str | None, jobs: int) -> AbstractContextManager[object]:
    stack = ExitStack()
    if scheduler:
        try:
            from distributed import Client

            stack.enter_context(Client(scheduler, timeout=10))
        except ImportError:
            raise InputError("--scheduler needs Dask: pip install 'thermedge[cluster]'") from None
        except (OSError, ValueError) as error:
            raise InputError(f"Cannot reach the Dask scheduler at {scheduler}: {error}") from error
        stack.enter_context(joblib.parallel_config(backend="dask", n_jobs=-1))
    else:
        stack.enter_context(joblib.parallel_config(n_jobs=jobs))
    return stack
