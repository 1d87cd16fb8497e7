"""Whether commissioning makes control better: the default law after it, beside its rivals.

All but the best PID run through the whole service. Even seeds are rigs whose gain depends on their
state. They have a limit sensor, or the bursts that test a lone probe would decide the figures. Odd
ones are `compare --varied`'s, which have none. Seeds below 1000 were developed on.
"""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from statistics import geometric_mean
from typing import NamedTuple

import click
import numpy as np
from msgspec import structs

from benchmarks.rigs import commission, scenario_of
from edge.cli.report import echo_table
from edge.config.rig import Rig
from edge.config.rig_file import parse_rig
from edge.errors import InputError
from edge.laws import ADAPTIVE
from edge.messages import Command
from firmware_sim.bench import Case, Trace
from firmware_sim.compare.nonlinear import nonlinear_case
from firmware_sim.compare.rivals import best_pid, pid_for, relay_test
from firmware_sim.compare.score import run_case, score
from firmware_sim.compare.varied import Varied, varied_rig
from firmware_sim.scenario import Scenario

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


def drawn(seed: int) -> Varied:
    if seed % 2:
        return varied_rig(seed // 2)
    kind, case = nonlinear_case(seed // 2)
    sensor = {"kind": "max31856", "period_s": case.sample_s}
    drives = {"heat": (17, case.max_drive), "cool": (27, case.min_drive)}
    rig = parse_rig(
        {
            "name": kind,
            "zones": [{"min_c": case.min_c, "max_c": case.max_c, "respond_s": case.respond_s}],
            "sensors": [
                {"name": role, "role": role, "chip_select": place, **sensor}
                for place, role in enumerate(("controlled", "limit"))
            ],
            "outputs": [
                {"name": action, "kind": "pwm", "pin": pin, "active": "high", "action": action}
                for action, (pin, drive) in drives.items()
                if drive
            ],
            "sim": {"plant": case.plant, "parameters": case.parameters, "noise_c": case.noise_c},
        }
    )
    return Varied(kind, rig, replace(case, step_c=rig.step_c("main")))


def with_mass(rig: Rig, case: Case, factor: float) -> tuple[Rig, Case]:
    name = MASSES.get(case.plant, "block_j_per_k")
    parameters = case.parameters | {name: factor * case.parameters.get(name, 1.0)}
    if "max_step_s" in parameters:
        parameters["max_step_s"] *= min(factor, 1)
    rig = structs.replace(rig, sim=structs.replace(rig.sim, parameters=parameters))
    return rig, replace(case, hold_s=case.hold_s * max(factor, 1) ** 0.5)


def held(scenario: Scenario, case: Case, setpoint_c: float, law: str | None) -> Trace:
    """A row for each of the case's samples, which the tick may be shorter than."""
    scenario.command(Command(mode="on", setpoint_c=setpoint_c, law=law))
    moments = np.array([(m.time_s, m.true_c, m.drive) for m in scenario.play(case.hold_s)])
    if fault := scenario.service.state.fault:
        raise InputError(f"{law or 'The default law'}: {fault.what}")
    times_s = moments[0, 0] + np.arange(0, case.hold_s, case.sample_s)
    true_c, drives = (np.interp(times_s, moments[:, 0], each)[:, None] for each in moments.T[1:])
    return Trace(true_c, true_c, drives, drives)


def served(
    rig: Rig, case: Case, bundle: Path | None, law: str | None = None
) -> tuple[Figures, str]:
    """With the law that ended in charge."""
    with scenario_of(rig, bundle, case.sample_s) as scenario:
        traces = [held(scenario, case, setpoint_c, law) for setpoint_c in case.setpoints_c]
        scenario.world.plant.load_w = case.load_w
        traces.append(held(scenario, case, case.setpoints_c[-1], law))
        return figures_of(case, traces), scenario.service.law_in_charge


def figures_of(case: Case, traces: list[Trace]) -> Figures:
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
@click.option("--bundles", type=Path, default="comparison/laws", help="Keeps them for later.")
@click.option("--pid", is_flag=True, help="Also the best PID, which takes a minute for each rig.")
@click.option("--masses", is_flag=True, help="Also at a third and at three times the mass.")
def main(first: int, count: int, bundles: Path, pid: bool, masses: bool) -> None:
    ratios, in_charge = defaultdict(list), defaultdict(list)
    for seed in range(first, first + count):
        kind, rig, case = drawn(seed)
        try:
            bundle = commission(str(seed), bundles, rig, case.sample_s)
            ours, law = served(rig, case, bundle)
            in_charge[1].append(law)
            rivals = {ADAPTIVE: served(rig, case, None, ADAPTIVE)[0]}
            if seed % 2 == 0:
                rivals["linear-mpc"] = served(rig, case, bundle, "linear-mpc")[0]
            if seed % 2 == 0 and pid:
                best = pid_for(case, best_pid(case, relay_test(case)[0]))
                rivals["best PID"] = figures_of(case, run_case(case, best, seed))
            for name, theirs in rivals.items():
                group = "varied" if seed % 2 else "nonlinear"
                ratios[f"{group}, over {name}"].append(np.divide(ours, theirs))
            for factor in (1 / 3, 3) if masses else ():
                in_charge[factor].append(served(*with_mass(rig, case, factor), bundle)[1])
        except InputError as refusal:
            print(f"Seed {seed}, {kind}: {refusal}")
    echo_table({name: row(each) for name, each in ratios.items()})
    for factor, laws in in_charge.items():
        print(
            f"At {factor:.2g} times the mass, the MPC ended in charge of {laws.count('mpc')} rigs."
        )


if __name__ == "__main__":
    main()
