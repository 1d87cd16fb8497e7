"""Excite the rig, fit, and go round again until the model is good or the time is up."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future

from edge.commission.excitation import Excitation, Refusal
from edge.commission.random_stages import RandomStages
from edge.commission.stopping import GOALS, good_enough
from edge.config.rig import Rig
from edge.control.zoned import Independent
from edge.durations import in_words
from edge.errors import InputError
from edge.model.bundle import Bundle
from edge.storage.state import Attempt

USUAL_RESPONDS, SYMBOLIC_RESPONDS = 20, 150
DEADLINE = 4
"""In usual rounds."""


class Commissioning:
    def __init__(
        self, rig: Rig, tick_s: float, attempt: Attempt, fit: Callable[[], Future[Bundle]]
    ) -> None:
        self._attempt, self._fit = attempt, fit
        self._laws = _exciting_laws(rig, tick_s)
        for law, rest_c in zip(self._laws, attempt.rests_c or (), strict=False):
            law.rest_c, law.rounds = rest_c, attempt.rounds
        self.law = Independent(self._laws)
        respond_s = max(zone.respond_s for zone in rig.zones)
        self._usual_s = (SYMBOLIC_RESPONDS if rig.symbolic else USUAL_RESPONDS) * respond_s
        self._deadline_s = rig.control.commission_within_s or DEADLINE * self._usual_s
        least = max(attempt.rounds, 1.0 if rig.symbolic else 0.0)  # a graph has no error to stop on
        self._goals = [goal for goal in GOALS if goal >= least] or [least]
        self._fitting: Future[Bundle] | None = None

    @property
    def fitting(self) -> bool:
        return self._fitting is not None

    @property
    def share(self) -> float:
        """Of the excitation before the next fit."""
        return min(self._attempt.rounds / self._goals[0], 1.0)

    @property
    def progress(self) -> str:
        attempt = self._attempt
        if self._fitting:
            return "Fitting and tuning, with the outputs off"
        round_s = (attempt.spent_s + self._usual_s / 2) / (attempt.rounds + 0.5)
        left_s = min(
            round_s * (self._goals[0] - attempt.rounds), self._deadline_s - attempt.spent_s
        )
        return f"Exciting the rig: {self.share:.0%} done, about {in_words(max(left_s, 0))} left"

    def advance(self, elapsed_s: float, in_doubt: bool) -> Bundle | None:
        """The bundle, once there is one to install. Raises `Refusal`.

        While the guards are `in_doubt` of a probe or an output, no round ends.
        """
        attempt = self._attempt
        attempt.rounds = min(law.rounds for law in self._laws)
        rests_c = [law.rest_c for law in self._laws if law.rest_c is not None]
        attempt.rests_c = rests_c if len(rests_c) == len(self._laws) else None
        late = attempt.spent_s >= self._deadline_s
        if self._fitting is None:
            attempt.spent_s += elapsed_s
            if (attempt.rounds >= self._goals[0] or late) and not in_doubt:
                self._fitting = self._fit()
        elif self._fitting.done():
            fitted, self._fitting = self._fitting, None
            last_chance = late or len(self._goals) == 1
            self._goals = self._goals[1:] or self._goals
            try:
                bundle = fitted.result()
            except InputError as error:
                if last_chance:
                    why = f"The deadline of {self._deadline_s:g} s came first. " if late else ""
                    raise Refusal(f"{why}{error}") from error
                return None
            resolution_c = max(law.resolution_c for law in self._laws)
            if last_chance or good_enough(bundle.manifest.validation, attempt.rounds, resolution_c):
                return bundle
        return None


def _exciting_laws(rig: Rig, tick_s: float) -> Sequence[Excitation | RandomStages]:
    if rig.symbolic:
        contacts, stages = rig.symbolic
        return [RandomStages(stages.drives, [*contacts.bands.values()], rig.zones[0].respond_s)]
    return [Excitation(zone, tick_s, seed) for seed, zone in enumerate(rig.law_zones())]
