"""What the two ways to a service have in common."""

from typing import Protocol

from edge.client.errors import Refused
from edge.messages import Answer, Command, HistoryQuery, Past, Snapshot


class Link(Protocol):
    """Each call raises `Unreachable` if the service does not answer."""

    def latest(self) -> Snapshot:
        """One that is later than every command that was answered."""

    def following(self) -> Snapshot:
        """Wait for the next one."""

    def command(self, command: Command) -> Answer: ...

    def history(self, query: HistoryQuery) -> Past: ...

    def close(self) -> None: ...


def order(link: Link, command: Command) -> None:
    answer = link.command(command)
    if not answer.accepted:
        raise Refused(answer.reason)
