import time

import click

from edge.cli.target import Stopped, Target, on_a_rig
from edge.errors import InputError
from edge.storage.paths import RigPaths
from edge.storage.state import load_state, save_state


@click.command()
@on_a_rig
@click.option("--forget", is_flag=True, help="Also drop all that it has learned, and its bundle.")
def command(target: Target, forget: bool) -> None:
    """Clear a fault, also while the service is stopped. The rig stays off."""
    try:
        if forget:
            target.order("forget")
        target.order({"reset": True})
    except Stopped:
        if not target.paths.folder.exists() and RigPaths(target.path, True).folder.exists():
            raise InputError(f"{target.path} has only run in simulation. Add --sim.") from None
        with target.paths.locked():
            _reset_files(target.paths, forget)
    click.echo("No fault is latched now." + " It will learn the rig afresh." * forget)


def _reset_files(paths: RigPaths, forget: bool) -> None:
    state = load_state(paths.state, time.time())
    state.clear_fault()
    if forget:
        from edge.storage.bundles import drop_learned  # NumPy would slow every reset

        drop_learned(paths)
        paths.lessons.unlink(missing_ok=True)
        state.attempt = None
    save_state(paths.state, state)
