import math
import time

import click
import msgspec
from tqdm import tqdm

from edge.cli.choices import choice_options
from edge.cli.progress import progress_bar
from edge.cli.report import echo_json, json_option
from edge.cli.target import Stopped, Target, on_a_rig
from edge.errors import InputError
from edge.messages import Snapshot
from edge.model.bundle import load_bundle
from edge.model.manifest import Choices
from edge.model.summary import summarise
from edge.service.runner import Runner
from edge.service.service import COMMISSIONED

FOLLOW_S = 1.0


@click.command()
@on_a_rig
@choice_options
@json_option
def command(target: Target, choices: Choices, as_json: bool) -> None:
    """Excite the rig within its limits, fit, validate, tune, and install the result.

    If the service is running, the work goes on inside it, also after you log out.
    If it is interrupted, run it again to carry on.
    """
    with progress_bar(bar_format="{desc} [{elapsed}]", mininterval=1) as bar:
        try:
            target.order({"commission": msgspec.to_builtins(choices)})
        except Stopped:
            last = _run_here(target, choices, bar)
        else:
            last = _follow(target, bar)
    if last.fault:
        raise InputError(
            f"Commissioning was stopped by a fault. {last.fault.what} {last.fault.check}"
        )
    if last.mode == "commissioning":
        raise InputError(
            "Commissioning was interrupted, with the outputs off. Run it again to go on."
        )
    if last.progress != COMMISSIONED:
        raise InputError(last.progress or "Commissioning was stopped.")
    manifest, paths = load_bundle(target.paths.bundle).manifest, target.paths
    if as_json:
        echo_json({"bundle": str(paths.bundle), "report": str(paths.report), "manifest": manifest})
    else:
        click.echo("\n".join([*summarise(manifest), f"The report is {paths.report}"]))


def _run_here(target: Target, choices: Choices, bar: tqdm) -> Snapshot:
    with target.service() as running:
        runner = Runner(running, math.inf if target.sim else 1.0)
        answer = running.service.commission(choices)
        if not answer.accepted:
            raise InputError(answer.reason)

        def watch(snapshot: Snapshot) -> None:
            _show(bar, snapshot)
            if snapshot.mode != "commissioning":
                runner.stop()

        runner.run(watch)
        running.service.models.stored.result()
        return runner.snapshot()


def _follow(target: Target, bar: tqdm) -> Snapshot:
    click.echo(
        "The service does the work. Ctrl-C leaves it running; `thermedge off` stops it.", err=True
    )
    while True:
        snapshot = msgspec.convert(target.ask("status", 600), Snapshot)
        _show(bar, snapshot)
        time.sleep(FOLLOW_S)  # also lets the service write the bundle
        if snapshot.mode != "commissioning":
            return snapshot


def _show(bar: tqdm, snapshot: Snapshot) -> None:
    value_c = snapshot.zones[0].temperature_c
    reading = "" if value_c is None else f"{value_c:.1f} °C. "
    bar.set_description_str(f"{reading}{snapshot.progress or ''}", refresh=False)
    bar.update()
