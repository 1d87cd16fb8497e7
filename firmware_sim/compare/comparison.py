"""Commission one case, and run every law and rival on it."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from msgspec import Struct
from scipy import stats

from edge.control.law import Law
from edge.errors import InputError
from edge.laws import ADAPTIVE, build_law
from edge.model.bundle import Bundle
from edge.model.model import Model
from firmware_sim.bench import Case, Trace, join
from firmware_sim.compare.given import Given
from firmware_sim.compare.learn import commission
from firmware_sim.compare.rivals import (
    OnOff,
    best_pid,
    best_plain_mpc,
    pid_for,
    relay_test,
    tyreus_luyben,
)
from firmware_sim.compare.robust_pid import robust_pid
from firmware_sim.compare.score import Score, limit_s, run_case, score
from firmware_sim.compare.verdict import verdicts

OURS, RELAY, BEST, PLAIN = "mpc", "relay PID", "best fixed PID", "linear MPC, no offset"


class Entry(Struct, frozen=True):
    mean: dict[str, float]
    interval: dict[str, float]
    """Half the width of the 95 % interval over the seeds."""


class Result(Struct, frozen=True, kw_only=True):
    limit_s: float
    laws: dict[str, Entry]
    verdicts: dict[str, bool]
    bundle: str | None
    """The folder of the one that was given, in place of commissioning."""
    commissioning_s: float | None
    relay_test_s: float


class Comparison(NamedTuple):
    result: Result
    traces: dict[str, Trace]


def law_makers(
    case: Case, bundle: Bundle, every_law: bool = True
) -> tuple[dict[str, Callable[[], Law]], float]:
    """A maker of each law, and the time that the relay test took. The verdicts need three."""
    names = (OURS, ADAPTIVE, "anarx", "pid", "linear-mpc") if every_law else (OURS,)
    makers: dict[str, Callable[[], Law]] = {
        name: partial(build_law, name, case.zones(), bundle) for name in names
    }
    if every_law:
        try:
            makers["anarx"]()
        except InputError:  # not every model can be inverted
            del makers["anarx"]
        makers[PLAIN] = best_plain_mpc(case, Model.from_bundle(bundle, linear=True))
    relay, relay_s = relay_test(case)
    makers[RELAY] = partial(pid_for, case, relay)
    makers[BEST] = partial(pid_for, case, best_pid(case, relay))
    if every_law:
        makers["on/off"] = partial(OnOff, case)
        makers["Tyreus-Luyben PID"] = partial(pid_for, case, tyreus_luyben(relay))
        makers["robust PID"] = robust_pid(case, relay)
    return makers, relay_s


def run_comparison(case: Case, given: Given, seeds: int, every_law: bool = True) -> Comparison:
    """With no bundle given, the rig is commissioned once. The seeds change the sensor's noise."""
    bundle, excited = (given.first, None) if given.first else commission(case)
    makers, relay_s = law_makers(case, bundle, every_law)
    makers = {OURS: makers[OURS]} | given.further_laws(case) | makers
    scores, traces = {}, {}
    for name in makers:
        runs = [run_case(case, makers[name](), seed) for seed in range(1, seeds + 1)]
        scores[name], traces[name] = [score(case, run) for run in runs], join(runs[0])
    laws = {name: summarised([each._asdict() for each in runs]) for name, runs in scores.items()}
    fastest_s = limit_s(case, makers[BEST]())
    ours, relay, best = [Score(**laws[name].mean) for name in (OURS, RELAY, BEST)]
    safe = (not excited or excited.within_limits) and case.allows(traces[OURS].true_c)
    result = Result(
        limit_s=fastest_s,
        laws=laws,
        verdicts=verdicts(case, ours, relay, best, fastest_s, makers[OURS]) | {"safe": bool(safe)},
        bundle=next(iter(given.bundles), None),
        commissioning_s=excited.duration_s if excited else None,
        relay_test_s=relay_s,
    )
    return Comparison(result, traces)


def summarised(runs: list[dict[str, float]]) -> Entry:
    table = np.array([list(run.values()) for run in runs])
    many = len(runs) > 1
    halves = stats.t.ppf(0.975, len(runs) - 1) * stats.sem(table) if many else 0 * table[0]
    return Entry(
        *(dict(zip(runs[0], row.tolist(), strict=True)) for row in (table.mean(0), halves))
    )
