import csv
import itertools
import time
from datetime import UTC, datetime
from typing import TextIO

import click

from edge.cli.numbers import Between
from edge.cli.target import Target, on_a_rig
from edge.errors import InputError
from edge.storage.history import read_history
from edge.storage.history_format import UNSOUND

COLUMNS = "time", "temperature_c", "setpoint_c", "drive", "ambient_c", "mode"


@click.command()
@on_a_rig
@click.option("--out", type=click.File("w", atomic=True), default="-", help="By default, print it.")
@click.option("--zone", metavar="NAME", help="By default, the first.")
@click.option("--hours", type=Between(1e-3, 1e6), help="Only the last so many.")
def command(target: Target, out: TextIO, zone: str | None, hours: float | None) -> None:
    """Write the history as CSV that `fit` reads. During a fault, the temperature is left out."""
    rows = read_history(target.paths.history, time.time() - 3600 * hours if hours else 0.0)
    first = next((row for row in itertools.islice(rows, 100) if zone in (None, row.zone)), None)
    if first is None:
        raise InputError("The history has no rows for that zone and time.")
    writer = csv.writer(out, lineterminator="\n")
    writer.writerow(COLUMNS)
    writer.writerows(
        (
            datetime.fromtimestamp(row.unix_s, UTC).isoformat(timespec="milliseconds"),
            None if row.mode in UNSOUND else row.temperature_c,
            row.setpoint_c,
            round(row.drive, 6),
            row.ambient_c,
            row.mode,
        )
        for row in itertools.chain([first], rows)
        if row.zone == first.zone
    )
