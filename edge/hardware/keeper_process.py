"""The keeper as a process of its own, so that it outlives a service that is killed.

It reads the setup and then orders from standard input, and answers each with a report. As it only
ever answers, a service that has stopped reading cannot block it.
"""

import contextlib
import os
import pickle
import queue
import signal
import sys
import threading
from typing import IO, Any

from edge.errors import InputError
from edge.hardware.board import Board
from edge.hardware.keeper import STOP, Keeper, Order
from edge.hardware.outputs.lines import SOFTWARE_HZ

LONGEST_WAIT_S = 0.25


def send(pipe: IO[bytes], message: Any) -> None:
    """Pickle is safe here: the pipe joins a parent and its own child."""
    pipe.write(pickle.dumps(message))
    pipe.flush()


def main() -> None:
    inbox: queue.SimpleQueue[Order | None] = queue.SimpleQueue()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: inbox.put(None))
    orders, reports = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb", buffering=0)
    os.dup2(2, 1)  # what a library prints must not reach the pipe
    board_class, board_arguments, outputs, zones, directions = pickle.load(orders)
    try:
        board = board_class(*board_arguments)
        keeper = Keeper(outputs, zones, board, directions)
    except InputError as error:
        send(reports, error)
        sys.exit(2)
    threading.Thread(target=_listen, args=(orders, inbox), daemon=True).start()
    try:
        with contextlib.suppress(BrokenPipeError):
            _serve(keeper, board, inbox, reports)
    finally:
        keeper.order = STOP
        keeper.step(board.now())
        board.wait(1.5 / SOFTWARE_HZ[0])  # software PWM must end its cycle, or it could stay on


def _listen(orders: IO[bytes], inbox: queue.SimpleQueue[Order | None]) -> None:
    with contextlib.suppress(EOFError):
        while True:
            inbox.put(pickle.load(orders))
    inbox.put(None)


def _serve(
    keeper: Keeper, board: Board, inbox: queue.SimpleQueue[Order | None], reports: IO[bytes]
) -> None:
    order: Order | None = STOP
    while order is not None:
        keeper.order = order
        due_s = keeper.step(time_s := board.now())
        send(reports, keeper.report(time_s))
        while True:
            try:
                order = inbox.get(timeout=min(max(due_s - board.now(), 0), LONGEST_WAIT_S))
                break
            except queue.Empty:
                due_s = keeper.step(board.now())


if __name__ == "__main__":
    main()
