"""Choose the MPC's weights, its estimator and the PID's gains, against perturbed models.

Each law gets the least error after a load step that it can have while its loop stays well damped,
also with gain or lag 30 % off, and while sensor noise moves the drive little.
"""

import functools
import itertools
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from scipy import optimize

from edge.arrays import Floats
from edge.control.estimator import Estimator
from edge.control.horizon import Horizon
from edge.learn.loop import (
    ANGLES,
    Plant,
    Z,
    mpc_controller,
    mpc_feedback,
    peak_sensitivity,
    rms,
    sensitivity,
)
from edge.learn.sketch import Sketch
from edge.model.manifest import PidGains, Tuning
from edge.model.state_space import StateSpace

MISMATCH, MISMATCHED_PEAK = 0.3, 4.8
USUAL_LOAD, LAGS_BETWEEN_LOADS = 0.1, 200
"""What weighs the error after loads against the error that sensor noise causes."""
PID_PEAK = 1.6
"""The highest sensitivity allowed. A poor model hands over to PID, so PID keeps a reserve."""
MPC_PEAK_BY_DOUBT = (0.1, 0.4), (2.8, PID_PEAK)
LEAD = 0.72
"""The share of the rig's second lag that is taken to be the probe's."""
MOVE_PRICE = 0.12
"""Of loops that reject a load equally, prefer the one that follows a setpoint sooner."""
JITTER = 0.025
"""The RMS change of effort from one period to the next that noise may cause."""


class _Judge:
    def __init__(self, plant: Plant, lag: float, noise_c: float, peak: float) -> None:
        """`lag` is in periods."""
        self._plant, self._noise_c, self._peak = plant, noise_c, peak
        self._load = USUAL_LOAD / math.sqrt(LAGS_BETWEEN_LOADS * (lag + 1))
        late = np.exp(-1j * ANGLES * MISMATCH * lag)[:, None, None]
        self._mismatches = 1 + MISMATCH, 1 - MISMATCH, late, 1 / late

    def __call__(self, controller: np.ndarray) -> float:
        """The log of the load error, plus a steep price on each limit that is passed."""
        loop = self._plant.to_effort @ controller
        passed = sensitivity(loop)
        excesses = (
            peak_sensitivity(loop) / self._peak,
            max(peak_sensitivity(loop * change) for change in self._mismatches) / MISMATCHED_PEAK,
            (self._noise_c * rms(controller @ passed * (1 - 1 / Z)) / JITTER) ** 0.3,
        )
        # The summed error counts a little too, so that a slow tail does.
        load = passed @ self._plant.to_load / (1 - 1 / Z)
        wander_c = math.hypot(self._load * rms(load), self._noise_c * rms(passed @ loop))
        error = math.log(wander_c) + math.log(np.abs(load).max()) / 4
        return error + 20 * sum(math.log(min(max(excess, 1), 1e3)) for excess in excesses)


def tune_mpc(
    system: StateSpace, sketches: Sequence[Sketch], period_s: float, noise_c: float, doubt: float
) -> Tuning:
    """`doubt` is the share of the temperature's movement that the model fails to forecast."""
    lag = max(sketch.lag_s for sketch in sketches) / period_s
    lead = max(sketch.fast_s for sketch in sketches) / period_s
    horizon = int(np.clip(5 * lead, 30, 120))
    steps = system.step_response(system.layout.delay + math.ceil(lead) + 3)
    answer_c = float(np.abs(steps.diagonal(axis1=1, axis2=2)).max())
    plant = Plant.of(system)
    judge = _Judge(plant, lag, noise_c, float(np.interp(doubt, *MPC_PEAK_BY_DOUBT)))

    def tuning(logs: Floats) -> Tuning:
        move, drift, jolt = np.exp(logs).tolist()
        return Tuning(
            horizon=horizon, move_c=move * answer_c, lead=LEAD * lead, drift=drift, jolt=jolt
        )

    @functools.cache
    def feedback(log_move: float) -> Floats:
        return mpc_feedback(Horizon(system, tuning(np.array([log_move, 0, 0]))))

    def cost(logs: Floats) -> float:
        observer = Estimator(system, tuning(logs), np.zeros(0)).gain
        controller = mpc_controller(system, feedback(round(logs[0], 1)), observer)
        return judge(controller.response()) + MOVE_PRICE * logs[0]

    starts = []
    for speed in np.geomspace(0.15, 6, 6) / (lag + 2):  # the estimator's, in radians per period
        impulse = plant.to_effort[np.searchsorted(ANGLES, speed)]
        jolt = np.abs(system.push).max() / np.abs(impulse).max()
        for move, (drift, share) in itertools.product((0.2, 0.7, 2.5, 8), ((1, 0.1), (0.3, 1))):
            starts.append(np.log([move, drift * speed * jolt, share * jolt]))
    found = _descend(cost, starts, [np.log([0.1, 20]), (-25, 5), (-25, 5)])
    return tuning(np.array([round(found[0], 1), *found[1:]]))


def tune_pid(
    system: StateSpace, zone: int, sketch: Sketch, period_s: float, noise_c: float, slope: float
) -> PidGains:
    """`slope` is the actuator curve's, where it is steep."""
    own = (slice(None), slice(zone, zone + 1), slice(zone, zone + 1))
    plant = Plant(*(slope * response[own] for response in Plant.of(system)))
    judge = _Judge(plant, sketch.lag_s / period_s, noise_c, PID_PEAK)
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
    options = {"initial_simplex": start + np.vstack([np.zeros(3), 0.6 * np.eye(3)]), "maxfev": 120}
    return optimize.minimize(cost, start, method="Nelder-Mead", bounds=bounds, options=options).x


def pid_response(gains: PidGains, period_s: float) -> np.ndarray:
    change = 1 - 1 / Z
    derivative = gains.kd * change / (period_s + gains.filter_s * change)
    return gains.kp + gains.ki * period_s / change + derivative
