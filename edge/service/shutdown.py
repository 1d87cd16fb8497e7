"""What `thermedge off` does to the pins and plugs, whatever state the service and its files are in.

A pin's safe level comes from the rig file, where a wrong one is mended. The map of the last run
gives only the pins that the file does not. Where two rig files disagree, neither is believed.
"""

import os
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

from edge.config.pins_of_file import pins_of_file
from edge.hardware.board import Board
from edge.hardware.keepers import RunningKeeper, running_keepers
from edge.hardware.outputs.lines import Line
from edge.hardware.pin_map import FILE_NAME, correct_map, last_user, load_map
from edge.hardware.plugs.direct import switch_off
from edge.hardware.safe_state import left_behind, make_safe
from edge.hardware.valves.direct import shut
from edge.service.plugs import PlugMap
from edge.storage.paths import RigPaths


class Shutdown:
    """A rig is known here by its state folder."""

    def __init__(self, paths: RigPaths, board: Board, note: Callable[[str], None]) -> None:
        self._folder, self._board, self._note = paths.folder, board, note
        self._file = pins_of_file(paths.rig_path)
        self._map = load_map(paths.folder)
        self._plugs = PlugMap.find(paths)
        self._keepers = running_keepers(board)
        self._lines = self._wanted_lines()
        self.ended: set[Path] = set()
        """The rigs whose services `force` has killed."""

    def others(self) -> dict[Path, Path]:
        """The folder and file of each other rig that holds, or last held, one of these pins."""
        pins = {line.pin for line in self._lines}
        folders = [k.folder for k in self._keepers if pins & {line.pin for line in k.lines}]
        folders += filter(None, (last_user(self._board.shared_folder, pin) for pin in pins))
        return {
            folder: _rig_file(folder)
            for folder in folders
            if os.access(folder, os.F_OK) and folder.resolve() != self._folder.resolve()
        }

    def force(self, obeyed: Mapping[Path, bool]) -> list[str]:
        """Return what could not be done.

        `obeyed` has the rigs that may be stopped, and whether the service of each took the order.
        """
        problems = self._doubts()
        settled: set[int] = set()
        for folder, rig_path in self.others().items():
            for line in self._disputed(self._lines_of_other(folder)):
                settled.add(line.pin)
                problems.append(
                    f"{rig_path} ran GPIO{line.pin} last, and gives it the opposite `active` "
                    "level, so it may be on. Make the two files agree."
                )
        self._lines = [line for line in self._lines if line.pin not in settled]
        for folder, told in obeyed.items():
            for keeper in self._keepers_of(folder):
                problems += self._settle(keeper, folder, told, settled)
        problems += make_safe([x for x in self._lines if x.pin not in settled], self._board)
        correct_map(self._folder, self._lines)
        connect = self._plugs.connector(self._board)
        problems += switch_off(self._plugs.plugs, connect, self._board)
        return problems + shut(self._plugs.valves, connect, self._board)

    def _settle(
        self, keeper: RunningKeeper, folder: Path, told: bool, settled: set[int]
    ) -> list[str]:
        """Leave a keeper that holds its pins off. End any other, so that they can be taken."""
        wrong = ", ".join(f"GPIO{line.pin}" for line in self._disputed(keeper.lines))
        if wrong and not keeper.end_service():
            settled |= {line.pin for line in keeper.lines}
            return [
                f"The service started with the opposite `active` level for {wrong}, and so holds "
                "it on. Restart the service, or run this with sudo."
            ]
        if wrong:
            self.ended.add(folder)
            self._note(f"The service had the opposite `active` level for {wrong}, and is ended.")
        elif told:
            settled |= {line.pin for line in keeper.lines}
            return []
        keeper.end(self._board)
        known = settled | {line.pin for line in self._lines}
        self._lines += [line for line in keeper.lines if line.pin not in known]
        return []

    def _wanted_lines(self) -> list[Line]:
        file = self._file
        if not file.error:
            return [*file.lines, *left_behind(self._folder, file.lines, file.inputs, self._board)]
        last = self._held_by(self._folder) or (self._map.lines if self._map else ())
        named = {line.pin for line in file.lines}
        return [*file.lines, *(line for line in last if line.pin not in named)]

    def _doubts(self) -> list[str]:
        file = self._file
        if not (self._lines or self._plugs.plugs or self._plugs.valves):
            return [f"Neither the rig file nor {FILE_NAME} says which pins it has. {file.error}"]
        if file.unreadable:
            return [
                "An output of the rig file cannot be read, so its level is that of the last run "
                f"at best. {file.error}"
            ]
        for line in self._disputed(self._map.lines if self._map else ()):
            self._note(f"GPIO{line.pin} last ran with the other `active` level than the file has.")
        if file.error:
            self._note(f"{file.error} Any pin that it hides has the level of the last run.")
        elif self._map is None and (self._folder / FILE_NAME).exists():
            self._note(f"{self._folder / FILE_NAME} is damaged, so only the rig file is used.")
        return []

    def _disputed(self, lines: Iterable[Line]) -> list[Line]:
        """Those of `lines` that are active at the other level than this rig's."""
        active_low = {line.pin: line.active_low for line in self._lines}
        return [x for x in lines if active_low.get(x.pin, x.active_low) != x.active_low]

    def _lines_of_other(self, folder: Path) -> tuple[Line, ...]:
        """A rig that has stopped, and whose file has been removed, has no say."""
        rig_path = _rig_file(folder)
        lines = pins_of_file(rig_path).lines or self._held_by(folder)
        pin_map = load_map(folder) if os.access(rig_path, os.F_OK) else None
        return lines or (pin_map.lines if pin_map else ())

    def _keepers_of(self, folder: Path) -> list[RunningKeeper]:
        return [keeper for keeper in self._keepers if keeper.folder.resolve() == folder.resolve()]

    def _held_by(self, folder: Path) -> tuple[Line, ...]:
        return tuple(line for keeper in self._keepers_of(folder) for line in keeper.lines)


def _rig_file(folder: Path) -> Path:
    return folder.parent.with_suffix(".toml")
