"""The way to a service on this machine. It loads little, so that `off` starts at once."""

import shutil
import time
from contextlib import closing
from typing import Any

import msgspec

from edge.channel.client import Client
from edge.client.errors import Refused, Stopped, Unreachable
from edge.messages import COMMAND_LIFE_S, Answer, Command, HistoryQuery, Past, Snapshot
from edge.storage.paths import RigPaths

ANSWER_S = 2 * COMMAND_LIFE_S
"""A command has expired by the time that its sender gives up."""


class LocalLink:
    """Each request has a connection of its own, so threads may share a link."""

    def __init__(self, paths: RigPaths, sim_option: str = "--sim") -> None:
        self._paths, self._sim_option = paths, sim_option

    def latest(self) -> Snapshot:
        return msgspec.convert(self.ask("status"), Snapshot)

    def following(self) -> Snapshot:
        return msgspec.convert(self.ask("next"), Snapshot)

    def command(self, command: Command) -> Answer:
        stamped = msgspec.structs.replace(command, expires_unix_s=time.time() + COMMAND_LIFE_S)
        return msgspec.convert(self.ask(msgspec.to_builtins(stamped)), Answer)

    def history(self, query: HistoryQuery) -> Past:
        reply = self.ask({"history": msgspec.to_builtins(query)})
        if "error" in reply:
            raise Refused(reply["error"])
        return msgspec.convert(reply, Past)

    def close(self) -> None:
        pass

    def ask(self, request: Any, timeout_s: float = ANSWER_S) -> Any:
        try:
            with closing(Client(self._paths.address, timeout_s)) as client:
                return client.ask(request)
        except (FileNotFoundError, ConnectionError):
            raise Stopped(self._explain_absence()) from None
        except PermissionError:
            raise Unreachable(f"You may not read {self._paths.address}. Join its group.") from None
        except OSError:
            raise Unreachable(
                "The service does not answer. `thermedge off` forces it off."
            ) from None

    def _explain_absence(self) -> str:
        paths = self._paths
        if paths.folder.exists() and not shutil.disk_usage(paths.folder).free:
            return (
                f"The disk of {paths.folder} is full, so a service may be running that cannot be "
                "reached. Free some space. `thermedge off` works meanwhile."
            )
        other = RigPaths(paths.rig_path, not paths.simulated)
        flag = f"{'with' if other.simulated else 'without'} {self._sim_option}"
        hint = f" A copy may be running {flag}." if other.address.exists() else ""
        return f"{paths.rig_path} is not running. Start it with `thermedge run`.{hint}"
