"""The physics of the campaign's rigs, with the day's weather, mishaps and failing probe."""

import math
import random
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from edge.durations import DAY_S
from edge.model.peltier import Module
from firmware_sim.plants import Plant


@dataclass(frozen=True, kw_only=True)
class Body:
    """Element → load → wall → air. Heats are shares of `power_w`; the rest is in J/K and W/K."""

    power_w: float
    element_s: float
    lightest_j: float
    loss_w: float
    probe_s: float
    delay_s: float = 0.0
    wall_j: float = 0.0
    wall_w: float = 0.0
    cooling_w: float = 0.0
    rangeability: float = 1.0
    """Of an equal-percentage valve."""
    supply_c: float | None = None
    """Of a coil's water, whose heat falls as the load nears it. `power_w` is at 20 °C."""
    module: tuple[float, float, float, float] | None = None
    """A Peltier's Imax, Vmax, dTmax and supply."""
    sink_j: float = 0.0
    sink_w: float = 0.0
    cross_w: float = 0.0
    """To a second zone of the same build, if there is one."""


class Mishap(NamedTuple):
    kind: str
    """The plant's: door, load. A probe's: loose, frozen, sun, dropout. An output's: dead, stuck."""
    at_s: float
    for_s: float = math.inf
    value: float = 0.0

    def during(self, time_s: float) -> bool:
        return self.at_s <= time_s < self.at_s + self.for_s


class Weather(NamedTuple):
    mean_c: float
    swing_c: float
    phase: float
    draught_c: float
    """The standard deviation of the air around a loose probe."""
    near: float
    """The share of the second zone's rise that a loose probe feels."""

    def air_c(self, time_s: float) -> float:
        return self.mean_c + self.swing_c * math.sin(2 * math.pi * time_s / DAY_S + self.phase)


@dataclass(kw_only=True)
class Drawn(Plant):
    body: Body
    weather: Weather
    mishaps: list[Mishap]
    seed: int
    masses: list[float] = field(default_factory=list)
    """Each zone's load, over the lightest."""

    def __post_init__(self) -> None:
        self.zones = 2 if self.body.cross_w else 1
        self.delay_s, self.sensor_lag_s = self.body.delay_s, self.body.probe_s
        self.ambient_c = self.sink_c = self.weather.air_c(0)
        super().__post_init__()
        self._heats_w, self._walls_c = [0.0] * self.zones, self.temperatures_c[:]
        self._module = self.body.module and Module.from_datasheet(*self.body.module[:3])
        self._chance, self._draught_c, self._felt_c = random.Random(self.seed), 0.0, None
        self.now: dict[str, float] = {}
        """The mishaps under way."""

    def twin(self) -> "Drawn":
        twin = replace(self)
        twin.__dict__ |= {
            key: value.copy() if hasattr(value, "copy") else value
            for key, value in vars(self).items()
        }
        twin._chance = random.Random(0)
        return twin

    def refill(self, masses: list[float], value_c: float | None) -> None:
        self.masses = masses
        if value_c is not None:
            self.temperatures_c[:] = [value_c] * self.zones

    def advance(self, dt_s, drives) -> None:
        self.now = now = {
            each.kind: each.value for each in self.mishaps if each.during(self.time_s)
        }
        self.ambient_c = self.weather.air_c(self.time_s)
        self.loss_factor, self.load_w = now.get("door", 1.0), now.get("load", 0.0)
        if self._felt_c is None and ("loose" in now or "frozen" in now):
            self._felt_c = self.probes_c[0]
        super().advance(dt_s, drives)
        if "loose" in now:
            kept, weather = math.exp(-dt_s / 120), self.weather
            spread_c = weather.draught_c * math.sqrt(1 - kept**2)
            self._draught_c = self._chance.gauss(kept * self._draught_c, spread_c)
            air_c = self.ambient_c + self._draught_c + now.get("sun", 0.0)
            air_c += weather.near * (self.temperatures_c[-1] - self.ambient_c) * (self.zones > 1)
            self._felt_c -= math.expm1(-dt_s / now["loose"]) * (air_c - self._felt_c)

    def sensor_c(self, name: str) -> float | None:
        if name == "sink":
            return self.sink_c
        if name == "probe0" and self._felt_c is not None:
            return self._felt_c
        return self.probes_c[name == "probe1"]

    def evolve(self, dt_s, drives) -> None:
        body, before_c = self.body, self.temperatures_c[:]
        for zone, value_c in enumerate(before_c):
            share = -math.expm1(-dt_s / body.element_s)
            self._heats_w[zone] += share * (
                self._given_w(drives[zone], value_c, dt_s) - self._heats_w[zone]
            )
            to_wall_w = body.wall_w * (value_c - self._walls_c[zone])
            if body.wall_j:
                through_w = body.loss_w / 2 * (self._walls_c[zone] - self.ambient_c)
                self._walls_c[zone] += dt_s * (to_wall_w - through_w) / body.wall_j
            loss_w = (self.loss_factor - 0.5 * bool(body.wall_j)) * body.loss_w
            net_w = self._heats_w[zone] + self.load_w - to_wall_w
            net_w += loss_w * (self.ambient_c - value_c)
            net_w += body.cross_w * (before_c[zone - 1] - value_c)
            self.temperatures_c[zone] += dt_s * net_w / (body.lightest_j * self.masses[zone])

    def _given_w(self, drive: float, value_c: float, dt_s: float) -> float:
        body = self.body
        if body.module:
            block_w, sink_w = self._module.heat_w(drive, body.module[3], value_c, self.sink_c, True)
            shed_w = body.sink_w * (self.sink_c - self.ambient_c)
            self.sink_c += dt_s * (sink_w - shed_w) / body.sink_j
            return block_w
        if drive < 0:
            return body.cooling_w * drive
        if body.rangeability > 1:
            drive = (body.rangeability**drive - 1) / (body.rangeability - 1)
        fading = (body.supply_c - value_c) / (body.supply_c - 20) if body.supply_c else 1.0
        return body.power_w * drive * fading
