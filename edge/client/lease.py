"""A script's hold on a rig. The service switches off when it is no longer renewed."""

import contextlib
import secrets
import threading

from msgspec import structs

from edge.client.errors import Unreachable
from edge.client.link import Link, order
from edge.messages import Command

LEASE_S = 30.0
"""Long enough for a broker to restart or a wireless network to rejoin."""
RENEWALS = 6
"""In one lease, so that several in a row may be lost."""


class Lease:
    def __init__(self, link: Link, lease_s: float) -> None:
        self.holder = f"script-{secrets.token_hex(4)}"
        self.taken = False
        """Whether the rig is running on this script's word, as far as the script knows."""
        self._asked = False
        """A command that got no answer may still have been taken."""
        self._link, self._lease_s = link, lease_s
        self._closed = threading.Event()
        threading.Thread(target=self._renew, daemon=True).start()

    def take(self, command: Command) -> None:
        if self._closed.is_set():
            raise Unreachable("The connection is closed, so nothing was sent. Connect again.")
        self._asked = True
        order(self._link, structs.replace(command, holder=self.holder, lease_s=self._lease_s))
        self.taken = True

    def give_up(self, command: Command) -> None:
        """Send a command that switches off, which needs no lease and ends any."""
        order(self._link, command)
        self.taken = False

    def release(self) -> bool:
        """Switch off if the rig is still this script's, and return whether it was."""
        self.taken = False
        held = self._asked and self._link.command(Command(holder=self.holder, lease_s=0)).accepted
        while held and self._link.following().holder == self.holder:
            pass  # the service acts on it at its next tick
        return held

    def close(self) -> None:
        """For good: with no renewals, nothing more may be switched on."""
        if not self._closed.is_set():
            self._closed.set()
            self.release()

    def _renew(self) -> None:
        while not self._closed.wait(self._lease_s / RENEWALS):
            if self.taken:
                with contextlib.suppress(Unreachable):  # the script's next call will say so
                    self._link.command(Command(holder=self.holder, lease_s=self._lease_s))
