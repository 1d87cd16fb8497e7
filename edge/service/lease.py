"""Scripts' holds on zones. If a script dies, its lease runs out and its zones go off."""

import time
from collections.abc import Collection, Sequence

from msgspec import structs

from edge.errors import InputError
from edge.messages import Command


class Leases:
    """They run on real time, as a script does, however fast a simulated rig's clock is."""

    def __init__(self, zones: Sequence[str]) -> None:
        self.holders: dict[str, str] = {}
        """By zone."""
        self._zones = zones
        self._ends_s: dict[str, float] = {}

    def expired(self) -> list[str]:
        return [zone for zone in self.holders if time.monotonic() >= self._ends_s[zone]]

    def check(self, command: Command) -> None:
        if (command.holder is None) != (command.lease_s is None):
            raise InputError("holder and lease_s go together. Give both or neither.")
        if is_renewal(command) and not self._held_by(command.holder) - {*self.expired()}:
            raise InputError("That lease has ended: the rig went off, or someone took over.")

    def obey(self, command: Command) -> None:
        """Whoever says what a zone should do takes that zone over, and no other that is held."""
        directed = command.zones(self._zones) if _directs(command) else ()
        if command.holder is None or command.lease_s is None:
            self.end(directed)
            return
        held = self._held_by(command.holder) or {*self._zones} - {*self.holders}
        for zone in {*held, *directed}:
            self.holders[zone] = command.holder
            self._ends_s[zone] = time.monotonic() + command.lease_s

    def end(self, zones: Collection[str]) -> None:
        self.holders = {zone: holder for zone, holder in self.holders.items() if zone not in zones}

    def _held_by(self, holder: str | None) -> set[str]:
        return {zone for zone, its_holder in self.holders.items() if its_holder == holder}


def _directs(command: Command) -> bool:
    aims = command.mode, command.program, command.preset, command.setpoint_c
    return any(aim is not None for aim in aims) or command.program_action == "end"


def changes_of(command: Command) -> Command:
    return structs.replace(command, holder=None, lease_s=None, expires_unix_s=None)


def is_renewal(command: Command) -> bool:
    return command.holder is not None and changes_of(command) == Command()
