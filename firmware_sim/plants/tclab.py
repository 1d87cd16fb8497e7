"""The TCLab teaching board, with the constants that the tclab package publishes.

Each transistor heater has a slow sensor glued to it. The sensors' bodies are the temperatures.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from firmware_sim.plants.plant import Plant

FULL_C_PER_S = 200 * 100 / 5720, 100 * 100 / 5720
LOSS_S, COUPLING_S, SENSOR_S = 20.0, 100.0, 140.0
HEATER_J_PER_K = 1.0


@dataclass(kw_only=True)
class Tclab(Plant):
    """The first heater, with the second one idle."""

    ambient_c: float = 21.0
    max_step_s: float = 0.2

    def __post_init__(self) -> None:
        super().__post_init__()
        self.heaters_c = [self.temperatures_c[0]] * 2

    def evolve(self, dt_s: float, drives: Sequence[float]) -> None:
        before_c = self.heaters_c[:]
        for index, (own_c, other_c) in enumerate([before_c, before_c[::-1]]):
            rise = (other_c - own_c) / COUPLING_S + self.load_w / HEATER_J_PER_K
            rise += self.loss_factor * (self.ambient_c - own_c) / LOSS_S
            if index < self.zones:
                rise += self.supply_factor * FULL_C_PER_S[index] * max(drives[index], 0.0)
                self.temperatures_c[index] += dt_s * (own_c - self.temperatures_c[index]) / SENSOR_S
            self.heaters_c[index] += dt_s * rise


@dataclass(kw_only=True)
class TwoHeaters(Tclab):
    zones = 2
