"""Call a law once in each of its periods, with all that the ticks in between have seen."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress

from edge.commission.excitation import Refusal
from edge.control.law import Decision, Handover, Law, Reading, Reference, Status, Verdict
from edge.safety import Trip
from edge.safety.view import View


class LawScheduler:
    def __init__(
        self, law: Law, zones: Sequence[str], predecessor: "LawScheduler | None" = None
    ) -> None:
        """If `predecessor` is driving, this law takes over from it without a bump."""
        self.law = law
        self._decision = Decision((0.0,) * len(zones), Status.OK)
        self._zones = zones
        self._inherited = predecessor.drives if predecessor and predecessor.driving else None
        self._predecessor = predecessor and predecessor.law
        self.decided_at_s = -math.inf
        self.rest()

    @property
    def period_s(self) -> float:
        return float(self.law.period_s)

    @property
    def drives(self) -> Sequence[float]:
        return self._decision.drives

    @property
    def status(self) -> Status:
        return self._decision.status

    @property
    def verdict(self) -> Verdict:
        return self.law.verdict if isinstance(self.law, Law) else Verdict()  # a user's need not be

    @property
    def warning(self) -> str | None:
        if self.status is Status.SOLVE_FAILED:
            return "The law gave no answer that is a number, so the drive is zero."
        if self.status is Status.FALLBACK and (reason := self.verdict.reason):
            return f"The adaptive law is in charge, as {reason}. Commission again."
        return None

    @property
    def driving(self) -> bool:
        return self._due_s is not None

    def forecasts_c(self) -> list[tuple[float, ...]]:
        """Each zone's, as plain numbers. It is only for show, so one that fails is left empty."""
        with suppress(Exception):
            pairs = zip(self.law.forecast() if self.driving else (), self._zones, strict=True)
            return [
                tuple([round(float(c), 3) for c in path if math.isfinite(c)]) for path, _ in pairs
            ]
        return [()] * len(self._zones)

    def take_up(self, drives: Sequence[float] | None) -> None:
        """Before the first step: start from these steady drives, if there are any."""
        self._inherited = drives or self._inherited

    def rest(self) -> None:
        self._decision = self._decision._replace(drives=(0.0,) * len(self._zones))
        self._due_s: float | None = None
        self._readings: list[Reading] = []
        self._given_s, self._span_s = [0.0] * len(self._zones), 0.0

    def step(
        self,
        view: View,
        elapsed_s: float,
        applied: Sequence[float],
        references: Callable[[], Sequence[Reference]],
    ) -> Sequence[float]:
        time_s = view.time_s
        self._readings += view.readings
        self._given_s = [
            given + elapsed_s * d for given, d in zip(self._given_s, applied, strict=True)
        ]
        self._span_s += elapsed_s
        if self._due_s is None:
            self._start(view, references())
            self._due_s = time_s
        if time_s >= self._due_s - min(elapsed_s, self.period_s) / 2:
            mean = (
                [given_s / self._span_s for given_s in self._given_s] if self._span_s else applied
            )
            readings, self._readings = self._readings, []
            self._given_s, self._span_s = [0.0] * len(applied), 0.0
            self._decide(time_s, readings, mean, references())
            self.decided_at_s = time_s
            self._due_s = max(self._due_s, time_s - self.period_s / 2) + self.period_s
        return self.drives

    def _start(self, view: View, references: Sequence[Reference]) -> None:
        """A slow node's last report still counts, so the law does not wait for the next."""
        zones = list(zip(self._zones, view.temperatures_c, view.fresh, strict=True))
        self._readings += [Reading(name, view.time_s, c) for name, c, fresh in zones if not fresh]
        if self._inherited:
            standing = zip(view.temperatures_c, self._inherited, references, strict=True)
            handovers = [Handover(c, drive, aim.setpoint_c) for c, drive, aim in standing]
            with _a_law_may_fail():
                self.law.take_over(view.time_s - self.period_s, handovers)
                if self._predecessor:
                    self.law.inherit(self._predecessor)
            self._given_s, self._span_s, self._inherited = list(self._inherited), 1.0, None
        self._predecessor = None

    def _decide(
        self,
        time_s: float,
        readings: Sequence[Reading],
        applied: Sequence[float],
        references: Sequence[Reference],
    ) -> None:
        with _a_law_may_fail():
            drives, status = self.law.update(time_s, readings, applied, references)
            numbers = [float(drive) for drive, _ in zip(drives, self._zones, strict=True)]
            status = Status(status)
        if not math.isfinite(sum(numbers)):
            numbers, status = [0.0] * len(numbers), Status.SOLVE_FAILED
        self._decision = Decision(tuple(min(max(drive, -1.0), 1.0) for drive in numbers), status)


@contextmanager
def _a_law_may_fail() -> Iterator[None]:
    try:
        yield
    except Refusal:
        raise
    except Exception as error:  # a user's own law may raise anything
        what = f"The control law failed ({type(error).__name__}: {error})."
        raise Trip("law", what, "Choose another law with `thermedge set --law`.") from error
