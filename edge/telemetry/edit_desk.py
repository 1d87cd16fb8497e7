"""Take edits from the network, one at a time, on a thread of their own."""

import threading
from collections.abc import Callable

import msgspec

from edge.hardware.network import Message
from edge.messages import Answer, Edit, decode
from edge.telemetry.command_queue import COMMANDS_OFF
from edge.telemetry.wire import Tag, TaggedEdit


class EditDesk:
    def __init__(
        self,
        enabled: bool,
        edit: Callable[[Edit], Answer],
        answer: Callable[[str | None, Answer], None],
    ) -> None:
        self._enabled, self._edit, self._answer = enabled, edit, answer
        self._busy = threading.Lock()

    def on_message(self, message: Message) -> None:
        if message.retained or not message.payload:
            return
        tag = None
        try:
            tag = decode(message.payload, Tag).id
            edit = msgspec.convert(decode(message.payload, TaggedEdit), Edit, from_attributes=True)
        except ValueError as error:
            self._answer(tag, Answer(False, f"Not an edit: {error}."))
            return
        if not self._enabled:
            self._answer(tag, Answer(False, COMMANDS_OFF))
        elif not self._busy.acquire(blocking=False):
            self._answer(tag, Answer(False, "Another edit is being checked. Send it again."))
        else:
            threading.Thread(target=self._work, args=(tag, edit), name="edit", daemon=True).start()

    def _work(self, tag: str | None, edit: Edit) -> None:
        try:
            answer = self._edit(edit)
        finally:
            self._busy.release()
        self._answer(tag, answer)
