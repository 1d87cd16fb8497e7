"""Draw a rig and a day in its life. The ranges are those of real use, and none is the guards'."""

import math
import random
from pathlib import Path
from typing import NamedTuple

import msgspec

from benchmarks.guards.plant import Body, Drawn, Mishap, Weather
from edge.model.peltier import Module


class Kind(msgspec.Struct, frozen=True):
    body: Body
    limits_c: tuple[float, float]
    setpoints_c: tuple[float, float]
    respond_s: float
    tick_s: float
    job_s: float
    """With the lightest load."""
    loads: float
    """The heaviest, over the lightest."""
    sensor: str
    noise_c: float
    output: str = "ssr"
    outdoors: bool = False
    refilled: bool = False


KINDS = msgspec.toml.decode(
    Path(__file__).with_name("kinds.toml").read_bytes(), type=dict[str, Kind]
)
FAULTS = "loose", "loose", "loose", "loose", "frozen", "dead", "stuck"
STEPS_C = {"ds18b20": 1 / 16, "max31865": 0.034, "max31856": 1 / 128, "tmp117": 1 / 128}
STEPS_C |= {"ntc": 0.004, "sht4x": 0.01, "mqtt": 0.1}


class Job(NamedTuple):
    """From `at_s` on. No setpoints is off."""

    at_s: float
    setpoints_c: list[float] | None
    masses: list[float] | None = None
    refill_c: float | None = None
    restart: bool = False
    """The service is started again first."""


class Day(NamedTuple):
    name: str
    seed: int
    kind: Kind
    tables: dict
    """Of the rig file."""
    jobs: list[Job]
    duration_s: float
    start_c: float
    weather: Weather
    mishaps: list[Mishap]
    fault: Mishap | None

    @property
    def stated(self) -> bool:
        return "fastest_c_per_min" in self.tables["zones"][0]

    def plant(self) -> Drawn:
        body = self.kind.body
        return Drawn(
            body=body,
            weather=self.weather,
            mishaps=self.mishaps,
            seed=self.seed,
            masses=self.jobs[0].masses,
            start_c=self.start_c,
            max_step_s=self.kind.tick_s,
        )


def draw(seed: int, faulty: bool) -> Day:
    chance = random.Random(f"{seed} {faulty}")
    name = [*KINDS][seed % len(KINDS)]
    kind = _varied(KINDS[name], chance)
    body, zones = kind.body, 2 if kind.body.cross_w else 1
    air_c = chance.uniform(-10, 18) if kind.outdoors else chance.uniform(8, 32)
    weather = Weather(
        air_c,
        chance.uniform(0, 6 if kind.outdoors else 2),
        chance.uniform(0, 2 * math.pi),
        _spread(chance, 0.05, 0.4),
        chance.uniform(0, 0.95),
    )
    low_c, high_c = kind.setpoints_c
    top_c = kind.limits_c[1] - max(0.03 * (kind.limits_c[1] - kind.limits_c[0]), 0.5) - 0.1

    def setpoints_c() -> list[float]:
        at_the_top = chance.random() < 0.1 and not kind.outdoors
        first_c = top_c if at_the_top else chance.uniform(low_c, high_c)
        return [first_c, chance.choice([first_c, chance.uniform(low_c, high_c)])][:zones]

    def masses() -> list[float]:
        return [kind.loads ** chance.random() for _ in range(zones)]

    def job_s(loads: list[float]) -> float:
        return kind.job_s * (0.75 + max(loads) / 4) * chance.uniform(0.7, 1.3)

    def tap_c() -> float:
        return min(chance.choice([12, 18, 50]) + chance.uniform(-4, 4), high_c)

    jobs = [Job(0.0, setpoints_c(), loads := masses())]
    time_s = job_s(loads)
    if chance.random() < 0.5:  # another job, after a rest and perhaps a restart
        jobs.append(Job(time_s, None))
        time_s += kind.job_s * _spread(chance, 0.02, 0.1 if kind.outdoors else 1)
        loads = loads if kind.outdoors else masses()
        refill_c = tap_c() if kind.refilled and chance.random() < 0.7 else None
        jobs.append(Job(time_s, setpoints_c(), loads, refill_c, chance.random() < 0.4))
        time_s += job_s(loads)
    else:  # new setpoints, as of a program or a schedule
        for _ in range(changes := chance.choice([1, 1, 3])):
            jobs.append(Job(time_s, setpoints_c()))
            time_s += job_s(loads) / changes
    warm_c = jobs[0].setpoints_c[0] - chance.uniform(0, 8)
    start_c = chance.choice([air_c, air_c, air_c - chance.uniform(0, 15), warm_c])
    start_c = chance.uniform(10, 21) if kind.outdoors else tap_c() if kind.refilled else start_c
    start_c = min(max(start_c, kind.limits_c[0] + 2), top_c)

    def mishap(what: str, shortest: float, longest: float, value: float) -> Mishap:
        for_s = kind.respond_s * _spread(chance, shortest, longest)
        return Mishap(what, chance.uniform(0, time_s), for_s, value)

    watts = full_w(body)
    holding_w = min(body.loss_w * (high_c - 20), watts) if not body.module else watts / 4
    mishaps = [
        mishap("door", 0.3, 0.7 if kind.outdoors else 5, chance.uniform(1.5, 5)),
        mishap("load", 0.2, 2, -watts * chance.uniform(0.1, 0.5 if body.module else 1.1)),
        mishap("load", 0.5, 8, chance.uniform(0.1, 0.6) * (watts if kind.outdoors else holding_w)),
    ]
    mishaps = [each for each in mishaps if chance.random() < 0.4]
    fault = None
    if faulty:
        at_s = chance.choice([0.0, jobs[-1].at_s, *[chance.uniform(0, 0.7 * time_s)] * 4])
        lag_s = chance.choice([*[_spread(chance, 8, 120)] * 5, _spread(chance, 120, 350)])
        fault = Mishap(chance.choice(FAULTS), at_s, value=lag_s)
        sun = mishap("sun", 1, 20, chance.uniform(2, 10))
        mishaps += [fault, sun] if chance.random() < 0.25 else [fault]
        time_s += 0.5 * kind.job_s
    if chance.random() < 0.2:  # a bad contact
        first_s, every_s = chance.uniform(0, time_s / 2), kind.respond_s * chance.uniform(1, 3)
        for_s = 5 * kind.tick_s + 3
        mishaps += [Mishap("dropout", first_s + n * every_s, for_s) for n in range(12)]
    rate = 60 * watts / body.lightest_j * chance.uniform(1, 1.5)
    stated = {"fastest_c_per_min": rate} if chance.random() < 0.75 else {}
    tables = _tables(kind, zones, stated, seed)
    return Day(name, seed, kind, tables, jobs, time_s, start_c, weather, mishaps, fault)


def _spread(chance: random.Random, least: float, most: float) -> float:
    return least * (most / least) ** chance.random()


def _varied(kind: Kind, chance: random.Random) -> Kind:
    spreads = {"power_w": 1.25, "element_s": 1.6, "lightest_j": 1.3, "loss_w": 1.4, "probe_s": 1.6}
    changes = {
        key: getattr(kind.body, key) * _spread(chance, 1 / by, by) for key, by in spreads.items()
    }
    return msgspec.structs.replace(
        kind,
        body=Body(**vars(kind.body) | changes),
        respond_s=round(kind.respond_s * _spread(chance, 0.75, 1.5)),
        noise_c=kind.noise_c * _spread(chance, 0.4, 2.5),
    )


def full_w(body: Body) -> float:
    """The most heat that the drive moves, either way."""
    if not body.module:
        return max(body.power_w, body.cooling_w)
    module = Module.from_datasheet(*body.module[:3])
    drive = min(0.7 * body.module[0] * module.resistance_ohm / body.module[3], 1)
    return module.heat_w(drive, body.module[3], 25, 25, True)[0]


def _tables(kind: Kind, count: int, stated: dict, seed: int) -> dict:
    zones, sensors = [], []
    outputs = [{"name": "cut", "kind": "enable", "pin": 26, "active": "high"}]
    for n in range(count):
        zone, (min_c, max_c) = f"zone{n}", kind.limits_c
        zones.append({"name": zone, "min_c": min_c, "max_c": max_c, "respond_s": kind.respond_s})
        zones[-1] |= stated | {"allow_condensation": True}
        sensors.append({"name": f"probe{n}", "zone": zone} | _sensor(kind.sensor, kind.tick_s, n))
        output = {"name": zone, "zone": zone, "active": "high"}
        if kind.output == "bridge":
            tec = dict(
                zip(("imax_a", "vmax_v", "dtmax_k", "supply_v"), kind.body.module, strict=True)
            )
            pins = {"kind": "dual-bridge", "heat_pin": 18, "cool_pin": 19, "changeover_s": 0.01}
            outputs.append(output | pins | {"tec": tec | {"filtered": True}})
            sink = {"name": "sink", "zone": zone, "role": "sink", "max_c": 80}
            sensors.append(sink | _sensor("ds18b20", 1, 5))
            continue
        slow = {"window_s": kind.respond_s / 4, "min_on_s": kind.respond_s / 40}
        slow |= {"kind": "relay", "min_off_s": kind.respond_s / 40}
        switch = {"kind": kind.output} if kind.output in ("ssr", "pwm") else slow
        outputs.append(output | switch | {"pin": 17 + 10 * n})
        if kind.output == "fridge":
            outputs.append(output | {"name": "fridge", "kind": "compressor", "pin": 27})
    sim = {"plant": "two-heaters" if count > 1 else "heater", "noise_c": kind.noise_c, "seed": seed}
    tables = {"name": "rig", "zones": zones, "sensors": sensors, "outputs": outputs, "sim": sim}
    if kind.sensor == "mqtt":
        tables["mqtt"], sim["radio"] = {}, {"interval_s": 300, "loss": 0.05}
    return tables


def _sensor(kind: str, tick_s: float, n: int) -> dict:
    if kind == "mqtt":
        return {"kind": kind, "topic": f"node{n}", "stale_s": 3600}
    place = {"id": f"28-00000000000{n + 1}"} if kind == "ds18b20" else {}
    return {"kind": kind, "period_s": tick_s, "stale_s": max(4 * tick_s, 2)} | place
