import time

import click

from edge.cli.target import Stopped, Target, on_a_rig
from edge.errors import InputError
from edge.storage.state import load_state, save_state


@click.command()
@on_a_rig
def command(target: Target) -> None:
    """Clear a fault, also while the service is stopped. The rig stays off."""
    try:
        target.order({"reset": True})
    except Stopped:
        with target.paths.locked():
            state = load_state(target.paths.state, time.time())
            state.clear_fault()
            try:
                save_state(target.paths.state, state)
            except OSError as error:
                raise InputError(f"Cannot write {target.paths.state}: {error.strerror}.") from error
    click.echo("No fault is latched now.")
