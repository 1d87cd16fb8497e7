"""From records to a bundle: a linear pilot, the family that grows from it, and the best, tuned."""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from operator import attrgetter

import numpy as np
from msgspec import structs
from threadpoolctl import threadpool_limits

from edge.arrays import Floats
from edge.learn.assembly import assemble
from edge.learn.design import Designer, Trust
from edge.learn.inner import fit_inners
from edge.learn.period import on_a_divisor_of
from edge.learn.pilot import fit_pilot
from edge.learn.power import fit_power
from edge.learn.record import Record
from edge.learn.refusals import (
    MIN_SAMPLES,
    check_not_only_feedback,
    check_records,
    drive_moves,
    remedy,
)
from edge.learn.scoring import Forecasts
from edge.learn.selection import Candidate, candidates, check_choices
from edge.learn.stability import UnstableLoop, stability_report
from edge.learn.tflite import files_of
from edge.learn.validation import WEAK_SKILL, validate
from edge.model.bundle import Bundle
from edge.model.manifest import (
    AUTOMATIC,
    FORMAT,
    Choices,
    Dynamics,
    Manifest,
    Origin,
    Structure,
    ZoneEntry,
)

STAGES = 5
"""The most progress reports: one for each candidate, and one for the tuning."""


@dataclass(frozen=True)
class Fitted:
    bundle: Bundle
    held_out: Forecasts
    linear_held_out: Forecasts


def fit(
    records: Sequence[Record],
    zones: Sequence[ZoneEntry],
    origin: Origin,
    *,
    structure: Structure = "narx",
    period_s: float | None = None,
    choices: Choices = AUTOMATIC,
    advance: Callable[[], object] = lambda: None,
) -> Fitted:
    """Raises InputError, with the reason, if no model can be used safely."""
    check_choices(structure, choices)
    with threadpool_limits(1):  # the matrices are small, and threads only get in each other's way
        records = [_with_rest_before(record) for record in records]
        check_records(records, origin)
        power = fit_power(records)
        if period_s is not None:
            records = on_a_divisor_of(period_s, records)
        family = []
        pilot = fit_pilot(records, zones, origin, structure, period_s)
        for each in candidates(*pilot, structure, choices):
            family.append(each)
            advance()
        family.sort(key=attrgetter("score"))
        if (best := family[0].held_out).error_c > WEAK_SKILL * best.trial.unchanged.error_c:
            check_not_only_feedback(records, origin)
        linear = next(each for each in family if each.models[0].is_linear)
        for chosen in (each for each in family if each.serves_as(structure, choices)):
            with suppress(UnstableLoop):
                manifest, files = _designed(
                    chosen, linear, records, zones, origin, structure, choices
                )
                advance()
                bundle = Bundle(structs.replace(manifest, power=power), files)
                return Fitted(bundle, chosen.held_out, linear.held_out)
    advice = remedy(origin, "Log for longer, with the drive held at several levels.")
    if choices.horizon or choices.move_weight_c:
        advice = "Try a longer --horizon or another --move-weight."
    raise UnstableLoop(f"No model of this data gives a stable control loop. {advice}")


def _with_rest_before(record: Record) -> Record:
    """A step test that is logged from its step on gets the undriven rest that came before."""
    if len(record) < MIN_SAMPLES or drive_moves([record]):
        return record
    rises_c = (record.temperatures_c - record.temperatures_c[0]) * np.sign(record.drives[0])
    if not all(map(_rises_from_rest, rises_c.T)):
        return record
    rows = np.arange(-len(record) // 10, len(record))
    return replace(record[rows.clip(0)], drives=record.drives[rows] * (rows >= 0)[:, None])


def _rises_from_rest(rises_c: Floats) -> bool:
    """Whether it has an apparent dead time, by more than noise and the sensor's step could give.

    From rest a temperature gathers speed, so a line through its early rise passes below the first
    reading. A record that begins during the rise only slows down, and that line passes above.
    """
    early = np.arange(*(np.argmax(rises_c >= share * rises_c[-1]) for share in (0.05, 0.2)))
    if rises_c[-1] <= 0.9 * np.ptp(rises_c) or len(early) < 3:
        return False
    slope_c, start_c = np.polyfit(early, rises_c[early], 1)
    noise_c, step_c = np.std(rises_c[early] - slope_c * early), np.diff(np.unique(rises_c)).min()
    return bool(start_c < -3 * noise_c - step_c)


def _designed(
    chosen: Candidate,
    linear: Candidate,
    records: Sequence[Record],
    zones: Sequence[ZoneEntry],
    origin: Origin,
    structure: Structure,
    choices: Choices,
) -> tuple[Manifest, dict[str, bytes]]:
    """Raises `UnstableLoop`."""
    samples, figures = chosen.held_out.trial.samples, validate(chosen, linear, origin)
    designer = Designer(samples, zones, max(model.noise_c for model in chosen.models), choices)
    thinned = [record.thinned(round(samples.period_s / record.period_s)) for record in records]

    def tuned(dynamics: Dynamics, error_c: float) -> Dynamics:
        excess_c = math.sqrt(max(error_c**2 - figures.error_c**2, 0))
        trust = Trust(figures.error_c, figures.persistence_c, figures.response_error, excess_c)
        inners = fit_inners(thinned, dynamics.curves)
        return structs.replace(designer.tuned(dynamics, trust), inners=inners)

    dynamics, network = assemble(chosen.models, choices.int8)
    dynamics = rival = tuned(structs.replace(dynamics, structure=structure), figures.error_c)
    if chosen is not linear:
        rival = tuned(assemble(linear.models).dynamics, figures.linear_c)
    manifest = Manifest(
        format=FORMAT,
        origin=origin,
        period_s=samples.period_s,
        zones=designer.zone_entries(dynamics),
        model=dynamics,
        linear_model=rival,
        choices=choices,
        validation=figures,
        stability=stability_report(network, dynamics, samples),
    )
    return manifest, files_of(network, dynamics.layout, choices.int8)
