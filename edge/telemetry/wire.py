"""What MQTT adds to the messages of `edge.messages`."""

from typing import Annotated

from msgspec import Meta, Struct

from edge.messages import Answer, Command, Snapshot

Id = Annotated[str, Meta(max_length=64)]


class LinkReport(Struct, frozen=True, kw_only=True):
    sent_unix_s: float
    """By the clock of the rig's machine, which a simulation's `unix_s` may outrun."""
    interval_s: Annotated[float, Meta(gt=0, le=60)]
    """The longest that a rig that is alive stays silent."""
    commands: bool
    report: bool = False
    """Whether the rig has a report of its model."""


class Telemetry(Snapshot, frozen=True, kw_only=True):
    link: LinkReport | None = None
    """None from release 0.1."""


class Tag(Struct, frozen=True):
    """What a sender adds to a message, to know its answer by."""

    id: Id | None = None


class TaggedCommand(Command, frozen=True, kw_only=True):
    id: str | None = None


class TaggedAnswer(Answer, frozen=True):
    id: str | None = None
