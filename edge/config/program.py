"""The rig file's setpoint programs: ramps, soaks and repeats."""

from typing import Annotated, Literal, NamedTuple

from msgspec import Meta

from edge.errors import InputError
from edge.table import Celsius, Name, Positive, Table

Repeat = Annotated[int, Meta(ge=1, le=100_000)]

MAX_STEPS = 100_000


class Segment(NamedTuple):
    """A ramp and a soak."""

    to_c: float
    rate_c_per_min: float | None
    soak_s: float


class Step(Table, frozen=True, kw_only=True):
    """Either a setpoint to reach and keep, or further `steps` to repeat."""

    to_c: Celsius | None = None
    rate_c_per_min: Positive | None = None
    """None is its group's, or else as fast as the rig can."""
    soak_s: Annotated[float, Meta(ge=0, le=1e9)] | None = None
    """None is its group's, or else no time."""
    repeat: Repeat = 1
    steps: tuple["Step", ...] = ()

    def __post_init__(self) -> None:
        if (self.to_c is None) == (not self.steps) or any(step.steps for step in self.steps):
            raise InputError("A step has either to_c, or steps of its own that each have to_c")

    @property
    def count(self) -> int:
        return self.repeat * (sum(step.count for step in self.steps) or 1)

    def segments(self, rate_c_per_min: float | None = None, soak_s: float = 0.0) -> list[Segment]:
        """With repeats written out. The arguments are its group's."""
        rate_c_per_min = self.rate_c_per_min or rate_c_per_min
        soak_s = soak_s if self.soak_s is None else self.soak_s
        if self.to_c is not None:
            return [Segment(self.to_c, rate_c_per_min, soak_s)] * self.repeat
        return [
            s for step in self.steps for s in step.segments(rate_c_per_min, soak_s)
        ] * self.repeat


class Program(Table, frozen=True, kw_only=True):
    name: Name
    steps: Annotated[tuple[Step, ...], Meta(min_length=1, max_length=1000)]
    band_c: Positive = 0.5
    by_the_clock: bool = False
    """Count a soak from its start, and not only while the temperature is within `band_c`."""
    stall_s: Positive | None = None
    """How long a step may come no nearer to its band. None is 20 times `respond_s`."""
    then: Literal["off", "hold", "repeat"] = "off"

    def __post_init__(self) -> None:
        if sum(step.count for step in self.steps) > MAX_STEPS:
            raise InputError(f'It has over {MAX_STEPS:,} steps in all. Use then = "repeat"')

    def unrolled(self) -> list[Segment]:
        return [segment for step in self.steps for segment in step.segments()]

    def setpoints_c(self) -> set[float]:
        steps = (inner for step in self.steps for inner in step.steps or (step,))
        return {step.to_c for step in steps if step.to_c is not None}
