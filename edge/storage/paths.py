"""Where a rig keeps its things: `oven.toml` has them in `oven.state`, beside it."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from edge.errors import InputError


class Busy(InputError):
    """Another process has the rig."""


class RigPaths:
    """It needs only the rig file's path, so it works when the file is broken."""

    def __init__(self, rig_path: Path, simulated: bool) -> None:
        self.rig_path = rig_path
        self.simulated = simulated
        self.folder = rig_path.resolve().with_suffix(".state") / ("sim" if simulated else "real")
        self.address = self.folder / "service.address"
        self.state = self.folder / "state.json"
        self.off_mark = self.folder / "off"
        """Left by `thermedge off` for a service that could not be told."""
        self.alerts = self.folder / "alerts.json"
        self.runs = self.folder / "runs.jsonl"
        self.edits = self.folder / "edits.json"
        self.history = self.folder / "history.sqlite"
        self.bundle = self.folder / "bundle"
        self.adapted = self.folder / "adapted"
        self.lessons = self.folder / "learned.json"
        self.forgotten = self.folder / "forgotten"
        """The last bundle that was dropped."""
        self.report = self.folder / "report.html"

    @contextmanager
    def locked(self) -> Iterator[None]:
        """SQLite's lock works on every system, and ends with the process that holds it."""
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            lock = sqlite3.connect(self.folder / "lock", timeout=0.2, isolation_level=None)
            lock.execute("PRAGMA journal_mode = OFF")
            lock.execute("BEGIN EXCLUSIVE")
        except (OSError, sqlite3.Error) as error:
            if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY:
                raise Busy(
                    f"{self.rig_path} is already running. Use `thermedge status` or `set`, "
                    "or stop that copy first."
                ) from None
            raise InputError(f"Cannot write in {self.folder} ({error}). Check its owner.") from None
        with closing(lock):
            yield
