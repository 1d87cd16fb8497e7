"""The exchange with one valve's head: tell it an opening until it reports that, then check."""

import math
from collections import deque

from edge.hardware.network import Message, Network
from edge.hardware.outputs import Valve
from edge.hardware.valves.dialects import dialect_of

CHECK_S = 600.0
ANSWER_S, RETRY_S = 120.0, 30.0
"""A head on batteries sleeps between polls, so it gets several tries before it counts as lost."""
NEAR = 0.02
"""An opening that is reported this near to the one told is that one."""
MAX_WAITING = 64


class Head:
    def __init__(self, valve: Valve, topic: str, network: Network) -> None:
        self.reported: float | None = None
        self.problem: str | None = None
        """Why it cannot be counted on."""
        self._dialect, self._network = dialect_of(valve, topic), network
        self._told: float | None = None
        """Until it is told an opening, it is only asked for its own."""
        self._obeyed = self._disobeyed = False
        """Neither holds until it has answered."""
        self._send_s = -math.inf
        self._asked_s = math.inf
        """Since when the right answer has been awaited."""
        self._inbox: deque[Message] = deque(maxlen=MAX_WAITING)
        if self._dialect.reports_on:
            network.subscribe(self._dialect.reports_on, self._inbox.append)

    @property
    def obeys(self) -> bool:
        """Whether it last reported the opening that it was told, and still answers."""
        return self._obeyed and not self.problem

    def tell(self, opening: float) -> None:
        self._told, self._obeyed, self._send_s = opening, False, -math.inf

    def step(self, time_s: float) -> float:
        """Return when to be called again."""
        if self._network.problem:  # anything may be missed meanwhile, so it will be told afresh
            self.problem = f"the broker {self._network.problem}"
            self._obeyed, self._send_s, self._asked_s = False, -math.inf, math.inf
            return math.inf
        self._listen(time_s)
        if time_s >= self._send_s:
            self._send(time_s)
            self._listen(time_s)
        self.problem = None
        if time_s - self._asked_s >= ANSWER_S:
            self.problem = f"it does not {'move as it is told' if self._disobeyed else 'answer'}"
        return self._send_s

    def _send(self, time_s: float) -> None:
        dialect, told = self._dialect, self._told
        settled = self.obeys and not dialect.needs_renewing
        if not (message := dialect.ask() if told is None or settled else dialect.tell(told)):
            self._send_s = math.inf
            return
        self._asked_s = min(self._asked_s, time_s)
        self._send_s = time_s + (RETRY_S if time_s - self._asked_s < ANSWER_S else CHECK_S)
        sent = self._network.publish(message.topic, message.payload)
        if sent and told is not None and not dialect.reports_on:
            self._hear(time_s, told)

    def _listen(self, time_s: float) -> None:
        while self._inbox:
            _, payload, retained = self._inbox.popleft()
            if not retained and (opening := self._dialect.read(payload)) is not None:
                self._hear(time_s, opening)

    def _hear(self, time_s: float, opening: float) -> None:
        obeyed = self._told is not None and abs(opening - self._told) <= NEAR
        if (obeyed or self._told is None) and self._asked_s < math.inf:
            self._asked_s, self._send_s = math.inf, time_s + CHECK_S
        elif self._obeyed and not obeyed:  # turned by hand, or by its own thermostat
            self._send_s = min(self._send_s, time_s + RETRY_S)
        self.reported, self._obeyed = opening, obeyed
        self._disobeyed = self._told is not None and not obeyed
