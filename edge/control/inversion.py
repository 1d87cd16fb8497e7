"""Output feedback linearization: solve the model for the effort that follows a reference model.

In an ANARX model only the first lag's network holds the present effort, and all the others are
known from the past, so f₁(y, u) = η₁ is the same as asking the whole predictor for a chosen next
temperature. Newton's method solves that. Where f₁ is linear, as in SANARX, its first step is the
closed form. The past enters by the efforts really applied, so nothing winds up.
"""

import itertools
import math
from collections import deque
from collections.abc import Sequence

import numpy as np

from edge.arrays import Floats
from edge.control.actuator import effort_at
from edge.control.law import Reference, ReferenceModel, Zone
from edge.control.model_law import ModelLaw
from edge.errors import InputError
from edge.model.model import Model
from edge.model.state_space import StateSpace

MAX_STRIDE = 30
RINGING = 0.6
"""The largest size allowed of a zero that makes the drive alternate."""
WORST_CONDITION = 1e3
NUDGE, CLOSE_ENOUGH, NEWTON_STEPS = 0.01, 1e-5, 12


class Inversion(ModelLaw):
    """It aims `stride` periods past the dead time: the fewest at which the model inverts well."""

    def __init__(self, zones: Sequence[Zone], model: Model, reference: ReferenceModel) -> None:
        super().__init__(zones, model)
        tuning, layout = model.dynamics.tuning, model.dynamics.layout
        cautious = reference.poles is None
        self.stride = _choose_stride(self.system, tuning.move_c if cautious else 0.0)
        poles = [math.exp(-1 / (1 + tuning.lead))] if reference.poles is None else reference.poles
        self._by_past, self._by_setpoint = _reference_weights(poles, reference.zeros, layout.lags)
        self._setpoints_c: deque[list[float]] = deque(maxlen=len(self._by_setpoint))
        self._nudges = np.vstack([np.zeros(len(zones)), NUDGE * np.eye(len(zones))])

    def decide(
        self, time_s: float, last: Sequence[float], references: Sequence[Reference]
    ) -> Sequence[float] | None:
        zones, system = len(self.zones), self.system
        states = np.tile(self.estimator.state, (zones + 1, 1))
        effort = self.knowns[self.horizon.asked].copy()
        for _ in range(system.layout.delay):
            states = self._advance(states, effort + self._nudges)[0]
        target_c = self._target(
            states[0, system.layout.temperatures].reshape(-1, zones), references
        )
        reaches = [
            zone.reach(drive, self.period_s) for zone, drive in zip(self.zones, last, strict=True)
        ]
        pairs = zip(self.curves, reaches, strict=True)
        low, high = np.transpose([[effort_at(curve, end) for end in ends] for curve, ends in pairs])
        effort = self._newton(effort.clip(low, high), target_c, low, high)
        self.extras[:] = self._advance(
            np.tile(self.estimator.state, (zones + 1, 1)), effort + self._nudges
        )[1][0]
        return effort.tolist()

    def _newton(self, effort: Floats, target_c: Floats, low: Floats, high: Floats) -> Floats:
        """Safeguarded: a step stays within the limits, and is halved until the miss shrinks."""
        miss_c, slopes = self._try(effort, target_c)
        share = 1.0
        for _ in range(NEWTON_STEPS):
            trial = (effort - share * _held_step(slopes, miss_c, effort, low, high)).clip(low, high)
            if not np.abs(trial - effort).max() > CLOSE_ENOUGH:
                break
            trial_miss_c, trial_slopes = self._try(trial, target_c)
            if trial_miss_c @ trial_miss_c < miss_c @ miss_c:
                effort, miss_c, slopes, share = trial, trial_miss_c, trial_slopes, 1.0
            else:
                share /= 2
        return effort

    def _try(self, effort: Floats, target_c: Floats) -> tuple[Floats, Floats]:
        """The miss if `effort` is held, and its slope with each zone's effort."""
        states = np.tile(self.estimator.state, (len(self._nudges), 1))
        for _ in range(self.system.layout.delay + self.stride):
            states = self._advance(states, effort + self._nudges)[0]
        ends_c = states[:, : len(effort)]
        return ends_c[0] - target_c, (ends_c[1:] - ends_c[0]).T / NUDGE

    def _advance(self, states: Floats, efforts: Floats) -> tuple[Floats, Floats]:
        system = self.system
        inputs = np.full((len(states), system.layout.width), self.knowns[self.horizon.ambient])
        inputs[:, : system.layout.efforts.stop] = np.hstack([states, efforts]) @ system.inputs.T
        extras = self.model.predict(inputs) - inputs @ self.slopes
        return states @ system.a.T + efforts @ system.b.T + extras @ system.e.T, extras

    def _target(self, past_c: Floats, references: Sequence[Reference]) -> Floats:
        """Run the reference model on from the temperatures at the end of the dead time."""
        pairs = zip(self.zones, references, strict=True)
        aims_c = [float(np.clip(aim.setpoint_c, *zone.aims_c)) for zone, aim in pairs]
        if self.restarted:
            self._setpoints_c.extend([past_c[0].tolist()] * len(self._by_setpoint))
        self._setpoints_c.appendleft(aims_c)
        outputs_c, setpoints_c = list(past_c), list(self._setpoints_c)
        for _ in range(self.stride):
            following_c = self._by_past @ outputs_c[: len(self._by_past)]
            outputs_c.insert(
                0, following_c + self._by_setpoint @ setpoints_c[: len(self._by_setpoint)]
            )
            setpoints_c.insert(0, aims_c)
        return outputs_c[0]


def _held_step(slopes: Floats, miss_c: Floats, effort: Floats, low: Floats, high: Floats) -> Floats:
    """Newton's step. A zone pressed against its limit drops out, so that the others still hit."""
    step = np.linalg.lstsq(slopes, miss_c)[0]
    free = ~(((effort <= low) & (step > 0)) | ((effort >= high) & (step < 0)))
    if not free.all():
        step[:] = 0
        step[free] = np.linalg.lstsq(slopes[free][:, free], miss_c[free])[0]
    return step


def _reference_weights(
    poles: Sequence[float], zeros: Sequence[float], lags: int
) -> tuple[Floats, Floats]:
    """y(k+1) from y(k), y(k-1), … and from r(k), r(k-1), …, with a steady gain of one."""
    if not len(zeros) < len(poles) <= lags or max(map(abs, poles)) >= 1 or 1 in zeros:
        raise InputError(
            f"The reference model needs 1 to {lags} poles inside the unit circle, fewer zeros "
            "than poles, and no zero at 1."
        )
    denominator, numerator = np.poly(poles), np.atleast_1d(np.poly(zeros))
    late = np.zeros(len(poles) - len(zeros) - 1)
    return -denominator[1:], np.append(late, numerator * denominator.sum() / numerator.sum())


def _choose_stride(system: StateSpace, least_answer_c: float) -> int:
    """Holding the effort for longer moves the zeros as a longer period would."""
    delay, real = system.layout.delay, np.delete(np.arange(system.size), system.disturbance)
    answers = system.step_response(delay + MAX_STRIDE)[delay + 1 :]
    reason = "its drives do not act on the zones independently (T2 is singular)"
    for stride, answer in zip(itertools.count(1), answers):
        if np.linalg.cond(answer) < WORST_CONDITION and answer.diagonal().min() > 0:
            free_run = system.c @ np.linalg.matrix_power(system.a, delay + stride)
            inverted = system.a - system.b @ np.linalg.solve(answer, free_run)
            zeros = np.linalg.eigvals(inverted[real][:, real])
            calm = (np.abs(zeros) < np.where(zeros.real > RINGING, 1, RINGING)).all()
            if calm and (answer.diagonal().min() >= least_answer_c or stride == MAX_STRIDE):
                return stride
            reason = "its zero dynamics are unstable or ring"
    raise InputError(
        f'The law "anarx" cannot invert this model at up to {MAX_STRIDE} times its period: '
        f'{reason}. Use the law "mpc".'
    )
