"""Commission a case on the bench, knowing only what a rig file would say."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from edge.commission.excitation import Excitation
from edge.commission.stopping import GOALS, good_enough
from edge.control.zoned import Independent
from edge.errors import InputError
from edge.learn.fit import fit
from edge.learn.record import Record
from edge.model.bundle import Bundle
from edge.model.manifest import AUTOMATIC, Choices, Origin, Structure, ZoneEntry
from firmware_sim.bench import Bench, Case, join
from firmware_sim.plants import build_plant


class Excited(NamedTuple):
    record: Record
    duration_s: float
    within_limits: bool
    resolution_c: float


def excite(case: Case, seed: int = 0, rounds: float = 1.0) -> Excited:
    return next(_excited(case, seed, [rounds]))


def commission(case: Case, seed: int = 0) -> tuple[Bundle, Excited]:
    """As the service does, it stops as soon as the model is good enough."""
    stages = _excited(case, seed, GOALS)
    for rounds, excited in zip(GOALS[:-1], stages, strict=False):
        with suppress(InputError):
            bundle = learn(case, excited.record)
            if good_enough(bundle.manifest.validation, rounds, excited.resolution_c):
                return bundle, excited
    excited = next(stages)
    return learn(case, excited.record), excited


def _excited(case: Case, seed: int, goals: Sequence[float]) -> Iterator[Excited]:
    bench, zones, traces = Bench(case, seed), case.zones(), []
    laws = [Excitation(zone, case.sample_s, seed + index) for index, zone in enumerate(zones)]
    for goal in goals:
        while min(law.rounds for law in laws) < goal:
            traces.append(bench.run(Independent(laws), [0.0] * len(zones), 5 * case.sample_s))
        true_c, resolution_c = join(traces).true_c, max(law.resolution_c for law in laws)
        duration_s = len(true_c) * case.sample_s
        yield Excited(bench.record(traces), duration_s, case.allows(true_c), resolution_c)


def learn(
    case: Case, record: Record, structure: Structure = "narx", choices: Choices = AUTOMATIC
) -> Bundle:
    """The probe's lag is stated, as its data sheet would give it."""
    lag_s = build_plant(case.plant, case.parameters).sensor_lag_s
    zones = [
        ZoneEntry(
            name=zone.name, min_drive=zone.min_drive, max_drive=zone.max_drive, probe_lag_s=lag_s
        )
        for zone in case.zones()
    ]
    return fit([record], zones, Origin("simulation"), structure=structure, choices=choices).bundle
