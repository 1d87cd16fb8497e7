"""The rig file's [sim] table. Reading it imports no simulator."""

import math
from datetime import datetime
from typing import Annotated, Any, Literal

from msgspec import Meta

from edge.table import Table

SensorFault = Literal[
    "unplug",
    "ghost",
    "detach",
    "freeze",
    "offset",
    "power-on",
    "zeros",
    "empty",
    "crc",
    "failed-conversion",
    "garbage",
    "bus-error",
    "bus-stuck",
    "open",
    "shorted",
    "reversed",
    "supply-short",
    "false-short",
    "repeated-byte",
]
OutputFault = Literal["stuck-on", "dead", "swapped"]
PlugFault = Literal[
    "no-timer",
    "no-renewal",
    "ignores-on",
    "toggles-later",
    "countdown",
    "boots-on",
    "link-lost",
    "stall",
    "locked-on",
    "button",
]
ValveFault = Literal["link-lost", "jammed"]
ContactFault = Literal["reads-open", "reads-closed", "silent"]
PlantFault = Literal["window", "load", "ambient", "supply"]
FaultKind = Literal[SensorFault, OutputFault, PlugFault, ValveFault, ContactFault, PlantFault]


class Fault(Table, frozen=True, kw_only=True):
    kind: FaultKind
    target: str | None = None
    """A sensor or output. None is the first controlled sensor, or the first driving output."""
    at_s: Annotated[float, Meta(ge=0)] = 0.0
    for_s: Annotated[float, Meta(gt=0)] = math.inf
    value: Annotated[float, Meta(ge=-1e6, le=1e6)] | None = None


class Radio(Table, frozen=True, kw_only=True):
    """How the simulated wireless nodes behave."""

    interval_s: Annotated[float, Meta(ge=0.1)] = 60.0
    on_change_c: Annotated[float, Meta(gt=0)] = math.inf
    """Also report as soon as the temperature has moved this far."""
    loss: Annotated[float, Meta(ge=0, le=1)] = 0.0
    delay_s: Annotated[float, Meta(ge=0, le=86_400)] = 0.0
    battery_s: Annotated[float, Meta(gt=0)] = math.inf


class Simulation(Table, frozen=True, kw_only=True):
    plant: str = "heater"
    board: Literal["pi4", "pi5"] = "pi5"
    parameters: dict[str, Any] = {}
    bundle: Literal["heater", "room", "tec", "coil", "micro-tec"] | None = None
    """A shipped bundle, for simulated runs until they are commissioned."""
    noise_c: Annotated[float, Meta(ge=0, le=100)] = 0.0
    """The standard deviation of each reading, before the chip rounds it."""
    humidity_percent: Annotated[float, Meta(gt=0, le=100)] = 40.0
    seed: int = 0
    start: datetime = datetime(2024, 1, 8)
    """The local time at which `simulate` begins: by default, a Monday's midnight."""
    radio: Radio = Radio()
    faults: Annotated[tuple[Fault, ...], Meta(max_length=10_000)] = ()
