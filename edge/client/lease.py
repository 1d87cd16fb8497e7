"""A script's hold on the zones that it directs. They go off when it is no longer renewed."""

import contextlib
import secrets
import threading

from msgspec import structs

from edge.client.errors import Unreachable
from edge.client.link import Link, order
from edge.messages import Command, Snapshot

LEASE_S = 30.0
"""Long enough for a broker to restart or a wireless network to rejoin."""
RENEWALS = 6
"""In one lease, so that several in a row may be lost."""


class Lease:
    def __init__(self, link: Link, lease_s: float) -> None:
        self.holder = f"script-{secrets.token_hex(4)}"
        self.taken = False
        """Whether the rig is running on this script's word, as far as the script knows."""
        self._zones: set[str] = set()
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

    def has_lost(self, snapshot: Snapshot) -> bool:
        """Whether a zone has ceased to be the script's since this was last asked."""
        before, self._zones = self._zones, self._zones_in(snapshot)
        lost = self.taken and not (self._zones and self._zones >= before)
        self.taken &= bool(self._zones)
        return lost

    def release(self) -> bool:
        """Switch off the zones that are still this script's, and return whether any was."""
        self.taken = False
        held = self._asked and self._link.command(Command(holder=self.holder, lease_s=0)).accepted
        while held and self._zones_in(self._link.following()):
            pass  # the service acts on it at its next tick
        return held

    def close(self) -> None:
        """For good: with no renewals, nothing more may be switched on."""
        if not self._closed.is_set():
            self._closed.set()
            self.release()

    def _zones_in(self, snapshot: Snapshot) -> set[str]:
        return {zone.name for zone in snapshot.zones if zone.holder == self.holder}

    def _renew(self) -> None:
        while not self._closed.wait(self._lease_s / RENEWALS):
            if self.taken:
                with contextlib.suppress(Unreachable):  # the script's next call will say so
                    self._link.command(Command(holder=self.holder, lease_s=self._lease_s))
