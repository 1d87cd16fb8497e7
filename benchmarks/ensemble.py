"""The gain searches and the ensemble, on the micro-TEC of deploy/examples/pcr.toml."""

import tempfile
import time
import timeit
from pathlib import Path

import click
import numpy as np
from matplotlib.figure import Figure
from scipy import optimize
from threadpoolctl import threadpool_limits

from benchmarks.rigs import scenario_of, tables_of
from edge.cli.report import echo_table
from edge.cli.tune import datasheet_problem
from edge.control.law import AMBIENT, Handover, Reading, Reference, Zone
from edge.control.pid import Pid
from edge.control.scheduled_pid import ScheduledPid
from edge.laws import build_law
from edge.learn.gains.objective import Objective
from edge.learn.gains.problem import TOLERANCES
from edge.learn.gains.repository import solve
from edge.learn.gains.searches import DEFAULT, METHODS, start_search
from edge.learn.gains.simulation import CORNERS, LIVELY, NOMINAL, simulate, with_start
from edge.learn.gains.tune import RINGING, SCENARIOS, tune
from edge.model.ensemble import gains_from_logs, tree_inputs
from edge.model.manifest import PidGains
from edge.service.rig_file import parse_rig
from edge.telemetry.messages import Command
from firmware_sim.bench import Bench, Case, join
from firmware_sim.compare.learn import excite, learn

RIG = parse_rig(tables_of("pcr"))
PROBLEM = datasheet_problem(RIG)
ZONE = Zone("main", PROBLEM.min_drive, PROBLEM.max_drive)
HELD_OUT = PROBLEM.scenarios(SCENARIOS, 0)[-375:]
PLANTS = np.vstack([NOMINAL, LIVELY])
CASE = Case(
    plant="tec",
    parameters=RIG.sim.parameters | {"ambient_c": 25},
    sample_s=PROBLEM.period_s,
    step_c=0.004,
    noise_c=0.003,
    min_drive=ZONE.min_drive,
    max_drive=ZONE.max_drive,
    min_c=5,
    max_c=105,
    respond_s=5,
    setpoints_c=(25, 40, 60, 95),
    hold_s=60,
)


def on_device(make_law, scenarios, plants):
    """Costs and swings with the device's own law objects in the loop."""
    rows = with_start(PROBLEM, scenarios).repeat(len(plants), axis=0)
    period_s = PROBLEM.period_s

    def start(starts_c, drives):
        laws, applied, clock = [make_law() for _ in rows], drives.tolist(), iter(range(1, 10**9))
        for law, row, start_c, drive in zip(laws, rows, starts_c.tolist(), applied, strict=True):
            law.take_over(0, [Handover(start_c, drive, start_c)])
            law.load = row[3]  # it has stood there long enough to know

        def control(readings_c, setpoints_c):
            time_s = next(clock) * period_s
            inputs = zip(laws, readings_c.tolist(), setpoints_c.tolist(), rows[:, 2], strict=True)
            for index, (law, value_c, aim_c, ambient_c) in enumerate(inputs):
                readings = [Reading("main", time_s, value_c), Reading(AMBIENT, time_s, ambient_c)]
                applied[index] = law.update(
                    time_s, readings, [applied[index]], [Reference(aim_c)]
                ).drives[0]
            return np.array(applied, np.float32)

        return control

    return simulate(PROBLEM, rows, np.tile(plants, (len(scenarios), 1)), start)


def searches(known) -> dict:
    """Each method's mean cost after each generation, on the held-out scenarios."""
    curves = {}
    for kind in "ga", "pso":
        plain = METHODS[kind]
        variants = {kind: plain, f"improved-{kind}": METHODS[f"improved-{kind}"]}
        for part in "surrogate", "adaptive", "neighbours":
            variants[f"{kind} + {part}"] = plain._replace(**{part: True})
        for name, method in variants.items():
            objective, began_s = Objective(PROBLEM, HELD_OUT), time.perf_counter()
            search, curves[name] = (
                start_search(objective, method, np.random.default_rng(0), known),
                [],
            )
            for _ in range(method.generations):
                search.advance()
                spent = objective.simulations / len(HELD_OUT), time.perf_counter() - began_s
                curves[name].append((search.best.costs.mean(), *spent))
    rows = {}
    for name, curve in curves.items():
        goal = curves["pso" if "pso" in name else "ga"][-1][0]
        level = next((point for point in curve if point[0] <= goal), None)
        rows[name] = {
            "final cost": f"{curve[-1][0]:.5f}",
            "simulations to the plain cost": f"{level[1]:.0f}" if level else "never",
            "seconds to it": f"{level[2]:.1f}" if level else "",
        }
    return rows


def plain_python_cost(place, row) -> float:
    """The same cost, as a first script would compute it: one loop, on floats."""
    gains = PidGains(*map(float, gains_from_logs(PROBLEM.to_logs(np.array(place)))))
    physics, dt_s, steps = (
        PROBLEM.physics,
        PROBLEM.period_s,
        round(PROBLEM.duration_s / PROBLEM.period_s),
    )
    total, load_at, bump = 0.0, round(0.6 * steps), 0.15 * PROBLEM.authority
    noises_c = np.random.default_rng(0).normal(0, PROBLEM.noise_c, steps).tolist()
    for strength, capacity, lag, sink_share in PLANTS.tolist():
        aim_c, block_c, ambient_c, load, drive, sink_c = row
        size_c, way = (
            max(abs(aim_c - block_c), 0.05 * np.ptp(PROBLEM.range_c)),
            1 if aim_c > block_c else -1,
        )
        probe_c = last_c = block_c
        integral = drive = drive / strength
        following, low, high = (
            float(-np.expm1(-dt_s / (physics.sensor_lag_s * lag))),
            ZONE.min_drive,
            ZONE.max_drive,
        )
        derivative, errors_c, over_c, travel = 0.0, [0.0, 0.0], 0.0, 0.0
        for step, noise_c in enumerate(noises_c):
            read_c = probe_c + noise_c
            derivative = (gains.filter_s * derivative + gains.kd * (read_c - last_c)) / (
                gains.filter_s + dt_s
            )
            prompt, last_c = gains.kp * (aim_c - read_c) - derivative, read_c
            moved = integral + gains.ki * dt_s * (aim_c - read_c)
            integral = min(
                max(moved, min(low - prompt, integral), low), max(high - prompt, integral), high
            )
            last, drive = drive, min(max(prompt + integral, low), high)
            heat, sink_rate = physics.flows(
                strength * drive, block_c, sink_c, ambient_c, sink_share
            )
            risen_c = (
                dt_s * (heat + load + bump * (step >= load_at)) / (physics.capacity * capacity)
            )
            probe_c += following * (block_c + risen_c / 2 - probe_c)
            block_c, sink_c, travel = (
                block_c + risen_c,
                sink_c + dt_s * sink_rate,
                travel + abs(drive - last),
            )
            errors_c[step >= load_at] += abs(block_c - aim_c)
            over_c = max(over_c, way * (block_c - aim_c)) if step < load_at else over_c
        total += (errors_c[0] / load_at + over_c) / size_c + 1.5 * travel / (steps * (high - low))
        total += errors_c[1] * physics.capacity / ((steps - load_at) * bump * PROBLEM.lag_s)
    return total / len(PLANTS)


def within(goal: float):
    return lambda intermediate_result: intermediate_result.fun <= 1.001 * goal


def against_scipy(known) -> None:
    """Differential evolution is stopped as soon as it is within 0.1 % of our cost."""
    began_s = time.perf_counter()
    ours = solve(PROBLEM, HELD_OUT, METHODS[DEFAULT], 0, known).costs
    ours_s, count = (time.perf_counter() - began_s) / len(HELD_OUT), 6
    began_s = time.perf_counter()
    theirs = [
        optimize.differential_evolution(
            plain_python_cost,
            [(0, 1)] * 3,
            (row,),
            popsize=5,
            tol=0.001,
            polish=False,
            seed=0,
            callback=within(goal),
        ).fun
        for row, goal in zip(with_start(PROBLEM, HELD_OUT)[:count].tolist(), ours, strict=False)
    ]
    ratio = (time.perf_counter() - began_s) / count / ours_s
    print(
        f"SciPy: {ratio:.0f} times as long, {np.mean(theirs) / ours[:count].mean():.4f} the cost."
    )


def min_max(known) -> None:
    random, scenarios = np.random.default_rng(1), HELD_OUT[:100]
    fresh = 1 + TOLERANCES * random.uniform(-1, 1, (40, 4))
    nominal = start_search(Objective(PROBLEM, scenarios, NOMINAL[None]), METHODS["pso"], random)
    for _ in range(30):
        nominal.advance()
    found = {
        name: solve(PROBLEM, scenarios, METHODS[name], 0, known) for name in (DEFAULT, "min-max")
    }
    for name, solved in ({"nominal": nominal.best} | found).items():
        costs = Objective(PROBLEM, scenarios).costs(PROBLEM.to_logs(solved.places)[:, None], fresh)
        print(f"{name}: mean worst cost on 40 fresh plants {costs.max(axis=-1).mean():.4f}")


def paper_tests(makers: dict, out: Path) -> None:
    """Four setpoints; then, at 60 °C, +1 W and -1 W; then the ambient from 25 to 35 °C."""
    figure, rows = Figure(figsize=(12, 9), layout="constrained"), {}
    axes = figure.subplots(3)
    for name, make in makers.items():
        bench, law = Bench(CASE), make()
        steps = join([bench.run(law, [c], CASE.hold_s) for c in CASE.setpoints_c])
        errors_c = [steps.true_c[:, 0] - np.repeat(CASE.setpoints_c, len(steps.true_c) // 4)]
        bench.run(law, [60], 100)
        for field, values in ("load_w", (1, 0)), ("ambient_c", np.linspace(25, 35, 50)):
            traces = []
            for value in values:
                setattr(bench.plant, field, value)
                traces.append(bench.run(law, [60], 200 / len(values)))
            errors_c.append(join(traces).true_c[:, 0] - 60)
        rows[name] = {}
        for each, test, error_c in zip(
            axes, ("setpoints", "load", "ambient"), errors_c, strict=True
        ):
            each.plot(CASE.sample_s * np.arange(len(error_c)), error_c, label=name, lw=0.9)
            each.set(
                title=test, ylabel="error, °C", ylim=(-1.5, 1.5) if test == "setpoints" else None
            )
            rows[name][f"{test}, mean mK"] = f"{1000 * np.abs(error_c).mean():.1f}"
    axes[0].legend(ncols=3)
    figure.savefig(out / "ensemble-tests.png")
    echo_table(rows)


def laser() -> None:
    tables, minutes = tables_of("laser"), np.arange(0, 3600, 10).tolist()
    drifts = {
        "ambient": lambda s: 22 + 3 * np.sin(s / 500),
        "supply": lambda s: 1 + 0.05 * np.sin(s / 150),
    }
    tables["sim"]["faults"] += [
        {"kind": k, "at_s": s, "for_s": 10, "value": float(f(s))}
        for k, f in drifts.items()
        for s in minutes
    ]
    with scenario_of(parse_rig(tables)) as scenario:
        scenario.command(Command(mode="on", setpoint_c=25))
        errors_c = np.array([m.true_c - 25 for m in scenario.play(3660) if m.time_s > 60])
    print(f"The laser holds {1000 * np.sqrt(np.mean(errors_c**2)):.1f} mK RMS for an hour.")


@click.command(help=__doc__)
@click.option("--out", type=click.Path(path_type=Path), default="comparison", help="For the plots.")
def main(out: Path) -> None:
    out.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        began_s = time.perf_counter()
        tuned = tune(PROBLEM, METHODS[DEFAULT], Path(scratch))
        print(f"The whole job took {time.perf_counter() - began_s:.0f} s.", tuned.figures)
    threadpool_limits(1)
    inputs, trees = tree_inputs(PROBLEM.physics, HELD_OUT), tuned.ensemble.trees
    gap = np.abs([trees.predict(row) for row in inputs] - tuned.stack.predict(inputs)).max()
    calls = lambda: tuned.stack.predict(inputs[:1]), lambda: tuned.ensemble.gains(HELD_OUT[0])
    theirs_s, ours_s = (min(timeit.repeat(call, number=20)) for call in calls)
    size = sum(map(len, tuned.ensemble.to_files().values())) / 1e6
    print(
        f"Lookup: {gap:.0e} off scikit-learn, {theirs_s / ours_s:.0f} times faster, {size:.1f} MB."
    )

    known = solve(PROBLEM, PROBLEM.scenarios(250, 0), METHODS[DEFAULT], 0, None)
    echo_table(table := searches(known))
    against_scipy(known)
    min_max(known)

    bundle = learn(CASE, excite(CASE).record)
    makers = {
        "ensemble": lambda: ScheduledPid(ZONE, tuned.ensemble),
        "best fixed PID": lambda: Pid(ZONE, tuned.fixed, PROBLEM.period_s),
        "mpc": lambda: build_law("mpc", CASE.zones(), bundle),
    }
    costs = {name: float(table[name]["final cost"]) for name in METHODS if name in table}
    for name, make in makers.items():
        if make().period_s == PROBLEM.period_s:
            costs[name] = on_device(make, HELD_OUT, PLANTS)[0].mean()
    echo_table({name: {"mean cost": f"{cost:.4f}"} for name, cost in costs.items()})
    swings = on_device(makers["ensemble"], HELD_OUT, CORNERS)[1]
    print(
        f"At the corners, {(swings > RINGING).sum()} of {len(swings)} scheduled loops still swing."
    )
    figure = Figure(layout="constrained")
    figure.subplots().barh(list(costs), list(costs.values()))
    figure.savefig(out / "ensemble-costs.png")
    paper_tests(makers, out)
    laser()


if __name__ == "__main__":
    main()
