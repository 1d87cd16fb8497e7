"""Answer queries for the rig's history, report and other documents, on a thread of their own."""

import contextlib
import logging
import queue
import threading
import time
from collections.abc import Callable, Mapping
from pathlib import Path

import msgspec

from edge.errors import InputError
from edge.hardware.network import Message
from edge.messages import HistoryQuery, Past, decode
from edge.telemetry.wire import MAX_PARTS, PART_BYTES, Document, Query, Reply, Tag

MAX_WAITING = 8
MAX_QUERY_BYTES = 1024
REST = 3
"""It rests this many times as long as it worked, so it takes at most a quarter of a core."""
PART_EVERY_S = 0.02
"""So replies take at most 3 MB/s, and leave room for snapshots."""
LOOK_FOR_REPORT_S = 5.0

Documents = Mapping[Document, Callable[[], object]]
"""Each is called on the archive's thread, and sent as JSON."""

log = logging.getLogger(__name__)


class Archive:
    def __init__(
        self,
        send: Callable[[bytes], object],
        history: Callable[[HistoryQuery], Past],
        report: Path,
        documents: Documents,
    ) -> None:
        self.has_report = False
        self._send, self._history, self._report = send, history, report
        self._documents = documents
        self._waiting: queue.Queue[Query] = queue.Queue(MAX_WAITING)
        self._closed = threading.Event()
        threading.Thread(target=self._work, name="archive", daemon=True).start()

    def on_message(self, message: Message) -> None:
        if message.retained or not 0 < len(message.payload) <= MAX_QUERY_BYTES:
            return
        tag = None
        try:
            tag = decode(message.payload, Tag).id
            self._waiting.put_nowait(decode(message.payload, Query))
        except ValueError as error:
            self._reply(Reply(id=tag, error=f"Not a query: {error}."))
        except queue.Full:
            self._reply(Reply(id=tag, error="The rig has too many queries to answer."))

    def close(self) -> None:
        self._closed.set()

    def _work(self) -> None:
        while not self._closed.is_set():
            with contextlib.suppress(OSError):
                self.has_report = self._report.is_file()
            with contextlib.suppress(queue.Empty):
                query = self._waiting.get(timeout=LOOK_FOR_REPORT_S)
                began_s = time.thread_time()
                self._answer(query)
                self._closed.wait(REST * (time.thread_time() - began_s))

    def _answer(self, query: Query) -> None:
        try:
            result = self._result(query)
        except Exception as error:  # it would otherwise end this thread
            if not isinstance(error, InputError):
                log.exception("A query could not be answered.")
            self._reply(Reply(id=query.id, error=str(error)))
            return
        starts = range(0, len(result) or 1, PART_BYTES)
        for part, start in enumerate(starts):
            data = result[start : start + PART_BYTES]
            self._reply(Reply(id=query.id, part=part, parts=len(starts), data=data))
            self._closed.wait(PART_EVERY_S)

    def _result(self, query: Query) -> bytes:
        if query.history:
            result = msgspec.json.encode(self._history(query.history))
        elif query.document in self._documents:
            result = msgspec.json.encode(self._documents[query.document]())
        else:
            try:
                result = self._report.read_bytes()
            except OSError as error:
                raise InputError(f"The rig's report cannot be read ({error.strerror}).") from None
        if len(result) > MAX_PARTS * PART_BYTES:
            raise InputError(f"The reply would be over {MAX_PARTS * PART_BYTES / 1e6:g} MB.")
        return result

    def _reply(self, reply: Reply) -> None:
        self._send(msgspec.json.encode(reply))
