import time

import click

from edge.cli.target import Stopped, Target, on_a_rig
from edge.errors import InputError
from edge.service.state import load_state, save_state


@click.command()
@on_a_rig
def command(target: Target) -> None:
    """Clear a fault, also while the service is stopped. The rig stays off."""
    try:
        target.order({"reset": True})
    except Stopped:
        with target.home.locked():
            state = load_state(target.home.state, time.time())
            state.fault = None
            try:
                save_state(target.home.state, state)
            except OSError as error:
                raise InputError(f"Cannot write {target.home.state}: {error.strerror}.") from error
    click.echo("No fault is latched now.")
