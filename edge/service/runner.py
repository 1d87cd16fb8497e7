"""Tick in real time, and serve the command line, MQTT and systemd between ticks."""

import contextlib
import gc
import math
import queue
import signal
import sys
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from edge.channel.server import Server
from edge.config.rig import Rig
from edge.errors import InputError
from edge.hardware.board import VirtualBoard
from edge.messages import Answer, Command, Edit, HistoryQuery, Snapshot
from edge.model.manifest import Choices
from edge.service.assembly import Running
from edge.service.editor import Editor
from edge.service.systemd import Notifier
from edge.storage.paths import RigPaths
from edge.storage.runs import read_runs
from edge.telemetry.archive import Documents
from edge.telemetry.link import Link
from edge.telemetry.nodes import node_handlers

if TYPE_CHECKING:
    from edge.service.herald import Herald

ENDING_SIGNALS = "SIGINT", "SIGTERM", "SIGHUP"
MAX_RUNS_SENT = 2000
SHOW_EVERY_S = 0.02
"""On a fast virtual clock, most ticks need not be described."""
SWITCH_INTERVAL_S = 0.0005
"""The longest that a tick waits for Python's lock, each time, while a thread reads the history."""


class Runner:
    def __init__(self, running: Running, speed: float = 1.0) -> None:
        """`speed` is for a virtual clock. Infinity is flat out, with no MQTT and no alerts."""
        self.stopped = False
        self._running, self._service, self._speed = running, running.service, speed
        self._jobs: queue.SimpleQueue[Callable[[], object]] = queue.SimpleQueue()
        self._link: Link | None = None
        self._herald: Herald | None = None
        self._tick_ms = 0.0
        self._next: Future[Snapshot] = Future()
        self._service.fitter.patient = math.isinf(speed)  # a paced run goes on while it fits

    def run(
        self, watch: Callable[[Snapshot], object] = lambda _: None, duration_s: float = math.inf
    ) -> None:
        """Until a signal comes, `stop` is called, or `duration_s` of the rig's time has passed."""
        rig, paths, notifier = self._service.rig, self._service.paths, Notifier()
        with ExitStack() as stack:
            for number in (
                getattr(signal, name) for name in ENDING_SIGNALS if hasattr(signal, name)
            ):
                stack.callback(signal.signal, number, signal.signal(number, lambda *_: self.stop()))
            stack.enter_context(closing(Server(paths.address, self._answer)))
            if rig.mqtt and math.isfinite(self._speed):
                virtual = isinstance(self._service.board, VirtualBoard)  # which has its own nodes
                nodes = [] if virtual else node_handlers(rig.sensors, self._running.sampler)
                self._link = Link(
                    rig.mqtt,
                    rig.name,
                    simulated=paths.simulated,
                    nodes=nodes,
                    history=self._service.history.query,
                    report=Path(bundle, paths.report.name)
                    if (bundle := rig.control.bundle)
                    else paths.report,
                    documents=documents_of(paths, self._service.editor),
                    edit=partial(self._service.editor.edit, take=self._replan),
                )
                stack.enter_context(closing(self._link))
            if rig.alerts and math.isfinite(self._speed):
                from edge.service.herald import Herald  # Apprise takes a second, and 40 MB

                title = rig.name + " (simulated)" * paths.simulated
                self._herald = Herald(rig.alerts, title, rig.tzinfo, paths.alerts)
                stack.enter_context(closing(self._herald))
            stack.callback(self._service.supervisor.stop)
            _favour_the_tick(stack)
            notifier.send("READY=1")
            self._loop(notifier, watch, self._service.board.now() + duration_s)
            self._alert(self.snapshot())
            notifier.send("STOPPING=1")

    def stop(self) -> None:
        self.stopped = True
        self._jobs.put(lambda: None)

    def soon(self, job: Callable[[], Any]) -> Any:
        """Run `job` between two ticks and wait for its result. Call it from another thread."""
        result: Future[Any] = Future()
        self._jobs.put(lambda: result.set_result(job()))
        return result.result()

    def snapshot(self) -> Snapshot:
        warnings = [part.warning for part in (self._link, self._herald) if part]
        return self._service.snapshot(self._tick_ms, warnings)

    def _replan(self, rig: Rig, what: str) -> str | None:
        return self.soon(partial(self._service.replan, rig, what))

    def _alert(self, snapshot: Snapshot) -> None:
        if self._herald:
            self._herald.tell(self._service.news, snapshot)
        self._service.news.clear()

    def _loop(self, notifier: Notifier, watch: Callable[[Snapshot], object], end_s: float) -> None:
        service = self._service
        due_s = show_s = time.monotonic()
        while not self.stopped and service.board.now() < end_s:
            began_s = time.monotonic()
            if self._link:
                self._link.serve(service.obey, service.foresee)
            service.tick()
            self._tick_ms = 1000 * (time.monotonic() - began_s)
            if began_s >= show_s:
                show_s = began_s + SHOW_EVERY_S
                notifier.send("WATCHDOG=1")
                snapshot = self.snapshot()
                if self._link:
                    self._link.publish(snapshot)
                self._alert(snapshot)
                watch(snapshot)
                shown, self._next = self._next, Future()
                shown.set_result(snapshot)
            tick_s = service.periods_s[0]
            due_s = max(due_s, began_s - 0.1) + tick_s / self._speed
            self._serve_until(due_s)
            self._running.pass_time(tick_s)

    def _serve_until(self, due_s: float) -> None:
        with contextlib.suppress(queue.Empty):
            while not self.stopped:
                self._jobs.get(timeout=max(due_s - time.monotonic(), 0))()
                if time.monotonic() >= due_s:
                    return

    def _answer(self, _: int, request: Any) -> Any:
        """On the asker's own thread, which is where the history is read."""
        try:
            return msgspec.to_builtins(self._reply(request))
        except (InputError, msgspec.ValidationError) as error:
            return {"accepted": False, "reason": str(error), "error": str(error)}

    def _reply(self, request: Any) -> object:
        service = self._service
        match request:
            case {"history": query}:
                return service.history.query(msgspec.convert(query, HistoryQuery))
            case {"edit": edit}:
                return service.editor.edit(msgspec.convert(edit, Edit), self._replan)
            case {"reload": discard}:
                return service.editor.reload(bool(discard), self._replan)
            case {"commission": choices}:
                return self.soon(partial(service.commission, msgspec.convert(choices, Choices)))
            case dict():
                return self.soon(partial(service.obey, msgspec.convert(request, Command)))
            case "next":
                return self._next.result()
            case "flush":
                return service.history.flush_soon().result()
        jobs: dict[str, Callable[[], Snapshot | Answer]] = {
            "status": self.snapshot,
            "off": service.force_off,
            "forget": service.forget,
        }
        return self.soon(jobs[request])


def documents_of(paths: RigPaths, editor: Editor) -> Documents:
    return {"runs": lambda: read_runs(paths.runs)[-MAX_RUNS_SENT:], "plans": editor.document}


def _favour_the_tick(stack: ExitStack) -> None:
    """A collection holds up every thread, so it is spared what was loaded at the start."""
    stack.callback(sys.setswitchinterval, sys.getswitchinterval())
    sys.setswitchinterval(SWITCH_INTERVAL_S)
    stack.callback(gc.unfreeze)
    gc.freeze()
