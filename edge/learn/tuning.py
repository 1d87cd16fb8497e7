"""Choose the MPC's weights, its estimator and the PID's gains, against perturbed models.

Each law gets the least error after a load step that it can have while its loop stays well damped,
also with gain or lag 30 % off, and while sensor noise moves the drive little.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from msgspec import structs
from scipy import optimize

from edge.arrays import Floats
from edge.control.estimator import Estimator
from edge.control.horizon import Horizon
from edge.learn.loop import (
    ANGLES,
    CHANGE,
    Z,
    mpc_controller,
    mpc_feedback,
    peak_sensitivity,
    plant_response,
    rms,
    sensitivity,
)
from edge.learn.sketch import Sketch
from edge.model.manifest import PidGains, Tuning
from edge.model.state_space import StateSpace

MISMATCH, MISMATCHED_PEAK = 0.3, 4.8
RINGING_PRICE = 0.15
"""Where haste gains little, as with a long dead time, keep well clear of that peak."""
LAG_AS_DELAY = 0.7
"""A wrong lag does less harm than a dead time that is as wrong."""
USUAL_LOAD, LAGS_BETWEEN_LOADS = 0.1, 200
"""What weighs the error after loads against the error that sensor noise causes."""
PID_PEAK = 1.6
"""The highest sensitivity allowed. A poor model hands over to PID, so PID keeps a reserve."""
MPC_PEAK_BY_DOUBT = (0.1, 0.4), (2.8, PID_PEAK)
PID_JITTER, MPC_JITTER = 0.025, 0.04
"""The RMS change of effort from one period to the next that noise may cause."""
NOISE_WHILE_ALERT = 0.5
"""The estimator is mostly calm, so its alert gain answers for only this share of the noise."""
HASTE_PRICE = 0.03
"""Past some speed an estimator gains nothing, and a fifth of that speed would not be calm."""
FALSE_ALARM = 5.0
"""How many of its own standard deviations the mean surprise must lean to alert the estimator."""
LEAST_MOVE, MOVE_BY_DOUBT = 0.1, 3.0
"""The weight on a change of effort, as a share of the error that the change would soon mend."""
SLOW_PROBE_S, SLOW_PROBE_SHARE = 7.0, 0.04
"""For a probe in contact, or as a share of the time constant of what it measures."""


class Subject(NamedTuple):
    """What is known of a zone beside its model."""

    sketch: Sketch
    period_s: float
    noise_c: float
    stated_probe_lag_s: float | None

    @property
    def lead(self) -> float:
        """The probe's lag in periods. Unless stated, it is all of a short second lag.

        Of a long one it is the lesser part, since people choose probes that are quick.
        """
        fast_s = self.sketch.fast_s
        if self.stated_probe_lag_s is not None:
            return min(self.stated_probe_lag_s, self.sketch.lag_s) / self.period_s
        slow_probe_s = max(SLOW_PROBE_S, SLOW_PROBE_SHARE * self.sketch.slow_s)
        return fast_s * slow_probe_s / math.hypot(fast_s, slow_probe_s) / self.period_s


class _Judge:
    def __init__(self, plant: np.ndarray, subject: Subject, peak: float, jitter: float) -> None:
        sketch, period_s, self._noise_c, _ = subject
        self._plant, self._peak, self._jitter = plant, peak, jitter
        size = USUAL_LOAD / math.sqrt(LAGS_BETWEEN_LOADS * (sketch.lag_s / period_s + 1))
        # A load falls on the zone itself, and so skips the lags of the actuator and the probe.
        self._load = size * plant * (1 / CHANGE + sketch.fast_s / period_s)
        self._behind_probe = 1 + subject.lead * CHANGE
        late = Z ** -(MISMATCH * (sketch.delay_s + LAG_AS_DELAY * sketch.fast_s) / period_s)
        self._mismatches = 1 + MISMATCH, 1 - MISMATCH, late, 1 / late

    def __call__(self, controller: np.ndarray) -> float:
        """The log of the load error, plus a steep price on each limit that is passed."""
        loop = self._plant @ controller
        passed = sensitivity(loop)
        excesses = (
            peak_sensitivity(loop) / self._peak,
            max(peak_sensitivity(loop * change) for change in self._mismatches) / MISMATCHED_PEAK,
            (self._noise_c * rms(controller @ passed * CHANGE) / self._jitter) ** 0.3,
        )
        load = passed @ self._load
        wander_c = math.hypot(rms(load), self._noise_c * rms(passed @ loop * self._behind_probe))
        # The summed error counts a little too, so that a slow tail does.
        error = math.log(wander_c) + math.log(np.abs(load).max()) / 4
        error += RINGING_PRICE * math.log(min(excesses[1], 1))
        return error + 20 * sum(math.log(min(max(excess, 1), 1e3)) for excess in excesses)


def weigh_plan(system: StateSpace, subject: Subject, doubt: float) -> Tuning:
    """`doubt` is the share of the temperature's movement that the model fails to forecast."""
    fast = subject.sketch.fast_s / subject.period_s
    steps = system.step_response(system.layout.delay + math.ceil(fast) + 3)
    answer_c = float(np.abs(steps.diagonal(axis1=1, axis2=2)).max())
    return Tuning(
        horizon=int(np.clip(5 * fast, 30, 120)),
        move_c=answer_c * max(LEAST_MOVE, MOVE_BY_DOUBT * doubt),
        lead=subject.lead,
    )


def tune_mpc(system: StateSpace, subject: Subject, doubt: float) -> Tuning:
    """The plan's weights, and the estimator that suits them."""
    lag = subject.sketch.lag_s / subject.period_s
    memory = 1 + lag / 2
    lean_c = FALSE_ALARM * subject.noise_c / math.sqrt(2 * memory - 1)
    base = structs.replace(weigh_plan(system, subject, doubt), lean_c=lean_c, memory=memory)
    plant, feedback = plant_response(system), mpc_feedback(Horizon(system, base))
    quieter = subject._replace(noise_c=NOISE_WHILE_ALERT * subject.noise_c)
    judge = _Judge(plant, quieter, float(np.interp(doubt, *MPC_PEAK_BY_DOUBT)), MPC_JITTER)

    def tuning(logs: Floats) -> Tuning:
        return structs.replace(base, drift=math.exp(logs[0]), jolt=math.exp(logs[1]))

    def cost(logs: Floats) -> float:
        observer = Estimator(system, tuning(logs), np.zeros(0)).gain
        haste = np.logaddexp(logs[0] + math.log(lag + 1), logs[1])
        return judge(mpc_controller(system, feedback, observer).response()) + HASTE_PRICE * haste

    starts = []
    for speed in np.geomspace(0.05, 6, 9) / (lag + 2):  # the estimator's, in radians per period
        jolt = 1 / np.abs(plant[np.searchsorted(ANGLES, speed)]).max()
        starts += [
            np.log([share * speed * jolt, jolt]).clip(-25, 6) for share in (0.03, 0.15, 0.6, 3)
        ]
    return tuning(_descend(cost, starts, [(-25, most) for most in np.max(starts, axis=0)]))


def tune_pid(system: StateSpace, zone: int, subject: Subject, slope: float) -> PidGains:
    """`slope` is the actuator curve's, where it is steep."""
    sketch, period_s = subject.sketch, subject.period_s
    plant = slope * plant_response(system)[:, zone : zone + 1, zone : zone + 1]
    judge = _Judge(plant, subject, PID_PEAK, PID_JITTER)
    lag_s = sketch.lag_s + period_s

    def gains(x: Floats) -> PidGains:
        kp, integral_s, derivative_s = map(math.exp, x)
        return PidGains(kp, kp / integral_s, kp * derivative_s, derivative_s / 4)

    def cost(x: Floats) -> float:
        return judge(pid_response(gains(x), period_s))

    kp = sketch.slow_s / (abs(sketch.gain_c) * slope * lag_s)
    starts = [
        np.log([kp * share, min(sketch.slow_s, 8 * lag_s), lag_s / 4]) for share in (0.5, 0.1, 0.01)
    ]
    return gains(_descend(cost, starts, [(x - 7, x + 3) for x in starts[0]]))


def _descend(cost: Callable[[Floats], float], starts: list[Floats], bounds: list[Any]) -> Floats:
    start = min(starts, key=cost)
    simplex = start + 0.6 * np.eye(len(start) + 1, len(start), -1)
    options = {"initial_simplex": simplex, "maxfev": 120}
    return optimize.minimize(cost, start, method="Nelder-Mead", bounds=bounds, options=options).x


def pid_response(gains: PidGains, period_s: float) -> np.ndarray:
    derivative = gains.kd * CHANGE / (period_s + gains.filter_s * CHANGE)
    return gains.kp + gains.ki * period_s / CHANGE + derivative
