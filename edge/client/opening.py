"""The choice between the two ways to a service."""

from os import PathLike
from pathlib import Path
from typing import Any

import msgspec

from edge.client.link import Link
from edge.client.local import LocalLink
from edge.errors import InputError
from edge.storage.paths import RigPaths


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
