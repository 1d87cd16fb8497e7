"""One line of what `thermedge check` reports."""

from typing import Literal

from msgspec import Struct


class Finding(Struct, frozen=True):
    level: Literal["ok", "warning", "error"]
    subject: str
    what: str
    mend: str = ""
