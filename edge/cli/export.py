import contextlib
from typing import TextIO

import click

from edge.cli.numbers import HOURS
from edge.cli.target import Target, on_a_rig
from edge.errors import InputError
from edge.storage.export import write_csv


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
def command(
    target: Target, out: TextIO, zone: str | None, hours: float | None, local: bool
) -> None:
    """Write the history as CSV that `fit` reads. During a fault, the temperature is left out."""
    with contextlib.suppress(InputError):
        target.ask("flush")  # a service that runs holds its latest rows back
    write_csv(out, target.paths.history, zone, hours and 3600 * hours, local)
