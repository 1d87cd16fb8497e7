"""The keeper holds the pins. It follows orders while they are fresh, and otherwise switches off."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from edge.errors import InputError
from edge.hardware.board import Board
from edge.hardware.circuit import Circuit, branch_of
from edge.hardware.network import Connect
from edge.hardware.outputs import (
    Output,
    Plug,
    Valve,
    actuators_of,
    branches_of,
    drive_limits,
    sources_of,
)
from edge.hardware.outputs.lines import refuse_shared_channel
from edge.hardware.outputs.output import Assistant, Stage
from edge.hardware.plugs.stage import PlugStage, PlugState
from edge.hardware.valves.stage import ValveStage, ValveState
from edge.hardware.zone_drive import ZoneDrive

EXPIRY_S = 2.5


class Order(NamedTuple):
    drives: tuple[float, ...]
    expires_s: float


STOP = Order((), 0.0)


class Report(NamedTuple):
    time_s: float
    drives: tuple[float, ...]
    delivered_s: tuple[float, ...]
    """The integral of each zone's drive since the keeper started."""
    directions: tuple[int, ...]
    plugs: tuple[PlugState, ...] = ()
    valves: tuple[ValveState, ...] = ()
    sources: tuple[bool, ...] = ()
    """Whether each runs."""


class Keeper:
    def __init__(
        self,
        outputs: Sequence[Output],
        zones: Sequence[str],
        board: Board,
        directions: Mapping[str, int],
        connect: Connect | None = None,
    ) -> None:
        """`directions` has the way each zone drove before a restart, to keep its changeover."""
        self.order = STOP
        self._board, self._time_s = board, board.now()
        refuse_shared_channel([line for output in outputs for line in output.lines], board)
        running = {o.name: _start(o, board) for o in outputs if not isinstance(o, Plug | Valve)}
        plugs = [output for output in outputs if isinstance(output, Plug)]
        valves = [output for output in outputs if isinstance(output, Valve)]
        self._network = connect() if connect and (plugs or valves) else None
        if self._network:
            running |= {plug.name: PlugStage(plug, self._network, self._time_s) for plug in plugs}
            running |= {valve.name: ValveStage(valve, self._network) for valve in valves}
            self._network.start()
        self._valves = [each for each in running.values() if isinstance(each, ValveStage)]
        self._plugs = [each for each in running.values() if isinstance(each, PlugStage)]
        stages = {name: each for name, each in running.items() if isinstance(each, Stage)}
        self._assistants = [each for each in running.values() if isinstance(each, Assistant)]
        self._circuits = []
        for source in sources_of(outputs):
            branches = {b.name: branch_of(b, stages[b.name]) for b in branches_of(outputs, source)}
            self._circuits.append(Circuit(source, stages[source.name], [*branches.values()]))
            stages |= branches
        self._zones = [
            ZoneDrive(
                [stages[actuator.name] for actuator in actuators_of(outputs, zone)],
                drive_limits(outputs, zone),
                max(actuator.changeover_s for actuator in actuators_of(outputs, zone)),
                self._time_s,
                directions.get(zone, 0),
            )
            for zone in zones
        ]

    def step(self, time_s: float) -> float:
        """Bring the pins up to date, and return when they next need it."""
        self._time_s = time_s
        drives, expires_s = self.order
        live = time_s < expires_s
        due_s = expires_s if live else math.inf
        for index, zone in enumerate(self._zones):
            if live:
                due_s = min(due_s, zone.follow(time_s, drives[index]))
            else:
                zone.cut(time_s)
        for circuit in self._circuits:
            if live:
                due_s = min(due_s, circuit.follow(time_s))
            else:
                circuit.cut(time_s)
        for zone in self._zones if self._circuits else ():
            zone.note_drive()
        driving = live and any(zone.drive for zone in self._zones)
        for assistant in self._assistants:
            due_s = min(due_s, assistant.follow(time_s, live, driving))
        return due_s

    def report(self, time_s: float) -> Report:
        since_s = time_s - self._time_s
        columns = [(z.drive, z.delivered_s + z.drive * since_s, z.direction) for z in self._zones]
        drives, delivered_s, directions = zip(*columns, strict=True)
        plugs = tuple([plug.state(time_s) for plug in self._plugs])
        valves = tuple([valve.state() for valve in self._valves])
        sources = tuple([circuit.source.drive != 0 for circuit in self._circuits])
        return Report(time_s, drives, delivered_s, directions, plugs, valves, sources)

    def close(self) -> None:
        """Switch off, and send what plugs and valves have still to be told."""
        self.order = STOP
        self.step(self._board.now())
        if self._network:
            self._network.close()


def _start(output: Output, board: Board) -> Stage | Assistant:
    try:
        return output.start([line.open(board) for line in output.lines], board.now())
    except OSError as error:
        raise InputError(
            f"Cannot take the pins of the output {output.name}: {error.strerror or error}. "
            "Stop whatever else uses them, and run `thermedge check`."
        ) from error
