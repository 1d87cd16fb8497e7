"""Control several zones, each with a one-zone law of its own."""

from collections.abc import Sequence

from edge.control.law import Decision, Handover, Law, Reading, Reference, Status


class Independent(Law):
    def __init__(self, laws: Sequence[Law]) -> None:
        self.period_s = laws[0].period_s
        self._laws = laws

    def update(
        self,
        time_s: float,
        readings: Sequence[Reading],
        applied: Sequence[float],
        references: Sequence[Reference],
    ) -> Decision:
        decisions = [
            law.update(time_s, readings, [drive], [reference])
            for law, drive, reference in zip(self._laws, applied, references, strict=True)
        ]
        worst = max((decision.status for decision in decisions), key=list(Status).index)
        return Decision(tuple(decision.drives[0] for decision in decisions), worst)

    def take_over(self, time_s: float, zones: Sequence[Handover]) -> None:
        for law, zone in zip(self._laws, zones, strict=True):
            law.take_over(time_s, [zone])
