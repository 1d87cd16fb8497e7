"""Tell systemd how the service is, if systemd started it."""

import contextlib
import os
import socket


class Notifier:
    def __init__(self) -> None:
        self._address = os.environ.pop("NOTIFY_SOCKET", "")  # no child may speak for the service
        if self._address.startswith("@"):
            self._address = "\0" + self._address[1:]

    def send(self, message: str) -> None:
        if self._address:
            with (
                socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as out,
                contextlib.suppress(OSError),
            ):
                out.sendto(message.encode(), socket.MSG_DONTWAIT, self._address)
