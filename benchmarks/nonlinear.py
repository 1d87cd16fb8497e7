"""Whether the network is kept where it helps, and does no harm where it cannot.

Seeds below 1000 were developed on.
"""

import math
import random
from collections.abc import Iterator
from statistics import geometric_mean
from typing import NamedTuple

import click
import numpy as np

from benchmarks.arx import best_arx_c, error_c, error_in_range_c, forecaster
from edge.cli.report import echo_table
from edge.control.law import Decision, Law, Status
from edge.control.pid import Pid
from edge.errors import InputError
from edge.laws import build_law
from edge.learn.record import Record
from edge.model.bundle import Bundle
from edge.model.manifest import PidGains
from edge.model.model import Model
from firmware_sim.bench import Bench, Case, Trace, join
from firmware_sim.compare.learn import commission, excite, learn
from firmware_sim.compare.nonlinear import KINDS, nonlinear_case

LEVELS, HORIZON, STARTS = 60, 30, 100
FRESH = 1_000_000
"""Added to a seed, for the run that a model is checked on."""
WORSE = 1.1

seeds = click.option("--first", default=1000), click.option("--count", default=30)


class Held(Law):
    def __init__(self, drive: float, period_s: float) -> None:
        self.period_s, self._drive = period_s, drive

    def update(self, time_s, readings, applied, references) -> Decision:
        return Decision((self._drive,), Status.OK)


def open_loop_log(case: Case, seed: int) -> Record:
    """Random levels, each for a sixteenth of the rise time to a little over all of it."""
    bench, chance = Bench(case, seed), random.Random(seed)
    traces = [
        bench.run(
            Held(chance.uniform(case.min_drive, case.max_drive), case.sample_s),
            [0.0],
            case.hold_s * 0.02 * 20 ** chance.random(),
        )
        for _ in range(LEVELS)
    ]
    return bench.record(traces)


class Result(NamedTuple):
    kind: str
    network: bool
    ratio: float
    """The error over that of the ARX model that does best on the fresh run."""
    covered: bool
    """Whether the error on the fresh run was within the stated one."""


def judged(kind: str, bundle: Bundle, training: Record, fresh: Record) -> Result:
    manifest = bundle.manifest
    factor = round(manifest.period_s / training.period_s)
    training, fresh = training.thinned(factor), fresh.thinned(factor)
    ours_c = error_c(forecaster(Model.from_bundle(bundle)), fresh, HORIZON, STARTS)
    ratio = ours_c / best_arx_c(training, fresh, HORIZON, STARTS)
    covered = error_in_range_c(bundle, fresh) <= manifest.validation.worst_c
    return Result(kind, manifest.model.hidden_units > 0, ratio, covered)


def show(results: list[Result]) -> None:
    groups = {kind: [each for each in results if each.kind == kind] for kind in KINDS}
    echo_table(
        {
            name: {
                "rigs": len(group),
                "network kept": sum(each.network for each in group),
                "and within a third": sum(each.network and each.ratio <= 1 / 3 for each in group),
                "over the ARX": f"{geometric_mean(each.ratio for each in group):.2f}",
                "worst": f"{max(each.ratio for each in group):.2f}",
                "within the stated error": sum(each.covered for each in group),
            }
            for name, group in (groups | {"all": results}).items()
            if group
        }
    )


def toured(case: Case, law: Law, seed: int) -> tuple[float, float]:
    """Over the case's setpoints: the most overshoot, and the most RMS error in a last third."""
    bench, figures = Bench(case, seed), []
    for setpoint_c in case.setpoints_c:
        errors_c = bench.run(law, [setpoint_c], case.hold_s).true_c[:, 0] - setpoint_c
        late_c = np.sqrt(np.mean(errors_c[2 * len(errors_c) // 3 :] ** 2))
        figures.append(((-np.sign(errors_c[0]) * errors_c).max(), late_c))
    return tuple(np.max(figures, axis=0))


@click.group(help=__doc__)
def main() -> None:
    pass


@main.command()
@seeds[0]
@seeds[1]
@click.option("--structure", default="narx")
def logs(first: int, count: int, structure: str) -> None:
    """Rigs whose gain depends on their state, fitted to an open-loop log."""
    results = []
    for seed in range(first, first + count):
        kind, case = nonlinear_case(seed)
        log, fresh = open_loop_log(case, seed), open_loop_log(case, seed + FRESH)
        results.append(judged(kind, learn(case, log, structure), log, fresh))
    show(results)


@main.command()
@seeds[0]
@seeds[1]
def commissioned(first: int, count: int) -> None:
    """The same rigs, commissioned and then controlled."""
    results, holds, controls = [], [], {"mpc": [], "linear-mpc": []}
    for seed in range(first, first + count):
        kind, case = nonlinear_case(seed)
        bundle, excited = commission(case, seed)
        results.append(judged(kind, bundle, excited.record, excite(case, seed + FRESH).record))
        holds.append(3 * excited.duration_s / case.hold_s)
        for name, figures in controls.items():
            figures.append(toured(case, build_law(name, case.zones(), bundle), seed + FRESH))
    show(results)
    for name, figures in controls.items():
        (over_c, late_c), (most_over_c, most_late_c) = np.quantile(figures, [0.5, 1], axis=0)
        print(
            f"{name}: overshoot {over_c:.2f} °C in the median and {most_over_c:.2f} at worst; "
            f"late error {late_c:.3f} and {most_late_c:.3f}."
        )
    print(f"Commissioning took {np.median(holds):.0f} rise times in the median.")


class Loaded:
    """A linear rig of three masses, with a load that is not measured, in steps or drifting."""

    def __init__(self, seed: int) -> None:
        chance = random.Random(seed)

        def draw(low: float, high: float) -> float:
            return math.exp(chance.uniform(math.log(low), math.log(high)))

        lags_s = draw(3, 20), draw(1, 15), draw(1, 10)
        parameters = {
            "masses_j_per_k": [100, 1000, draw(500, 5000)],
            "links_w_per_k": [100 / lags_s[0], draw(0.5, 8)],
            "zone_at": 1,
            "load_at": 1,
            "power_w": 300,
            "zone_loss_w_per_k": draw(3, 6),
            "delay_s": lags_s[1],
            "sensor_lag_s": lags_s[2],
            "max_step_s": 0.5,
        }
        self.lag_s = round(sum(lags_s))
        self.case = Case(
            plant="network",
            parameters=parameters,
            noise_c=draw(0.01, 0.05),
            max_c=80,
            setpoints_c=(45,),
            hold_s=25 * self.lag_s,
        )
        self._load_w, self._swing_c, self._in_steps = draw(8, 30), draw(1, 5), seed % 2

    def pi(self) -> Law:
        kp = 1.3 / self.lag_s
        return Pid(self.case.zones()[0], PidGains(kp, kp / (8 * self.lag_s)), 1.0)

    def run(self, law: Law, seed: int) -> Iterator[tuple[float, Trace]]:
        """The setpoint and the trace for each lag, through eight setpoints."""
        bench, chance = Bench(self.case, seed), random.Random(seed)
        for _ in range(8):
            setpoint_c = 45 + chance.uniform(-self._swing_c, self._swing_c)
            for _ in range(25):
                fresh_w = chance.gauss(0, self._load_w)
                if not self._in_steps:
                    bench.plant.load_w = 0.9 * bench.plant.load_w + 0.44 * fresh_w
                elif chance.random() < 0.08:
                    bench.plant.load_w = fresh_w
                yield setpoint_c, bench.run(law, [setpoint_c], self.lag_s)

    def error_c(self, law: Law, seed: int) -> float:
        """The RMS error after the first heat-up."""
        errors_c = [trace.true_c - setpoint_c for setpoint_c, trace in self.run(law, seed)]
        return float(np.sqrt(np.mean(np.square(errors_c[25:]))))


@main.command()
@seeds[0]
@seeds[1]
def loads(first: int, count: int) -> None:
    """Linear rigs under PI control, with loads. Does `mpc` control worse than `linear-mpc`?"""
    networks, over_linear, over_pi = 0, [], []
    for seed in range(first, first + count):
        rig = Loaded(seed)
        log = join([trace for _, trace in rig.run(rig.pi(), seed)])
        try:
            bundle = learn(rig.case, Record(rig.case.sample_s, log.readings_c, log.applied))
        except InputError as refusal:
            print(f"Seed {seed}: {refusal}")
            continue
        laws = *(build_law(n, rig.case.zones(), bundle) for n in ("mpc", "linear-mpc")), rig.pi()
        ours_c, linear_c, pi_c = (rig.error_c(law, seed + FRESH) for law in laws)
        networks += bundle.manifest.model.hidden_units > 0
        over_linear.append(ours_c / linear_c)
        over_pi.append(ours_c / pi_c)
    print(f"Of {count} rigs, {len(over_pi)} were fitted and {networks} kept a network.")
    for name, ratios in ("linear-mpc", over_linear), ("the PI that made the log", over_pi):
        print(
            f"RMS error over that of {name}: {geometric_mean(ratios):.2f}, at worst "
            f"{max(ratios):.2f}, and over {WORSE} on {sum(ratio > WORSE for ratio in ratios)}."
        )


if __name__ == "__main__":
    main()
