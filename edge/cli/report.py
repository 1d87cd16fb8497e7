"""The `--json` option that every reporting command shares."""

from typing import Any

import click
import msgspec

json_option = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")


def echo_json(result: Any) -> None:
    click.echo(msgspec.json.format(msgspec.json.encode(result)))
