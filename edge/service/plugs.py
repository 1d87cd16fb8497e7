"""How a rig's plugs and valves are reached, also by `off` when the rig file is broken."""

import logging
from functools import partial
from pathlib import Path
from typing import Literal

import msgspec

from edge.config.rig import Rig
from edge.config.rig_file import load_rig
from edge.errors import InputError
from edge.files import write_atomically
from edge.hardware.board import Board, VirtualBoard
from edge.hardware.network import Connect
from edge.hardware.outputs import Plug, Valve, valves_with_no_source
from edge.storage.paths import RigPaths
from edge.telemetry.connection import Connection, SimulatedConnection
from edge.telemetry.settings import MqttSettings

FILE_NAME = "plugs.json"

log = logging.getLogger(__name__)


class PlugMap(msgspec.Struct, frozen=True, kw_only=True):
    format: Literal[1] = 1
    mqtt: MqttSettings | None = None
    plugs: tuple[Plug, ...] = ()
    valves: tuple[Valve, ...] = ()
    """Those that must be shut to switch off, as no source serves them."""

    @classmethod
    def of(cls, rig: Rig) -> "PlugMap":
        valves = tuple(valves_with_no_source(rig.outputs))
        mqtt = rig.mqtt if rig.plugs or rig.valves else None
        return cls(mqtt=mqtt, plugs=rig.plugs, valves=valves)

    @classmethod
    def find(cls, paths: RigPaths) -> "PlugMap":
        """From the rig file, or from the last run if that does not load."""
        try:
            return cls.of(load_rig(paths.rig_path.absolute()))
        except InputError:
            return _load(paths.folder / FILE_NAME)

    def connector(self, board: Board) -> Connect | None:
        if isinstance(board, VirtualBoard):
            return board.connect
        kind = SimulatedConnection if board.simulated else Connection
        return partial(kind, self.mqtt) if self.mqtt else None

    def save(self, folder: Path) -> None:
        """A full disk is logged, and stops nothing."""
        saved = msgspec.structs.replace(self, mqtt=self.mqtt and self.mqtt.beside(Path.cwd()))
        try:
            if saved != _load(folder / FILE_NAME):
                write_atomically(folder / FILE_NAME, msgspec.json.encode(saved))
        except OSError as error:
            log.warning("Cannot save the list of plugs: %s", error)


def _load(path: Path) -> PlugMap:
    """JSON has no infinity, so a limit that is not set is saved as null, and left out here."""
    try:
        saved = msgspec.json.decode(path.read_bytes())
        for key in saved.keys() & {"plugs", "valves"}:
            saved[key] = [{k: v for k, v in each.items() if v is not None} for each in saved[key]]
        return msgspec.convert(saved, PlugMap)
    except (OSError, ValueError, LookupError, TypeError, AttributeError, msgspec.MsgspecError):
        return PlugMap()
