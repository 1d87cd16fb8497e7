"""A private Mosquitto on a free loopback port, to stop, freeze and restart."""

import getpass
import signal
import socket
import subprocess
import time
from pathlib import Path
from typing import Self

PATIENCE_S = 30.0


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


class Mosquitto:
    host = "127.0.0.1"

    def __init__(
        self, folder: Path, config: str = "allow_anonymous true", program: str = "mosquitto"
    ) -> None:
        self.port = free_port()
        path = folder / "mosquitto.conf"
        path.write_text(f"user {getpass.getuser()}\nlistener {self.port} {self.host}\n{config}\n")
        self._arguments = [program, "-c", str(path)]
        self._log = folder / "mosquitto.log"

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def start(self) -> None:
        with self._log.open("ab") as log:
            self._process = subprocess.Popen(self._arguments, stdout=log, stderr=log)
        deadline_s = time.monotonic() + PATIENCE_S
        while self._process.poll() is None and time.monotonic() < deadline_s:
            try:
                socket.create_connection((self.host, self.port)).close()
                return
            except ConnectionError:
                time.sleep(0.01)
        self.stop()
        raise RuntimeError(f"Mosquitto did not start:\n{self._log.read_text()}")

    def stop(self) -> None:
        self._process.kill()
        self._process.wait()

    def freeze(self) -> None:
        self._process.send_signal(signal.SIGSTOP)
