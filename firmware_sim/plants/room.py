"""A room: air and walls, a radiator behind a valve and a long pipe, and an optional cooler."""

from collections.abc import Sequence
from dataclasses import dataclass

from firmware_sim.plants.plant import Plant


@dataclass(kw_only=True)
class Room(Plant):
    heating_w: float = 2000.0
    cooling_w: float = 0.0
    rangeability: float = 10.0
    """Of an equal-percentage valve; 1 is a straight line, as for an electric heater."""
    radiator_lag_s: float = 300.0
    air_j_per_k: float = 400e3
    """The air, and the furniture that follows it closely."""
    wall_j_per_k: float = 2e6
    air_to_wall_w_per_k: float = 150.0
    wall_loss_w_per_k: float = 40.0
    draught_w_per_k: float = 35.0
    ambient_c: float = 10.0
    delay_s: float = 240.0
    sensor_lag_s: float = 60.0
    max_step_s: float = 10.0

    def __post_init__(self) -> None:
        super().__post_init__()
        self.wall_c = self.temperatures_c[0]
        self.emitted_w = 0.0

    def evolve(self, dt_s: float, drives: Sequence[float]) -> None:
        air_c = self.temperatures_c[0]
        supplied_w = self.supply_factor * self._supplied_w(drives[0])
        to_wall_w = self.air_to_wall_w_per_k * (air_c - self.wall_c)
        draught_w = self.loss_factor * self.draught_w_per_k * (air_c - self.ambient_c)
        wall_loss_w = self.wall_loss_w_per_k * (self.wall_c - self.ambient_c)
        gain_w = self.emitted_w + self.load_w - to_wall_w - draught_w
        self.temperatures_c[0] += dt_s * gain_w / self.air_j_per_k
        self.wall_c += dt_s * (to_wall_w - wall_loss_w) / self.wall_j_per_k
        self.emitted_w += dt_s * (supplied_w - self.emitted_w) / max(self.radiator_lag_s, dt_s)

    def _supplied_w(self, drive: float) -> float:
        if drive < 0:
            return self.cooling_w * drive
        if self.rangeability == 1:
            return self.heating_w * drive
        return self.heating_w * (self.rangeability**drive - 1) / (self.rangeability - 1)
