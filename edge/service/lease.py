"""A script's hold on the rig. If the script dies, the lease runs out and the rig goes off."""

import math
import time

from msgspec import structs

from edge.errors import InputError
from edge.messages import Command


class Lease:
    """It runs on real time, as the script does, however fast a simulated rig's clock is."""

    def __init__(self) -> None:
        self.holder: str | None = None
        self._ends_s = math.inf

    @property
    def expired(self) -> bool:
        return self.holder is not None and time.monotonic() >= self._ends_s

    def check(self, command: Command) -> None:
        if (command.holder is None) != (command.lease_s is None):
            raise InputError("holder and lease_s go together. Give both or neither.")
        if is_renewal(command) and (command.holder != self.holder or self.expired):
            raise InputError("That lease has ended: the rig went off, or someone took over.")

    def obey(self, command: Command) -> None:
        """Whoever else says what the rig should do takes over from the holder."""
        if command.lease_s is not None:
            self.holder, self._ends_s = command.holder, time.monotonic() + command.lease_s
        elif _directs(command):
            self.end()

    def end(self) -> None:
        self.holder = None


def _directs(command: Command) -> bool:
    aims = command.mode, command.program, command.preset, command.setpoint_c
    return any(aim is not None for aim in aims) or command.program_action == "end"


def changes_of(command: Command) -> Command:
    return structs.replace(command, holder=None, lease_s=None, expires_unix_s=None)


def is_renewal(command: Command) -> bool:
    return command.holder is not None and changes_of(command) == Command()
