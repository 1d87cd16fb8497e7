"""A chain of thermal masses, which can stand for rigs of many structures."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from edge.durations import DAY_S
from edge.units import KELVIN
from firmware_sim.plants.heater import STEFAN_BOLTZMANN
from firmware_sim.plants.plant import Plant


@dataclass(kw_only=True)
class Network(Plant):
    """The actuator acts on the first mass. The zone and the last mass lose heat to the ambient."""

    masses_j_per_k: Sequence[float] = (1000.0,)
    links_w_per_k: Sequence[float] = ()
    """Between each mass and the next."""
    zone_at: int = 0
    load_at: int = 0
    """The places in the chain of the controlled mass, and of the one that `load_w` heats."""
    mass_factor: float = 1.0
    """Scales the controlled mass."""
    power_w: float = 100.0
    """At full drive, whether it heats or cools."""
    rangeability: float = 1.0
    """Of an equal-percentage valve; 1 is a straight line."""
    zone_loss_w_per_k: float = 1.0
    end_loss_w_per_k: float = 0.0
    radiating_m2: float = 0.0
    """The zone's area times emissivity."""
    daily_swing_c: float = 0.0
    """The amplitude of the ambient's daily sine."""

    def __post_init__(self) -> None:
        super().__post_init__()
        self.chain_c = [self.temperatures_c[0]] * len(self.masses_j_per_k)

    def evolve(self, dt_s: float, drives: Sequence[float]) -> None:
        chain_c, zone = self.chain_c, self.zone_at
        outside_c = self.ambient_c + self.daily_swing_c * math.sin(math.tau * self.time_s / DAY_S)
        gains_w = [0.0] * len(chain_c)
        gains_w[0] = self.supply_factor * self.power_w * self._opening(drives[0])
        gains_w[self.load_at] += self.load_w
        for index, link in enumerate(self.links_w_per_k):
            flow_w = link * (chain_c[index] - chain_c[index + 1])
            gains_w[index] -= flow_w
            gains_w[index + 1] += flow_w
        emission = (chain_c[zone] + KELVIN) ** 4 - (outside_c + KELVIN) ** 4
        gains_w[zone] -= STEFAN_BOLTZMANN * self.radiating_m2 * emission
        gains_w[zone] -= self.loss_factor * self.zone_loss_w_per_k * (chain_c[zone] - outside_c)
        gains_w[-1] -= self.end_loss_w_per_k * (chain_c[-1] - outside_c)
        gains_w[zone] /= self.mass_factor
        for index, mass in enumerate(self.masses_j_per_k):
            chain_c[index] += dt_s * gains_w[index] / mass
        self.temperatures_c[0] = chain_c[zone]

    def _opening(self, drive: float) -> float:
        if self.rangeability == 1:
            return drive
        return math.copysign((self.rangeability ** abs(drive) - 1) / (self.rangeability - 1), drive)
