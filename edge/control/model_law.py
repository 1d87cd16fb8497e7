"""The base of the model-based laws: estimate the state, decide efforts, convert them to drives."""

import math
from abc import abstractmethod
from collections.abc import Sequence

import numpy as np

from edge.arrays import Floats
from edge.control.actuator import drive_for, effort_at
from edge.control.economic.measured import Measured
from edge.control.economic.signal import Patterns, RecentDays
from edge.control.estimator import Estimator
from edge.control.horizon import Horizon
from edge.control.inner import InnerObserver, WithInners
from edge.control.law import (
    PAUSE_PERIODS,
    Bounds,
    Decision,
    Handover,
    Law,
    Reading,
    Reference,
    Status,
    Zone,
    usable,
)
from edge.control.parameters import Parameters
from edge.control.rate import RateEstimator
from edge.errors import InputError
from edge.model.manifest import Curve, Response, Tuning
from edge.model.model import Model

AT_LIMIT = 2e-4
"""A drive this near a limit is put at the limit."""


class ModelLaw(Law):
    def __init__(
        self,
        zones: Sequence[Zone],
        model: Model,
        tuning: Tuning | None = None,
        responses: Sequence[Response] = (),
        patterns: Patterns | None = None,
    ) -> None:
        """With each zone's commissioned response, it can estimate the rig's rate."""
        tuning = tuning or model.dynamics.tuning
        self.period_s = model.period_s
        self.model = model
        self.zones = zones
        self.curves = model.dynamics.curves
        self.system = WithInners(model.dynamics, model.jacobian, zones)
        if not (np.abs(model.jacobian).max() < 1e5 and np.abs(self.system.poles()).max() < 1):
            raise InputError("The bundle's model is unstable or damaged. Fit it again.")
        self.horizon = Horizon(self.system, tuning)
        self.parameters = parameters = Parameters(self.horizon.parts)
        self.estimator = Estimator(self.system, tuning, parameters.claim("state"))
        self.rate = RateEstimator(self.system, self.period_s, responses)
        self._inner = InnerObserver(self.system, self.estimator, zones)
        self._residuals = parameters.claim("residuals").reshape(-1, len(zones))
        self._requested, self._applied = parameters.claim("requested"), parameters.claim("applied")
        self.effort_limits = self.efforts([(zone.min_drive, zone.max_drive) for zone in zones])
        self._spans = spans = np.ptp(self.effort_limits, axis=1)
        self.patterns = Patterns(RecentDays) if patterns is None else patterns
        self.measured = Measured(model.dynamics, self.horizon, self.period_s, spans, self.patterns)
        self._signals = self.system.layout.measured
        self._foreseeing = False
        """Whether the signals are forecast in this period. If not, the ambient is held."""
        self._as_read = np.zeros((1, self.system.layout.width))
        """The present regressor, with the readings where the state has their estimates."""
        self._readings_c = self._as_read[0, self.system.layout.temperatures]
        self._efforts_as_read = self._as_read[0, self.system.layout.efforts]
        lagged = np.r_[self.horizon.parts.applied, self.system.past]
        self._lagged_efforts = lagged[-len(self._efforts_as_read) :]
        """Their places in the parameter vector."""
        self._planned = False
        self.restarted = True
        """Whether the coming decision is the first since a start, a pause or a handover."""
        self._index = {zone.name: index for index, zone in enumerate(zones)}
        self._timeout_s = min(zone.timeout_s(self.period_s) for zone in zones)
        self._read_at_s = [-math.inf] * len(zones)
        self._latest_c = [math.nan] * len(zones)
        self._called_at_s = -math.inf
        self._drives = (0.0,) * len(zones)

    @abstractmethod
    def decide(
        self, time_s: float, last_drives: Sequence[float], references: Sequence[Reference]
    ) -> Sequence[float] | None:
        """Each zone's effort, or None on failure."""

    def follow_plan(self, regressors: Floats, steps: np.ndarray) -> Floats:
        """The residuals for regressors that are given with no signals, each at one of `steps`.

        The first are a plan's, at each step of the horizon, and its residuals are kept. Unless
        `decide` calls this, they are evaluated after it, at the effort that it returns.
        """
        if self._foreseeing:
            regressors[:, self._signals] = self.measured.coming.take(steps, axis=0)
        elif self.system.layout.ambient:
            regressors[:, -1] = self.measured.ambient.latest
        residuals = self.residuals(regressors)
        self._residuals[:], self._planned = residuals[: len(self._residuals)], True
        return residuals

    def amend_residuals(self, changes_c: Floats) -> None:
        """After `follow_plan`, for a plan that has changed since."""
        self._residuals += changes_c.reshape(self._residuals.shape)

    def expect_change(self) -> None:
        """The load may have changed, so the rate is estimated anew."""
        self.rate.expect_change(self.estimator.state[self.system.disturbance])

    def efforts(self, drives: Bounds) -> Bounds:
        """Each zone's range of effort, from its range of drive."""
        pairs = zip(self.curves, drives, strict=True)
        return [(effort_at(curve, low), effort_at(curve, high)) for curve, (low, high) in pairs]

    def efforts_after(self, drives: Sequence[float]) -> Bounds:
        """Each zone's range of effort a period after these drives, within its slew limit."""
        pairs = zip(self.zones, drives, strict=True)
        return self.efforts([zone.drive_range(drive, self.period_s) for zone, drive in pairs])

    def reset_plan(self, efforts: Sequence[float]) -> None:
        """Called at a restart, for a law that plans ahead."""

    @property
    def deciding(self) -> bool:
        """Whether the last drive came of `decide`."""
        return self._called_at_s > -math.inf

    @property
    def requested(self) -> Floats:
        """The efforts that `decide` last returned."""
        return self._requested.copy()

    @property
    def last_period(self) -> tuple[Floats, Floats]:
        """Its applied efforts and its residuals, until a plan is followed."""
        return self._applied.copy(), self._residuals[0].copy()

    @property
    def _present_signals(self) -> Floats | float:
        return self.measured.present if self._foreseeing else self.measured.ambient.latest

    def regressors(self, states: Floats, efforts: Floats) -> Floats:
        """The predictor's input for each row of states and efforts, in the present period."""
        system = self.system
        rows = np.empty((len(states), system.layout.width))
        rows[:, self._signals] = self._present_signals
        rows[:, : system.layout.efforts.stop] = np.hstack([states, efforts]) @ system.to_regressor.T
        return rows

    def residuals(self, regressors: Floats) -> Floats:
        """For each row, the predicted change less its linearised part, which has no signals."""
        return self.rate.residuals(self.model.predict(regressors), regressors)

    def residuals_now(self, efforts: Sequence[float]) -> Floats:
        """The residuals at the present estimate, under these efforts."""
        return self.residuals(self.regressors(self.estimator.state[None], np.array([efforts])))[0]

    def update(
        self,
        time_s: float,
        readings: Sequence[Reading],
        applied: Sequence[float],
        references: Sequence[Reference],
    ) -> Decision:
        if not math.isfinite(sum(applied)):
            applied = self._drives
        self._applied[:] = efforts = list(map(effort_at, self.curves, applied))
        self._residuals[0] = self._residuals_as_read()
        readings = self._take_signals(time_s, readings)
        self.estimator.predict(self.horizon.transition, self.parameters.vector)
        innovations_c, measured = self._take_readings(time_s, readings)
        if time_s - min(self._read_at_s) > self._timeout_s or not _finite(references):
            return self._stop(Status.BLIND)
        paused = time_s - self._called_at_s > PAUSE_PERIODS * self.period_s
        first = references[0]
        self._foreseeing = bool(self.measured.dynamic or first.outlook or first.comfort)
        if self._foreseeing:
            self.measured.begin_period(time_s, first.outlook, paused or self.restarted)
        if paused:
            self._restart(self._latest_c, efforts)
            self._drives = tuple(applied)
        else:
            self._correct(innovations_c, measured)
        if self.system.inners:
            self._inner.correct(readings, self.measured.ambient.latest, self.restarted)
        self._called_at_s = time_s

        self._planned = False
        wanted = self.decide(time_s, self._drives, references)
        self.restarted = False
        if wanted is None or not math.isfinite(sum(wanted)):
            return self._stop(Status.SOLVE_FAILED)
        if not self._planned:
            self._residuals[:] = self.residuals_now(wanted)
        self._requested[:] = wanted
        self._drives = tuple(map(self._limited, self.zones, self.curves, wanted, self._drives))
        return Decision(self._drives, Status.OK if any(measured) else Status.COASTING)

    def take_over(self, time_s: float, zones: Sequence[Handover]) -> None:
        """Bumpless transfer: set the disturbance so that the present drive is the steady one.

        A relay's never is, so its zone starts from the model alone.
        """
        temperatures_c, self._drives, _ = zip(*zones, strict=True)
        self.measured.begin_period(time_s, self.measured.outlook, restarted=True)
        self._foreseeing = True
        self._applied[:] = efforts = list(map(effort_at, self.curves, self._drives))
        self._restart(temperatures_c, efforts)
        steady = [not any(switch.wears for switch in zone.switches) for zone in self.zones]
        self.estimator.cancel_change(self.horizon.transition @ self.parameters.vector, steady)
        self._latest_c, self._read_at_s = list(temperatures_c), [time_s] * len(zones)
        self._called_at_s = time_s

    def resume(self, state: Floats) -> None:
        """After `take_over`, go on from this estimate as if there had been no restart."""
        self.estimator.overwrite(slice(None), state)
        self._readings_c[:] = state[self.system.layout.temperatures]
        self._residuals[:] = self.residuals_now(self._applied.tolist())
        self.restarted = False

    def _restart(self, temperatures_c: Sequence[float], efforts: Sequence[float]) -> None:
        self.restarted = True
        self.estimator.restart(temperatures_c, efforts)
        self._readings_c[:] = self.estimator.state[self.system.layout.temperatures]
        # A disturbance beyond the drive's whole range more likely came of a wild reading.
        most_c, part = np.abs(self.system.input_gain) @ self._spans, self.system.disturbance
        self.estimator.overwrite(part, self.estimator.state[part].clip(-most_c, most_c))
        self.reset_plan(efforts)
        self._requested[:] = efforts
        held = self.regressors(self.estimator.state[None], np.array([efforts]))
        self._residuals[:] = self.residuals(np.tile(held, (self.horizon.steps, 1)))

    def _residuals_as_read(self) -> Floats:
        """Those of the period that has ended, on its readings and the efforts that were applied.

        The filter's gain is made for the linear part. A network that saw the estimates would take
        each correction for a change of slope, and that feedback can make the filter diverge.
        """
        self.parameters.vector.take(self._lagged_efforts, out=self._efforts_as_read)
        if self.system.layout.signals:
            self._as_read[0, self._signals] = self._present_signals
        return self.residuals(self._as_read)[0]

    def _correct(self, innovations_c: list[float], measured: list[bool]) -> None:
        """Among the readings, the estimate stands in for a zone that was not read."""
        estimator, zones, readings_c = self.estimator, len(self.zones), self._readings_c
        read_c = estimator.state[:zones] + innovations_c
        gain = estimator.correct(innovations_c, measured)
        if self.rate.learning:
            estimator.add(
                self.rate.update(self._residuals[0], self._as_read[0], innovations_c, gain)
            )
        readings_c[zones:] = readings_c[:-zones]
        readings_c[:zones] = read_c

    def _take_signals(self, time_s: float, readings: Sequence[Reading]) -> list[Reading]:
        """Note the ambient and the inputs, and return the other usable readings."""
        others, measured = [], self.measured
        for reading in filter(usable, readings):
            if signal := measured.by_channel.get(reading.channel):
                signal.observe(reading.time_s, reading.value)
            else:
                others.append(reading)
        if measured.dynamic:
            misses_c = measured.end_period(time_s)
            if not self.restarted:  # or the inputs were assumed before any had been read
                self._residuals[0] += misses_c
        return others

    def _take_readings(
        self, time_s: float, readings: Sequence[Reading]
    ) -> tuple[list[float], list[bool]]:
        """Each zone's mean innovation, and whether it was measured. The latest values are kept.

        A reading is compared with the estimate at its own time, on the line through y(k), y(k-1).
        """
        zones, state = len(self.zones), self.estimator.state
        innovations_c, counts = [0.0] * zones, [0] * zones
        for channel, read_at_s, value in readings:
            index = self._index.get(channel)
            if index is not None:
                now_c = state.item(index)
                age = min((time_s - read_at_s) / self.period_s, PAUSE_PERIODS)
                innovation_c = value - now_c + age * (now_c - state.item(index + zones))
                counts[index] += 1
                innovations_c[index] += (innovation_c - innovations_c[index]) / counts[index]
                self._latest_c[index], self._read_at_s[index] = value, read_at_s
        return innovations_c, list(map(bool, counts))

    def _limited(self, zone: Zone, curve: Curve, effort: float, last_drive: float) -> float:
        """The drive for an effort, within the zone's range and slew limit."""
        low, high = zone.drive_range(last_drive, self.period_s)
        drive = drive_for(curve, effort)
        return low if drive < low + AT_LIMIT else high if drive > high - AT_LIMIT else drive

    def _stop(self, status: Status) -> Decision:
        self._called_at_s = -math.inf
        self._drives = (0.0,) * len(self.zones)
        return Decision(self._drives, status)


def _finite(references: Sequence[Reference]) -> bool:
    return math.isfinite(sum([reference.setpoint_c for reference in references]))
