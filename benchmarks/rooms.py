"""A house of several rooms that was never commissioned, through the whole service.

It learns under the adaptive law until it has a model. The days after that are set beside two on/off
thermostats on the same schedule. Costs are of the heat that the rooms really took.
"""

import copy
import statistics
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import click
import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.memory import Peaks
from benchmarks.rigs import tables_of
from edge.cli.report import echo_table
from edge.config.rig_file import parse_rig
from edge.durations import DAY_S, HOUR_S
from edge.messages import Command
from edge.storage.paths import RigPaths
from firmware_sim.compare.scheduled import LAWS
from firmware_sim.plants import Plant, Radiators
from firmware_sim.scenario import Scenario, open_scenario

TICK_S = 60.0
MONDAY_UNIX_S = 1_704_672_000
RATES = {"22:00": ("06:00", 0.16), "07:00": ("09:00", 0.34), "16:00": ("20:00", 0.42)}
"""Electricity's, beside 0.25 at other times. Gas has the example's one price."""


def house(rooms: int, heat: str, seed: int) -> dict[str, Any]:
    """The example, with its three rooms repeated, and with valves or with plug-in heaters."""
    tables = tables_of("radiators") | {"timezone": "UTC", "mqtt": {"host": "localhost"}}
    plant = {"rooms": rooms, "seed": seed, "house_seed": seed, "electric": heat == "electric"}
    tables["sim"] |= {"parameters": plant, "seed": seed}
    (boiler, *valves), (*sensors, outdoors) = tables["outputs"], tables["sensors"]
    zones, (always, *periods) = tables["zones"], tables["schedules"]
    tables |= {"zones": [], "sensors": [outdoors], "outputs": [], "schedules": [always]}
    for room in range(rooms):
        zone, name = zones[room % 3], f"room{room}"
        own = {"name": name, "zone": name}
        output = valves[room % 3] | own | {"topic": f"valve{room}"}
        if heat == "electric":
            output = own | {"kind": "plug", "format": "shelly", "topic": f"plug{room}"}
            output["expiry_s"] = 180
        tables["zones"].append(zone | {"name": name})
        tables["sensors"].append(sensors[room % 3] | own | {"topic": name})
        tables["outputs"].append(output | {"watts": Radiators(**plant).rating_w(room)})
        tables["schedules"] += [p | {"zone": name} for p in periods if p["zone"] == zone["name"]]
    if heat == "electric":
        rates = [
            {"from": start, "to": end, "price": price} for start, (end, price) in RATES.items()
        ]
        tables["tariff"] |= {"price": 0.25, "periods": rates}
    else:
        tables["outputs"].append(boiler | {"serves": [zone["name"] for zone in tables["zones"]]})
    return tables


class Days(NamedTuple):
    cost: float
    cold_k_h: float
    """Of each room, in the mean."""
    starts: int
    moves: float
    """Of each valve, in a day."""
    billed: float
    """The service's own figure for the cost, from the stated watts."""
    steps_ms: list[float]
    """The CPU time of the ticks in each of the law's periods."""


def live(scenario: Scenario, days: float) -> Days:
    world, service, plant = scenario.world, scenario.service, scenario.world.plant
    assert isinstance(plant, Radiators)

    def counts() -> np.ndarray:
        moves = [head.moves for heads in world.heads.values() for head in heads] or [0]
        totals = service.accounts.totals
        return np.array(
            [sum(t.starts for t in totals), np.mean(moves), sum(t.cost or 0 for t in totals)]
        )

    before, cost, cold_k_h, ticks_s = counts(), 0.0, 0.0, []
    fixed_w = sum(output.power_w(1) or 0 for output in world.rig.outputs if output.is_source)
    for _ in range(round(days * DAY_S / TICK_S)):
        began_s, taken_j = time.thread_time(), plant.taken_j
        service.tick()
        ticks_s.append(time.thread_time() - began_s)
        cold_k_h += (
            np.mean([max(m.low_c - m.true_c, 0) for m in scenario.moments()]) * TICK_S / HOUR_S
        )
        scenario.running.pass_time(TICK_S)
        used_j = plant.taken_j - taken_j + fixed_w * TICK_S * any(world.drives())
        cost += (service.forecasts.price or 0) * used_j / 3.6e6
    assert not service.state.fault, service.state.fault
    starts, moves, billed = counts() - before
    steps_ms = 1000 * np.reshape(ticks_s, (-1, round(300 / TICK_S))).sum(axis=1)
    return Days(cost, float(cold_k_h), int(starts), moves / days, billed, steps_ms.tolist())


@contextmanager
def switched_on(tables: dict[str, Any], unix_s: float) -> Iterator[Scenario]:
    with tempfile.TemporaryDirectory() as folder:
        paths = RigPaths(Path(folder, "rig.toml"), simulated=True)
        with open_scenario(parse_rig(tables), paths, TICK_S, unix_s) as scenario:
            scenario.command(Command(mode="on"))
            yield scenario


def rival(tables: dict[str, Any], law: str, plant: Plant, unix_s: float, days: float) -> Days:
    """A thermostat that takes the house over as it stood at that time."""
    with switched_on(tables | {"control": {"law": LAWS[law], "adapt": False}}, unix_s) as scenario:
        for masses in "temperatures_c", "probes_c", "walls_c", "radiators_c":
            getattr(scenario.world.plant, masses)[:] = getattr(plant, masses)
        return live(scenario, days)


@click.command(help=__doc__)
@click.argument("heat", type=click.Choice(["boiler", "electric"]))
@click.option("--rooms", default=3)
@click.option("--days", default=4.0, help="After it has a model.")
@click.option("--seed", default=11, help="Of the house and its weather. 0 and 1 were developed on.")
@click.option("--alone", is_flag=True, help="Run no thermostats.")
@threadpool_limits.wrap(limits=1)
def main(heat: str, rooms: int, days: float, seed: int, alone: bool) -> None:
    tables = house(rooms, heat, seed)
    with Peaks().of_this_family() as peaks, switched_on(tables, MONDAY_UNIX_S) as scenario:
        service = scenario.service
        while service.law_in_charge != "mpc":
            live(scenario, 300 / DAY_S)
            assert scenario.world.time_s < 7 * DAY_S, "It has no model after a week."
        plant, unix_s = copy.deepcopy(scenario.world.plant), service.wall()
        before = service.bills.report("month")
        ours, bill = live(scenario, days), service.bills.report("month")
        assert before and bill and bill.thermostat and bill.doubt
        estimate = bill.thermostat - before.used
    rivals = () if alone else ("on/off, plain", "on/off, optimal start")
    results = {"thermedge": ours} | {
        name: rival(tables, name, plant, unix_s, days) for name in rivals
    }
    echo_table(
        {
            name: {
                "cost": f"{each.cost:.2f}",
                "as billed": f"{each.billed:.2f}",
                "too cold, K·h a room": f"{each.cold_k_h:.2f}",
                "starts": str(each.starts),
                "moves of a valve a day": f"{each.moves:.0f}",
            }
            for name, each in results.items()
        }
    )
    print(f"It had a model after {(unix_s - MONDAY_UNIX_S) / HOUR_S:.1f} h.")
    print(f"It puts the plain thermostat's bill at {estimate:.2f} ± {bill.doubt:.2f}.")
    print(
        f"A period of 300 s took {statistics.mean(ours.steps_ms):.1f} ms of CPU, and at most "
        f"{max(ours.steps_ms):.0f}. With the simulator and the fit, it took "
        f"{peaks.total:.0f} MiB."
    )


if __name__ == "__main__":
    main()
