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
from edge.control.law import Reference, ReferenceModel, Zone
from edge.control.model_law import ModelLaw
from edge.errors import InputError
from edge.model.model import Model
from edge.model.state_space import StateSpace

MAX_STRIDE = 30
MAX_RINGING_ZERO = 0.6
"""The largest modulus allowed of a zero, unless its real part is above this too."""
MAX_CONDITION = 1e3
DIFFERENCE_STEP = 0.01
"""Of effort, for the Jacobian. The predictor is float32, so a much smaller one gives noise."""
NEWTON_TOLERANCE = 1e-5
NEWTON_STEPS = 12


class Inversion(ModelLaw):
    """Meets the reference `stride` periods past the dead time; see `_choose_stride`."""

    def __init__(self, zones: Sequence[Zone], model: Model, reference: ReferenceModel) -> None:
        super().__init__(zones, model)
        tuning, layout = model.dynamics.tuning, model.dynamics.layout
        default_poles = reference.poles is None
        self.stride = _choose_stride(self.system, tuning.move_weight_c if default_poles else 0.0)
        poles = [math.exp(-1 / (1 + tuning.lead))] if reference.poles is None else reference.poles
        self._by_past, self._by_setpoint = _reference_weights(poles, reference.zeros, layout.lags)
        self._setpoints_c: deque[list[float]] = deque(maxlen=len(self._by_setpoint))
        self._perturbations = np.vstack(
            [np.zeros(len(zones)), DIFFERENCE_STEP * np.eye(len(zones))]
        )

    def decide(
        self, time_s: float, last_drives: Sequence[float], references: Sequence[Reference]
    ) -> Sequence[float] | None:
        zones, system = len(self.zones), self.system
        states = np.tile(self.estimator.state, (zones + 1, 1))
        effort = self.requested
        for _ in range(system.layout.delay):
            states = self._advance(states, effort + self._perturbations)
        target_c = self._target(
            states[0, system.layout.temperatures].reshape(-1, zones), references
        )
        low, high = np.transpose(self.efforts_after(last_drives))
        return self._newton(effort.clip(low, high), target_c, low, high).tolist()

    def residuals_now(self, efforts: Sequence[float]) -> Floats:
        """In a batch of Newton's size, since a change of size makes TFLite allocate again."""
        states = np.tile(self.estimator.state, (len(self._perturbations), 1))
        return self.residuals(self.regressors(states, efforts + self._perturbations))[0]

    def _newton(self, effort: Floats, target_c: Floats, low: Floats, high: Floats) -> Floats:
        """Damped Newton: a step is clipped to the limits, and halved until the error falls."""
        error_c, jacobian = self._error_and_jacobian(effort, target_c)
        step_size = 1.0
        for _ in range(NEWTON_STEPS):
            trial = (
                effort - step_size * _projected_step(jacobian, error_c, effort, low, high)
            ).clip(low, high)
            if not np.abs(trial - effort).max() > NEWTON_TOLERANCE:
                break
            trial_error_c, trial_jacobian = self._error_and_jacobian(trial, target_c)
            if trial_error_c @ trial_error_c < error_c @ error_c:
                effort, error_c, jacobian, step_size = trial, trial_error_c, trial_jacobian, 1.0
            else:
                step_size /= 2
        return effort

    def _error_and_jacobian(self, effort: Floats, target_c: Floats) -> tuple[Floats, Floats]:
        """The error at the stride's end if `effort` is held, and its Jacobian by differences."""
        states = np.tile(self.estimator.state, (len(self._perturbations), 1))
        for _ in range(self.system.layout.delay + self.stride):
            states = self._advance(states, effort + self._perturbations)
        ends_c = states[:, : len(effort)]
        return ends_c[0] - target_c, (ends_c[1:] - ends_c[0]).T / DIFFERENCE_STEP

    def _advance(self, states: Floats, efforts: Floats) -> Floats:
        system, residuals = self.system, self.residuals(self.regressors(states, efforts))
        return states @ system.a.T + efforts @ system.b.T + residuals @ system.e.T

    def _target(self, past_c: Floats, references: Sequence[Reference]) -> Floats:
        """Run the reference model on from the temperatures at the end of the dead time."""
        pairs = zip(self.zones, references, strict=True)
        wanted_c = [
            float(np.clip(reference.setpoint_c, *zone.target_range_c)) for zone, reference in pairs
        ]
        if self.restarted:
            self._setpoints_c.extend([past_c[0].tolist()] * len(self._by_setpoint))
        self._setpoints_c.appendleft(wanted_c)
        outputs_c, setpoints_c = list(past_c), list(self._setpoints_c)
        for _ in range(self.stride):
            autoregressive_c = self._by_past @ outputs_c[: len(self._by_past)]
            outputs_c.insert(
                0, autoregressive_c + self._by_setpoint @ setpoints_c[: len(self._by_setpoint)]
            )
            setpoints_c.insert(0, wanted_c)
        return outputs_c[0]


def _projected_step(
    jacobian: Floats, error_c: Floats, effort: Floats, low: Floats, high: Floats
) -> Floats:
    """Newton's step, solved without the zones that it would push further into a limit."""
    step = np.linalg.lstsq(jacobian, error_c)[0]
    free = ~(((effort <= low) & (step > 0)) | ((effort >= high) & (step < 0)))
    if not free.all():
        step[:] = 0
        step[free] = np.linalg.lstsq(jacobian[free][:, free], error_c[free])[0]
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
    delays = np.zeros(len(poles) - len(zeros) - 1)
    return -denominator[1:], np.append(delays, numerator * denominator.sum() / numerator.sum())


def _choose_stride(system: StateSpace, min_response_c: float) -> int:
    """The shortest stride with damped zero dynamics and a step response of `min_response_c`.

    Holding the effort for longer moves the zeros as a longer sampling period would.
    """
    delay, physical = system.layout.delay, np.r_[system.layout.temperatures, system.past]
    responses = system.step_response(delay + MAX_STRIDE)[delay + 1 :]
    reason = "its drives do not act on the zones independently (T2 is singular)"
    for stride, response in zip(itertools.count(1), responses):
        if np.linalg.cond(response) < MAX_CONDITION and response.diagonal().min() > 0:
            free_response = system.c @ np.linalg.matrix_power(system.a, delay + stride)
            inverted = system.a - system.b @ np.linalg.solve(response, free_response)
            zeros = np.linalg.eigvals(inverted[physical][:, physical])
            damped = (
                np.abs(zeros) < np.where(zeros.real > MAX_RINGING_ZERO, 1, MAX_RINGING_ZERO)
            ).all()
            if damped and (response.diagonal().min() >= min_response_c or stride == MAX_STRIDE):
                return stride
            reason = "its zero dynamics are unstable or ring"
    raise InputError(
        f'The law "anarx" cannot invert this model at up to {MAX_STRIDE} times its period: '
        f'{reason}. Use the law "mpc".'
    )
