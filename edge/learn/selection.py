"""Train and score each member of the family.

See "Training" in docs/theory.md.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from edge.errors import InputError
from edge.learn import family
from edge.learn.assembly import assemble
from edge.learn.scoring import FOLDS, Forecasts, Trial
from edge.learn.train import Trained, train, train_in_stages
from edge.learn.zone_model import ZoneModel
from edge.model.manifest import AUTOMATIC, Choices, Structure

PAPER_UNITS = 10


class Candidate(NamedTuple):
    zones: Sequence[Trained]
    by_fold: Sequence[Sequence[ZoneModel]]
    """The zones' models, trained again without each fold."""
    held_out: Forecasts
    richness: int
    """Its steps up the family."""

    @property
    def models(self) -> list[ZoneModel]:
        return [zone.model for zone in self.zones]

    def serves_as(self, structure: Structure, choices: Choices) -> bool:
        """Any may be a "narx". What the user has named need not earn its place."""
        if structure == "hammerstein":
            return not self.models[0].is_linear
        return (structure == "narx" and not choices.hidden) or self.models[0].view is not None

    @property
    def score(self) -> float:
        """The held-out error. Each step up the family must cut it by more than chance would."""
        trial = self.held_out.trial
        chance = 0.01 + trial.horizon / len(trial.samples) / 2
        return self.held_out.error_c * (1 + chance) ** self.richness


def candidates(
    trial: Trial, simplest: Sequence[Trained], structure: Structure, choices: Choices = AUTOMATIC
) -> Iterator[Candidate]:
    """From the simplest on."""

    def grown(smaller: Candidate, grow: Callable[[ZoneModel], ZoneModel]) -> Candidate:
        zones = _in_agreement([_trained(grow(zone.model), zone.cost) for zone in smaller.zones])
        return _scored(trial, zones, smaller.richness + 1, choices.int8)

    yield (short := _scored(trial, simplest, 0, choices.int8))
    if structure == "paper":  # the linear path becomes the last unit
        units = (choices.hidden or PAPER_UNITS) - 1
        yield grown(short, lambda model: family.with_network(model, structure, units))
        return
    if trial.samples.of_a_building and structure == "narx" and not choices.hidden:
        return  # more would learn its occupants' habits, and take them for the drive's effect
    yield (long := grown(short, family.with_another_lag))
    yield (curved := grown(long, family.with_curve))
    if structure != "hammerstein" and choices.hidden != 0:
        yield grown(curved, lambda model: family.with_network(model, structure, choices.hidden))


def check_choices(structure: Structure, choices: Choices) -> None:
    if choices.hidden and structure == "hammerstein":
        raise InputError("The structure hammerstein has no network. Leave out --hidden.")
    least = {"narx": 0, "hammerstein": 0, "paper": 2}.get(structure, 1)
    if choices.hidden is not None and choices.hidden < least:
        raise InputError(f"The structure {structure} needs a --hidden of at least {least}.")


def _trained(start: ZoneModel, cost_to_beat: float) -> Trained:
    """First with mild disturbances, since the simpler model took what it lacked for strong ones.

    If they are strong indeed, feedback biases that result, and it is less likely than before.
    """
    mild = train_in_stages(start.with_weights(log_disturbances=start.prior_mean.log_disturbances))
    if mild.cost < cost_to_beat or start.weights.log_disturbances.max() < 1:
        return mild
    return min(mild, train_in_stages(start), key=attrgetter("cost"))


def _in_agreement(zones: list[Trained]) -> list[Trained]:
    """Trained once more, with the efforts that their neighbours' curves now give."""
    if len(zones) == 1 or not zones[0].model.prior_std.curve.any():
        return zones
    efforts, agreed = np.transpose([zone.model.heat.efforts for zone in zones]), []
    for index, zone in enumerate(zones):
        model = replace(zone.model, neighbours=np.delete(efforts, index, axis=1))
        weights = train(model.with_fixed("curve"), 5).model.weights
        agreed.append(zone._replace(model=replace(model, weights=weights)))
    return agreed


def _scored(trial: Trial, zones: Sequence[Trained], richness: int, int8: bool) -> Candidate:
    """A few steps from the whole data's optimum stand in for training again without a fold."""
    starts = [zone.model.with_fixed("log_disturbances") for zone in zones]
    by_fold = [[train(s, 8, trial.training(fold)).model for s in starts] for fold in range(FOLDS)]
    held_out = trial.forecast([assemble(models, int8) for models in by_fold])
    return Candidate(zones, by_fold, held_out, richness)
