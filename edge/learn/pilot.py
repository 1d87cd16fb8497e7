"""The first, linear fit. It finds the time scales and so the period, and shows the drive's sign."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import replace
from operator import attrgetter

import numpy as np

from edge.learn import family
from edge.learn.period import BUILDING_PERIOD_S, choose_horizon, choose_period_s, is_building
from edge.learn.record import Record
from edge.learn.refusals import MIN_SAMPLES, check_effect, check_length, check_sign
from edge.learn.samples import Samples, knots_of, samples_of
from edge.learn.scoring import Trial
from edge.learn.second_order import RESPONSE_PERIODS, SecondOrder, reduced
from edge.learn.train import Trained, train, train_in_stages
from edge.learn.weights import Weights
from edge.learn.zone_model import ZoneData, ZoneModel
from edge.model.manifest import Origin, Structure, ZoneEntry


def fit_pilot(
    records: Sequence[Record],
    zones: Sequence[ZoneEntry],
    origin: Origin,
    structure: Structure,
    period_s: float | None,
) -> tuple[Trial, list[Trained]]:
    """The samples at the model's period, and each zone's simplest model of them.

    The first period shows all the data in a thousand samples. A rig far quicker than that shows
    only that it is so, and is then fitted at shorter and shorter ones.
    """
    if structure == "paper":  # which has no signals
        records = [replace(record, ambients_c=None, inputs={}) for record in records]
    if records[0].of_a_building:
        factor = max(round((period_s or BUILDING_PERIOD_S) / records[0].period_s), 1)
        check_length(records, factor, origin)
        return _as_a_building(records, samples_of(records, factor, knots_of(zones)))
    lengths, scales = list(map(len, records)), list[SecondOrder]()
    factor, last = max(min(sum(lengths) // 1000, max(lengths) // MIN_SAMPLES), 1), math.inf

    def fit_zones(samples: Samples, structure: Structure = "narx") -> list[Trained]:
        data = [ZoneData(samples, zone) for zone in range(samples.zones)]
        return [_likeliest(each, structure, scales[each.zone :][:1]) for each in data]

    while True:
        models = fit_zones(samples := samples_of(records, factor, knots_of(zones)))
        responses = [zone.model.step_response(RESPONSE_PERIODS) for zone in models]
        scales = [reduced(response, samples.period_s) for response in responses]
        wanted_s = period_s or choose_period_s(records, scales, structure)
        if (wanted := round(wanted_s / records[0].period_s)) == factor or 2 * factor > last:
            break
        check_length(records, wanted, origin)
        last, factor = factor, wanted if period_s else max(wanted, factor // 8)
    slow_s, building = min(s.slow_s for s in scales), None
    if structure != "paper" and is_building(records, slow_s):
        building = _as_a_building(records, samples)
    for index, (zone, trained) in enumerate(zip(zones, models, strict=True)):
        if building:  # the drive must show its effect without the help of that prior
            start = replace(trained.model, weights=building[1][index].model.weights)
            trained = min(trained, train(start, 15), key=attrgetter("cost"))
        heating = _on_earlier_drives(trained.model) if factor > 1 else trained
        check_sign(heating, _of_the_opposite_drive(heating.model.data), zone.name, origin)
        check_effect(trained, zone.name, origin)
    if building:
        return building
    delay = min(m.model.heat.delay for m in models)
    trial = Trial(samples, choose_horizon(records, samples, slow_s, math.ceil(delay)))
    return trial, fit_zones(samples, structure) if structure == "paper" else models


def _on_earlier_drives(model: ZoneModel) -> Trained:
    """Trained again, with a whole period of its dead time fixed.

    A drive that is averaged over several readings has already answered the later ones. A model that
    may use it can learn the controller's inverse, whose sign is the opposite of the rig's.
    """
    samples, zone = model.data.samples, model.data.zone
    earlier = replace(samples, segment_drives=samples.lagged(samples.segment_drives, 1, 1)[0])
    others = np.delete(earlier.drives, zone, axis=1)
    model = replace(model, data=ZoneData(earlier, zone), neighbours=others)
    return train(model.with_weights(log_delay=np.log([max(model.heat.delay - 1, 0.3)])), 15)


def _of_the_opposite_drive(data: ZoneData) -> Trained:
    opposite = replace(data.samples, segment_drives=-data.samples.segment_drives)
    return _likeliest(ZoneData(opposite, data.zone), "narx", [])


def _as_a_building(records: Sequence[Record], samples: Samples) -> tuple[Trial, list[Trained]]:
    samples = replace(samples, of_a_building=True)
    models = [_likeliest_room(ZoneData(samples, zone)) for zone in range(samples.zones)]
    delay = math.ceil(min(each.model.heat.delay for each in models))
    return Trial(samples, choose_horizon(records, samples, math.inf, delay)), models


def _likeliest_room(data: ZoneData) -> Trained:
    """From a radiator, as its prior expects, and from warm air, which acts within a period."""
    usual = family.usual(data)
    lags = np.append(usual.weights.log_lags[0], np.log([2.0, 0.3]))
    starts = usual, usual.with_weights(log_lags=lags, log_delay=np.log([0.3]))
    return min(map(train_in_stages, starts), key=attrgetter("cost"))


def _likeliest(data: ZoneData, structure: Structure, guesses: Sequence[SecondOrder]) -> Trained:
    """Lags, dead time and disturbances have local optima, so it is trained from several starts.

    A grid of them is ranked with only the gains trained, for mild disturbances and for strong ones.
    """
    grid = [*itertools.product((8, 50), (1, 5), (0.3, 3)), (25, 3, 15)]
    grid += [tuple(np.divide(guess[1:], data.samples.period_s).clip(0.3)) for guess in guesses]
    starts = [family.linear(structure, data, *point) for point in grid]
    held, by_cost = set(Weights._fields) - {"log_gains", "rest_c", "inputs"}, attrgetter("cost")

    def ranked(log_size: float) -> list[ZoneModel]:
        sizes = starts[0].weights.log_disturbances + log_size
        rough = [train(s.with_weights(log_disturbances=sizes).with_fixed(*held), 2) for s in starts]
        return [replace(r.model, prior_std=starts[0].prior_std) for r in sorted(rough, key=by_cost)]

    return min(map(train_in_stages, [*ranked(0)[: 1 + len(guesses)], ranked(3)[0]]), key=by_cost)
