"""The real service on a broker, ticking on a thread that a test can hold up."""

import threading
from contextlib import ExitStack
from functools import partial

from edge.messages import Command
from edge.service.runner import documents_of
from edge.storage.paths import RigPaths
from edge.telemetry.link import Link
from firmware_sim.scenario import open_scenario


class PacedRig:
    def __init__(self, rig, folder, settings):
        self.held = threading.RLock()
        """Whoever has it has stopped the ticks, as SIGSTOP would."""
        self.paths = paths = RigPaths(folder / f"{rig.name}.toml", simulated=True)
        self._stack, self._ended = ExitStack(), threading.Event()
        self.scenario = self._stack.enter_context(open_scenario(rig, paths))
        self.service = self.scenario.service
        archive = {"history": self.service.history.query, "report": paths.report}
        archive["edit"] = partial(self.service.editor.edit, take=self._replan)
        self.link = Link(
            settings,
            rig.name,
            simulated=True,
            documents=documents_of(paths, self.service.editor),
            **archive,
        )
        self._stack.callback(self.link.close)
        self._thread = threading.Thread(target=self._tick)
        self._thread.start()

    def command(self, **fields):
        with self.held:
            self.scenario.command(Command(**fields))

    def play(self, duration_s):
        """At once, and with nothing published."""
        with self.held:
            return list(self.scenario.play(duration_s))

    def snapshot(self):
        with self.held:
            return self.service.snapshot(more_warnings=[self.link.warning])

    def close(self):
        self._ended.set()
        self._thread.join()
        self._stack.close()

    def _replan(self, rig, what):
        with self.held:
            return self.service.replan(rig, what)

    def _tick(self):
        while not self._ended.wait(0.1):
            with self.held:
                self.link.serve(self.service.obey, self.service.foresee)
                self.play(0.01)
                self.link.publish(self.snapshot())
