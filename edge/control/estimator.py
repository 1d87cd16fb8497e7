"""A Kalman filter on the model's temperatures and a disturbance, which gives zero offset."""

from collections.abc import Sequence

import numpy as np

from edge.arrays import Floats
from edge.model.manifest import Tuning
from edge.model.state_space import StateSpace

SETTLED = 1e-3


class Estimator:
    """Variances are in units of the reading's. While readings are regular, the gain is constant."""

    def __init__(self, system: StateSpace, tuning: Tuning, state: Floats) -> None:
        """It keeps `state` up to date in place."""
        self.state = state
        self._system = system
        self._zones = system.layout.zones
        self._unknown = unknown = slice(0, system.disturbance.stop)  # past efforts are known
        self._a = system.a[unknown, unknown]
        self._wander = np.zeros_like(self._a)
        self._wander[: self._zones, : self._zones] = tuning.jolt**2 * np.eye(self._zones)
        self._wander[system.disturbance, system.disturbance] = tuning.drift**2 * np.eye(self._zones)
        self.steady_variance = _solve_riccati(self._a, system.c[:, unknown], self._wander)
        self._variance: Floats | None = None
        self.gain = self._gain(self.steady_variance, np.ones(self._zones, bool))

    def restart(self, temperatures_c: Sequence[float], efforts: Sequence[float]) -> None:
        """Take the rig to be standing still. What was learned of the disturbance stays."""
        layout = self._system.layout
        self.state[layout.temperatures] = np.tile(temperatures_c, layout.lags)
        self.state[self._system.past] = np.tile(efforts, layout.past_drives)
        self._variance = None

    def correct(self, surprises_c: list[float], heard: list[bool]) -> None:
        """`surprises_c` has each zone's reading less what `state` says, or zero if not `heard`."""
        if self._variance is None and all(heard):
            self.state += self.gain.dot(surprises_c)
            return
        variance = self.steady_variance if self._variance is None else self._variance
        gain = self._gain(variance, np.array(heard))
        self.state += gain.dot(surprises_c)
        variance = variance - gain[self._unknown] @ variance[: self._zones]
        variance = self._a @ variance @ self._a.T + self._wander
        settled = (variance.diagonal() <= (1 + SETTLED) * self.steady_variance.diagonal()).all()
        self._variance = None if settled else (variance + variance.T) / 2

    def _gain(self, variance: Floats, heard: np.ndarray) -> Floats:
        shared = variance[:, : self._zones] * heard
        spread = shared[: self._zones] * heard[:, None] + np.eye(self._zones)
        gain = np.zeros((self._system.size, self._zones))
        gain[self._unknown] = np.linalg.solve(spread, shared.T).T
        return gain


def _solve_riccati(a: Floats, c: Floats, wander: Floats) -> Floats:
    """The steady variance before a reading. Each pass doubles the periods covered (Anderson, 1978).

    SciPy has this too, but importing scipy.linalg would add a quarter to the service's memory.
    """
    step, seen, variance = a.T, c.T @ c, wander
    for _ in range(24):
        blend = np.linalg.inv(np.eye(len(a)) + seen @ variance)
        step, seen, variance = (
            step @ blend @ step,
            seen + step @ blend @ seen @ step.T,
            variance + step.T @ variance @ blend @ step,
        )
    return variance
