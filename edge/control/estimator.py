"""A Kalman filter on the model's temperatures and an integrating disturbance, for zero offset.

It blends two steady-state gains. The high gain is used while the innovations' moving average is
beyond a threshold, as after a step of load. It then fades to the low gain, which passes less sensor
noise to the drive. A surprise after that is taken at once for a step of load. Those gains are not
robust, so a loop that rings never gets them again. See "Estimator" in docs/theory.md.
"""

from collections.abc import Sequence

import numpy as np

from edge.arrays import Floats
from edge.model.manifest import Tuning
from edge.model.state_space import StateSpace

FADE_LENGTH = 4
"""The fade from the high gain to the low, in time constants of the innovations' moving average."""
JUMP_NOISES = 7.0
"""The doubt, in sensor noises, that a surprise adds to an estimate. So the reading is believed."""
CONVERGED = 1e-3
"""The steady gains return once each variance is within this share of its steady value."""
DOUBLINGS = 24
"""They cover 2²⁴ periods, so a filter pole as slow as 1 - 10⁻⁶ has decayed by e⁻¹⁶."""


class Estimator:
    """Covariances are in units of the reading's variance, so R = I."""

    def __init__(self, system: StateSpace, tuning: Tuning, state: Floats | None = None) -> None:
        """`state` is where to keep the estimate. Nothing else may write to it."""
        self._state = np.zeros(system.size) if state is None else state
        self.state = self._state.view()
        """The estimate, read-only."""
        self.state.flags.writeable = False
        self._system, self._tuning = system, tuning
        self._zones = system.layout.zones
        self._estimated = estimated = slice(0, system.disturbance.stop)  # past efforts are known
        self._a, c = system.a[estimated, estimated], system.c[:, estimated]
        step = system.load_step_state()[estimated]
        impulse = self._a @ step - step
        self._process_noise = (
            tuning.step_std**2 * step @ step.T + tuning.impulse_std**2 * impulse @ impulse.T
        )
        self.steady_covariance = _solve_riccati(self._a, c, self._process_noise)
        self._covariance: Floats | None = None
        """None while the filter is in its steady state."""
        all_zones = np.ones(self._zones, bool)
        self.high_gain = high = self._kalman_gain(self.steady_covariance, all_zones)
        low_covariance = _solve_riccati(self._a, c, tuning.quiet_share**2 * self._process_noise)
        self.low_gain = low = self._kalman_gain(low_covariance, all_zones)
        self._mean_innovations_c = [0.0] * self._zones
        jump = _jump_covariance(self._a, step, tuning, system.layout.delay)
        self._covariance = self.steady_covariance + jump
        self._schedule: list[Floats] = []
        """The gains that follow a surprise: the Kalman gains after that jump, and then the fade."""
        fade = round(FADE_LENGTH * tuning.averaging_periods)
        while self._covariance is not None and len(self._schedule) < fade:
            self._schedule.append(self._varying_gain([True] * self._zones))
        self._covariance = None
        self._place = self._fade_starts = len(self._schedule)
        self._schedule += [high + (low - high) * period / fade for period in range(fade)]
        self.other_gain: Floats | None = None
        """While it is set, it replaces the scheduled gain."""

    def disturbance_c(self, zone: int) -> float:
        """The estimated disturbance, in °C per period."""
        return self._state.item(self._system.disturbance.start + zone)

    def fix_gain(self, gain: Floats) -> None:
        """Use this gain in place of both steady ones, to compare another observer design."""
        self.high_gain = self.low_gain = gain
        self._schedule = []

    def restart(self, temperatures_c: Sequence[float], efforts: Sequence[float]) -> None:
        """Set every lag to these values. The disturbance is kept, if it is finite."""
        layout, state = self._system.layout, self._state
        np.nan_to_num(state, copy=False, posinf=0, neginf=0)
        state[layout.temperatures] = np.tile(temperatures_c, layout.lags)
        state[self._system.past] = np.tile(efforts, layout.past_drives)
        self._covariance = None
        self._mean_innovations_c, self._place = [0.0] * self._zones, self._fade_starts

    def overwrite(self, part: slice, values: Floats) -> None:
        """Set states that are measured apart from this filter."""
        self._state[part] = values

    def cancel_change(self, predicted: Floats, steady: Sequence[bool]) -> None:
        """Shift the `steady` zones' disturbance, so that the `predicted` state keeps them still."""
        self._state[self._system.disturbance] -= self._system.c @ (predicted - self._state) * steady

    def predict(self, transition: Floats, parameters: Floats) -> None:
        """The time update, x ← A·x + B·u + E·r, given as one matrix on the parameter vector."""
        self._state[:] = transition.dot(parameters)

    def add(self, change: Floats) -> None:
        self._state += change

    def correct(self, innovations_c: list[float], measured: list[bool]) -> Floats:
        """The measurement update, x ← x + L·ν, which returns L. Unless `measured`, ν = 0.

        From a missing reading until the covariance converges, L is the time-varying Kalman gain.
        """
        if self.other_gain is not None:
            gain = self.other_gain
        elif self._covariance is None and all(measured):
            gain = self._scheduled_gain(innovations_c)
        else:
            gain = self._varying_gain(measured)
        self._state += gain.dot(innovations_c)
        return gain

    def _varying_gain(self, measured: list[bool]) -> Floats:
        steady = self.steady_covariance
        covariance = steady if self._covariance is None else self._covariance
        gain = self._kalman_gain(covariance, np.array(measured))
        covariance = covariance - gain[self._estimated] @ covariance[: self._zones]
        covariance = self._a @ covariance @ self._a.T + self._process_noise
        converged = (covariance.diagonal() <= (1 + CONVERGED) * steady.diagonal()).all()
        self._covariance = None if converged else (covariance + covariance.T) / 2
        return gain

    def _scheduled_gain(self, innovations_c: list[float]) -> Floats:
        periods, means_c = self._tuning.averaging_periods, self._mean_innovations_c
        for zone, innovation_c in enumerate(innovations_c):
            means_c[zone] += (innovation_c - means_c[zone]) / periods
        place = self._place
        if max(map(abs, means_c)) >= self._tuning.innovation_threshold_c:
            place = 0 if place > len(self._schedule) else min(place, self._fade_starts)
        self._place = place + 1
        return self._schedule[place] if place < len(self._schedule) else self.low_gain

    def _kalman_gain(self, covariance: Floats, measured: np.ndarray) -> Floats:
        """L = P·Cᵀ·(C·P·Cᵀ + I)⁻¹, with the rows of C zero for zones that were not measured."""
        cross_covariance = covariance[:, : self._zones] * measured
        innovation_covariance = cross_covariance[: self._zones] * measured[:, None]
        innovation_covariance += np.eye(self._zones)
        gain = np.zeros((self._system.size, self._zones))
        gain[self._estimated] = np.linalg.solve(innovation_covariance, cross_covariance.T).T
        return gain


def _jump_covariance(a: Floats, step: Floats, tuning: Tuning, delay: int) -> Floats:
    """Of the state's error after a step of load, whose size, age and place are unknown.

    It is no older than the moving average remembers. It has come in with the effort, or has fallen
    on the zone itself, and so skipped the lag that is neither the dead time nor the probe's.
    """
    skipped = max(2 * (tuning.averaging_periods - 1) - delay - tuning.lead, 0)
    errors = [np.array([step, step + skipped * (a @ step - step)])]
    while len(errors) < round(tuning.averaging_periods):
        errors.append(a @ errors[-1])
    equally_likely = np.concatenate(errors)
    sizes = np.linalg.norm(equally_likely.diagonal(0, 1, 2), axis=0)
    root = np.hstack([*equally_likely * JUMP_NOISES / sizes])
    return root @ root.T


def _solve_riccati(a: Floats, c: Floats, q: Floats) -> Floats:
    """The P with P = A·P·Aᵀ - A·P·Cᵀ·(C·P·Cᵀ + I)⁻¹·C·P·Aᵀ + Q, by the doubling algorithm.

    SciPy has this too, but importing scipy.linalg would add a quarter to the service's memory.
    """
    transition, information, p = a.T, c.T @ c, q
    for _ in range(DOUBLINGS):
        inverse = np.linalg.inv(np.eye(len(a)) + information @ p)
        transition, information, p = (
            transition @ inverse @ transition,
            information + transition @ inverse @ information @ transition.T,
            p + transition.T @ p @ inverse @ transition,
        )
        if np.abs(transition).max() < 1e-12:  # what is left to add goes with its square
            break
    return p
