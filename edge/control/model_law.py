"""What the laws that carry a model share: readings become a state, and the state drives."""

import math
from abc import abstractmethod
from collections.abc import Sequence

import numpy as np

from edge.arrays import Floats
from edge.control.actuator import drive_for, effort_at
from edge.control.estimator import Estimator
from edge.control.horizon import Horizon
from edge.control.law import (
    AMBIENT,
    Decision,
    Handover,
    Law,
    Reading,
    Reference,
    Status,
    Zone,
    usable,
)
from edge.errors import InputError
from edge.model.manifest import Curve, Tuning
from edge.model.model import Model
from edge.model.state_space import StateSpace

PAUSE_PERIODS = 3
SNAP = 2e-4
"""A drive this near a limit is at the limit; the rest is the solver's tolerance."""


class ModelLaw(Law):
    def __init__(self, zones: Sequence[Zone], model: Model, tuning: Tuning | None = None) -> None:
        tuning = tuning or model.dynamics.tuning
        self.period_s = model.period_s
        self.model = model
        self.zones = zones
        self.system = StateSpace(model.dynamics.layout, model.jacobian)
        if not (np.abs(model.jacobian).max() < 1e5 and np.abs(self.system.poles()).max() < 1):
            raise InputError("The bundle's model is unstable or damaged. Fit it again.")
        self.horizon = Horizon(self.system, tuning)
        self.knowns = np.zeros(self.horizon.size)
        self.knowns[self.horizon.ambient] = model.dynamics.ambient_c
        self.estimator = Estimator(self.system, tuning, self.knowns[self.horizon.state])
        self.curves = model.dynamics.curves
        self.extras = self.knowns[self.horizon.extras].reshape(-1, len(zones))
        self.slopes = model.jacobian.T.copy()
        self.slopes[self.system.layout.efforts.stop :] = 0  # the ambient's part is an extra too
        self.restarted = True
        """Whether the coming decision is the first since a start, a pause or a handover."""
        self._index = {zone.name: index for index, zone in enumerate(zones)}
        self._patience_s = min(zone.patience_s(self.period_s) for zone in zones)
        self._read_at_s = [-math.inf] * len(zones)
        self._latest_c = [math.nan] * len(zones)
        self._called_at_s = -math.inf
        self._drives = (0.0,) * len(zones)

    @abstractmethod
    def decide(
        self, time_s: float, last: Sequence[float], references: Sequence[Reference]
    ) -> Sequence[float] | None:
        """Each zone's effort, or None on failure. It leaves this period's `extras` in `knowns`."""

    def update(
        self,
        time_s: float,
        readings: Sequence[Reading],
        applied: Sequence[float],
        references: Sequence[Reference],
    ) -> Decision:
        if not math.isfinite(sum(applied)):
            applied = self._drives
        efforts = list(map(effort_at, self.curves, applied))
        self.knowns[self.horizon.applied] = efforts
        self.estimator.state[:] = self.horizon.advance.dot(self.knowns)
        surprises_c, heard = self._hear(time_s, readings)
        if time_s - min(self._read_at_s) > self._patience_s or not _finite(references):
            return self._stop(Status.BLIND)
        if time_s - self._called_at_s > PAUSE_PERIODS * self.period_s:
            self._restart(self._latest_c, efforts)
            self._drives = tuple(applied)
        else:
            self.estimator.correct(surprises_c, heard)
        self._called_at_s = time_s

        wanted = self.decide(time_s, self._drives, references)
        self.restarted = False
        if wanted is None or not math.isfinite(sum(wanted)):
            return self._stop(Status.SOLVE_FAILED)
        self.knowns[self.horizon.asked] = wanted
        self._drives = tuple(map(self._allowed, self.zones, self.curves, wanted, self._drives))
        return Decision(self._drives, Status.OK if any(heard) else Status.COASTING)

    def take_over(self, time_s: float, zones: Sequence[Handover]) -> None:
        """Choose the disturbance that makes the present drive the steady one."""
        temperatures_c, self._drives, _ = zip(*zones, strict=True)
        efforts = list(map(effort_at, self.curves, self._drives))
        self._restart(temperatures_c, efforts)
        state = self.estimator.state
        self.knowns[self.horizon.applied] = efforts
        state[self.system.disturbance] -= self.system.c @ (
            self.horizon.advance @ self.knowns - state
        )
        self._latest_c, self._read_at_s = list(temperatures_c), [time_s] * len(zones)
        self._called_at_s = time_s

    def find_extras(self, inputs: Floats) -> None:
        """Ask the predictor about a row of inputs for each step of the horizon."""
        np.subtract(self.model.predict(inputs), inputs.dot(self.slopes), out=self.extras)

    def _restart(self, temperatures_c: Sequence[float], efforts: Sequence[float]) -> None:
        horizon, knowns, self.restarted = self.horizon, self.knowns, True
        np.nan_to_num(knowns, copy=False, posinf=0, neginf=0)
        self.estimator.restart(temperatures_c, efforts)
        knowns[horizon.asked] = efforts
        knowns[horizon.moves] = np.tile(efforts, len(horizon.starts))
        self.find_extras(np.tile(horizon.inputs[0] @ knowns, (horizon.steps, 1)))

    def _hear(self, time_s: float, readings: Sequence[Reading]) -> tuple[list[float], list[bool]]:
        """Each zone's mean surprise, against what the state says of the times it was read."""
        zones, state = len(self.zones), self.estimator.state
        surprises_c, counts = [0.0] * zones, [0] * zones
        for reading in filter(usable, readings):
            channel, read_at_s, value = reading
            index = self._index.get(channel)
            if index is not None:
                now_c = state.item(index)
                age = min((time_s - read_at_s) / self.period_s, PAUSE_PERIODS)
                surprise_c = value - now_c + age * (now_c - state.item(index + zones))
                counts[index] += 1
                surprises_c[index] += (surprise_c - surprises_c[index]) / counts[index]
                self._latest_c[index], self._read_at_s[index] = value, read_at_s
            elif channel == AMBIENT:
                self.knowns[self.horizon.ambient] = value
        return surprises_c, list(map(bool, counts))

    def _allowed(self, zone: Zone, curve: Curve, effort: float, last: float) -> float:
        low, high = zone.reach(last, self.period_s)
        drive = drive_for(curve, effort)
        return low if drive < low + SNAP else high if drive > high - SNAP else drive

    def _stop(self, status: Status) -> Decision:
        self._called_at_s = -math.inf
        self._drives = (0.0,) * len(self.zones)
        return Decision(self._drives, status)


def _finite(references: Sequence[Reference]) -> bool:
    return math.isfinite(sum([reference.setpoint_c for reference in references]))
