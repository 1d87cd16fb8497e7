"""Step through a program, on monotonic time."""

import itertools
import math
from collections.abc import Iterable, Iterator

from edge.config.program import Program, Segment
from edge.config.rig import Rig
from edge.control.law import STEP_S
from edge.durations import in_words
from edge.hardware.outputs import drive_limits
from edge.service.stall import Stall
from edge.storage.state import Place

PREVIEW_STEPS = 8


class Run:
    def __init__(self, program: Program, place: Place) -> None:
        self.program = place.as_run = program
        self.place = place
        self.stall = Stall()
        """Of the wait for a step's band."""
        self._too_warm = False
        self._unroll()

    @property
    def finished(self) -> bool:
        return self.place.step >= len(self.steps)

    @property
    def drive(self) -> float | None:
        """Of a step at fixed drive. A pause stops its clock, and so must stop its heat."""
        if self.finished or (drive := self.steps[self.place.step].drive) is None:
            return None
        return 0.0 if self.place.paused or self.place.starts_unix_s else drive

    @property
    def progress(self) -> str:
        place, index = self.place, min(self.place.step, len(self.steps) - 1)
        step = self.steps[index]
        spent = f"{in_words(place.soaked_s)} of {in_words(step.soak_s)}"
        if step.drive is None:
            doing = f"{f'soaked {spent} at' if place.soaked_s else 'to'} {step.to_c:g} °C"
        elif place.soaked_s or step.to_c is None:
            doing = f"{spent} at a drive of {step.drive:.0%}"
        else:
            doing = f"to {step.to_c:g} °C at a drive of {step.drive:.0%}"
        if self._too_warm:
            doing += ", which it must first cool to. Skip the step, or start with join, to go on"
        offset = f", offset by {place.offset_c:+.3g} °C" * bool(place.offset_c)
        return f"Step {index + 1} of {len(self.steps)}{', paused' * place.paused}{offset}: {doing}"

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
        if tally := self.place.tally:  # the step that is left is not held to its target
            tally.skips, tally.step, tally.nearest_c = tally.skips + 1, None, None
        self._begin(index)
        self.place.started = self.place.paused = self.place.joins = False

    def shift(self, offset_c: float) -> None:
        self.place.setpoint_c += offset_c - self.place.offset_c
        self.place.offset_c, self.stall = offset_c, Stall()
        self._unroll()

    def interrupt(self) -> None:
        """The zone was left to drift, so a ramp starts afresh, unless it must keep to the clock."""
        self.stall = Stall()
        self.place.started &= self.program.by_the_clock

    def advance(self, elapsed_s: float, temperatures_c: list[float]) -> str | None:
        """Returns the message of a step whose soak has just begun."""
        place, present_c = self.place, sum(temperatures_c) / len(temperatures_c)
        while place.joins and self._is_beyond(temperatures_c):
            self._begin(place.step + 1)
        step, number = self.steps[place.step], place.step + 1
        if step.to_c is None or step.drive is not None:
            place.setpoint_c = present_c
        elif not place.started:
            place.setpoint_c = present_c if step.rate_c_per_min else step.to_c
        place.started, place.joins = True, False
        waits = not (place.soaked_s or (self.program.by_the_clock and not step.rate_c_per_min))
        self._too_warm = waits and self._is_beyond(temperatures_c)
        if place.paused or not elapsed_s or self._ramp(step, elapsed_s):
            return None
        distance_c = self._distance_c(step, temperatures_c)
        self.stall.update(elapsed_s, distance_c)
        if distance_c is not None:
            return None
        message = None if place.soaked_s else step.message
        place.soaked_s += elapsed_s
        if place.soaked_s >= step.soak_s:
            self._begin(place.step + 1)
        return message and f"Step {number} says: “{message}”"

    def ahead(self, time_s: float, sign: float) -> list[tuple[float, float]]:
        """Corners to come, for as long as each step asks for more drive than the one before.

        `sign` is 1 for a zone that only heats, -1 for one that only cools, and otherwise 0. A law
        that saw any other step coming, or the end of a soak that counts in band, would leave early.
        """
        corners: list[tuple[float, float]] = []
        setpoint_c, soaked_s = self.place.setpoint_c, self.place.soaked_s
        for step in itertools.islice(self._coming(), 0 if self.place.paused else PREVIEW_STEPS):
            if step.to_c is None or step.drive is not None:
                break
            if corners and sign * (step.to_c - setpoint_c) <= 0:
                break
            time_s += max(_ramp_s(setpoint_c, step), STEP_S)
            setpoint_c = step.to_c
            corners.append((time_s, setpoint_c))
            if not self.program.by_the_clock:
                break
            time_s += max(step.soak_s - soaked_s, STEP_S)
            corners.append((time_s, setpoint_c))
            soaked_s = 0.0
        return corners

    def _unroll(self) -> None:
        self.steps = self.program.unrolled(self.place.offset_c)
        pairs = itertools.pairwise(reversed(self.steps))
        lengths_s = (_ramp_s(before.to_c, step) + step.soak_s for step, before in pairs)
        self._later_s = [*itertools.accumulate(lengths_s, initial=0.0)][::-1]
        self._peak = _first_peak(self.steps)

    def _ramp(self, step: Segment, elapsed_s: float) -> bool:
        """Move the setpoint on. True if that took this tick."""
        from_c = self.place.setpoint_c
        if step.drive is not None or step.to_c is None or from_c == step.to_c:
            return False
        reach_c = (step.rate_c_per_min or math.inf) / 60 * elapsed_s
        self.place.setpoint_c = min(max(step.to_c, from_c - reach_c), from_c + reach_c)
        return bool(step.rate_c_per_min)

    def _distance_c(self, step: Segment, temperatures_c: list[float]) -> float | None:
        """Of the furthest zone from where the soak counts. None if it does.

        A fixed drive has only to get there once: upwards if it heats, and otherwise downwards.
        """
        if step.to_c is None or (step.drive is not None and self.place.soaked_s):
            return None
        if step.drive is not None:
            sign = 1 if step.drive > 0 else -1
            short_c = max(sign * (step.to_c - value_c) for value_c in temperatures_c)
            return short_c if short_c > 0 else None
        distance_c = max(abs(value_c - step.to_c) for value_c in temperatures_c)
        return (
            None if distance_c <= self.program.band_c or self.program.by_the_clock else distance_c
        )

    def _is_beyond(self, temperatures_c: list[float]) -> bool:
        """Whether every zone is warmer than this step, which is on the way up to the first peak."""
        to_c = self.steps[self.place.step].to_c
        if to_c is None or self.place.step >= self._peak:
            return False
        return min(temperatures_c) > to_c + self.program.band_c

    def _begin(self, index: int) -> None:
        wraps = index >= len(self.steps) and self.program.then == "repeat"
        self.place.step, self.place.soaked_s = 0 if wraps else index, 0.0
        self.stall, self._too_warm = Stall(), False

    def _coming(self) -> Iterator[Segment]:
        yield from self.steps[self.place.step : self.place.step + PREVIEW_STEPS]
        while self.program.then == "repeat":
            yield from self.steps


def _ramp_s(from_c: float | None, step: Segment) -> float:
    if from_c is None or step.to_c is None:
        return 0.0
    return 60 * abs(step.to_c - from_c) / (step.rate_c_per_min or math.inf)


def _first_peak(steps: list[Segment]) -> int:
    """The first step at the top of the program's opening rise, which a fixed drive also ends."""
    peak, peak_c = 0, -math.inf
    for index, step in enumerate(steps):
        if step.to_c is None or step.to_c < peak_c:
            break
        if step.to_c > peak_c:
            peak, peak_c = index, step.to_c
        if step.drive is not None:
            break
    return peak


def refuse_rest(
    program: Program, step: int, offset_c: float, rig: Rig, zones: Iterable[str]
) -> str | None:
    """Why these zones may not run it from that step on, with that offset and their limits now."""
    first = 0 if program.then == "repeat" else step
    numbers = {each: n for n, each in enumerate(program.unrolled(offset_c)[first:], first + 1)}
    for zone in map(rig.zone, zones):
        low, high, _ = drive_limits(rig.outputs, zone.name)
        for (to_c, _, _, drive, _), number in numbers.items():
            if to_c is not None and not zone.allows(to_c):
                asks = f"goes to {to_c:g} °C"
            elif drive is not None and not low <= drive <= high:
                asks = f"has a drive of {drive:g}"
            else:
                continue
            return (
                f"step {number} of the program {program.name} {asks}, which "
                f"the limits of the zone {zone.name} do not allow"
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
    if index >= len(run) or not (index or place.started or place.soaked_s):
        return index < len(run)  # it has finished, or has yet to begin
    present, edit = run[index], steps[index]
    same_aim = (edit.to_c, edit.drive is None) == (present.to_c, present.drive is None)
    return same_aim and steps[:index] == run[:index]
