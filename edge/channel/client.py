"""The asking end. It loads no cryptography, which keeps the keeper small."""

import json
import socket
import threading
from pathlib import Path
from typing import Any

from edge.channel import MAX_LINE_BYTES, as_line


class Client:
    """Raises OSError when there is no server, or it does not answer in time."""

    def __init__(self, address_file: Path, timeout_s: float) -> None:
        port, _, greeting = address_file.read_bytes().partition(b" ")
        if not port.isdigit():
            raise ConnectionError(f"{address_file} is damaged")
        self._socket = socket.create_connection(("127.0.0.1", int(port)), timeout_s)
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        self._socket.sendall(greeting)
        self._replies = self._socket.makefile("rb")
        self._lock = threading.Lock()

    def ask(self, request: Any) -> Any:
        with self._lock:
            self._socket.sendall(as_line(request))
            reply = self._replies.readline(MAX_LINE_BYTES)
        try:
            return json.loads(reply)
        except ValueError:
            raise ConnectionError("the other process has gone") from None

    def close(self) -> None:
        self._replies.close()
        self._socket.close()
