"""One rig to a name. Two that shared their topics would both obey every command."""

import math
import secrets
import time
from collections.abc import Callable
from enum import IntEnum

import msgspec
from msgspec import Struct

from edge.hardware.network import Message
from edge.messages import decode

OBJECTION_S = 0.5
"""How long a newcomer listens before it speaks: a few round trips through a distant broker."""
REPEAT_S = 5.0


class Rank(IntEnum):
    HOLDER = 0
    NEWCOMER = 1
    REFUSED = 2


class Claim(Struct, frozen=True, order=True):
    """Of two claims, the lesser wins, so both rigs come to the same verdict."""

    rank: Rank
    started_unix_s: float
    instance: str


class NameClaim:
    """A rig that loses stays silent until it is restarted. Were it to take over when the other
    stops, commands would reach a rig that they were not meant for."""

    def __init__(self, send: Callable[[bytes], object], restate: Callable[[], None]) -> None:
        """`restate` publishes again what a rival may have overwritten."""
        self._send, self._restate = send, restate
        self._identity = time.time(), secrets.token_hex(8)
        self._refused = False
        self._holds_from_s = math.inf
        self._rival_heard_s = self._due_s = -math.inf

    @property
    def rank(self) -> Rank:
        if self._refused:
            return Rank.REFUSED
        return Rank.HOLDER if time.monotonic() >= self._holds_from_s else Rank.NEWCOMER

    @property
    def warning(self) -> str | None:
        if self._refused:
            return (
                "Another rig on the broker has this name, so this one publishes nothing and takes "
                "no remote commands. Give it its own `name` in the rig file, and restart it."
            )
        if self._has_rival:
            return "A second rig with this name is kept off the broker. Give it its own `name`."
        return None

    def on_connect(self) -> None:
        self._holds_from_s = min(self._holds_from_s, time.monotonic() + OBJECTION_S)
        self._announce()

    def on_message(self, message: Message) -> None:
        try:
            theirs = decode(message.payload, Claim)
        except ValueError:
            return
        ours = Claim(self.rank, *self._identity)
        if message.retained or self._refused or theirs.instance == ours.instance:
            return
        if theirs < ours:
            self._refused = True
        elif theirs.rank is Rank.REFUSED:
            if not self._has_rival:
                self._restate()
            self._rival_heard_s = time.monotonic()
        else:
            self._announce()

    def remind(self) -> None:
        """Call it often. A refused rig makes itself known, for the holder to warn of."""
        if self._refused and time.monotonic() >= self._due_s:
            self._due_s = time.monotonic() + REPEAT_S
            self._announce()

    @property
    def _has_rival(self) -> bool:
        return time.monotonic() < self._rival_heard_s + 2 * REPEAT_S

    def _announce(self) -> None:
        self._send(msgspec.json.encode(Claim(self.rank, *self._identity)))
