"""The records of a rig's runs: a line of JSON for each, which is only ever added to."""

import contextlib
import logging
import os
from pathlib import Path

import msgspec

from edge.runs import RunRecord

log = logging.getLogger(__name__)


def append_run(path: Path, record: RunRecord) -> None:
    """It starts a new line, in case a power cut tore the last."""
    try:
        with path.open("ab") as file:
            file.write(b"\n" + msgspec.json.encode(record))
            file.flush()
            os.fsync(file.fileno())
    except OSError as error:
        log.error("The run's record cannot be saved: %s. %s", error.strerror, record.words)


def read_runs(path: Path) -> list[RunRecord]:
    """Oldest first."""
    records = []
    for line in path.read_bytes().splitlines() if path.exists() else ():
        with contextlib.suppress(msgspec.DecodeError, UnicodeError):
            records.append(msgspec.json.decode(line, type=RunRecord))
    return records
