"""Step through a program, on monotonic time."""

import itertools
import math
from collections.abc import Iterable, Iterator

from edge.config.program import Program, Segment
from edge.config.zone import ZoneTable
from edge.durations import in_words
from edge.service.stall import Stall
from edge.storage.state import Place

PREVIEW_STEPS = 8
EDGE_S = 1e-3


class Run:
    def __init__(self, program: Program, place: Place) -> None:
        self.program = place.as_run = program
        self.place = place
        self.stall = Stall()
        """Of the wait for a step's band."""
        self.steps = program.unrolled()
        pairs = itertools.pairwise(reversed(self.steps))
        lengths_s = (_ramp_s(before.to_c, step) + step.soak_s for step, before in pairs)
        self._later_s = [*itertools.accumulate(lengths_s, initial=0.0)][::-1]

    @property
    def finished(self) -> bool:
        return self.place.step >= len(self.steps)

    @property
    def progress(self) -> str:
        place, index = self.place, min(self.place.step, len(self.steps) - 1)
        step = self.steps[index]
        soaked = f"soaked {in_words(place.soaked_s)} of {in_words(step.soak_s)} at"
        doing = soaked if place.soaked_s else "to"
        paused = ", paused" * place.paused
        return f"Step {index + 1} of {len(self.steps)}{paused}: {doing} {step.to_c:g} °C"

    @property
    def left_s(self) -> float | None:
        """Its soaks and ramps, without the waits to reach them. None if it repeats for ever."""
        if self.program.then == "repeat" or self.finished:
            return None
        place, step = self.place, self.steps[self.place.step]
        present_s = _ramp_s(place.setpoint_c, step) + max(step.soak_s - place.soaked_s, 0)
        return present_s + self._later_s[place.step]

    def go_to(self, index: int) -> None:
        """Begin that step from the present temperature."""
        self._begin(index)
        self.place.started = self.place.paused = False

    def interrupt(self) -> None:
        """The zone was left to drift, so a ramp starts afresh, unless it must keep to the clock."""
        self.stall = Stall()
        self.place.started &= self.program.by_the_clock

    def advance(self, elapsed_s: float, temperatures_c: list[float]) -> None:
        place, step = self.place, self.steps[self.place.step]
        target_c = step.to_c
        if not place.started:
            present_c = sum(temperatures_c) / len(temperatures_c)
            place.setpoint_c, place.started = present_c if step.rate_c_per_min else target_c, True
        if place.paused or not elapsed_s:
            return
        if place.setpoint_c != target_c:
            reach_c = (step.rate_c_per_min or math.inf) / 60 * elapsed_s
            place.setpoint_c = min(
                max(target_c, place.setpoint_c - reach_c), place.setpoint_c + reach_c
            )
            if step.rate_c_per_min:
                return
        distance_c = max(abs(value_c - target_c) for value_c in temperatures_c)
        soaking = distance_c <= self.program.band_c or self.program.by_the_clock
        self.stall.update(elapsed_s, None if soaking else distance_c)
        if soaking:
            place.soaked_s += elapsed_s
            if place.soaked_s >= step.soak_s:
                self._begin(place.step + 1)

    def ahead(self, time_s: float, sign: float) -> list[tuple[float, float]]:
        """Corners to come, for as long as each step asks for more drive than the one before.

        `sign` is 1 for a zone that only heats, -1 for one that only cools, and otherwise 0. A law
        that saw any other step coming, or the end of a soak that counts in band, would leave early.
        """
        corners: list[tuple[float, float]] = []
        setpoint_c, soaked_s = self.place.setpoint_c, self.place.soaked_s
        for step in itertools.islice(self._coming(), 0 if self.place.paused else PREVIEW_STEPS):
            if corners and sign * (step.to_c - setpoint_c) <= 0:
                break
            time_s += max(_ramp_s(setpoint_c, step), EDGE_S)
            setpoint_c = step.to_c
            corners.append((time_s, setpoint_c))
            if not self.program.by_the_clock:
                break
            time_s += max(step.soak_s - soaked_s, EDGE_S)
            corners.append((time_s, setpoint_c))
            soaked_s = 0.0
        return corners

    def _begin(self, index: int) -> None:
        wraps = index >= len(self.steps) and self.program.then == "repeat"
        self.place.step, self.place.soaked_s = 0 if wraps else index, 0.0
        self.stall = Stall()

    def _coming(self) -> Iterator[Segment]:
        yield from self.steps[self.place.step : self.place.step + PREVIEW_STEPS]
        while self.program.then == "repeat":
            yield from self.steps


def _ramp_s(from_c: float, step: Segment) -> float:
    return 60 * abs(step.to_c - from_c) / (step.rate_c_per_min or math.inf)


def refuse_rest(program: Program, step: int, zones: Iterable[ZoneTable]) -> str | None:
    """Why these zones may not run it from that step on, as their limits may have been edited."""
    first = 0 if program.then == "repeat" else step
    numbers = {each.to_c: n for n, each in enumerate(program.unrolled()[first:], first + 1)}
    for zone, (to_c, number) in itertools.product(zones, numbers.items()):
        if not zone.allows(to_c):
            return (
                f"step {number} of the program {program.name} goes to {to_c:g} °C, which "
                f"the limits of the zone {zone.name} no longer allow"
            )
    return None


def may_carry_on(place: Place, edited: Program) -> bool:
    """Whether the place means the same in an edited program: the steps behind it are unchanged,
    and the present one goes to the same temperature."""
    steps, index = edited.unrolled(), place.step
    if index >= len(steps):
        return False
    if place.as_run is None:  # an older format kept no steps, but a soak shows its temperature
        return not place.soaked_s or place.setpoint_c == steps[index].to_c
    run = place.as_run.unrolled()
    return steps[:index] == run[:index] and steps[index].to_c == run[index].to_c
