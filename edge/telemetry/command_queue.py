"""Commands on their way from the network's thread to the tick."""

import math
import time
from collections import deque
from collections.abc import Callable

import msgspec

from edge.hardware.network import Message
from edge.messages import Answer, Command, decode
from edge.model.manifest import MAX_ZONES
from edge.telemetry.wire import Tag, TaggedCommand

MAX_WAITING = 16
MAX_COMMAND_BYTES = 32 * 1024
"""Room for the longest list of drives."""
STALL_S = 4.0
"""A tick that is this much slower than the one before was held up."""
DRAIN_S = 0.5
"""After a stall, what arrives within this time has lain in the socket."""
COMMANDS_OFF = "Remote commands are off. Set commands = true under [mqtt] in the rig file."
LATE = "The service was held up, and the command is too old to be taken. Send it again."


class CommandQueue:
    def __init__(self, enabled: bool, answer: Callable[[str | None, Answer], None]) -> None:
        self._enabled, self._answer = enabled, answer
        self._waiting: deque[tuple[float, str | None, Command]] = deque()
        self._served_s: float | None = None
        self._tick_s = 0.0
        self._timely_from_s = -math.inf

    def serve(self, obey: Callable[[Command], Answer]) -> int:
        """Returns how many were answered.

        A command with no expiry of its own has expired if it waited through a stall.
        """
        now_s = time.monotonic()
        tick_s = 0.0 if self._served_s is None else now_s - self._served_s
        if tick_s > self._tick_s + STALL_S:
            self._timely_from_s = now_s + DRAIN_S
        self._served_s, self._tick_s = now_s, tick_s
        for _ in range(count := len(self._waiting)):
            arrived_s, tag, command = self._waiting.popleft()
            timely = command.expires_unix_s or arrived_s >= self._timely_from_s
            taken = command if timely else command.switching_off
            self._answer(tag, obey(taken) if taken else Answer(False, LATE))
        return count

    def on_message(self, message: Message) -> None:
        if message.retained or not message.payload:  # an old command, or one being cleared
            return
        tag = None
        try:
            if len(message.payload) > MAX_COMMAND_BYTES:
                raise ValueError(f"it is longer than {MAX_COMMAND_BYTES} bytes")
            tag = decode(message.payload, Tag).id
            refusal = self._enqueue(decode(message.payload, TaggedCommand))
        except ValueError as error:
            refusal = f'Not a command: {error}. Send JSON such as {{"setpoint_c": 40}}.'
        if refusal:
            self._answer(tag, Answer(False, refusal))

    def _enqueue(self, tagged: TaggedCommand) -> str | None:
        """The reason why not, if any.

        A flood cannot bar switching off, which has further places. The last is the whole rig's.
        """
        if not self._enabled:
            return COMMANDS_OFF
        command = msgspec.convert(tagged, Command, from_attributes=True)
        taken = command if len(self._waiting) < MAX_WAITING else command.switching_off
        if not taken or len(self._waiting) >= MAX_WAITING + MAX_ZONES + (taken.mode == "off"):
            return "Too many commands at once. Wait for an answer before sending the next."
        self._waiting.append((time.monotonic(), tagged.id, taken))
        return None
