"""The pins last in use, saved so that they can be forced off with no rig file and no keeper."""

import contextlib
import logging
import os
import signal
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import msgspec

from edge.files import write_atomically
from edge.hardware.board import Board
from edge.hardware.outputs import Actuator, Output
from edge.hardware.outputs.lines import Line

FILE_NAME = "pins.json"
KEEPER_MODULE = "edge.hardware.keeper_process"
RELEASE_TRIES, RELEASE_WAIT_S = 20, 0.025

log = logging.getLogger(__name__)


class PinMap(msgspec.Struct, kw_only=True):
    version: Literal[1] = 1
    lines: tuple[Line, ...] = ()
    directions: dict[str, int] = {}
    """The way each zone drove last."""
    keeper_pid: int | None = None


class PinRecord:
    """Keeps the saved map up to date. A full disk is logged, and stops nothing."""

    def __init__(self, folder: Path, outputs: Sequence[Output], zones: Sequence[str]) -> None:
        self._folder = folder
        self._zones = zones
        # Only a rest that outlasts a restart is worth a write, and it keeps the writes rare.
        self._slow = {o.zone for o in outputs if isinstance(o, Actuator) and o.changeover_s >= 10}
        try:
            self.directions = _load(folder).directions
        except (OSError, msgspec.DecodeError):
            self.directions = {}
        self._map = PinMap(lines=lines_of(outputs), directions=self.directions)

    def name_keeper(self, pid: int) -> None:
        self._map.keeper_pid = pid
        self._save()

    def note(self, directions: Sequence[int]) -> None:
        for zone, direction in zip(self._zones, directions, strict=True):
            if zone in self._slow and direction != self.directions.get(zone, 0):
                self.directions[zone] = direction
                self._save()

    def _save(self) -> None:
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            write_atomically(self._folder / FILE_NAME, msgspec.json.encode(self._map))
        except OSError as error:
            log.warning("Cannot save the pin map: %s", error)


def lines_of(outputs: Sequence[Output]) -> tuple[Line, ...]:
    return tuple(line for output in outputs for line in output.lines)


def force_off(folder: Path, board: Board) -> list[str]:
    """End the keeper named in `folder`, make its pins safe, and return what could not be done."""
    try:
        pin_map = _load(folder)
    except (OSError, msgspec.DecodeError) as error:
        return [f"Cannot read the pin map {folder / FILE_NAME}: {error}."]
    if pin_map.keeper_pid is not None:
        _end_keeper(pin_map.keeper_pid, folder)
    return make_safe(pin_map.lines, board)


def make_safe(lines: Sequence[Line], board: Board) -> list[str]:
    """Try every line, whatever happens to the others, and return what could not be done."""
    errors: dict[Line, OSError] = {}
    for _ in range(RELEASE_TRIES):  # a process that was just killed takes a moment to let go
        errors = {line: error for line in errors or lines if (error := _try_open(line, board))}
        if not errors:
            break
        board.wait(RELEASE_WAIT_S)
    board.release_pins()
    return [f"Cannot switch GPIO{line.pin} off: {error}." for line, error in errors.items()]


def _try_open(line: Line, board: Board) -> OSError | None:
    try:
        line.open(board)
    except OSError as error:
        return error
    return None


def _load(folder: Path) -> PinMap:
    try:
        return msgspec.json.decode((folder / FILE_NAME).read_bytes(), type=PinMap)
    except FileNotFoundError:
        return PinMap()


def _end_keeper(pid: int, folder: Path) -> None:
    """The number may have passed to another process since, so look at what it runs first."""
    with contextlib.suppress(OSError):
        arguments = Path(f"/proc/{pid}/cmdline").read_bytes().split(b"\0")
        if arguments[-3:-1] == [KEEPER_MODULE.encode(), bytes(folder.resolve())]:
            os.kill(pid, signal.SIGKILL)
