"""`controller.step` as shipped, against acados, do-mpc and IPOPT, on the simulated hotplate.

benchmarks/acados_rival.py says what acados needs.
"""

import pkgutil
import random
import tempfile
import time

import click
import numpy as np
from msgspec import structs
from threadpoolctl import threadpool_limits

from edge import load_controller
from edge.api import Controller
from edge.arrays import Floats
from edge.cli.report import echo_table
from edge.control.actuator import effort_at
from edge.learn.fit import NETWORK_FILE
from edge.learn.network import Network
from edge.model.bundle import Bundle, load_bundle, shipped
from firmware_sim.plants import Heater

SETPOINTS_C, HOLD = (50, 52, 80, 70, 88), 150
LIMITS_C = {"min_c": 0, "max_c": 90}
RIVALS = {
    "acados": "benchmarks.acados_rival:Acados",
    "acados-hpipm": "benchmarks.acados_rival:AcadosHpipm",
    "do-mpc": "benchmarks.rivals:DoMpc",
    "ipopt": "benchmarks.rivals:Ipopt",
}


def closed_loop(controller: Controller, bundle: Bundle) -> tuple[Floats, list[float]]:
    """The MPC's own cost by the probe's true temperature, and each step's time.

    The cost is summed over the run, and over the second half of each hold, where the load steps.
    """
    dynamics, plant, noise = bundle.manifest.model, Heater(), random.Random(1)
    cost, effort, times_s = np.zeros(2), 0.0, []
    for step, setpoint_c in enumerate(np.repeat(SETPOINTS_C, HOLD).tolist()):
        plant.load_w = -4 * (step % HOLD > 110)
        before_c = plant.probes_c[0]
        reading_c = round(16 * noise.gauss(before_c, 0.01)) / 16
        began_s = time.perf_counter()
        drive = controller.step(reading_c, setpoint_c)
        times_s.append(time.perf_counter() - began_s)
        plant.advance(controller.period_s, [drive])
        controlled_c = plant.probes_c[0] + dynamics.tuning.lead * (plant.probes_c[0] - before_c)
        last, effort = effort, effort_at(dynamics.curves[0], drive)
        misses_c = controlled_c - setpoint_c, dynamics.tuning.move_weight_c * (effort - last)
        cost[: 1 + (step % HOLD >= HOLD / 2)] += np.square(misses_c).sum()
    return cost, times_s


def with_horizon(horizon: int) -> Bundle:
    bundle = load_bundle(shipped("heater"))
    model = bundle.manifest.model
    assert model.hidden_units, "the network must be active"
    model = structs.replace(model, tuning=structs.replace(model.tuning, horizon=horizon))
    return Bundle(structs.replace(bundle.manifest, model=model), bundle.files)


def rival_of(kind: type, ours: Controller, bundle: Bundle):
    mpc, dynamics = ours.law.primary, bundle.manifest.model
    network = Network.from_bytes(bundle.files[NETWORK_FILE], dynamics)
    return kind(mpc.zones, mpc.model, dynamics.tuning, network)


@click.command(help=__doc__)
@click.argument("horizons", nargs=-1, type=int)
@click.option("--rival", "names", multiple=True, type=click.Choice(list(RIVALS)), help="Or all.")
@threadpool_limits.wrap(limits=1)
def main(horizons: tuple[int, ...], names: tuple[str, ...]) -> None:
    for horizon in horizons or (10, 30, 60, 120):
        with tempfile.TemporaryDirectory() as folder:
            (bundle := with_horizon(horizon)).save(folder)
            controllers = [load_controller(folder, **LIMITS_C) for _ in names or RIVALS]
        rows = {}
        for name, ours in zip(names or RIVALS, controllers, strict=True):
            rival = rival_of(pkgutil.resolve_name(RIVALS[name]), ours, bundle)
            cost, times_s = closed_loop(ours, bundle)  # just before each rival, for a fair ratio
            their_cost = closed_loop(Controller(rival, ["main"]), bundle)[0]
            own_us, their_us = 1e6 * np.quantile([times_s, rival.times_s], [0.5, 0.99], axis=1).T
            rows[name] = {
                "median, p99 µs": f"{their_us[0]:.0f}, {their_us[1]:.0f}",
                "ours": f"{own_us[0]:.0f}, {own_us[1]:.0f}",
                "median ratio": f"{their_us[0] / own_us[0]:.1f}",
                "p99 ratio": f"{their_us[1] / own_us[1]:.1f}",
                "our cost": f"{cost[0] / their_cost[0] - 1:+.2%}",
                "in the holds": f"{cost[1] / their_cost[1] - 1:+.2%}",
            }
        print(f"Horizon {horizon}")
        echo_table(rows)


if __name__ == "__main__":
    main()
