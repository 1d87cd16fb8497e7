"""The topic tree, `PREFIX/v1/RIG/LEAF`."""

from typing import Literal
from urllib.parse import quote

from edge.messages import PROTOCOL

Leaf = Literal[
    "telemetry",
    "state",
    "fault",
    "availability",
    "command",
    "edit",
    "answer",
    "query",
    "reply",
    "forecast",
    "claim",
]

RETAINED: tuple[Leaf, ...] = "fault", "availability", "state"
ONLINE = b"online"
OFFLINE = b"offline"
EVERY_RIG = "+"


def rig_key(rig: str, simulated: bool) -> str:
    """A rig's level in the tree. A simulation never shares one with the rig it imitates."""
    return quote(rig, safe="") + ("-sim" if simulated else "")


def topic(prefix: str, key: str, leaf: Leaf) -> str:
    return f"{prefix}/v{PROTOCOL}/{key}/{leaf}"


def key_of(topic: str) -> str:
    return topic.split("/")[-2]
