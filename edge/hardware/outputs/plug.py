"""A smart plug or relay that is switched over MQTT. `edge.hardware.plugs` works it."""

import math
from typing import Annotated, Literal

from msgspec import Meta, structs

from edge.errors import InputError
from edge.hardware.outputs.lines import Line
from edge.hardware.outputs.relay import Minimum, Switched, Window
from edge.table import Seconds, Topic

RENEWALS_IN_AN_EXPIRY = 3
LATE_SHARE, LEAST_LATE_S = 1 / 6, 2.0
"""What the test of the timer allows for the network's delay and the plug's clock."""
LONGEST_PROMPT_S = 5.0
_USUAL_S = {
    "heat": {"window_s": 600.0, "min_on_s": 60.0, "min_off_s": 60.0, "changeover_s": 0.0},
    "cool": {"window_s": 1200.0, "min_on_s": 180.0, "min_off_s": 300.0, "changeover_s": 600.0},
}
"""A plug that cools is taken to feed a compressor."""


class Plug(Switched, frozen=True, kw_only=True, tag="plug"):
    format: Literal["tasmota", "shelly", "zigbee2mqtt", "esphome"]
    topic: Topic
    channel: Annotated[int, Meta(ge=1, le=8)] = 1
    """Which relay of a Tasmota or Shelly device."""
    expiry_s: Annotated[int, Meta(ge=3, le=3600)] = 30
    """How long the plug's own timer keeps it on after a renewal."""
    window_s: Window = math.nan
    """This and the next three have defaults that depend on `action`."""
    min_on_s: Minimum = math.nan
    min_off_s: Minimum = math.nan
    changeover_s: Seconds = math.nan

    def __post_init__(self) -> None:
        for key, usual_s in _USUAL_S[self.action].items():
            if math.isnan(getattr(self, key)):
                structs.force_setattr(self, key, usual_s)
        if self.channel > 1 and self.format not in ("tasmota", "shelly"):
            raise InputError(f"A {self.format} plug has no `channel`. Remove that key")
        if self.format == "esphome" and "/switch/" not in self.topic:
            raise InputError("An ESPHome switch's topic has the form PREFIX/switch/NAME")
        if self.topic.endswith(("/", "/set", "/rpc", "/command", "/state")):
            raise InputError(f"Give the device's own topic: {self.topic.rpartition('/')[0]!r}")
        if self.format == "tasmota" and self.topic.startswith(("cmnd/", "stat/", "tele/")):
            raise InputError('Give only the Topic that Tasmota shows, as in "tasmota_A1B2C3"')

    @property
    def lines(self) -> tuple[Line, ...]:
        return ()

    @property
    def place(self) -> str:
        return f"The relay {self.channel} of {self.topic}"

    @property
    def has_compressor(self) -> bool:
        return self.action == "cool"

    @property
    def renew_s(self) -> float:
        return self.expiry_s / RENEWALS_IN_AN_EXPIRY

    @property
    def prompt_s(self) -> float:
        """A healthy plug on a healthy link obeys and answers within this."""
        return min(self.longest_on_s - self.expiry_s, LONGEST_PROMPT_S)

    @property
    def longest_on_s(self) -> float:
        """After the last renewal, for a plug that has passed its test."""
        return self.expiry_s + max(LATE_SHARE * self.expiry_s, LEAST_LATE_S)
