"""What control teaches, short of a bundle: the bank, progress towards a fit, and daily patterns."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future
from functools import partial

from edge.commission.adaptation import Adaptation
from edge.commission.experience import Experience
from edge.commission.fitter import Kind
from edge.config.rig import Rig
from edge.control.adaptive.zones import AdaptiveZones
from edge.control.economic.signal import Patterns, RecentDays
from edge.durations import DAY_S
from edge.model.bundle import Bundle
from edge.service.local_time import LocalTime
from edge.storage.lessons import Gathered, Lessons, Window


class Learner:
    """The live form of some `Lessons`. It is replaced whole when they no longer hold."""

    def __init__(
        self,
        rig: Rig,
        base: Bundle | None,
        lessons: Lessons,
        clock: LocalTime,
        fit: Callable[[Kind, float], Future[Bundle]],
    ) -> None:
        """`fit` starts a job on the history since a Unix time."""
        self.lessons, self._rig, self._base = lessons, rig, base
        self._clock, self._fit = clock, fit
        manifest = base.manifest if base else None
        self.adaptive = AdaptiveZones(rig.law_zones(), manifest, lessons.beliefs)
        self.patterns = Patterns(RecentDays)
        self._restored = False
        self.experience: Experience | None = None
        self._adaptation: Adaptation | None = None

    def catch_up(self) -> None:
        """Bring the lessons to today, once the clock is set. Call it before a law uses them."""
        clock, lessons = self._clock, self.lessons
        if not clock.is_set:
            return
        if not self._restored:
            self._restored = True
            for name, slots in lessons.days.items():
                self.patterns[name].restore([(clock.time_at(at_s), mean) for at_s, mean in slots])
        for days in self.patterns.values():
            days.expire(clock.time_s)
        unused_s, lessons.used_unix_s = clock.unix_s - lessons.used_unix_s, clock.unix_s
        if unused_s > self._rig.history.keep_days * DAY_S:  # nothing is left to fit to
            lessons.gathered = lessons.window = self.experience = self._adaptation = None

    def advance(
        self, elapsed_s: float, setpoints_c: Sequence[float], misfits: bool
    ) -> Bundle | None:
        """Count a tick under control. Return a first or an adapted bundle, when there is one."""
        self.catch_up()
        lessons, base, unix_s = self.lessons, self._base, self._clock.unix_s
        if not self._rig.control.adapt:
            return None
        if base is None:
            if self.experience is None:
                lessons.gathered = lessons.gathered or Gathered(unix_s)
                challenge = partial(self._fit, "challenge")
                self.experience = Experience(
                    self.adaptive, lessons.gathered, challenge, self._rig.is_building
                )
            return self.experience.advance(elapsed_s)
        if self._adaptation is None and base.manifest.model:
            lessons.window = lessons.window or Window(unix_s)
            adapt, scheduled = partial(self._fit, "adapt"), bool(self._rig.schedules)
            self._adaptation = Adaptation(base, lessons.window, adapt, scheduled)
        if self._adaptation is None:
            return None
        return self._adaptation.advance(unix_s, elapsed_s, setpoints_c, misfits)

    def replan(self, rig: Rig) -> None:
        """A schedule that comes or goes changes how long adaptation waits."""
        self._rig, self._adaptation = rig, None

    def written_up(self) -> Lessons:
        lessons, unix_at = self.lessons, self._clock.unix_at
        for zone, bank in self.adaptive.banks.items():
            if belief := bank.belief():
                lessons.beliefs[zone] = belief
        if self._restored:
            lessons.days = {
                name: [(round(unix_at(time_s)), mean) for time_s, mean in days.slots]
                for name, days in self.patterns.items()
            }
        return lessons
