"""A chosen model's figures, and what its data leaves in doubt.

See "Refusals and warnings" in docs/theory.md.
"""

from collections.abc import Iterator

import numpy as np
from msgspec import structs

from edge.arrays import Floats
from edge.durations import HOUR_S, in_words
from edge.learn.assembly import assemble
from edge.learn.refusals import remedy
from edge.learn.scoring import ENOUGH_HORIZONS
from edge.learn.selection import Candidate
from edge.learn.train import Trained
from edge.learn.tuning import MISMATCH
from edge.learn.zone_model import ZoneModel
from edge.model.manifest import Origin, Validation

WEAK_SKILL = 0.8
"""A held-out error above this share of that of expecting no change brings a warning."""


def validate(chosen: Candidate, linear: Candidate, origin: Origin) -> Validation:
    trial = chosen.held_out.trial
    in_float = trial.forecast([assemble(models, int8=False) for models in chosen.by_fold])
    figures = Validation(
        samples=len(trial.samples),
        horizon=trial.horizon,
        error_c=chosen.held_out.error_c,
        worst_c=chosen.held_out.worst_c,
        unquantized_c=in_float.error_c,
        linear_c=linear.held_out.error_c,
        persistence_c=trial.unchanged.error_c,
        response_error=max(_response_error(zone, trial.horizon) for zone in chosen.zones),
    )
    doubts = dict(_doubts(chosen.models, figures))
    remedies = dict.fromkeys(remedy(origin, for_a_log) for for_a_log in doubts.values())
    return structs.replace(figures, cautions=(*doubts, *remedies))


def _doubts(models: list[ZoneModel], figures: Validation) -> Iterator[tuple[str, str]]:
    """Each with what a log needs to settle it."""
    samples, elsewhere = models[0].data.samples, "so its error elsewhere may be far larger."
    more_inputs = "Log what else warms or cools the zone, such as sun or people, as an --input."
    if len(samples) < (enough := ENOUGH_HORIZONS * figures.horizon):
        advice = f"Log for {in_words(enough * samples.period_s)} or more."
        yield (
            f"The model has seen only {in_words(len(samples) * samples.period_s)}, {elsewhere}",
            advice,
        )
    if samples.swings(samples.drives).min() < 3:
        advice = "Log several rises and falls of the drive, to different levels."
        yield f"The drive changed only a few times, {elsewhere}", advice
    if (error := figures.response_error) > MISMATCH:
        doubt = f"{error:.0%}" if error < 1 else "over 100%"
        advice = "Log larger and more sudden changes of drive or setpoint."
        yield f"How soon and how strongly the drive acts is uncertain by {doubt}.", advice
    if figures.error_c > WEAK_SKILL * figures.persistence_c:
        how = "no" if figures.error_c >= figures.persistence_c else "hardly"
        yield f"It forecasts {how} better than expecting no change.", more_inputs
    if any(map(_recurs_daily, models)):
        yield (
            "Something that is not measured recurs daily, and may pass for the drive.",
            more_inputs,
        )


def _response_error(trained: Trained, horizon: int) -> float:
    """The step response's posterior standard deviation, as a share of that response.

    It is taken over the first third of the horizon past the dead time, where feedback acts.
    """
    model, delay = trained.model, int(trained.model.heat.delay)
    periods = max((horizon - delay) // 3, 2)

    def response(change: Floats) -> Floats:
        moved = model.moved(change)
        return moved.step_response(periods)[: delay + periods] * (moved.heat.efforts.std() or 1)

    nudges = 1e-6 * np.diag(model.prior_std.flat()[model.free])
    nominal = response(0 * nudges[0])
    slopes = np.array([response(nudge) - nominal for nudge in nudges]) / 1e-6
    return float(np.sqrt(np.sum(slopes * (trained.covariance @ slopes)) / (nominal @ nominal)))


def _recurs_daily(model: ZoneModel) -> bool:
    """Whether each hour's innovations correlate with the next day's, by five standard errors."""
    samples = model.data.samples
    hours = (np.arange(len(samples)) * samples.period_s // HOUR_S).astype(int)
    sums_c = np.bincount(hours, model.innovations_c)
    return bool(sums_c[24:] @ sums_c[:-24] > 5 * (sums_c @ sums_c) / np.sqrt(len(sums_c)))
