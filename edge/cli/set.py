from typing import Any

import click

from edge.cli.numbers import CELSIUS
from edge.cli.target import Target, on_a_rig
from edge.errors import InputError


@click.command()
@on_a_rig
@click.option("--setpoint", "setpoint_c", type=CELSIUS, metavar="C", help="Hold this, when on.")
@click.option("--zone", metavar="NAME", help="The zone for --setpoint. By default, all.")
@click.option("--mode", type=click.Choice(["on", "off"], case_sensitive=False))
@click.option("--law", metavar="NAME", help="Hand over to this law.")
@click.option("--program", metavar="NAME", help="Switch on and run this program of the rig file.")
@click.option("--rollback", is_flag=True, default=None, help="Drop the adapted model.")
def command(target: Target, **options: Any) -> None:
    """Command the running service. The changes are taken or refused together."""
    changes = {key: value for key, value in options.items() if value is not None}
    if not changes.keys() - {"zone"}:
        raise InputError("Give --setpoint, --mode, --law, --program or --rollback.")
    target.order(changes)
    still_off = "mode" not in changes and target.ask("status")["mode"] == "off"
    click.echo("Done. The rig is off; --mode on starts it." if still_off else "Done.")
