"""Decide when recent history is worth learning from."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future

from edge.durations import DAY_S
from edge.errors import InputError
from edge.model.bundle import Bundle
from edge.storage.lessons import Window

WINDOW_PERIODS = 1500
SCHEDULED_WINDOW_S = 3 * DAY_S
"""The least for a rig with a schedule. Its plan spans a day, and a model fitted to a few hours
would only learn that time of day's load."""
LEAST_TRAVEL = 0.15
"""Of the trained range. At one setpoint the drive only answers loads, and teaches nothing."""
MOST_MISFIT = 0.05
"""Of the window. A large change of load is left to the law's estimate of the rate, and never
learned, so that the bundle is right once the load has gone."""


class Adaptation:
    def __init__(
        self,
        bundle: Bundle,
        window: Window,
        adapt: Callable[[float], Future[Bundle]],
        scheduled: bool,
    ) -> None:
        """It adds to `window`. `adapt` starts a job on the history since a Unix time."""
        self._window, self._adapt = window, adapt
        self._length_s = max(
            WINDOW_PERIODS * bundle.manifest.period_s, scheduled * SCHEDULED_WINDOW_S
        )
        ranges_c = [zone.trained_c or (0.0, 0.0) for zone in bundle.manifest.zones]
        self._least_c = LEAST_TRAVEL * min(high - low for low, high in ranges_c)
        self._setpoints_c: Sequence[float] = ()
        self._job: Future[Bundle] | None = None

    def advance(
        self, unix_s: float, elapsed_s: float, setpoints_c: Sequence[float], misfits: bool
    ) -> Bundle | None:
        """A bundle that has forecast the latest data better, when there is one."""
        window, moves = self._window, zip(setpoints_c, self._setpoints_c, strict=False)
        window.age_s += elapsed_s
        window.misfit_s += elapsed_s * misfits
        window.travel_c += sum(abs(now_c - before_c) for now_c, before_c in moves)
        self._setpoints_c = setpoints_c
        if window.misfit_s > MOST_MISFIT * self._length_s:
            self._open_anew(unix_s)
        elif self._job is None and window.age_s >= self._length_s:
            if window.travel_c >= self._least_c:
                self._job = self._adapt(window.since_unix_s)
            self._open_anew(unix_s)
        if self._job is None or not self._job.done():
            return None
        job, self._job = self._job, None
        try:
            return job.result()
        except InputError:
            return None

    def _open_anew(self, unix_s: float) -> None:
        window = self._window
        window.since_unix_s, window.age_s, window.travel_c, window.misfit_s = unix_s, 0.0, 0.0, 0.0
