"""Scenarios A to D of Silva's paper: a step, a heat loss, drift, and the effort that they take."""

import numpy as np

from edge.control.law import Law
from edge.laws import build_law
from edge.learn.adapt import adapt
from edge.model.bundle import Bundle
from edge.model.model import Model
from firmware_sim.bench import Bench, Case, Trace, join
from firmware_sim.compare.comparison import OURS, Entry, law_makers, summarised
from firmware_sim.compare.given import Given
from firmware_sim.compare.learn import commission, excite, learn
from firmware_sim.compare.score import band_c, run_case, score, time_outside_s
from firmware_sim.compare.suite import PAPER

BAND = 0.05
DRIFTED_SUPPLY, DRIFTED_LOSS, DRIFT_STAGES, DRIFT_HOLDS = 0.7, 1.3, 20, 4
TOUR_C = 35, 42, 31, 38, 44, 33, 40, 30, 43, 36


def run_paper(
    case: Case, given: Given, seeds: int
) -> tuple[dict[str, Entry], dict[str, Trace], Bundle]:
    """Each law's figures and first trace, and the bundle. The case has one setpoint."""
    bundle = given.first or (
        learn(case, excite(case).record) if case == PAPER else commission(case)[0]
    )
    makers = law_makers(case, bundle)[0]
    makers = {OURS: makers[OURS]} | given.further_laws(case) | makers
    laws = {
        name: summarised([_figures(case, make(), make(), seed) for seed in range(1, seeds + 1)])
        for name, make in makers.items()
    }
    traces = {name: join(run_case(case, make(), 1)) for name, make in makers.items()}
    return laws, traces, bundle


def forecasts_after_drift(bundle: Bundle) -> dict[str, float]:
    """Adapt on two tours of setpoints under control, and forecast a third."""
    law = build_law(OURS, PAPER.zones(), bundle)
    bench = _drifted(PAPER, law, 0)[0]
    tours = [
        [bench.run(law, [c], PAPER.hold_s) for c in order] for order in (TOUR_C * 2, TOUR_C[::-1])
    ]
    later = bench.record(tours[1]).thinned(round(bundle.manifest.period_s / PAPER.sample_s))
    errors = {}
    for name, each in ("frozen", bundle), ("adapted", adapt(bundle, [bench.record(tours[0])])):
        model, readings_c, drives = Model.from_bundle(each), later.temperatures_c, later.drives
        starts = range(20, len(later) - 30, 7)
        misses_c = [
            model.forecast(readings_c[:k], drives[: k + 29]) - readings_c[k : k + 30]
            for k in starts
        ]
        errors[name] = float(np.sqrt(np.mean(np.square(misses_c))))
    return errors


def _figures(case: Case, law: Law, twin: Law, seed: int) -> dict[str, float]:
    (setpoint_c,), traces = case.setpoints_c, run_case(case, law, seed)
    scored = score(case, traces, BAND)
    within_c = band_c(case, traces[0].true_c[0, 0], setpoint_c)
    return {
        "A settling_s": scored.settling_s,
        "A overshoot_c": scored.overshoot_c,
        "A offset_c": scored.offset_c,
        "B recovery_s": time_outside_s(case, traces[1].true_c[:, 0] - setpoint_c, within_c),
        "C error_c": float(
            np.sqrt(np.mean((_drifted(case, twin, seed)[1].true_c - setpoint_c) ** 2))
        ),
        "D travel": scored.travel,
    }


def _drifted(case: Case, law: Law, seed: int) -> tuple[Bench, Trace]:
    bench, traces = Bench(case, seed), []
    bench.run(law, case.setpoints_c, case.hold_s)
    for share in np.linspace(0, 1, DRIFT_STAGES):
        bench.plant.supply_factor = 1 + share * (DRIFTED_SUPPLY - 1)
        bench.plant.loss_factor = 1 + share * (DRIFTED_LOSS - 1)
        traces.append(bench.run(law, case.setpoints_c, DRIFT_HOLDS * case.hold_s / DRIFT_STAGES))
    return bench, join(traces)
