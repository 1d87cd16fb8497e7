"""A hot-water coil in an air duct, behind a modulating valve."""

from collections.abc import Sequence
from dataclasses import dataclass

from firmware_sim.plants.plant import Plant


@dataclass(kw_only=True)
class Coil(Plant):
    """The water gives flow × (supply - coil), so the valve does less as the coil warms."""

    supply_c: float = 65.0
    water_w_per_k: float = 90.0
    """The water's flow times its specific heat, with the valve wide open."""
    rangeability: float = 30.0
    """Of an equal-percentage valve; 1 is a straight line."""
    stem_lag_s: float = 4.0
    coil_j_per_k: float = 1500.0
    coil_to_air_w_per_k: float = 30.0
    air_j_per_k: float = 1500.0
    air_loss_w_per_k: float = 18.0
    casing_j_per_k: float = 10_000.0
    air_to_casing_w_per_k: float = 0.0
    delay_s: float = 8.0
    sensor_lag_s: float = 6.0

    def __post_init__(self) -> None:
        super().__post_init__()
        self.coil_c = self.casing_c = self.temperatures_c[0]
        self.stem = 0.0

    def evolve(self, dt_s: float, drives: Sequence[float]) -> None:
        air_c = self.temperatures_c[0]
        water_w_per_k = self.supply_factor * self.water_w_per_k * self._flow()
        water_w = water_w_per_k * (self.supply_c - self.coil_c)
        to_air_w = self.coil_to_air_w_per_k * (self.coil_c - air_c)
        to_casing_w = self.air_to_casing_w_per_k * (air_c - self.casing_c)
        loss_w = self.loss_factor * self.air_loss_w_per_k * (air_c - self.ambient_c)
        gain_w = to_air_w + self.load_w - to_casing_w - loss_w
        self.stem += dt_s * (max(drives[0], 0.0) - self.stem) / max(self.stem_lag_s, dt_s)
        self.coil_c += dt_s * (water_w - to_air_w) / self.coil_j_per_k
        self.casing_c += dt_s * to_casing_w / self.casing_j_per_k
        self.temperatures_c[0] += dt_s * gain_w / self.air_j_per_k

    def _flow(self) -> float:
        if self.rangeability == 1:
            return self.stem
        return (self.rangeability**self.stem - 1) / (self.rangeability - 1)
