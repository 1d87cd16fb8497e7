"""The experiments that benchmarks/constants.py repeats. Each gives its figures for each plant."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import cache
from typing import Any
from unittest.mock import patch

import joblib
import numpy as np
from msgspec import structs

from benchmarks.micro_tec import PROBLEM, RIG
from edge.commission import random_stages
from edge.control.law import Status
from edge.hardware.outputs import Relay
from edge.laws import build_law
from edge.learn import fit, selection, tflite, train
from edge.learn.design import Designer
from edge.learn.gains.repository import solve
from edge.learn.gains.searches import DEFAULT, METHODS
from edge.learn.network import Network
from edge.learn.record import Record
from edge.learn.second_order import fit_second_order
from edge.learn.symbolic import Labels, fit_symbolic
from edge.learn.windows import Windows
from edge.model import ensemble
from edge.model.bundle import Bundle, load_bundle, shipped
from edge.model.manifest import Origin
from edge.model.model import Model
from firmware_sim.bench import Bench, Case
from firmware_sim.compare.learn import excite, learn
from firmware_sim.compare.paper import forecasts_after_drift
from firmware_sim.compare.score import run_case, score
from firmware_sim.compare.suite import PAPER, SUITE, case_of

Figures = dict[str, list[float]]

CASES = SUITE | {"paper": PAPER}
PLANTS = "square-law", "dead-time", "noisy-sensor", "tec"
HOTPLATE = "square-law"


@contextmanager
def remembering_training() -> Iterator[None]:
    """Repeat no training whose arguments and constants are unchanged."""
    results: dict[str, Network] = {}

    def remembered(*arguments: Any) -> Network:
        constants = [value for name, value in vars(train).items() if name.isupper()]
        if (key := joblib.hash((arguments, constants))) not in results:
            results[key] = train.train(*arguments)
        return results[key]

    with ExitStack() as stack:
        for module in fit, selection, tflite:
            stack.enter_context(patch.object(module, "train", remembered))
        yield


@cache
def log_of(name: str, seed: int = 0) -> Record:
    """Like `bundle_of`, it is first called by an experiment's run with the usual constants."""
    return excite(CASES[name], seed).record


@cache
def bundle_of(name: str) -> Bundle:
    return learn(CASES[name], log_of(name))


def control(rigs: Iterable[tuple[Case, Bundle]], law: str, first_seed: int = 1) -> Figures:
    """As `thermedge compare` scores it, over three seeds of noise."""
    means = []
    for case, bundle in rigs:
        seeds = range(first_seed, first_seed + 3)
        runs = [run_case(case, build_law(law, case.zones(), bundle), seed) for seed in seeds]
        means.append(np.mean([score(case, traces) for traces in runs], axis=0))
    overshoot_c, settling_s, _, load_error_c, travel, _ = np.transpose(means).tolist()
    return {
        "Overshoot, °C": overshoot_c,
        "Settling": settling_s,
        "Load error": load_error_c,
        "Travel": travel,
    }


def mpc(first_seed: int = 1) -> Figures:
    at_limit = replace(SUITE[HOTPLATE], max_c=80), bundle_of(HOTPLATE)
    return control([*((SUITE[n], bundle_of(n)) for n in PLANTS), at_limit], "mpc", first_seed)


def switching(first_seed: int = 1) -> Figures:
    relay = Relay(name="heater", pin=17, active="high", window_s=20, min_on_s=2, min_off_s=2)
    hotplate = replace(SUITE[HOTPLATE], switches=(relay,)), bundle_of(HOTPLATE)
    room = SUITE["relay-compressor"], bundle_of("relay-compressor")
    return control([hotplate, room], "mpc", first_seed)


def anarx() -> Figures:
    return control([(SUITE[name], bundle_of(name)) for name in (HOTPLATE, "tec")], "anarx")


def fallback() -> Figures:
    """Two plants with four times the power that was learned, and four that are as learned."""
    handovers_s, errors_c = [], []
    for name, supply in [(HOTPLATE, 4), ("dead-time", 4), *((name, 1) for name in PLANTS)]:
        case = SUITE[name]
        law, bench = build_law("mpc", case.zones(), bundle_of(name)), Bench(case)
        bench.plant.supply_factor = supply
        duration_s, update, times_s = 6 * case.hold_s, law.update, []

        def watched(time_s, *rest, update=update, times_s=times_s):
            decision = update(time_s, *rest)
            if decision.status is Status.FALLBACK:
                times_s.append(time_s)
            return decision

        law.update = watched
        true_c = bench.run(law, case.setpoints_c[:1], duration_s).true_c
        handovers_s.append(min(times_s, default=duration_s))
        errors_c.append(np.sqrt(np.mean((true_c[-len(true_c) // 4 :] - case.setpoints_c[0]) ** 2)))
    return {"Time under MPC": handovers_s, "Final RMS error, °C": errors_c}


@cache
def _windows_of(name: str) -> Windows:
    records, manifest = [log_of(name)], bundle_of(name).manifest
    factor = round(manifest.period_s / records[0].period_s)
    return fit._windows(records, manifest.zones, [fit_second_order(records, 0)], factor)


def _retuned(changes: Callable[[Designer, Bundle], dict[str, Any]], law: str) -> Figures:
    rigs = []
    for name in PLANTS:
        bundle = bundle_of(name)
        zones = bundle.manifest.zones
        designer = Designer(_windows_of(name), zones, zones[0].response.noise_c)
        manifest = structs.replace(bundle.manifest, **changes(designer, bundle))
        rigs.append((SUITE[name], Bundle(manifest, bundle.files)))
    return control(rigs, law)


def mpc_tuning() -> Figures:
    def changes(designer: Designer, bundle: Bundle) -> dict[str, Any]:
        network = Network.from_bytes(bundle.files[fit.NETWORK_FILE], bundle.manifest.model)
        return {"model": designer.tuned_dynamics(network)}

    return _retuned(changes, "mpc")


def pid_tuning() -> Figures:
    return _retuned(lambda d, bundle: {"zones": d.zone_entries(bundle.manifest.model)}, "pid")


def fitting(seed: int = 0) -> Figures:
    """A whole fit of the hotplate's log. The forecasts are of 30 s, on a fresh log."""
    case = SUITE[HOTPLATE]
    bundle = learn(case, log_of(HOTPLATE, seed))
    model = Model.from_bundle(bundle)
    fresh = log_of(HOTPLATE, 99).thinned(round(model.period_s / case.sample_s))
    readings_c, ahead = fresh.temperatures_c, round(30 / model.period_s)
    errors_c = [
        model.forecast(readings_c[:k], fresh.drives[: k + ahead - 1]) - readings_c[k : k + ahead]
        for k in np.linspace(ahead, len(fresh) - ahead, 25).astype(int)
    ]
    forecast = {"Forecast error": [float(np.sqrt(np.mean(np.square(errors_c))))]}
    return control([(case, bundle)], "mpc") | forecast


def second_order() -> Figures:
    fits = [fit_second_order([log_of(name)], 0) for name in PLANTS]
    return {"Lag": [f.lag_s for f in fits], "Time constant": [f.slow_s for f in fits]}


def adaptation() -> Figures:
    bundle = bundle_of("paper")
    errors_c = forecasts_after_drift(bundle, build_law("mpc", PAPER.zones(), bundle))
    return {"Forecast error after drift": [errors_c["adapted"]]}


def excitation(first_seed: int = 0) -> Figures:
    """Eight runs on each of the nine plants. Nothing is fitted."""
    figures: Figures = {"Duration": [], "Highest rise": [], "Drive's deviation": []}
    for case in SUITE.values():
        records = [excite(case, seed).record for seed in range(first_seed, first_seed + 8)]
        rises_c = [record.temperatures_c.max() - record.temperatures_c[0, 0] for record in records]
        figures["Duration"].append(np.mean([len(record) for record in records]))
        figures["Highest rise"].append(max(rises_c))
        figures["Drive's deviation"].append(np.mean([record.drives.std() for record in records]))
    return figures


def symbolic(seed: int = 0) -> Figures:
    """A hotplate with three stages, read in bands of 10 °C, is commissioned and then holds two."""
    case = replace(SUITE["coarse-sensor"], step_c=10, noise_c=0.3, parameters={"power_w": 20})
    law = random_stages.RandomStages((0.0, 0.5, 1.0), range(20, 71, 10), case.respond_s)
    case = replace(case, sample_s=law.period_s)
    log = Bench(case, seed).run(law, [0], random_stages.PERIODS_IN_A_ROUND * law.period_s)
    labels = Labels(*([f"{x:g}" for x in column[:, 0]] for column in (log.asked, log.readings_c)))
    bundle = fit_symbolic([labels], law.period_s, Origin("simulation"))
    holds = [
        Bench(case, seed).run(build_law("symbolic", case.zones(), bundle), [c], 6000).readings_c
        == c
        for c in (40, 50)
    ]
    return {"Time in the band": [hold.mean() for hold in holds]}


def gain_search(seed: int = 0) -> Figures:
    """The geometric mean of each gain over 60 scenarios of the micro-TEC."""
    problem = replace(PROBLEM)  # with no cached properties
    solved = solve(problem, problem.scenarios(60, seed), METHODS[DEFAULT], seed, None)
    gains = ensemble.gains_from_logs(problem.to_logs(solved.points).mean(axis=0))
    return {name: [float(gain)] for name, gain in zip(("kp", "ki", "kd"), gains, strict=False)}


def scheduling() -> Figures:
    bundle = load_bundle(shipped("micro-tec"))
    return control([(replace(case_of(RIG), load_w=0.5), bundle)], "ensemble-pid")
