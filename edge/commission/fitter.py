"""Learn from the history in a child process, so that no tick waits and the service stays small."""

import subprocess
import sys
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Literal

import msgspec

from edge.errors import InputError
from edge.model.bundle import Bundle, load_bundle
from edge.model.manifest import AUTOMATIC, Choices, Origin, ZoneEntry
from edge.storage.history import History
from edge.storage.paths import RigPaths

CHILD = "edge.commission.worker"
DEADLINE_S = 3600

Kind = Literal["commission", "challenge", "adapt"]
"""A first bundle from commissioning or from ordinary use, or a change to the present one."""


class Job(msgspec.Struct, kw_only=True):
    kind: Kind
    rig: str
    history: str
    since_unix_s: float
    zones: tuple[ZoneEntry, ...]
    origin: Origin
    out: str
    """Where the proposed bundle goes. For "adapt", the present one is there to start from."""
    report: str
    """Where its report waits, until it is installed."""
    stages: tuple[float, list[float], list[float]] | None = None
    """For a symbolic rig: the period, each stage's drive and each band's temperature."""
    choices: Choices = AUTOMATIC
    building: bool = False
    """Whether the rig is rooms on a schedule."""


class Fitter:
    def __init__(self, paths: RigPaths, history: History, patient: bool) -> None:
        """If `patient`, as on a virtual clock, `start` returns only when the child has ended."""
        self.proposal = paths.folder / "proposal"
        self.proposal_report = paths.folder / "proposal.html"
        self._history = history
        self.patient = patient
        self._worker = ThreadPoolExecutor(1)
        self._child: subprocess.Popen[bytes] | None = None
        self._wanted: Job | None = None

    def start(self, job: Job, present: Bundle | None = None) -> Future[Bundle]:
        """The future raises InputError, with the reason, if nothing is proposed."""
        self.cancel()
        self._wanted = job
        future = self._worker.submit(self._run, job, present)
        if self.patient:
            future.exception()
        return future

    def cancel(self) -> None:
        self._wanted = None
        if self._child:
            self._child.kill()

    def _run(self, job: Job, present: Bundle | None) -> Bundle:
        try:
            return self._run_child(job, present)
        except OSError as error:
            raise InputError(f"The fitting process cannot run: {error}.") from error

    def _run_child(self, job: Job, present: Bundle | None) -> Bundle:
        self._history.flush_soon().result()
        if present:
            present.save(job.out)
        pipe = subprocess.PIPE
        with subprocess.Popen(
            [sys.executable, "-P", "-m", CHILD], stdin=pipe, stdout=pipe
        ) as child:
            self._child = child
            if job is not self._wanted:
                child.kill()
            try:
                reason = child.communicate(msgspec.json.encode(job), DEADLINE_S)[0].decode()
            except subprocess.TimeoutExpired:
                child.kill()
                reason = f"Fitting took over {DEADLINE_S} s."
        if child.returncode != 0:
            raise InputError(reason or "The fitting process was ended or failed; see the log.")
        return load_bundle(job.out)
