"""What MQTT adds to the messages of `edge.messages`."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from edge.messages import Answer, Command, Edit, HistoryQuery, Snapshot
from edge.telemetry.settings import TopicPrefix

PART_BYTES = 45_000
"""In base64, it fits a message of 64 KiB."""
MAX_PARTS = 200

Id = Annotated[str, Meta(max_length=64)]
Document = Literal["report", "runs", "plans"]


class LinkReport(Struct, frozen=True, kw_only=True):
    interval_s: Annotated[float, Meta(gt=0, le=60)]
    """The longest that a rig that is alive stays silent."""
    commands: bool
    report: bool = False
    """Whether the rig has a report of its model."""
    discovery_prefix: TopicPrefix | None = None
    """Under which it has announced itself to Home Assistant, if it has."""


class Telemetry(Snapshot, frozen=True, kw_only=True):
    link: LinkReport | None = None
    """None from release 0.1."""


class Tag(Struct, frozen=True):
    """What a sender adds to a message, to know its answer by."""

    id: Id | None = None


class TaggedCommand(Command, frozen=True, kw_only=True):
    id: str | None = None


class TaggedEdit(Edit, frozen=True, kw_only=True):
    id: str | None = None


class TaggedAnswer(Answer, frozen=True):
    id: str | None = None


class Query(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, omit_defaults=True):
    """A request for the rig's history, or else for one of its documents."""

    id: Id
    history: HistoryQuery | None = None
    document: Document = "report"


class Reply(Struct, frozen=True, kw_only=True):
    """One of the `parts` of a query's result, counted from 0, or why there is none."""

    id: str | None
    part: int = 0
    parts: Annotated[int, Meta(ge=1, le=MAX_PARTS)] = 1
    data: bytes = b""
    error: str | None = None
