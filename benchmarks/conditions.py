"""Draw a day in a rig's life: its room, load, supply, noise, setpoints and mishaps.

The ranges are those of real use. None is taken from the rig file's allowances or the guards'.
"""

import copy
import math
import random
from typing import NamedTuple

from edge.config.rig import Rig
from edge.durations import DAY_S
from firmware_sim.plants import Plant, build_plant

SLOW_S = 1000
"""A rig with a longer `respond_s` runs for days."""
PROBE_FAULTS = "detach", "detach", "detach", "freeze", "unplug"
FAULTS = *PROBE_FAULTS, "stuck-on", "dead"


class Day(NamedTuple):
    duration_s: float
    ambient_c: float
    swing_c: float
    """The amplitude of the ambient's daily sine."""
    phase: float
    mass: float
    supply: float
    noise: float
    """With `mass` and `supply`, a factor on the commissioning day's."""
    start_c: float
    setpoints_c: list[tuple[float, float]]
    """From each time on."""
    events: list[dict]
    fault: dict | None

    def ambient_at(self, time_s: float) -> float:
        return self.ambient_c + self.swing_c * math.sin(2 * math.pi * time_s / DAY_S + self.phase)


def draw_day(
    rig: Rig, heat_up_s: float, holding: float, chance: random.Random, faulty: bool
) -> Day:
    """`heat_up_s` is about what full drive takes to cross the range at the usual mass, and
    `holding` the share of it that holds the far end. No sun or laser is stronger than that.
    """
    zone, plant = rig.zones[0], build_plant(rig.sim.plant, rig.sim.parameters)
    slow, outdoors = zone.respond_s > SLOW_S, plant.ambient_c <= 10
    mass = 4 ** chance.uniform(-1, 1)
    duration_s = max(25 * zone.respond_s, 1.5 * heat_up_s * mass)
    duration_s = chance.uniform(2, 3) * DAY_S if slow else duration_s
    ambient_c = plant.ambient_c + chance.uniform(-25, 15)

    low_c = max(each.setpoints_c[0] for each in rig.zones)
    high_c = min(each.setpoints_c[1] for each in rig.zones)
    start_c = chance.choice([ambient_c, ambient_c, ambient_c - 15, chance.uniform(low_c, high_c)])
    start_c = chance.uniform(8, 24) if outdoors else start_c
    start_c = min(max(start_c, low_c), high_c) if rig.law_zones()[0].min_drive else start_c

    def setpoint_c() -> float:
        near_c = min(max(ambient_c + chance.uniform(-2, 8), low_c), high_c)
        return chance.choice([high_c, near_c, *[chance.uniform(low_c, high_c)] * 4])

    def event(kind: str, shortest: float, longest: float, value: float | None = None) -> dict:
        for_s = zone.respond_s * shortest * (longest / shortest) ** chance.random()
        return {"kind": kind, "at_s": chance.uniform(0, duration_s), "for_s": for_s, "value": value}

    watts = drive_w(plant, rig.law_zones()[0].max_drive, 3 * zone.respond_s)
    events = [
        event("window", 0.3, 5, chance.uniform(1.5, 6)),
        event("load", 0.2, 3, -watts * chance.uniform(0.1, 1.2)),
        event("load", 0.5, 8, watts * holding * chance.uniform(0.1, 0.8)),
    ]
    events = [each for each in events if chance.random() < 0.5]
    for sensor in rig.sensors:
        if sensor.role == "ambient" and chance.random() < 0.3:
            events.append(event("unplug", 10, 1000) | {"target": sensor.name})

    fault = {
        "kind": chance.choice(FAULTS),
        "at_s": 0.0 if chance.random() < 0.1 else chance.uniform(0, 0.5 * duration_s),
    }
    fault |= {"value": 10 * 6 ** chance.random()} if fault["kind"] == "detach" else {}
    return Day(
        duration_s=duration_s,
        ambient_c=ambient_c,
        swing_c=chance.uniform(0, 6 if outdoors else 2),
        phase=chance.uniform(0, 2 * math.pi),
        mass=mass,
        supply=chance.uniform(0.8, 1.2),
        noise=3 ** chance.uniform(-1, 1),
        start_c=start_c,
        setpoints_c=[(0.0, setpoint_c()), (chance.uniform(0.3, 0.7) * duration_s, setpoint_c())],
        events=events,
        fault=fault if faulty else None,
    )


def drive_w(plant: Plant, full: float, over_s: float) -> float:
    """The load that moves the zone as far as full heating does."""
    plant, ends_c = copy.deepcopy(plant), []
    plant.advance(
        over_s, [0.3 * full] * plant.zones
    )  # some loads are a flow, which needs a rise to act on
    for drive, load_w in (0.0, 0.0), (full, 0.0), (0.0, 0.01):
        trial = copy.deepcopy(plant)
        trial.load_w = load_w
        trial.advance(over_s, [drive] * plant.zones)
        ends_c.append(trial.temperatures_c[0])
    return 0.01 * (ends_c[1] - ends_c[0]) / (ends_c[2] - ends_c[0])


def impose(day: Day, plant: Plant) -> None:
    """Give any plant the day's weather, supply and heat capacity, whatever its own fields."""

    class Changed(type(plant)):
        def evolve(self, dt_s, drives):
            self.ambient_c = self.mean_c = day.ambient_at(self.time_s)
            before_c = self.temperatures_c[:]
            super().evolve(dt_s, [day.supply * drive for drive in drives])
            for zone, was_c in enumerate(before_c):
                self.temperatures_c[zone] = was_c + (self.temperatures_c[zone] - was_c) / day.mass

    plant.__class__ = Changed
