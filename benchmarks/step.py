"""`controller.step` as shipped, against acados, do-mpc and IPOPT, on the simulated rigs.

Each template is commissioned first. With no HORIZONS, each bundle keeps its own.
benchmarks/acados_rival.py says what acados needs.
"""

import pkgutil
import random
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import click
import numpy as np
from msgspec import structs
from threadpoolctl import threadpool_limits

from benchmarks.rigs import commission
from edge import load_controller
from edge.api import Controller
from edge.arrays import Floats
from edge.cli.report import echo_table
from edge.control.actuator import effort_at
from edge.learn.network import NETWORK_FILE, Network
from edge.model.bundle import Bundle, load_bundle
from edge.model.manifest import Choices
from firmware_sim.plants import build_plant

HOLD, LOAD_FROM = 150, 110
"""In periods: each setpoint's time, and when within it the load comes."""
RIVALS = {
    "acados": "benchmarks.acados_rival:Acados",
    "acados-hpipm": "benchmarks.acados_rival:AcadosHpipm",
    "do-mpc": "benchmarks.rivals:DoMpc",
    "ipopt": "benchmarks.rivals:Ipopt",
}


class Trial(NamedTuple):
    setpoints_c: tuple[float, ...]
    max_c: float
    load_w: float
    step_c: float


TRIALS = {
    "heater": Trial((50, 52, 80, 70, 88), max_c=90, load_w=-4, step_c=1 / 16),
    "tec": Trial((18, 19, 35, 25, 39), max_c=40, load_w=-2, step_c=1 / 128),
    "room": Trial((19, 19.5, 22, 20, 23.5), max_c=24, load_w=-150, step_c=0.01),
}
"""By template. Each saturates the drive both ways, and ends near its limit."""


def closed_loop(
    controller: Controller, bundle: Bundle, kind: str, rounds: int
) -> Iterator[tuple[Floats, Floats]]:
    """For each hold: the MPC's own cost by the probe's true temperature, and the time, by step."""
    trial, dynamics = TRIALS[kind], bundle.manifest.model
    plant, noise, effort = build_plant(kind, {}), random.Random(1), 0.0
    for setpoint_c in trial.setpoints_c * rounds:
        costs, times_s = np.zeros((2, HOLD))
        for step in range(HOLD):
            plant.load_w = trial.load_w * (step > LOAD_FROM)
            before_c = plant.probes_c[0]
            reading_c = round(noise.gauss(before_c, 0.01) / trial.step_c) * trial.step_c
            began_s = time.perf_counter()
            drive = controller.step(reading_c, setpoint_c)
            times_s[step] = time.perf_counter() - began_s
            plant.advance(controller.period_s, [drive])
            controlled_c = plant.probes_c[0] + dynamics.tuning.lead * (plant.probes_c[0] - before_c)
            last, effort = effort, effort_at(dynamics.curves[0], drive)
            move_c = dynamics.tuning.move_weight_c * (effort - last)
            costs[step] = (controlled_c - setpoint_c) ** 2 + move_c**2
        yield costs, times_s


def with_horizon(bundle: Bundle, horizon: int | None) -> Bundle:
    model = bundle.manifest.model
    tuning = structs.replace(model.tuning, horizon=horizon or model.tuning.horizon)
    model = structs.replace(model, tuning=tuning)
    return Bundle(structs.replace(bundle.manifest, model=model), bundle.files)


def controller_of(bundle: Bundle, kind: str) -> Controller:
    with tempfile.TemporaryDirectory() as folder:
        bundle.save(folder)
        return load_controller(folder, min_c=0, max_c=TRIALS[kind].max_c)


def rival_of(rival: type, ours: Controller, bundle: Bundle):
    mpc, dynamics = ours.law.primary, bundle.manifest.model
    network = Network.from_bytes(bundle.files[NETWORK_FILE], dynamics)
    lag_s = bundle.manifest.zones[0].response.lag_s
    return rival(mpc.zones, mpc.model, dynamics.tuning, network, lag_s)


def race(name: str, bundle: Bundle, kind: str, rounds: int) -> dict[str, str]:
    """The two take turns, a hold each, so that a change in the machine's pace meets both."""
    ours = controller_of(bundle, kind)
    rival = rival_of(pkgutil.resolve_name(RIVALS[name]), ours, bundle)
    loops = [closed_loop(c, bundle, kind, rounds) for c in (ours, Controller(rival, rival.zones))]
    (costs, times_s), (their_costs, _) = np.moveaxis([*zip(*loops, strict=True)], 0, 2)
    both_us = 1e6 * np.array([times_s.ravel(), rival.times_s])
    own_us, their_us = np.array([both_us.mean(axis=1), np.quantile(both_us, 0.99, axis=1)]).T
    compiled_us = 1e6 * np.mean(rival.compiled_times_s or rival.times_s)
    settled = np.s_[:, HOLD // 2 :]
    return {
        "mean, p99 µs": f"{their_us[0]:.0f}, {their_us[1]:.0f}",
        "ours": f"{own_us[0]:.0f}, {own_us[1]:.0f}",
        "mean ratio": f"{their_us[0] / own_us[0]:.1f}",
        "less its wrapper": f"{compiled_us / own_us[0]:.1f}" if rival.compiled_times_s else "",
        "p99 ratio": f"{their_us[1] / own_us[1]:.1f}",
        "our cost": f"{costs.sum() / their_costs.sum() - 1:+.2%}",
        "in second halves": f"{costs[settled].sum() / their_costs[settled].sum() - 1:+.2%}",
    }


@click.command(help=__doc__)
@click.argument("horizons", nargs=-1, type=int)
@click.option("--rival", "names", multiple=True, type=click.Choice(list(RIVALS)), help="Or all.")
@click.option("--bundle", "kinds", multiple=True, type=click.Choice(list(TRIALS)), help="Or all.")
@click.option("--rounds", default=8, help="Of the five setpoints.")
@click.option("--hidden", default=10, help="The networks' size. The paper's is 10.")
@click.option("--bundles", type=Path, default="comparison/step", help="Keeps them for later.")
@threadpool_limits.wrap(limits=1)
def main(
    horizons: tuple[int, ...],
    names: tuple[str, ...],
    kinds: tuple[str, ...],
    rounds: int,
    hidden: int,
    bundles: Path,
) -> None:
    for kind in kinds or TRIALS:
        folder = commission(kind, bundles / str(hidden), choices=Choices(hidden=hidden))
        for horizon in horizons or (None,):
            bundle = with_horizon(load_bundle(folder), horizon)
            rows = {name: race(name, bundle, kind, rounds) for name in names or RIVALS}
            model = bundle.manifest.model
            print(f"{kind}: horizon {model.tuning.horizon}, {model.hidden_units} hidden units")
            echo_table(rows)


if __name__ == "__main__":
    main()
