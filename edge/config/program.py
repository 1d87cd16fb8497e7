"""The rig file's setpoint programs: ramps, soaks and repeats."""

from typing import Annotated, Literal, NamedTuple

from msgspec import Meta

from edge.errors import InputError
from edge.table import Celsius, Name, Positive, Table

Repeat = Annotated[int, Meta(ge=1, le=100_000)]

MAX_STEPS = 100_000


class Segment(NamedTuple):
    """A ramp and a soak. With a `drive`, that takes the law's place in both."""

    to_c: float | None
    rate_c_per_min: float | None
    soak_s: float
    drive: float | None = None
    message: str | None = None

    def shifted(self, offset_c: float) -> "Segment":
        return self if self.to_c is None else self._replace(to_c=self.to_c + offset_c)


class Step(Table, frozen=True, kw_only=True, omit_defaults=True):
    """A setpoint to reach and keep, a fixed drive, or further `steps` to repeat."""

    to_c: Celsius | None = None
    rate_c_per_min: Positive | None = None
    """None is its group's, or else as fast as the rig can."""
    soak_s: Annotated[float, Meta(ge=0, le=1e9)] | None = None
    """None is its group's, or else no time."""
    drive: Annotated[float, Meta(ge=-1, le=1)] | None = None
    """The soak then counts from when `to_c` is reached or, with none, at once."""
    message: Annotated[str, Meta(min_length=1, max_length=200)] | None = None
    """It is told as the soak begins."""
    repeat: Repeat = 1
    steps: tuple["Step", ...] = ()

    def __post_init__(self) -> None:
        aimless = self.to_c is None and self.drive is None
        if aimless == (not self.steps) or any(step.steps for step in self.steps):
            raise InputError(
                "A step has either to_c or a drive, or steps of its own that each have one of those"
            )
        if self.steps and self.message:
            raise InputError("Give the message to one of the steps within")
        if self.drive is not None and self.rate_c_per_min:
            raise InputError("A fixed drive cannot keep to a rate. Remove one of the two")
        if self.drive is not None and self.to_c is None and not self.soak_s:
            raise InputError("Say how long the drive lasts, with soak_s, to_c or both")

    @property
    def count(self) -> int:
        return self.repeat * (sum(step.count for step in self.steps) or 1)

    def segments(self, rate_c_per_min: float | None = None, soak_s: float = 0.0) -> list[Segment]:
        """With repeats written out. The arguments are its group's."""
        rate = (self.rate_c_per_min or rate_c_per_min) if self.drive is None else None
        soak_s = soak_s if self.soak_s is None else self.soak_s
        if not self.steps:
            return [Segment(self.to_c, rate, soak_s, self.drive, self.message)] * self.repeat
        return [s for step in self.steps for s in step.segments(rate, soak_s)] * self.repeat


class Program(Table, frozen=True, kw_only=True):
    name: Name
    steps: Annotated[tuple[Step, ...], Meta(min_length=1, max_length=1000)]
    band_c: Positive = 0.5
    tolerance_c: Positive | None = None
    """For its record only. None is twice `band_c`, or 1 % of the zone's range if that is more."""
    by_the_clock: bool = False
    """Count a soak from its start, and not only while the temperature is within `band_c`."""
    stall_s: Positive | None = None
    """How long a step may come no nearer to its band. None is 20 times `respond_s`."""
    then: Literal["off", "hold", "repeat"] = "off"
    join: bool = False
    """Pass over the first, rising steps that the zone is already warmer than."""

    def __post_init__(self) -> None:
        if sum(step.count for step in self.steps) > MAX_STEPS:
            raise InputError(f'It has over {MAX_STEPS:,} steps in all. Use then = "repeat"')

    def unrolled(self, offset_c: float = 0.0) -> list[Segment]:
        segments = [segment for step in self.steps for segment in step.segments()]
        return [segment.shifted(offset_c) for segment in segments] if offset_c else segments

    def distinct(self) -> list[Step]:
        """Each step as it was written, without its group."""
        return [inner for step in self.steps for inner in step.steps or (step,)]
