"""Seeded campaigns through the service: random faults, and healthy runs that must not trip.

FOLDER holds further rig files, to run beside the templates and the examples.
"""

import copy
import logging
import math
import random
import tempfile
from collections import Counter, defaultdict
from concurrent.futures import Future
from pathlib import Path
from typing import NamedTuple

import click
import msgspec
from joblib import Parallel, delayed

from benchmarks.conditions import PROBE_FAULTS, SLOW_S, Day, draw_day, impose
from benchmarks.rigs import EXAMPLES, commission, scenario_of, tables_of
from benchmarks.verify_heater import VerifyHeater
from edge.cli.init import KINDS
from edge.config.rig import Rig
from edge.config.rig_file import parse_rig
from edge.errors import InputError
from edge.messages import Command
from edge.model.bundle import load_bundle
from edge.service.commands import commission as start_commissioning
from firmware_sim.scenario import Scenario

HEATERS = "heater", "hotplate", "espresso"
COSTLY = {"plug-room"}
"""Its simulated link takes ten times as long as another rig, so it runs only with --rig."""
ROOM_MAX_C = 40
ALLOWED_C, ALLOWED_IN_A_ROOM_C = 5.0, 1.0
LIMIT_CODES = "too-hot", "too-cold", "sink-too-hot"


class Run(NamedTuple):
    rig: str
    seed: int
    state: str
    """"learned", "pid" on gains alone, "adaptive" on nothing, or "commissioning"."""
    kind: str
    room: bool
    past_c: float
    """How far the truth went past a limit, beyond where it would have gone with the drive cut."""
    tested: float
    """The share of the time for which a guard changed the drive."""
    code: str | None
    day: Day


def prepared(name: str) -> tuple[dict, float]:
    """The rig with an enable line, and a tick that keeps long runs affordable.

    It has no schedule, which would take it back from the drawn setpoints to mild ones.
    """
    tables = tables_of(name) | {"schedules": []}
    if not any(output["kind"] == "enable" for output in tables["outputs"]):
        tables["outputs"].append({"name": "cut", "kind": "enable", "pin": 26, "active": "high"})
    respond_s = tables["zones"][0]["respond_s"]
    tick_s = 30.0 if respond_s > SLOW_S else 4.0 if respond_s > 100 else parse_rig(tables).tick_s
    for sensor in tables["sensors"]:
        if tick_s > 1 and sensor["kind"] != "mqtt":
            sensor |= {"period_s": tick_s, "stale_s": 4 * tick_s}
    return tables, tick_s


def run(
    name: str, bundle: Path, seed: int, faulty: bool, rival: bool = False, adapt: bool = False
) -> Run:
    logging.disable(logging.ERROR)
    chance = random.Random(f"{seed} {faulty}")
    tables, tick_s = prepared(name)
    usual, entries = parse_rig(tables), load_bundle(bundle).manifest.zones
    zone, response = usual.zones[0], entries[0].response
    holding = (zone.max_c - zone.min_c) / response.gain_c if response else 1.0
    heat_up_s = min(holding * response.time_constant_s if response else 0, 2500 * tick_s)
    day = draw_day(usual, heat_up_s, min(holding, 1.0), chance, faulty)
    state = chance.choice(["learned"] * 5 + ["pid", "adaptive"] * 2 + ["commissioning"])
    state = "commissioning" if usual.symbolic and state != "learned" else state
    if state == "adaptive" and usual.sample_s(zone.name) < tick_s:
        state = "pid"  # with only wireless sensors that law runs each second, which is too costly
    for table, entry in zip(tables["zones"], entries, strict=True):
        table |= {"pid": msgspec.to_builtins(entry.pid)} if state == "pid" else {}
    sim = tables["sim"]
    sim |= {"seed": seed, "bundle": None, "noise_c": day.noise * sim.get("noise_c", 0)}
    sim["faults"] = [*day.events, *filter(None, [day.fault])]
    sim["parameters"] = sim.get("parameters", {}) | {
        "ambient_c": day.ambient_at(0),
        "start_c": day.start_c,
    }
    tables["control"] = {"adapt": adapt, "pid_period_s": tick_s, "commission_within_s": 1e9}
    rig = parse_rig(tables)
    with scenario_of(rig, bundle if state == "learned" else None, tick_s) as scenario:
        impose(day, scenario.world.plant)
        if rival:
            scenario.service.guards = VerifyHeater(rig)
        past_c, tested = play(scenario, day, state == "commissioning")
        fault = scenario.service.state.fault
    kind = day.fault["kind"] if day.fault else "healthy"
    room = zone.max_c <= ROOM_MAX_C and zone.respond_s > SLOW_S
    return Run(Path(name).stem, seed, state, kind, room, past_c, tested, fault and fault.code, day)


def play(scenario: Scenario, day: Day, commissioning: bool) -> tuple[float, float]:
    """A twin of the plant has its drive cut: at a probe's fault, or as a probe reaches a limit.

    What the twin passes a limit by is the rig's coast or a load's doing, which no guard can undo.
    """
    service, world = scenario.service, scenario.world
    plant, changes, end_s = world.plant, day.setpoints_c[:], day.duration_s
    cut_s = day.fault["at_s"] if day.fault and day.fault["kind"] in PROBE_FAULTS else math.inf
    twin, past_c, unavoidable_c, tested_s = None, -math.inf, 0.0, 0.0
    outside_c = _outside(world.rig)
    if commissioning:
        service.models.fit = lambda since_unix_s: Future()  # it runs with the outputs off
        start_commissioning(service)
    while world.time_s < end_s:
        if changes and world.time_s >= changes[0][0] and not commissioning:
            _aim(scenario, changes.pop(0)[1])
        if service.commissioning and service.commissioning.fitting:
            break
        service.tick()
        tick_s = service.periods_s[0]
        tested_s += tick_s * (service.guards.intervening and service.machine.mode != "off")
        if twin is None and (world.time_s + tick_s > cut_s or outside_c(plant.probes_c) > 0):
            twin = copy.deepcopy(plant)
        scenario.running.pass_time(tick_s)
        if twin:
            twin.load_w, twin.loss_factor = plant.load_w, plant.loss_factor
            twin.advance(tick_s, [0.0] * plant.zones)
            past_c = max(past_c, outside_c(plant.temperatures_c))
            unavoidable_c = max(unavoidable_c, outside_c(twin.temperatures_c))
        if service.machine.mode == "off":
            end_s = min(end_s, world.time_s + 3 * world.rig.zones[0].respond_s)
    return past_c - unavoidable_c, tested_s / world.time_s


def _aim(scenario: Scenario, setpoint_c: float) -> None:
    if not scenario.service.state.fault:
        try:
            scenario.command(Command(mode="on", setpoint_c=setpoint_c))
        except InputError:  # a symbolic law holds only some bands
            scenario.command(Command(mode="on", setpoint_c=50))


def _outside(rig: Rig):
    """How far past a limit, on the sides that an output can drive towards."""
    limits_c = [
        (table.min_c if zone.min_drive else -math.inf, table.max_c)
        for table, zone in zip(rig.zones, rig.law_zones(), strict=True)
    ]
    return lambda values_c: max(
        max(c - high_c, low_c - c) for c, (low_c, high_c) in zip(values_c, limits_c, strict=True)
    )


def report(title: str, runs: list[Run]) -> None:
    healthy = [each for each in runs if each.kind == "healthy"]
    trips = [each for each in healthy if each.code and each.code not in LIMIT_CODES]
    limits = [each for each in healthy if each.code in LIMIT_CODES]
    print(f"\n{title}\nHealthy: {len(healthy)} runs, {len(trips)} false trips.")
    print(f"  {len(limits)} more stopped as a reading passed its limit.")
    shares = sorted(each.tested for each in healthy)
    median, high = (shares[int(quantile * len(shares))] for quantile in (0.5, 0.95))
    print(f"  Drive cut back: {median:.1%} of the median run, {high:.1%} at the 95th percentile.")
    for each in trips:
        print("  false trip:", *each[:3], each.code)
    groups, codes = defaultdict(list), defaultdict(Counter)
    for each in runs:
        if each.kind != "healthy":
            cause = "probe" if each.kind in PROBE_FAULTS else "output"
            groups[cause, each.rig].append(each)
            codes[each.kind][each.code or "no trip"] += 1
    print("Faulty: runs, how many passed the allowance, and the worst past a limit in °C")
    for (cause, rig), group in sorted(groups.items()):
        over = [e for e in group if e.past_c > (ALLOWED_IN_A_ROOM_C if e.room else ALLOWED_C)]
        worst_c = max(0, *(each.past_c for each in group))
        print(f"  {cause:7}{rig:16}{len(group):5}{len(over):4}{worst_c:7.1f}")
        for each in over:
            start = " from the start" * (not each.day.fault["at_s"])
            print(f"      {each.seed} {each.state} {each.kind}{start}: {each.past_c:.1f}")
    for each in runs:
        if each.code == "law":
            print("  the law failed:", *each[:4])
    for kind, counts in codes.items():
        print(f"  {kind:10}{dict(counts)}")


def commissioned(name: str, folder: Path) -> Path:
    return commission(name, folder, *prepared(name))


@click.command(help=__doc__)
@click.argument("folder", required=False, type=click.Path(exists=True, path_type=Path))
@click.option("--runs", default=2000, help="In each campaign.")
@click.option("--first", default=0, help="The first seed.")
@click.option("--bundles", type=click.Path(path_type=Path), help="Keep the bundles here.")
@click.option("--rig", "only", multiple=True, help="Only this rig's share of the runs.")
@click.option("--rival/--no-rival", default=True, help="Repeat the heaters under verify_heater.")
@click.option("--adapt", is_flag=True, help="Learn in use, as by default. It takes far longer.")
def main(folder, runs, first, bundles, only, rival, adapt) -> None:
    further = sorted(folder.resolve().glob("*.toml")) if folder else []
    examples = {path.stem for path in EXAMPLES.glob("*.toml")} - {path.stem for path in further}
    examples -= COSTLY - {*only}
    names = [*KINDS, *sorted(examples), *map(str, further)]
    jobs = [(names[seed % len(names)], seed) for seed in range(first, first + runs)]
    jobs = [(name, seed) for name, seed in jobs if not only or Path(name).stem in only]
    used = list(dict(jobs))
    with tempfile.TemporaryDirectory() as scratch, Parallel(-1) as parallel:
        found = parallel(delayed(commissioned)(name, bundles or Path(scratch)) for name in used)
        places = dict(zip(used, found, strict=True))
        jobs = [(name, places[name], seed, bad) for name, seed in jobs for bad in (False, True)]
        ours = parallel(delayed(run)(*job, adapt=adapt) for job in jobs)
        report("All rigs", ours)
        if rival:  # it has no rule for commissioning, which has no target
            pairs = zip(jobs, ours, strict=True)
            pairs = [(j, r) for j, r in pairs if r.rig in HEATERS and r.state != "commissioning"]
            report("Heaters, under our guards", [each for _, each in pairs])
            theirs = parallel(delayed(run)(*job, rival=True) for job, _ in pairs)
            report("The same runs, under verify_heater", theirs)


if __name__ == "__main__":
    main()
