"""A Kalman filter on the model's temperatures and a disturbance, which gives zero offset.

It has two speeds. While the readings only scatter about what it expects, it is calm, and noise
hardly reaches the drive. Once they lean one way, as after a load, it is alert.
"""

from collections.abc import Sequence

import numpy as np

from edge.arrays import Floats
from edge.model.manifest import Tuning
from edge.model.state_space import StateSpace

SETTLED = 1e-3
CALM = 0.2
"""The loads expected while calm, as a share of those expected while alert."""
ALERT_MEMORIES = 4


class Estimator:
    """Variances are in units of the reading's. While readings are regular, the gains are fixed."""

    def __init__(self, system: StateSpace, tuning: Tuning, state: Floats) -> None:
        """It keeps `state` up to date in place."""
        self.state = state
        self._system, self._tuning = system, tuning
        self._zones = system.layout.zones
        self._unknown = unknown = slice(0, system.disturbance.stop)  # past efforts are known
        self._a, c = system.a[unknown, unknown], system.c[:, unknown]
        load = system.loaded()[unknown]
        pulse = self._a @ load - load
        self._wander = tuning.drift**2 * load @ load.T + tuning.jolt**2 * pulse @ pulse.T
        self.steady_variance = _solve_riccati(self._a, c, self._wander)
        self._variance: Floats | None = None
        everyone = np.ones(self._zones, bool)
        self.gain = self._gain(self.steady_variance, everyone)
        """While alert."""
        self.calm_gain = self._gain(_solve_riccati(self._a, c, CALM**2 * self._wander), everyone)
        self._leans_c = [0.0] * self._zones
        shares = np.linspace(1, 0, round(ALERT_MEMORIES * tuning.memory), endpoint=False)
        self._fade = [self.calm_gain + share * (self.gain - self.calm_gain) for share in shares]
        self._fading = iter(self._fade)

    def restart(self, temperatures_c: Sequence[float], efforts: Sequence[float]) -> None:
        """Take the rig to be standing still. What was learned of the disturbance stays."""
        layout = self._system.layout
        self.state[layout.temperatures] = np.tile(temperatures_c, layout.lags)
        self.state[self._system.past] = np.tile(efforts, layout.past_drives)
        self._variance = None
        self._leans_c, self._fading = [0.0] * self._zones, iter(self._fade)

    def correct(self, surprises_c: list[float], heard: list[bool]) -> None:
        """`surprises_c` has each zone's reading less what `state` says, or zero if not `heard`."""
        if self._variance is None and all(heard):
            self.state += self._choose_gain(surprises_c).dot(surprises_c)
            return
        variance = self.steady_variance if self._variance is None else self._variance
        gain = self._gain(variance, np.array(heard))
        self.state += gain.dot(surprises_c)
        variance = variance - gain[self._unknown] @ variance[: self._zones]
        variance = self._a @ variance @ self._a.T + self._wander
        settled = (variance.diagonal() <= (1 + SETTLED) * self.steady_variance.diagonal()).all()
        self._variance = None if settled else (variance + variance.T) / 2

    def _choose_gain(self, surprises_c: list[float]) -> Floats:
        memory, leans_c = self._tuning.memory, self._leans_c
        for zone, surprise_c in enumerate(surprises_c):
            leans_c[zone] += (surprise_c - leans_c[zone]) / memory
        if max(map(abs, leans_c)) >= self._tuning.lean_c:
            self._fading = iter(self._fade)
        return next(self._fading, self.calm_gain)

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
