"""A detached house with a heated floor and a modulating air-source heat pump, under its weather."""

import math
import random
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from edge.durations import DAY_S, HOUR_S
from firmware_sim.plants.plant import Plant

SPELLS = (2.7, 1.3), (5.3, 2.2), (12.9, 2.8)
"""The periods in days, and the amplitudes in °C, of passing weather systems."""


@dataclass(frozen=True)
class Weather:
    """A maritime climate. Time is in seconds from a midnight."""

    mean_c: float
    noon_sun_w_m2: float
    daylight_h: float
    seed: int

    def clearness(self, time_s: float) -> float:
        """From 0, overcast, to 1. Each noon has its own, and it changes evenly between them."""
        day, share = divmod(time_s / DAY_S - 0.5, 1)
        return (1 - share) * _chance(self.seed, int(day)) + share * _chance(self.seed, int(day) + 1)

    def ambient_c(self, time_s: float) -> float:
        turn = math.tau * time_s / DAY_S
        spells_c = sum(
            size_c * math.sin(turn / days + math.tau * _chance(self.seed, -2 - index))
            for index, (days, size_c) in enumerate(SPELLS)
        )
        swing_c = (1 + 2 * self.clearness(time_s)) * self.daylight_h / 10
        return self.mean_c + spells_c + swing_c * math.cos(turn - math.tau * 15 / 24)

    def sun_w_m2(self, time_s: float) -> float:
        """On level ground, with clouds that pass within hours."""
        from_noon = (time_s % DAY_S / HOUR_S - 12) / self.daylight_h
        if abs(from_noon) >= 0.5:
            return 0.0
        clear = self.clearness(time_s)
        clouds = 1 + clear * (1 - clear) * math.sin(time_s / 1700)
        height = math.cos(math.pi * from_noon) ** 1.5
        return self.noon_sun_w_m2 * height * (0.2 + 0.8 * clear) * clouds


@cache
def _chance(seed: int, draw: int) -> float:
    return random.Random(f"{seed} {draw}").random()


@dataclass(kw_only=True)
class Outdoors(Plant):
    """A plant under the weather. Any sensor with "sun" in its name reads the sun."""

    mean_c: float = 3.0
    noon_sun_w_m2: float = 420.0
    daylight_h: float = 10.0
    seed: int = 0

    def __post_init__(self) -> None:
        self.weather = Weather(self.mean_c, self.noon_sun_w_m2, self.daylight_h, self.seed)
        self._clock_s = 0.0
        super().__post_init__()

    @property
    def start_of_week_s(self) -> float:
        return self._start_s

    @start_of_week_s.setter
    def start_of_week_s(self, time_s: float) -> None:
        self._start_s = time_s
        self.ambient_c = self._outdoor_c = self.weather.ambient_c(time_s)

    def pass_weather(self, dt_s: float) -> float:
        """Move the ambient on, and return the time of the week in the middle of the step."""
        time_s = self.start_of_week_s + self._clock_s + dt_s / 2
        self._clock_s += dt_s
        outdoor_c = self.weather.ambient_c(time_s)
        self.ambient_c += outdoor_c - self._outdoor_c  # so a scenario's cold snap is kept
        self._outdoor_c = outdoor_c
        return time_s

    def sensor_c(self, name: str) -> float | None:
        time_s = self.start_of_week_s + self._clock_s
        return self.weather.sun_w_m2(time_s) if "sun" in name.lower() else None


@dataclass(kw_only=True)
class House(Outdoors):
    """Air, floor and walls. The defaults are fitted to logs of a 192 m² house in Brussels.

    The occupants' heat is not measured.
    """

    heating_w: float = 11000.0
    """At full speed and 0 °C outside."""
    cooling_w: float = 0.0
    output_per_c: float = 0.023
    """The share by which the output grows for each degree of milder weather."""
    slowest_output: float = 0.11
    """The share of it that the compressor gives as soon as it runs."""
    fixed_w: float = 1560.0
    """The fan's and the pump's draw, and the compressor's at its slowest."""
    compressor_w: float = 2120.0
    compressor_w_per_c: float = 40.0
    water_lag_s: float = 320.0
    air_j_per_k: float = 3.4e6
    floor_j_per_k: float = 31e6
    wall_j_per_k: float = 50e6
    floor_to_air_w_per_k: float = 1490.0
    floor_to_wall_w_per_k: float = 970.0
    air_to_wall_w_per_k: float = 300.0
    draught_w_per_k: float = 172.0
    wall_loss_w_per_k: float = 23.0
    ground_loss_w_per_k: float = 190.0
    ground_c: float = 10.0
    window_m2: float = 34.0
    """The sun's gain for each W/m² on a half-clear day. Low, direct sun gives more."""
    occupants_w: float = 300.0
    """From 20:00 to 07:00, and all weekend."""
    start_c: float | None = 21.3
    sensor_lag_s: float = 120.0
    max_step_s: float = 60.0

    def __post_init__(self) -> None:
        super().__post_init__()
        air_c = self.temperatures_c[0]
        self.floor_c = air_c + self.draught_w_per_k * (air_c - self.mean_c) / 1700
        self.wall_c = (air_c + self.floor_c) / 2
        self.delivered_w = self._drive = 0.0

    def evolve(self, dt_s: float, drives: Sequence[float]) -> None:
        time_s, self._drive = self.pass_weather(dt_s), drives[0]
        sun_w = self.window_m2 * self.weather.sun_w_m2(time_s)
        sun_w *= 0.75 + 0.5 * self.weather.clearness(time_s)
        air_c, floor_c, wall_c = self.temperatures_c[0], self.floor_c, self.wall_c
        floor_to_air_w = self.floor_to_air_w_per_k * (floor_c - air_c)
        floor_to_wall_w = self.floor_to_wall_w_per_k * (floor_c - wall_c)
        air_to_wall_w = self.air_to_wall_w_per_k * (air_c - wall_c)
        air_w = floor_to_air_w - air_to_wall_w + 0.17 * sun_w + self.load_w
        air_w += self.occupants_w * occupied(time_s)
        air_w -= self.loss_factor * self.draught_w_per_k * (air_c - self.ambient_c)
        floor_w = self.delivered_w + 0.33 * sun_w - floor_to_air_w - floor_to_wall_w
        floor_w -= self.ground_loss_w_per_k * (floor_c - self.ground_c)
        wall_w = floor_to_wall_w + air_to_wall_w + 0.5 * sun_w
        wall_w -= self.wall_loss_w_per_k * (wall_c - self.ambient_c)
        self.temperatures_c[0] += dt_s * air_w / self.air_j_per_k
        self.floor_c += dt_s * floor_w / self.floor_j_per_k
        self.wall_c += dt_s * wall_w / self.wall_j_per_k
        self.delivered_w += dt_s * (self.output_w(drives[0]) - self.delivered_w) / self.water_lag_s

    def output_w(self, drive: float) -> float:
        if drive == 0:
            return 0.0
        share = self.supply_factor * (self.slowest_output + (1 - self.slowest_output) * abs(drive))
        if drive > 0:
            return share * self.heating_w * (1 + self.output_per_c * self.ambient_c)
        return -share * self.cooling_w * (1 + self.output_per_c * (30 - self.ambient_c))

    def power_w(self, drive: float) -> float:
        compressor_w = self.compressor_w + self.compressor_w_per_c * self.ambient_c
        return self.fixed_w + abs(drive) * compressor_w if drive else 0.0

    def metered_w(self, zone: int) -> float:
        return self.power_w(self._drive)


def occupied(time_s: float) -> bool:
    """`time_s` counts from a Monday's midnight."""
    return time_s // DAY_S % 7 >= 5 or not 7 <= time_s % DAY_S / HOUR_S < 20
