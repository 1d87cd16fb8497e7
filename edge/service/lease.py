"""Scripts' holds on zones. If a script dies, its lease runs out and its zones go off."""

import time
from collections.abc import Collection

from msgspec import structs

from edge.errors import InputError
from edge.messages import Command


class Leases:
    """They run on real time, as a script does, however fast a simulated rig's clock is."""

    def __init__(self) -> None:
        self.holders: dict[str, str] = {}
        """By zone."""
        self._ends_s: dict[str, float] = {}

    def expired(self) -> list[str]:
        return [zone for zone in self.holders if time.monotonic() >= self._ends_s[zone]]

    def check(self, command: Command) -> None:
        if (command.holder is None) != (command.lease_s is None):
            raise InputError("holder and lease_s go together. Give both or neither.")
        if is_renewal(command) and not self._held_by(command.holder) - {*self.expired()}:
            raise InputError("That lease has ended: the rig went off, or someone took over.")

    def obey(self, command: Command, directed: Collection[str] = ()) -> None:
        """Its sender takes over the zones that it has `directed`, and no other."""
        if command.holder is None or command.lease_s is None:
            self.end(directed)
            return
        for zone in (*self._held_by(command.holder), *directed):
            self.holders[zone] = command.holder
            self._ends_s[zone] = time.monotonic() + command.lease_s

    def end(self, zones: Collection[str]) -> None:
        self.holders = {zone: holder for zone, holder in self.holders.items() if zone not in zones}

    def _held_by(self, holder: str | None) -> set[str]:
        return {zone for zone, its_holder in self.holders.items() if its_holder == holder}


def changes_of(command: Command) -> Command:
    return structs.replace(command, holder=None, lease_s=None, expires_unix_s=None)


def is_renewal(command: Command) -> bool:
    return command.holder is not None and changes_of(command) == Command()
