"""Choose the MPC's weights, its estimator and the PID's gains, by constrained loop shaping.

Each law minimises the error from loads and noise, within limits on the peak sensitivity, nominal
and with gain or lag 30 % off, and on the drive's noise. See "Tuning" in docs/theory.md.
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
    DIFFERENCE,
    Z,
    mpc_controller,
    mpc_feedback,
    peak_sensitivity,
    plant_response,
    rms,
    sensitivity,
)
from edge.learn.period import HORIZON
from edge.learn.second_order import SecondOrder
from edge.model.manifest import Choices, PidGains, Tuning
from edge.model.state_space import StateSpace

MISMATCH = 0.3
"""The error of gain and of lag that the loop must tolerate. It is a product requirement."""
LAG_AS_DELAY = 0.7
"""An error in the second lag is modelled as this share of the same error in the dead time."""
PID_PEAK = 1.6
"""The limit on the PID's peak sensitivity, Ms. It implies a gain margin of Ms/(Ms - 1) = 2.7."""
MISMATCHED_PEAK = 4.8
"""The limit on Ms under mismatch."""
LOAD_STEP = 0.007
"""In efforts, once in every lag: as much as a step of 0.1 in 200. It weighs loads against noise."""
TAIL_WEIGHT = 0.25
"""The weight on the log of the load response's peak over frequency."""
LIMIT_PENALTY = 6
"""The weight on the log of the ratio by which a limit is exceeded."""
HIGH_GAIN_NOISE = 1 / 3
"""The share of the sensor's noise assumed in tuning the high gain, which is seldom in use."""
JITTER = 0.025
"""The limit on the RMS change of effort, from one period to the next, that noise causes."""
QUIET_JITTER = JITTER / 4
"""The same limit for the low gain, which is in use for as long as nothing disturbs the rig."""
QUIET_SHARES = 0.2 / np.geomspace(1, 16, 9)
"""Of the high gain's process noise. The first that keeps that limit is the low gain's."""
THRESHOLD_SIGMAS = 5.0
"""The threshold on the innovations' moving average, in its standard deviations under noise."""
MIN_MOVE_WEIGHT = 0.1
"""As a share of the step response three periods past the lag. It is at least the model's error
over `MISMATCH`, so a model that is off by all that the loop tolerates moves by the whole."""
HORIZON_LAGS = 5
"""The horizon in second lags, which leaves e⁻⁵ = 0.7 % of that mode. It is 1 to 4 `HORIZON`s."""
PROBE_LAG_SHARE = 0.05
PROBE_LAGS_S = 60.0, 300.0
"""A guessed probe lag is at most that share of the main time constant, kept within these.

They are about the lags of a thermowell in liquid, and of a wall thermostat in still air.
"""
DAMPING_LEAD = 0.5
"""Times τ₂²/τ₁. It is the least lead that stops four to eight equal lags from overshooting."""
DERIVATIVE_FILTER = 4
"""The derivative time over its filter's time constant."""


class TuningZone(NamedTuple):
    """What tuning needs of a zone, beside the model's linearisation."""

    second_order: SecondOrder
    period_s: float
    noise_c: float
    stated_probe_lag_s: float | None

    @property
    def lead(self) -> float:
        """In periods: the probe's lag, or more where stored heat would carry the zone too far.

        A log cannot separate the probe's lag from the actuator's. Unless it is stated, the whole
        second lag is taken for it, up to a bound, which errs towards no hidden overshoot. A lag
        under half a period cannot be told from dead time.
        """
        _, slow_s, fast_s, delay_s = self.second_order
        probe_s = self.stated_probe_lag_s
        if probe_s is None:
            bound_s = float(np.clip(PROBE_LAG_SHARE * slow_s, *PROBE_LAGS_S))
            probe_s = min(max(fast_s, self.period_s / 2), bound_s)
        return (
            max(min(probe_s, fast_s + delay_s), DAMPING_LEAD * fast_s**2 / slow_s) / self.period_s
        )


def _jitter(plant: np.ndarray, controller: np.ndarray) -> float:
    """The RMS change of effort in a period, for each °C of white noise."""
    return rms(controller @ sensitivity(plant @ controller) * DIFFERENCE)


class _LoopCost:
    def __init__(self, plant: np.ndarray, tuning_zone: TuningZone, peak: float) -> None:
        second_order, period_s, self._noise_c, _ = tuning_zone
        self._plant, self._peak = plant, peak
        size = LOAD_STEP / math.sqrt(second_order.lag_s / period_s + 1)
        # A load falls on the zone itself, and so skips the lags of the actuator and the probe.
        self._load = size * plant * (1 / DIFFERENCE + second_order.fast_s / period_s)
        self._probe_inverse = 1 + tuning_zone.lead * DIFFERENCE
        extra_delay = Z ** -(
            MISMATCH * (second_order.delay_s + LAG_AS_DELAY * second_order.fast_s) / period_s
        )
        self._mismatches = 1 + MISMATCH, 1 - MISMATCH, extra_delay, 1 / extra_delay

    def __call__(self, controller: np.ndarray) -> float:
        """The cost of a controller's frequency response, with a penalty for each limit exceeded."""
        loop = self._plant @ controller
        s = sensitivity(loop)
        ratios = (
            peak_sensitivity(loop) / self._peak,
            max(peak_sensitivity(loop * change) for change in self._mismatches) / MISMATCHED_PEAK,
            self._noise_c * _jitter(self._plant, controller) / JITTER,
        )
        load = s @ self._load
        error_c = math.hypot(rms(load), self._noise_c * rms(s @ loop * self._probe_inverse))
        # The peak is at least the load's integrated error, so it penalises a slow tail.
        error = math.log(error_c) + TAIL_WEIGHT * math.log(np.abs(load).max())
        return error + LIMIT_PENALTY * sum(math.log(min(max(ratio, 1), 1e3)) for ratio in ratios)


def mpc_weights(system: StateSpace, tuning_zone: TuningZone, relative_error: float) -> Tuning:
    """The horizon, move weight and lead. `relative_error` is forecast error over persistence's."""
    fast = tuning_zone.second_order.fast_s / tuning_zone.period_s
    steps = system.step_response(system.layout.delay + math.ceil(fast) + 3)
    response_c = float(np.abs(steps.diagonal(axis1=1, axis2=2)).max())
    return Tuning(
        horizon=int(np.clip(HORIZON_LAGS * fast, HORIZON, 4 * HORIZON)),
        move_weight_c=response_c * max(MIN_MOVE_WEIGHT, relative_error / MISMATCH),
        lead=tuning_zone.lead,
    )


def tune_mpc(
    system: StateSpace, tuning_zone: TuningZone, relative_error: float, choices: Choices
) -> Tuning:
    """The MPC's weights, and the process noise that minimises `_LoopCost` with them."""
    lag = tuning_zone.second_order.lag_s / tuning_zone.period_s
    averaging_periods = 1 + lag / 2
    # A moving average with gain 1/m leaves 1/(2m - 1) of white noise's variance.
    innovation_threshold_c = (
        THRESHOLD_SIGMAS * tuning_zone.noise_c / math.sqrt(2 * averaging_periods - 1)
    )
    usual = mpc_weights(system, tuning_zone, relative_error)
    base = structs.replace(
        usual,
        horizon=choices.horizon or usual.horizon,
        move_weight_c=choices.move_weight_c or usual.move_weight_c,
        innovation_threshold_c=innovation_threshold_c,
        averaging_periods=averaging_periods,
    )
    plant, feedback = plant_response(system), mpc_feedback(Horizon(system, base))
    less_noisy = tuning_zone._replace(noise_c=HIGH_GAIN_NOISE * tuning_zone.noise_c)
    # Nyquist's curve keeps away from -1 by the mismatch and the model's own error together.
    loop_cost = _LoopCost(plant, less_noisy, max(1 / (MISMATCH + relative_error), PID_PEAK))

    def tuning(logs: Floats) -> Tuning:
        return structs.replace(base, step_std=math.exp(logs[0]), impulse_std=math.exp(logs[1]))

    def cost(logs: Floats) -> float:
        observer = Estimator(system, tuning(logs)).high_gain
        return loop_cost(mpc_controller(system, feedback, observer).response())

    starts = []
    for bandwidth in np.geomspace(0.05, 6, 9) / (lag + 2):  # in radians per period
        impulse_std = 1 / np.abs(plant[np.searchsorted(ANGLES, bandwidth)]).max()
        starts += [
            np.log([share * bandwidth * impulse_std, impulse_std]).clip(-25, 6)
            for share in (0.03, 0.15, 0.6, 3)
        ]
    best = tuning(_minimise(cost, starts, [(-25, most) for most in np.max(starts, axis=0)]))
    for share in QUIET_SHARES.tolist():
        best = structs.replace(best, quiet_share=share)
        quiet = mpc_controller(system, feedback, Estimator(system, best).low_gain).response()
        if tuning_zone.noise_c * _jitter(plant, quiet) <= QUIET_JITTER:
            break
    return best


def tune_pid(system: StateSpace, zone: int, tuning_zone: TuningZone, slope: float) -> PidGains:
    """The gains that minimise `_LoopCost`, with the actuator curve linearised at `slope`."""
    second_order, period_s = tuning_zone.second_order, tuning_zone.period_s
    plant = slope * plant_response(system)[:, zone : zone + 1, zone : zone + 1]
    loop_cost = _LoopCost(plant, tuning_zone, PID_PEAK)
    lag_s = second_order.lag_s + period_s

    def gains(x: Floats) -> PidGains:
        kp, integral_s, derivative_s = map(math.exp, x)
        return PidGains(kp, kp / integral_s, kp * derivative_s, derivative_s / DERIVATIVE_FILTER)

    def cost(x: Floats) -> float:
        return loop_cost(pid_response(gains(x), period_s))

    kp = second_order.slow_s / (abs(second_order.gain_c) * slope * lag_s)
    starts = [
        np.log([kp * share, min(second_order.slow_s, 8 * lag_s), lag_s / 4])
        for share in (0.5, 0.1, 0.01)
    ]
    return gains(_minimise(cost, starts, [(x - 7, x + 3) for x in starts[0]]))


def _minimise(cost: Callable[[Floats], float], starts: list[Floats], bounds: list[Any]) -> Floats:
    start = min(starts, key=cost)
    simplex = start + 0.6 * np.eye(len(start) + 1, len(start), -1)
    options = {"initial_simplex": simplex, "maxfev": 120, "xatol": 0.05, "fatol": 2e-3}
    return optimize.minimize(cost, start, method="Nelder-Mead", bounds=bounds, options=options).x


def pid_response(gains: PidGains, period_s: float) -> np.ndarray:
    derivative = gains.kd * DIFFERENCE / (period_s + gains.filter_s * DIFFERENCE)
    return gains.kp + gains.ki * period_s / DIFFERENCE + derivative
