"""Run the whole service, drivers and guards included, on a simulated board and a virtual clock."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import NamedTuple, get_args

from edge.config.rig import Rig
from edge.config.simulation import PlantFault
from edge.errors import InputError
from edge.hardware.network import Message
from edge.messages import Command
from edge.model.manifest import AUTOMATIC, Choices
from edge.service.assembly import Running, open_service
from edge.storage.paths import RigPaths
from edge.telemetry.nodes import node_handlers
from firmware_sim.board import SimulatedBoard
from firmware_sim.nodes import Nodes

COARSE_TICKS_S = 5.0, 10.0, 15.0, 20.0, 30.0, 60.0
TICKS_IN_A_RESPONSE = 45
"""Half a tick of delay is then about 1 % of `respond_s`."""


class Moment(NamedTuple):
    """One zone, just after a tick."""

    time_s: float
    zone: str
    true_c: float
    reading_c: float
    setpoint_c: float
    drive: float
    """What reaches the load."""
    low_c: float = math.nan
    """With `high_c`, the schedule's bounds."""
    high_c: float = math.nan


class Scenario:
    def __init__(self, board: SimulatedBoard, running: Running) -> None:
        self.world, self.service = board.world, running.service
        local = datetime.fromtimestamp(self.service.wall(), self.service.clock.zone)
        midnight = local.replace(hour=0, minute=0, second=0, microsecond=0)
        self.world.plant.start_of_week_s = 86_400 * local.weekday() + (local - midnight).seconds
        self._handlers = node_handlers(self.world.rig.sensors, running.sampler)
        nodes = Nodes(self.world, self._deliver)

        def pass_time(duration_s: float) -> None:
            running.pass_time(duration_s)
            nodes.step()

        self.running = running._replace(pass_time=pass_time)

    def command(self, command: Command) -> None:
        answer = self.service.obey(command)
        if not answer.accepted:
            raise InputError(answer.reason)

    def play(self, duration_s: float) -> Iterator[Moment]:
        end_s = self.world.time_s + duration_s
        while self.world.time_s < end_s - 1e-6:
            self.service.tick()
            yield from self.moments()
            self.running.pass_time(self.service.periods_s[0])

    def commission(self, choices: Choices = AUTOMATIC) -> list[Moment]:
        self.service.commission(choices)
        moments: list[Moment] = []
        while self.service.commissioning:
            moments += self.play(10 * self.service.periods_s[0])
        self.service.models.stored.result()
        return moments

    def moments(self) -> list[Moment]:
        service, world = self.service, self.world
        assert service.view
        zones = world.plant.temperatures_c, service.view.temperatures_c, world.drives()
        return [
            Moment(
                world.time_s,
                zone,
                true_c,
                reading_c,
                aim.setpoint_c if aim else math.nan,
                drive,
                *(aim.comfort[0][1:] if aim and aim.comfort else ()),
            )
            for zone, aim, true_c, reading_c, drive in zip(
                world.rig.zone_names, service.duties.in_force, *zones, strict=True
            )
        ]

    def _deliver(self, message: Message) -> None:
        for where, handle in self._handlers:
            if where == message.topic:
                handle(message)


def coarse_tick_s(rig: Rig, longest_s: float = math.inf) -> float:
    """A tick that simulates a slow rig quickly. A failing sensor or output is timed exactly."""
    if any(fault.kind not in get_args(PlantFault) for fault in rig.sim.faults):
        return rig.tick_s
    respond_s = min(zone.respond_s for zone in rig.zones)
    longest_s = min(longest_s, respond_s / TICKS_IN_A_RESPONSE)
    return max((tick_s for tick_s in COARSE_TICKS_S if tick_s <= longest_s), default=rig.tick_s)


@contextmanager
def open_scenario(
    rig: Rig, paths: RigPaths, tick_s: float | None = None, start_unix_s: float | None = None
) -> Iterator[Scenario]:
    board = SimulatedBoard(rig)
    with open_service(rig, paths, board, tick_s, start_unix_s) as running:
        yield Scenario(board, running)
