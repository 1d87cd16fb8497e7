"""The exchange with one plug: what it last reported, and as of when that is known.

A link may stall and then deliver all that it held, so a report's arrival does not date it. An
answer is no older than its question, and is taken to be for the oldest question still open.
"""

import math
from collections import deque
from collections.abc import Sequence

from edge.hardware.network import Message, Network
from edge.hardware.outputs import Plug
from edge.hardware.plugs.dialects import dialect_of

MAX_WAITING = 64
UNANSWERED_RENEWALS = 1.5
"""So one lost message is ridden through, and a second is not."""
WILL_S = 30.0
"""A broker sends a lost client's will after 1.5 keep-alives, and ESPHome's last 15 s."""


class PlugChannel:
    def __init__(self, plug: Plug, network: Network) -> None:
        self.dialect = dialect_of(plug)
        self.reported: bool | None = None
        self.known_s = -math.inf
        """The plug was as `reported` at this time, or later."""
        self.lagged_s = -math.inf
        """When the link was last slow to bring an answer, or may have been."""
        self._plug, self._network = plug, network
        self._asked_s = math.inf
        """Of the oldest open question."""
        self._inbox: deque[Message] = deque(maxlen=MAX_WAITING)
        for topic in self.dialect.topics:
            network.subscribe(topic, self._inbox.append)

    @property
    def answered(self) -> bool:
        return self._asked_s == math.inf

    def receive(self, time_s: float) -> list[bool]:
        """The states reported since the last call, oldest first."""
        said = [self.dialect.read(self._inbox.popleft()) for _ in range(len(self._inbox))]
        states = [state for state in said if state is not None]
        if not self.dialect.can_be_asked:  # by now, a change or else its will would have come
            self.known_s, self.lagged_s = time_s - WILL_S, time_s
        elif states and not self.answered:
            self.known_s = self._asked_s
            if time_s - self._asked_s > self._plug.prompt_s:
                self.lagged_s = time_s
        if states:
            self.reported, self._asked_s = states[-1], math.inf
        if self._network.problem:  # reports are being missed, so it is silent until its next
            self._asked_s = -math.inf
        return states

    def send(self, time_s: float, messages: Sequence[Message]) -> bool:
        """Send these, and then ask for the state. False if the broker is away."""
        if self.dialect.can_be_asked:
            self._asked_s = min(self._asked_s, time_s)
        everything = [*messages, *self.dialect.ask()]
        return all(self._network.publish(topic, payload) for topic, payload, _ in everything)

    def silence(self, time_s: float) -> str | None:
        """Why its state is not known, if it is not."""
        if self._network.problem:
            return f"the broker {self._network.problem}"
        if self.dialect.offline:
            return "it is offline"
        if self.reported is None:
            return "it has not answered yet"
        late = time_s - self._asked_s > UNANSWERED_RENEWALS * self._plug.renew_s
        return "it has stopped answering" if late else None
