"""A 20 litre fermenter with a heat belt, in a refrigerator."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from edge.durations import DAY_S
from firmware_sim.plants.plant import Plant


@dataclass(kw_only=True)
class Fermenter(Plant):
    """The belt heats the beer, and the evaporator cools the air, which the sensor "air" feels."""

    ambient_c: float = 20.0
    beer_j_per_k: float = 86_000.0
    air_j_per_k: float = 4000.0
    """With the shelves and the liner."""
    vessel_w_per_k: float = 4.0
    cabinet_w_per_k: float = 1.5
    belt_w: float = 30.0
    belt_lag_s: float = 300.0
    evaporator_c: float = -25.0
    evaporator_w_per_k: float = 3.0
    evaporator_lag_s: float = 240.0
    ferment_j: float = 0.0
    """The yeast's heat, in a bell curve about `peak_s`. A batch gives about 1.2e6."""
    peak_s: float = 1.5 * DAY_S
    spread_s: float = 0.6 * DAY_S
    sensor_lag_s: float = 60.0
    max_step_s: float = 5.0

    def __post_init__(self) -> None:
        super().__post_init__()
        self.air_c = self.temperatures_c[0]
        self._heating = self._cooling = 0.0

    def evolve(self, dt_s: float, drives: Sequence[float]) -> None:
        drive, air_c = self.supply_factor * drives[0], self.air_c
        self._heating += dt_s * (max(drive, 0.0) - self._heating) / self.belt_lag_s
        self._cooling += dt_s * (max(-drive, 0.0) - self._cooling) / self.evaporator_lag_s
        bell = math.exp(-(((self.time_s - self.peak_s) / self.spread_s) ** 2) / 2)
        yeast_w = self.ferment_j * bell / (self.spread_s * math.sqrt(2 * math.pi))
        to_air_w = self.vessel_w_per_k * (self.temperatures_c[0] - air_c)
        leak_w = self.loss_factor * self.cabinet_w_per_k * (self.ambient_c - air_c)
        pumped_w = self._cooling * self.evaporator_w_per_k * (air_c - self.evaporator_c)
        beer_w = self.belt_w * self._heating + yeast_w + self.load_w - to_air_w
        self.temperatures_c[0] += dt_s * beer_w / self.beer_j_per_k
        self.air_c += dt_s * (to_air_w + leak_w - pumped_w) / self.air_j_per_k

    def sensor_c(self, name: str) -> float | None:
        return self.air_c if name == "air" else None
