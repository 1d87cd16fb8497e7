"""A hotplate: an element inside a block that loses heat by convection and radiation."""

from collections.abc import Sequence
from dataclasses import dataclass

from edge.units import KELVIN
from firmware_sim.plants.plant import Plant

STEFAN_BOLTZMANN = 5.670374e-8


@dataclass(kw_only=True)
class Heater(Plant):
    power_w: float = 40.0
    exponent: float = 1.0
    """Power goes with drive to this exponent: 1 for PWM, 2 for a voltage."""
    element_j_per_k: float = 6.0
    coupling_w_per_k: float = 1.2
    block_j_per_k: float = 45.0
    convection_w_per_k: float = 0.12
    """At a rise of 50 K. Natural convection grows with the fourth root of the rise."""
    radiating_m2: float = 0.025
    """Area times emissivity."""
    sensor_lag_s: float = 4.0

    def __post_init__(self) -> None:
        super().__post_init__()
        self.element_c = self.temperatures_c[0]

    def evolve(self, dt_s: float, drives: Sequence[float]) -> None:
        block_c = self.temperatures_c[0]
        rise_k = block_c - self.ambient_c
        power_w = self.supply_factor * self.power_w * max(drives[0], 0.0) ** self.exponent
        inflow_w = self.coupling_w_per_k * (self.element_c - block_c)
        convection_w = self.convection_w_per_k * rise_k * (abs(rise_k) / 50) ** 0.25
        emission = (block_c + KELVIN) ** 4 - (self.ambient_c + KELVIN) ** 4
        loss_w = self.loss_factor * convection_w + STEFAN_BOLTZMANN * self.radiating_m2 * emission
        self.element_c += dt_s * (power_w - inflow_w) / self.element_j_per_k
        self.temperatures_c[0] += dt_s * (inflow_w + self.load_w - loss_w) / self.block_j_per_k
