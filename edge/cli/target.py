"""The rig that a command acts on, and whether it is real."""

import functools
import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from edge.client.errors import Refused
from edge.client.errors import Stopped as Stopped
from edge.client.local import ANSWER_S, LocalLink
from edge.errors import InputError
from edge.hardware.board import Board
from edge.storage.paths import RigPaths

if TYPE_CHECKING:
    from edge.client.rig import RunningRig
    from edge.config.rig import Rig
    from edge.service.assembly import Running


class Target:
    """Imports come late, so that `off` and `status` start at once."""

    def __init__(self, path: Path, sim: bool, board_folder: Path | None) -> None:
        if sim and board_folder:
            raise InputError("Give --sim or --board, not both.")
        self.path, self.sim, self.board_folder = path, sim, board_folder
        self.paths = RigPaths(path, simulated=sim or board_folder is not None)
        if not path.is_file() and not self.paths.folder.exists():
            raise InputError(f"There is no rig file {path}. `thermedge init` writes one.")

    def rig(self) -> "Rig":
        from edge.config.rig_file import load_rig

        return load_rig(self.path)

    def board(self) -> Board:
        if self.sim:
            from firmware_sim.board import SimulatedBoard

            return SimulatedBoard(self.rig())
        if self.board_folder:
            from firmware_sim.remote import RemoteBoard

            return RemoteBoard(str(self.board_folder))
        from edge.hardware.pi import Pi

        return Pi()

    @contextmanager
    def service(self) -> Iterator["Running"]:
        if self.sim:
            from firmware_sim.scenario import open_scenario

            with open_scenario(self.rig(), self.paths) as scenario:
                yield scenario.running
        else:
            from edge.service.assembly import open_service

            with open_service(self.rig(), self.paths, self.board()) as running:
                yield running

    def ask(self, request: Any, timeout_s: float = ANSWER_S) -> Any:
        """Raises `Stopped` if no service runs."""
        return LocalLink(self.paths).ask(request, timeout_s)

    def order(self, request: Any) -> None:
        answer = self.ask(request)
        if not answer["accepted"]:
            raise Refused(answer["reason"])

    def connect(self, broker: bool, leave_on: bool) -> "RunningRig":
        from edge.client.rig import RunningRig, connect

        if broker:
            logging.getLogger("edge.telemetry").setLevel(logging.ERROR)  # an error will say it
            return connect(self.path, sim=self.paths.simulated, broker=True, leave_on=leave_on)
        return RunningRig(LocalLink(self.paths), leave_on)


broker_option = click.option(
    "--broker", is_flag=True, help="Reach the rig through its file's MQTT broker, from any machine."
)


def on_a_rig(command: Callable[..., None]) -> Callable[..., None]:
    """Add RIG, --sim and --board, which reach the command as its first argument, a `Target`."""

    @click.argument("rig", type=click.Path(dir_okay=False, path_type=Path))
    @click.option("--sim", is_flag=True, help="Use a simulated board.")
    @click.option(
        "--board",
        metavar="DIR",
        type=click.Path(file_okay=False, path_type=Path),
        help="Use the simulated board that `thermedge board` runs there.",
    )
    @functools.wraps(command)
    def wrapped(rig: Path, sim: bool, board: Path | None, **options: Any) -> None:
        command(Target(rig, sim, board), **options)

    return wrapped
