"""Each step of the MPC, as a line of JSON. A thread writes, so that no disk holds up a tick."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import msgspec
from msgspec import structs

from edge.control.law import Law
from edge.errors import InputError


class PlanLog:
    def __init__(self, path: Path) -> None:
        try:
            self._file = path.open("xb", buffering=0)
        except OSError as error:
            raise InputError(f"The plans cannot go to {path}: {error.strerror}.") from None
        self._writer = ThreadPoolExecutor(1)
        self.problem: str | None = None

    def add(self, unix_s: float, readings_c: Sequence[float], law: Law) -> None:
        if isinstance(law, Law) and (plan := law.plan()):  # a user's law need not be one
            line = {"unix_s": unix_s, "readings_c": readings_c, **structs.asdict(plan)}
            self._writer.submit(self._write, msgspec.json.encode(line) + b"\n")

    def close(self) -> None:
        self._writer.shutdown()
        self._file.close()

    def _write(self, line: bytes) -> None:
        try:
            self._file.write(line)
        except OSError as error:
            self.problem = f"The log of plans lacks some steps: {error.strerror}."
