"""Run the `python` blocks and the `thermedge` lines of a page, in the current folder.

A command that serves until it is interrupted is left running, and must still be when it is ended.
"""

import os
import re
import shlex
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

from firmware_sim.mosquitto import Mosquitto

START_S = 5


def commands_of(page: str) -> Iterator[list[str]]:
    for language, code in re.findall(r"^```(\w+)\n(.*?)^```", page, re.DOTALL | re.MULTILINE):
        if language == "python":
            yield ["python", "-c", code]
        for line in re.findall(r"^(?:\$ )?(thermedge .*)", code, re.MULTILINE):
            yield shlex.split(line, comments=True)


def serves(command: list[str]) -> bool:
    return command[1] in ("run", "dashboard") and "--duration" not in command


def interrupt(server: subprocess.Popen) -> None:
    assert server.poll() is None, f"{server.args} ended by itself"
    server.terminate()
    assert server.wait() == 0, f"{server.args} did not end cleanly"


os.environ["XDG_CONFIG_HOME"] = str(Path.cwd())
with Mosquitto(Path.cwd(), program="/usr/sbin/mosquitto") as broker, ExitStack() as servers:
    for command in commands_of(Path(sys.argv[1]).read_text()):
        if serves(command):
            servers.callback(interrupt, subprocess.Popen(command))
            time.sleep(START_S)
            continue
        if command[1] == "run":  # a rig has one service at a time
            servers.close()
        subprocess.run(command, check=True)
        for rig in Path().glob("*.toml"):  # point a new rig file at this broker
            address = f'host = "{broker.host}"\nport = {broker.port}'
            rig.write_text(rig.read_text().replace('host = "localhost"', address))
