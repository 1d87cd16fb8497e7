import click

from edge.cli.target import Target, on_a_rig
from edge.client.errors import Refused

PATIENCE_S = 60.0
"""The largest schedule takes a small computer many seconds to check."""


@click.command()
@on_a_rig
@click.option("--discard", is_flag=True, help="Also drop every edit that was made on the page.")
@click.option("--undo", is_flag=True, help="Undo the last edit or reload instead.")
def command(target: Target, discard: bool, undo: bool) -> None:
    """Take the rig file's programs, schedules and tariff, without stopping.

    They are taken or refused whole. Any other change needs a restart.
    """
    request = {"edit": {"undo": True, "discard": discard}} if undo else {"reload": discard}
    answer = target.ask(request, PATIENCE_S)
    if not answer["accepted"]:
        raise Refused(answer["reason"])
    click.echo(answer["reason"])
