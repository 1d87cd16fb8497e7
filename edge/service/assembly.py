"""Put a service together on a real or a virtual clock."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from typing import NamedTuple

from msgspec import structs

from edge.config.rig import CoarseRig, Rig
from edge.hardware.board import Board, VirtualBoard
from edge.hardware.boot_config import refuse_bus_pin
from edge.hardware.link import KeeperLink, LocalKeeper
from edge.hardware.pin_map import lines_of
from edge.hardware.process_link import ProcessKeeper
from edge.hardware.sampler import InlineSampler, Sampler, ThreadedSampler
from edge.service.plugs import PlugMap
from edge.service.recorder import row_interval_s
from edge.service.service import Service
from edge.storage.history import last_unix_s
from edge.storage.paths import RigPaths
from edge.storage.state import load_state

ROWS_BETWEEN_RUNS = 10
"""A simulated plant starts each run afresh, so the history needs a gap there, or a fit would learn
from the jump. A log is cut where 4.5 rows are missing, and a fast run's rows are twice as long."""


class Running(NamedTuple):
    service: Service
    sampler: Sampler
    pass_time: Callable[[float], None]
    """Moves a virtual clock on. A real one moves by itself."""


@contextmanager
def open_service(
    rig: Rig,
    paths: RigPaths,
    board: Board,
    tick_s: float | None = None,
    start_unix_s: float | None = None,
) -> Iterator[Running]:
    """However the block ends, the outputs go off.

    On a virtual clock, a longer `tick_s` saves time, and no sensor is read more often.
    Its wall clock starts at `start_unix_s`, or now, or after the end of a faster run.
    """
    usual_tick_s, tick_s = rig.tick_s, tick_s or rig.tick_s
    if tick_s > usual_tick_s:
        rig = CoarseRig(**structs.asdict(rig), coarse_tick_s=tick_s)
    refuse_bus_pin(rig.sensors, lines_of(rig.outputs), board.identity())
    with ExitStack() as stack:
        stack.enter_context(paths.locked())
        keeper: KeeperLink
        sampler: Sampler
        wall: Callable[[], float]
        pass_time: Callable[[float], None]
        if isinstance(board, VirtualBoard):
            keeper = LocalKeeper(rig.outputs, rig.zone_names, board, paths.folder)
            keeper.expiry_s += tick_s - usual_tick_s
            sampler, pass_time = InlineSampler(rig.sensors, board, rig.windows), keeper.advance
            began_unix_s = (start_unix_s or _after_the_last_run(rig, paths)) - board.now()
            wall = lambda: began_unix_s + board.now()  # noqa: E731
        else:
            plugs, inputs = PlugMap.of(rig), rig.input_pins
            plugs.save(paths.folder)
            keeper = ProcessKeeper(
                rig.outputs, rig.zone_names, board, paths.folder, inputs, plugs.connector(board)
            )
            sampler, pass_time, wall = (
                ThreadedSampler(rig.sensors, board, rig.windows),
                lambda _: None,
                time.time,
            )
        stack.enter_context(closing(keeper))
        stack.enter_context(closing(sampler))
        service = stack.enter_context(
            closing(Service(rig, paths, board, keeper, sampler, wall, tick_s))
        )
        yield Running(service, sampler, pass_time)
        service.state.stopped_cleanly = True  # saved as it closes, and not reached by an exception


def _after_the_last_run(rig: Rig, paths: RigPaths) -> float:
    gap_s = ROWS_BETWEEN_RUNS * max(row_interval_s(rig), rig.tick_s)
    saved_unix_s = load_state(paths.state, 0).alive_unix_s
    return max(time.time(), last_unix_s(paths.history) + gap_s, saved_unix_s)
