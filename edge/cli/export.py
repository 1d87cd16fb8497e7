import contextlib
from typing import TextIO

import click

from edge.cli.numbers import HOURS
from edge.cli.target import Target, on_a_rig
from edge.errors import InputError
from edge.runs import runs_csv
from edge.storage.export import write_csv
from edge.storage.runs import read_runs


@click.command()
@on_a_rig
@click.option(
    "--out", type=click.File("w", "utf-8", atomic=True), default="-", help="By default, print it."
)
@click.option("--zone", metavar="NAME", help="By default, the first.")
@click.option("--hours", type=HOURS, help="Only the history's last so many.")
@click.option(
    "--local", is_flag=True, help="Give this machine's time with no offset, as spreadsheets want."
)
@click.option("--runs", is_flag=True, help="Write the record of each program's run instead.")
def command(
    target: Target, out: TextIO, zone: str | None, hours: float | None, local: bool, runs: bool
) -> None:
    """Write the history as CSV that `fit` reads. During a fault, the temperature is left out."""
    if runs:
        if zone or hours:
            raise InputError("--runs writes every run. Leave out --zone and --hours.")
        out.write(runs_csv(read_runs(target.paths.runs), None))
        return
    with contextlib.suppress(InputError):
        target.ask("flush")  # a service that runs holds its latest rows back
    write_csv(out, target.paths.history, zone, hours and 3600 * hours, local)
