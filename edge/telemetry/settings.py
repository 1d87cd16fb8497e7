"""The `[mqtt]` table of the rig file."""

from pathlib import Path
from typing import Annotated, Literal, Self

from msgspec import Meta, Struct, structs

TopicPrefix = Annotated[str, Meta(pattern=r"^[\w.-]+(/[\w.-]+)*\Z", max_length=100)]


class MqttSettings(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """It holds no secret, so it may be logged and saved."""

    host: Annotated[str, Meta(min_length=1, max_length=253)] = "localhost"
    port: Annotated[int, Meta(ge=1, le=65535)] | None = None
    """None is 1883, or 8883 with TLS."""
    version: Literal["5", "3.1.1"] = "5"
    username: str | None = None
    password_file: str | None = None
    tls: bool = False
    ca_file: str | None = None
    """None trusts the system's authorities."""
    cert_file: str | None = None
    key_file: str | None = None
    prefix: TopicPrefix = "thermedge"
    interval_s: Annotated[float, Meta(ge=0.01, le=60)] = 1.0
    commands: bool = False
    home_assistant: bool = False
    discovery_prefix: TopicPrefix = "homeassistant"

    def __post_init__(self) -> None:
        if "/" in self.host or self.host.count(":") == 1 or self.host != "".join(self.host.split()):
            raise ValueError(
                f"host must be a bare name or address, not {self.host!r}; "
                "give the port and tls on their own"
            )
        self.host.encode("idna")  # its error would otherwise end the network thread
        if self.password_file and not self.username:
            raise ValueError("password_file needs a username")
        if (self.ca_file or self.cert_file) and not self.tls:
            raise ValueError("ca_file and cert_file need tls = true")
        if self.key_file and not self.cert_file:
            raise ValueError("key_file needs a cert_file")

    @property
    def address(self) -> tuple[str, int]:
        return self.host, self.port or (8883 if self.tls else 1883)

    def beside(self, folder: Path) -> Self:
        """The same settings, with relative paths taken from `folder`."""
        paths = {
            key: str(folder / Path(path).expanduser())
            for key, path in structs.asdict(self).items()
            if key.endswith("_file") and path
        }
        return structs.replace(self, **paths)
