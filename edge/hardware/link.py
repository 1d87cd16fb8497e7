"""The service's side of the keeper, and the keeper that runs in-process on the virtual clock."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from edge.hardware.board import Board, VirtualBoard
from edge.hardware.keeper import EXPIRY_S, STOP, Keeper, Order, Report
from edge.hardware.outputs import Output
from edge.hardware.pin_map import PinRecord
from edge.hardware.plugs.stage import PlugState
from edge.hardware.valves.stage import ValveState


class KeeperLink(ABC):
    expiry_s = EXPIRY_S
    failure: str | None = None
    """Why the keeper is gone, if it is. The link has then forced the outputs off itself."""

    def __init__(self, board: Board, zone_count: int) -> None:
        self._board = board
        self._zeros = (0.0,) * zone_count
        self._counted = Report(board.now(), self._zeros, self._zeros, (0,) * zone_count)

    def command(self, drives: Sequence[float]) -> None:
        """Ask for one drive for each zone, for `expiry_s`. One that is not a number stops all."""
        if len(drives) == len(self._zeros) and math.isfinite(sum(drives)):
            self._send(Order(tuple(map(float, drives)), self._board.now() + self.expiry_s))
        else:
            self.stop()

    def stop(self) -> None:
        """Put every output in its safe state now, whatever its slew limit or minimum on time."""
        self._send(STOP)

    @property
    def drives(self) -> tuple[float, ...]:
        """What the outputs give now."""
        return self._report().drives

    @property
    def plugs(self) -> tuple[PlugState, ...]:
        """As of the last call of `applied`, like the next two."""
        return self._counted.plugs

    @property
    def valves(self) -> tuple[ValveState, ...]:
        return self._counted.valves

    @property
    def sources(self) -> tuple[bool, ...]:
        """Whether each runs."""
        return self._counted.sources

    def applied(self) -> tuple[float, ...]:
        """The mean drives that the outputs gave since the last call."""
        old, new = self._counted, self._report()
        self._counted = new
        elapsed_s = new.time_s - old.time_s
        if elapsed_s <= 0:
            return new.drives
        pairs = zip(old.delivered_s, new.delivered_s, strict=True)
        return tuple([round((after - before) / elapsed_s, 7) for before, after in pairs])

    @abstractmethod
    def restart(self) -> None:
        """Start a new keeper, stopped, after a failure."""

    @abstractmethod
    def close(self) -> None:
        """Stop, and let go of the pins. Closing twice is fine."""

    @abstractmethod
    def _send(self, order: Order) -> None: ...

    @abstractmethod
    def _report(self) -> Report: ...


class LocalKeeper(KeeperLink):
    _board: VirtualBoard
    _due_s: float

    def __init__(
        self,
        outputs: Sequence[Output],
        zones: Sequence[str],
        board: VirtualBoard,
        folder: Path | None = None,
    ) -> None:
        super().__init__(board, len(zones))
        self._record = PinRecord(folder, outputs, zones) if folder else None
        directions = self._record.directions if self._record else {}
        self._new_keeper = partial(Keeper, outputs, zones, board, directions, board.connect)
        self._start()

    def advance(self, duration_s: float) -> None:
        """Run the keeper and the board through virtual time."""
        end_s = self._board.now() + duration_s
        while self._due_s < end_s:
            self._board.run_until(self._due_s)
            self._due_s = self._keeper.step(self._due_s)
        self._board.run_until(end_s)

    def restart(self) -> None:
        self.close()
        self._start()

    def close(self) -> None:
        self._keeper.close()
        self._board.release_pins()

    def _start(self) -> None:
        self._keeper = self._new_keeper()
        self.stop()
        self._counted = self._report()

    def _send(self, order: Order) -> None:
        self._keeper.order = order
        self._due_s = self._keeper.step(self._board.now())

    def _report(self) -> Report:
        report = self._keeper.report(self._board.now())
        if self._record:
            self._record.note(report.directions)
        return report
