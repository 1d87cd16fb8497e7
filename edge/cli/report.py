"""How commands report: as a table, or with `--json`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import click
import msgspec

json_option = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
plans_option = click.option(
    "--plans",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write each step of the MPC to this new file, as a line of JSON.",
)


def echo_json(result: Any) -> None:
    click.echo(msgspec.json.format(msgspec.json.encode(result)))


def echo_table(rows: Mapping[str, Mapping[str, Any]]) -> None:
    if rows:
        lines = [
            ["", *next(iter(rows.values()))],
            *([name, *map(str, row.values())] for name, row in rows.items()),
        ]
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        for name, *cells in lines:
            click.echo("  ".join(["", name.ljust(widths[0]), *map(str.rjust, cells, widths[1:])]))
        click.echo()
