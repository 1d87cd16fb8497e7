"""Decide when recent history is worth learning from."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future

from edge.durations import DAY_S
from edge.errors import InputError
from edge.model.bundle import Bundle

WINDOW_PERIODS = 1500
SCHEDULED_WINDOW_S = 3 * DAY_S
"""The least for a rig with a schedule. Its plan spans a day, and a model fitted to a few hours
would only learn that time of day's load."""
LEAST_TRAVEL = 0.15
"""Of the trained range. At one setpoint the drive only answers loads, and teaches nothing."""
MOST_STOOD_IN = 0.05
"""Of the window. A large change of load is left to the standby, and never learned, so that the
bundle is right once the load has gone."""


class Adaptation:
    def __init__(
        self, bundle: Bundle, adapt: Callable[[float], Future[Bundle]], scheduled: bool
    ) -> None:
        """`adapt` starts a job on the history of so many seconds past."""
        self._adapt = adapt
        self._window_s = max(
            WINDOW_PERIODS * bundle.manifest.period_s, scheduled * SCHEDULED_WINDOW_S
        )
        ranges_c = [zone.trained_c or (0.0, 0.0) for zone in bundle.manifest.zones]
        self._least_c = LEAST_TRAVEL * min(high - low for low, high in ranges_c)
        self._restart()
        self._setpoints_c: Sequence[float] = ()
        self._job: Future[Bundle] | None = None

    def advance(
        self, elapsed_s: float, setpoints_c: Sequence[float], standing_in: bool
    ) -> Bundle | None:
        """A bundle that has forecast the latest data better, when there is one."""
        self._stood_in_s += elapsed_s * standing_in
        if self._stood_in_s > MOST_STOOD_IN * self._window_s:
            self._restart()
        self._age_s += elapsed_s
        self._travel_c += sum(
            abs(a - b) for a, b in zip(setpoints_c, self._setpoints_c, strict=False)
        )
        self._setpoints_c = setpoints_c
        if self._job is None and self._age_s >= self._window_s:
            if self._travel_c >= self._least_c:
                self._job = self._adapt(self._window_s)
            self._restart()
        if self._job is None or not self._job.done():
            return None
        job, self._job = self._job, None
        try:
            return job.result()
        except InputError:
            return None

    def _restart(self) -> None:
        """Learn nothing from the history so far."""
        self._age_s = self._travel_c = self._stood_in_s = 0.0
