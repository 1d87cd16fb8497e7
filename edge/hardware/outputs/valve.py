"""A radiator valve, or any other level, that is set over MQTT. `edge.hardware.valves` works it."""

import math
from typing import Annotated, Literal

from msgspec import Meta, structs

from edge.errors import InputError
from edge.hardware.outputs.lines import Line
from edge.hardware.outputs.output import OneWay
from edge.table import Positive, Seconds, Topic

Format = Literal["sonoff", "bosch", "eurotronic", "shelly", "plugwise", "number"]

RADIATOR_A = 0.3
"""A radiator's a-value: its water's drop at full flow, over twice its excess above the room.

The share q of its full heat then takes the share a·q/(1 - (1 - a)·q) of its full flow.
"""
_USUAL = {
    "radiator": {"min_opening": 0.1, "step": 0.15, "dwell_s": 900.0, "travel_s": 30.0},
    "number": {"min_opening": 0.0, "step": 0.01, "dwell_s": 5.0, "travel_s": 0.0},
}


class Valve(OneWay, frozen=True, kw_only=True, tag="valve"):
    format: Format
    """The make of a valve on Zigbee2MQTT, or a plain number."""
    topic: Topic | Annotated[tuple[Topic, ...], Meta(min_length=1, max_length=8)]
    """Several are moved together, as a room's radiators are."""
    state_topic: Topic | None = None
    """Where a plain number is reported back. Without it, what was sent is taken as done."""
    full: Positive = 100.0
    """The plain number for fully open."""
    min_opening: Annotated[float, Meta(ge=0, le=0.9)] = math.nan
    """The least at which water flows. This and the next three have defaults by `format`."""
    step: Annotated[float, Meta(ge=0.001, le=1)] = math.nan
    """The least change of drive that is worth a move."""
    dwell_s: Seconds = math.nan
    """The least time from a move to the next, unless that shuts it."""
    travel_s: Seconds = math.nan

    def __post_init__(self) -> None:
        for key, usual in _USUAL["number" if self.format == "number" else "radiator"].items():
            if math.isnan(getattr(self, key)):
                structs.force_setattr(self, key, usual)
        super().__post_init__()
        if self.format == "number":
            if self.state_topic and (len(self.topics) > 1 or self.state_topic in self.topics):
                raise InputError("A `state_topic` is for one `topic`, and must differ from it")
        elif self.state_topic or self.full != 100:
            raise InputError('Only format = "number" has `state_topic` and `full`. Remove them')
        elif topic := next((t for t in self.topics if t.endswith(("/", "/set", "/get"))), None):
            raise InputError(f"Give the device's own topic: {topic.rpartition('/')[0]!r}")

    @property
    def lines(self) -> tuple[Line, ...]:
        return ()

    @property
    def topics(self) -> tuple[str, ...]:
        return (self.topic,) if isinstance(self.topic, str) else self.topic

    def opening_for(self, share: float) -> float:
        """The opening, from 0 to 1, that gives about this share of the full heat."""
        flow = self._a * share / (1 - (1 - self._a) * share)
        return self.min_opening + (1 - self.min_opening) * flow if share else 0.0

    def share_at(self, opening: float) -> float:
        flow = max(opening - self.min_opening, 0) / (1 - self.min_opening)
        return flow / (self._a + (1 - self._a) * flow)

    @property
    def _a(self) -> float:
        return 1.0 if self.format == "number" else RADIATOR_A
