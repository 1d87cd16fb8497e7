"""A policy from `firmware_sim.gym.RigEnv` as a law. Both build its observation here."""

import math
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from edge.control.law import (
    PAUSE_PERIODS,
    Decision,
    Law,
    Reading,
    Reference,
    Status,
    Zone,
    usable_on,
)
from edge.errors import InputError

USUAL_HISTORY, MAX_HISTORY = 4, 1000
REACH = 4.0
"""No observation is larger. It is twice the zone's range."""


class Observer:
    """[setpoint, error(k), drive(k-1), error(k-1), drive(k-2), …], for `history` periods.

    Temperatures are scaled so that the zone's setpoints run from -1 to 1. An error is the setpoint
    less the reading.
    """

    def __init__(self, zone: Zone, history: int) -> None:
        if not (isinstance(history, int) and 1 <= history <= MAX_HISTORY):
            raise InputError(f"history must be from 1 to {MAX_HISTORY} periods, not {history!r}.")
        if not math.isfinite(zone.max_c - zone.min_c):
            raise InputError("A policy needs the min_c and max_c that it was trained with.")
        self.size = 1 + 2 * history
        self._middle_c, self._scale_c = (zone.max_c + zone.min_c) / 2, (zone.max_c - zone.min_c) / 2
        self._past: list[float] = []

    def forget(self) -> None:
        """The rig is then taken to have stood as it is next seen."""
        self._past = []

    def observe(self, setpoint_c: float, reading_c: float, drive: float) -> np.ndarray:
        error = (setpoint_c - reading_c) / self._scale_c
        newest = [error if -REACH < error < REACH else math.copysign(REACH, error), drive]
        self._past = newest + self._past[:-2] if self._past else newest * (self.size // 2)
        return np.array([(setpoint_c - self._middle_c) / self._scale_c, *self._past], np.float32)


class Policy(Law):
    def __init__(
        self,
        zones: Sequence[Zone],
        act: Callable[[np.ndarray], ArrayLike],
        period_s: float,
        history: int = USUAL_HISTORY,
    ) -> None:
        """`act` takes an observation and returns an action. The rest must be as in training."""
        if len(zones) != 1 or not 0 < period_s < math.inf:
            raise InputError("A policy takes one zone, and a period_s above 0.")
        self.period_s, self._zone, self._act = period_s, zones[0], act
        self._observer = Observer(zones[0], history)
        self._latest = Reading(zones[0].name, -math.inf, math.nan)
        self._acted_at_s = -math.inf

    def update(
        self,
        time_s: float,
        readings: Sequence[Reading],
        applied: Sequence[float],
        references: Sequence[Reference],
    ) -> Decision:
        zone, setpoint_c = self._zone, references[0].setpoint_c
        fresh = usable_on(zone.name, readings)
        self._latest = fresh[-1] if fresh else self._latest
        blind = time_s - self._latest.time_s > zone.timeout_s(self.period_s)
        if blind or not math.isfinite(setpoint_c):
            return Decision((0.0,), Status.BLIND)
        if time_s - self._acted_at_s > PAUSE_PERIODS * self.period_s:
            self._observer.forget()
        self._acted_at_s = time_s
        observation = self._observer.observe(setpoint_c, self._latest.value, applied[0])
        drive = float(np.asarray(self._act(observation)).item())
        if not math.isfinite(drive):
            return Decision((0.0,), Status.SOLVE_FAILED)
        drive = min(max(drive, zone.min_drive), zone.max_drive)
        return Decision((drive,), Status.OK if fresh else Status.COASTING)
