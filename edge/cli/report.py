"""How commands report: as a table, or with `--json`."""

from collections.abc import Mapping
from typing import Any

import click
import msgspec

json_option = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")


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
