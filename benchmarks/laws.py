"""Whether commissioning makes control better: the default law after it, beside its rivals.

Even seeds are rigs whose gain depends on their state, and odd ones are `compare --varied`'s.
Seeds below 1000 were developed on.
"""

from dataclasses import replace
from pathlib import Path
from statistics import geometric_mean
from typing import NamedTuple

import click
import numpy as np

from edge.cli.report import echo_table
from edge.control.adaptive.zones import AdaptiveZones
from edge.control.law import Law
from edge.errors import InputError
from edge.laws import ADAPTIVE, build_law
from edge.model.bundle import Bundle, load_bundle
from firmware_sim.bench import Case
from firmware_sim.compare.learn import commission
from firmware_sim.compare.nonlinear import nonlinear_case
from firmware_sim.compare.rivals import best_pid, pid_for, relay_test
from firmware_sim.compare.score import run_case, score
from firmware_sim.compare.varied import varied_rig

MASSES = {"network": "mass_factor", "coil": "air_j_per_k"}
"""The parameter that holds a plant's load, where it is not block_j_per_k."""
AS_GOOD = 1.05


class Figures(NamedTuple):
    """Each has a floor, so that next to nothing over nothing is no ratio."""

    settling_s: float
    overshoot_c: float
    """At least 1 % of the first step, or a step of the sensor."""
    load_error_c: float
    """At least half a step of the sensor."""


def case_of(seed: int) -> tuple[str, Case]:
    if seed % 2 == 0:
        return nonlinear_case(seed // 2)
    kind, _, case = varied_rig(seed // 2)
    return f"varied {kind}", case


def bundle_of(seed: int, folder: Path | None) -> Bundle:
    if folder and (folder / str(seed)).exists():
        return load_bundle(folder / str(seed))
    bundle = commission(case_of(seed)[1], seed)[0]
    if folder:
        bundle.save(folder / str(seed))
    return bundle


def with_mass(case: Case, factor: float) -> Case:
    name = MASSES.get(case.plant, "block_j_per_k")
    parameters = case.parameters | {name: factor * case.parameters.get(name, 1.0)}
    if "max_step_s" in parameters:
        parameters["max_step_s"] *= min(factor, 1)
    return replace(case, parameters=parameters, hold_s=case.hold_s * max(factor, 1) ** 0.5)


def default_law(case: Case, bundle: Bundle) -> Law:
    """As the service builds it."""
    return build_law(
        "mpc", case.zones(), bundle, None, AdaptiveZones(case.zones(), bundle.manifest)
    )


def figures_of(case: Case, law: Law, seed: int) -> Figures:
    traces = run_case(case, law, seed)
    found, step_c = score(case, traces), abs(case.setpoints_c[0] - traces[0].true_c[0, 0])
    overshoot_c = max(found.overshoot_c, step_c / 100, case.step_c)
    return Figures(found.settling_s, overshoot_c, max(found.load_error_c, case.step_c / 2))


def row(ratios: list[np.ndarray]) -> dict[str, object]:
    table = np.array(ratios)
    means = {
        name: f"{geometric_mean(each):.2f}"
        for name, each in zip(Figures._fields, table.T, strict=True)
    }
    counts = ", ".join(map(str, (table <= AS_GOOD).sum(axis=0)))
    as_good = (table <= AS_GOOD).all(axis=1).sum()
    return {"rigs": len(table), **means, "as good in each": counts, "in all three": as_good}


@click.command(help=__doc__)
@click.option("--first", default=2000)
@click.option("--count", default=100)
@click.option("--bundles", type=Path, help="A folder that keeps them for the next run.")
@click.option("--pid", is_flag=True, help="Also the best PID, which takes a minute for each rig.")
@click.option("--masses", is_flag=True, help="Also at a third and at three times the mass.")
def main(first: int, count: int, bundles: Path | None, pid: bool, masses: bool) -> None:
    ratios: dict[str, list[np.ndarray]] = {}
    in_charge: dict[float, list[bool]] = {}
    for seed in range(first, first + count):
        kind, case = case_of(seed)
        try:
            bundle = bundle_of(seed, bundles)
        except InputError as refusal:
            print(f"Seed {seed}, {kind}: {refusal}")
            continue
        ours = {}
        for factor in (1, 1 / 3, 3) if masses else (1,):
            ours[factor] = figures_of(
                with_mass(case, factor), law := default_law(case, bundle), seed
            )
            in_charge.setdefault(factor, []).append(law.verdict.reason is None)
        rivals = {ADAPTIVE: build_law(ADAPTIVE, case.zones(), None)}
        if seed % 2 == 0:
            rivals["linear-mpc"] = build_law("linear-mpc", case.zones(), bundle)
        if seed % 2 == 0 and pid:
            rivals["best PID"] = pid_for(case, best_pid(case, relay_test(case)[0]))
        group = "varied" if seed % 2 else "nonlinear"
        for name, rival in rivals.items():
            ratio = np.divide(ours[1], figures_of(case, rival, seed))
            ratios.setdefault(f"{group}, over {name}", []).append(ratio)
    echo_table({name: row(each) for name, each in ratios.items()})
    for factor, each in in_charge.items():
        print(f"At {factor:.2g} times the mass, the MPC ended in charge of {sum(each)} rigs.")


if __name__ == "__main__":
    main()
