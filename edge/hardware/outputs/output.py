"""What all outputs share, and the two jobs they can have: to drive a zone, or to assist."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Annotated, Literal, NamedTuple

from msgspec import Meta

from edge.errors import InputError
from edge.hardware.outputs.lines import Line, Wire
from edge.table import Fraction, Name, Seconds, Table

Level = Literal["high", "low"]
"""An output's `active` level switches its load on. It has no default: a wrong guess would heat."""
Action = Literal["heat", "cool"]
Frequency = Annotated[float, Meta(gt=0, le=200_000)]
Watts = Annotated[float, Meta(ge=0, le=1e7)]


class DriveLimits(NamedTuple):
    min_drive: float
    max_drive: float
    slew_per_s: float


class Stage(ABC):
    """A running actuator."""

    drive: float = 0.0
    """What its pins give now; positive heats."""

    @abstractmethod
    def follow(self, time_s: float, demand: float) -> float:
        """Deliver the part of `demand` that goes its way. Return when to be called again."""

    def cut(self, time_s: float) -> None:
        """Off now, whatever the minimum times."""
        self.follow(time_s, 0.0)


class Assistant(ABC):
    """A running fan or enable line."""

    @abstractmethod
    def follow(self, time_s: float, live: bool, driving: bool) -> float:
        """`live` is false after a safety stop. Return when to be called again."""


class Output(Table, frozen=True, kw_only=True, tag_field="kind"):
    name: Name

    def __post_init__(self) -> None:
        for line in self.lines:
            line.check()

    @property
    def lines(self) -> tuple[Line, ...]:
        raise NotImplementedError

    def start(self, wires: Sequence[Wire], time_s: float) -> Stage | Assistant:
        """Take charge of the opened `lines`."""
        raise NotImplementedError


class Actuator(Output, frozen=True, kw_only=True):
    zone: Name = "main"
    slew_per_s: Annotated[float, Meta(gt=0)] = math.inf
    changeover_s: Seconds = 0.0
    """The rest between heating and cooling."""
    watts: Watts | Annotated[tuple[Watts, ...], Meta(min_length=2, max_length=101)] | None = None
    """The power at a drive of 1, or at even steps from the least drive to 1."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.power_w(1.0) == 0:
            raise InputError("At full drive, watts must be above 0")

    def power_w(self, drive: float) -> float | None:
        if self.watts is None:
            return None
        points_w = self.watts if isinstance(self.watts, tuple) else (0.0, self.watts)
        place = min(abs(drive), 1.0) * (len(points_w) - 1)
        below_w, above_w = points_w[math.floor(place)], points_w[math.ceil(place)]
        return below_w + place % 1 * (above_w - below_w) if drive else 0.0

    @property
    def limits(self) -> DriveLimits:
        raise NotImplementedError

    @property
    def is_source(self) -> bool:
        """Whether it serves the valves of several zones, and has none of its own."""
        return False

    @property
    def zones(self) -> tuple[str, ...]:
        return (self.zone,)


class OneWay(Actuator, frozen=True, kw_only=True):
    action: Action = "heat"
    max_drive: Fraction = 1.0

    @property
    def sign(self) -> float:
        return 1.0 if self.action == "heat" else -1.0

    @property
    def limits(self) -> DriveLimits:
        return self.limits_up_to(self.max_drive)

    def limits_up_to(self, most: float) -> DriveLimits:
        low, high = sorted((0.0, self.sign * most))
        return DriveLimits(low, high, self.slew_per_s)
