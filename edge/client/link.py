"""What the two ways to a service have in common, and the choice between them."""

from os import PathLike
from pathlib import Path
from typing import Any, Protocol

import msgspec

from edge.client.errors import Refused
from edge.client.local import LocalLink
from edge.errors import InputError
from edge.messages import Answer, Command, HistoryQuery, Past, Snapshot
from edge.storage.paths import RigPaths


class Link(Protocol):
    """Each call raises `Unreachable` if the service does not answer."""

    def latest(self) -> Snapshot:
        """One that is later than every command that was answered."""

    def following(self) -> Snapshot:
        """Wait for the next one."""

    def command(self, command: Command) -> Answer: ...

    def history(self, query: HistoryQuery) -> Past: ...

    def close(self) -> None: ...


def open_link(
    rig: str | PathLike[str], simulated: bool, broker: bool | str, mqtt: dict[str, Any]
) -> Link:
    path = Path(rig).expanduser()
    if not broker:
        if mqtt:
            raise InputError(f"{', '.join(mqtt)} is no option, unless a broker is given.")
        paths = RigPaths(path, simulated)
        if not path.is_file() and not paths.folder.exists():
            raise InputError(f"There is no rig file {path}. For a rig's name, give its broker.")
        return LocalLink(paths, "sim=True")
    return _open_broker(path, simulated, mqtt if broker is True else mqtt | {"host": broker})


def order(link: Link, command: Command) -> None:
    answer = link.command(command)
    if not answer.accepted:
        raise Refused(answer.reason)


def _open_broker(path: Path, simulated: bool, mqtt: dict[str, Any]) -> Link:
    from edge.client.broker import BrokerLink
    from edge.config.rig_file import load_rig
    from edge.telemetry.settings import MqttSettings

    name, settings = str(path), {}
    if path.suffix == ".toml":
        rig = load_rig(path)
        name, settings = rig.name, msgspec.to_builtins(rig.mqtt or {})
    if not settings and "host" not in mqtt:
        raise InputError(f"{path} is no rig file with an [mqtt] table. Give the broker's host.")
    given = {key: str(value) if isinstance(value, Path) else value for key, value in mqtt.items()}
    try:
        return BrokerLink(msgspec.convert(settings | given, MqttSettings), name, simulated)
    except msgspec.ValidationError as error:
        raise InputError(f"The broker's settings, as under [mqtt]: {error}.") from None
