"""Start the keeper's process, watch it, and switch off in its place if it dies or hangs."""

import contextlib
import logging
import pickle
import subprocess
import threading
from collections.abc import Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from edge.errors import InputError
from edge.hardware.board import Board
from edge.hardware.keeper import STOP, Order, Report
from edge.hardware.keeper_process import send
from edge.hardware.keepers import keeper_command, running_keepers
from edge.hardware.link import KeeperLink
from edge.hardware.network import Connect
from edge.hardware.outputs import Output, Plug, valves_with_no_source
from edge.hardware.pin_map import PinRecord, lines_of, load_map, note_user
from edge.hardware.plugs.direct import switch_off
from edge.hardware.safe_state import left_behind, make_safe, refuse_unrouted, unrouted
from edge.hardware.valves.direct import shut

POLL_S = 0.1
SILENT_POLLS = 15
"""Counted, not timed, so that a pause of this process is not taken for the keeper's."""
START_POLLS = 600

log = logging.getLogger(__name__)


class ProcessKeeper(KeeperLink):
    """No method but `restart` and `close` waits for the keeper. Hold the rig's lock first."""

    def __init__(
        self,
        outputs: Sequence[Output],
        zones: Sequence[str],
        board: Board,
        folder: Path,
        inputs: Collection[int] = (),
        connect: Connect | None = None,
    ) -> None:
        """`inputs` are the sensors' pins, which are left alone even if they once were outputs."""
        super().__init__(board, len(zones))
        self._outputs = outputs
        self._connect = connect
        self._zones = zones
        self._folder = folder
        self._saver = ThreadPoolExecutor(1)  # a slow disk must not look like a hung keeper
        self._news = threading.Event()
        self._lines = lines_of(outputs)
        boot_id = board.identity().boot_id
        self._clear_last_run(inputs, boot_id)
        self._record = PinRecord(folder, outputs, zones)
        self._start()
        self._record.note_boot(boot_id)
        note_user(board.shared_folder, self._lines, folder)

    def _clear_last_run(self, inputs: Collection[int], boot_id: str) -> None:
        """It may have left its keeper, and pins on that this rig no longer names."""
        for keeper in running_keepers(self._board):
            if keeper.folder.resolve() == self._folder.resolve():
                keeper.end(self._board)
        old_lines = left_behind(self._folder, self._lines, inputs, self._board)
        for problem in make_safe(old_lines, self._board):
            log.warning("%s The last run used it.", problem)
        pin_map = load_map(self._folder)
        if unrouted(pin_map, self._lines, boot_id):
            make_safe(self._lines, self._board)
            refuse_unrouted(pin_map, self._lines, boot_id)

    def restart(self) -> None:
        self.close()
        self._start()

    def close(self) -> None:
        self._closing = True
        self.stop()
        self._talker.join()

    def _send(self, order: Order) -> None:
        self._order = order
        if order is STOP:
            self._stop_owed = True
        self._news.set()

    def _report(self) -> Report:
        return self._latest

    def _start(self) -> None:
        self._order, self._stop_owed, self._closing, self._hung = STOP, False, False, False
        self._polls_left = START_POLLS
        self.process = subprocess.Popen(
            keeper_command(self._board, self._lines, self._folder),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,  # neither Ctrl-C nor a closing terminal reaches it
        )
        threading.Thread(target=self._watch, args=(self.process,), daemon=True).start()
        board = type(self._board), self._board.arguments
        directions = self._record.directions
        answer = self._ask((*board, self._outputs, self._zones, directions, self._connect))
        if not isinstance(answer, Report):
            self._reap()
            make_safe(self._lines, self._board)  # those that it did not reach may be on
            raise answer or InputError("The keeper did not start. Run `thermedge check`.")
        self._latest = self._counted = answer
        self.failure = None
        self._talker = threading.Thread(target=self._talk, name="keeper", daemon=True)
        self._talker.start()

    def _ask(self, message: object) -> Report | InputError | None:
        assert self.process.stdin and self.process.stdout
        try:
            send(self.process.stdin, message)
            answer = pickle.load(self.process.stdout)
        except (OSError, EOFError):
            return None
        self._polls_left = SILENT_POLLS
        return answer

    def _talk(self) -> None:
        while not self._closing:
            self._news.clear()
            order = self._order
            if self._stop_owed:  # a stop is never overtaken by the order after it
                self._stop_owed, order = False, STOP
            report = self._ask(order)
            if not isinstance(report, Report):
                break
            if report.directions != self._latest.directions:
                self._saver.submit(self._record.note, report.directions)
            self._latest = report
            self._news.wait(POLL_S)
        self._finish()

    def _finish(self) -> None:
        asked_to_end = self._closing
        problems = []
        if self._reap():
            plugs = [output for output in self._outputs if isinstance(output, Plug)]
            problems += make_safe(self._lines, self._board)
            problems += switch_off(plugs, self._connect, self._board)
            problems += shut(valves_with_no_source(self._outputs), self._connect, self._board)
        self._latest = self._latest._replace(drives=self._zeros, plugs=(), valves=(), sources=())
        if problems or not asked_to_end:
            outcome = " ".join(problems) or "The outputs were switched off."
            self.failure = f"The keeper process {'hung' if self._hung else 'ended'}. {outcome}"

    def _reap(self) -> int:
        """Close the pipes, which tells the keeper to switch off, and return its exit status."""
        assert self.process.stdin and self.process.stdout
        with contextlib.suppress(OSError):
            self.process.stdin.close()
        self.process.stdout.close()
        return self.process.wait()

    def _watch(self, process: subprocess.Popen[bytes]) -> None:
        while process.poll() is None:
            self._board.wait(POLL_S)
            self._polls_left -= 1
            if self._polls_left < 0:
                self._hung = True
                process.kill()  # it holds the pins until it is gone
