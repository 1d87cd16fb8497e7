"""What a plain thermostat on the same schedule would have done. See "The saving" in
docs/buildings.md.

The weather and the people would have been the same, so they need no model. Its rooms differ from
the real ones only by the model's response to the difference of the efforts.
"""

from collections.abc import Sequence

import numpy as np

from edge.arrays import Floats
from edge.control.actuator import effort_at
from edge.control.law import Reference, Zone
from edge.control.thermostat import plain_aim, switched
from edge.model.manifest import Dynamics
from edge.model.state_space import StateSpace

GAINS = np.array([1, 1 / 1.5, 1.5])
"""It is run on the model, and on a weaker and a stronger one, which show the uncertainty."""


class Baseline:
    def __init__(self, zones: Sequence[Zone], dynamics: Dynamics, period_s: float) -> None:
        self._zones, self._curves, self._period_s = zones, dynamics.curves, period_s
        self._system = StateSpace(dynamics.layout, np.array(dynamics.jacobian))
        self._states = np.zeros((len(GAINS), self._system.size))
        self._drives: list[list[float | None]] = [[None] * len(zones) for _ in GAINS]
        """None where the zone is not on its schedule, and so gets what it really got."""
        self._extra_s, self._span_s = np.zeros((len(GAINS), len(zones))), 0.0

    @property
    def offsets_c(self) -> Floats:
        """By zone, how much warmer it would be, on the model as it is."""
        return self._states[0, : len(self._zones)]

    def advance(
        self,
        time_s: float,
        elapsed_s: float,
        temperatures_c: Sequence[float],
        applied: Sequence[float],
        references: Sequence[Reference | None],
    ) -> list[list[float]]:
        """For each of `GAINS`, its drives over the time that has elapsed."""
        given = [
            [real if drive is None else drive for drive, real in zip(own, applied, strict=True)]
            for own in self._drives
        ]
        efforts = np.array([[*map(effort_at, self._curves, each)] for each in (applied, *given)])
        self._extra_s += elapsed_s * (efforts[1:] - efforts[0])
        self._span_s += elapsed_s
        while self._span_s > self._period_s - 1e-6:
            self._step(time_s, temperatures_c, references)
        return given

    def _step(
        self, time_s: float, temperatures_c: Sequence[float], references: Sequence[Reference | None]
    ) -> None:
        extra = self._extra_s / self._span_s
        self._span_s -= self._period_s
        self._extra_s = extra * self._span_s
        self._states = self._states @ self._system.a.T + (GAINS[:, None] * extra) @ self._system.b.T
        for index, (zone, reference) in enumerate(zip(self._zones, references, strict=True)):
            aim = plain_aim(zone, time_s, reference) if reference and reference.comfort else None
            for drives, offset_c in zip(self._drives, self._states[:, index].tolist(), strict=True):
                value_c = temperatures_c[index] + offset_c
                drives[index] = aim and switched(zone, aim, value_c, drives[index] or 0.0)
