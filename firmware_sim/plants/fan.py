"""A block with a steady source of heat, on a heat sink whose fan is the actuator."""

from collections.abc import Sequence
from dataclasses import dataclass

from firmware_sim.plants.plant import Plant


@dataclass(kw_only=True)
class FanCooled(Plant):
    """The fan removes h(speed) × (sink - ambient), so it does less as the sink cools.

    The drive runs from 0 to -1. With no `start_c`, it starts as it would stand with the fan off.
    """

    source_w: float = 30.0
    block_j_per_k: float = 40.0
    block_to_sink_w_per_k: float = 5.0
    sink_j_per_k: float = 120.0
    still_w_per_k: float = 0.6
    blown_w_per_k: float = 2.5
    """What full speed adds. Forced convection goes with the air's speed to the power 0.8."""
    spin_lag_s: float = 2.0
    sensor_lag_s: float = 3.0

    def __post_init__(self) -> None:
        across_k = self.source_w / self.block_to_sink_w_per_k
        if self.start_c is None:
            self.start_c = self.ambient_c + self.source_w / self.still_w_per_k + across_k
        super().__post_init__()
        self.sink_c, self.speed = self.start_c - across_k, 0.0

    def evolve(self, dt_s: float, drives: Sequence[float]) -> None:
        wanted = self.supply_factor * max(-drives[0], 0.0)
        shed_w_per_k = self.loss_factor * self.still_w_per_k + self.blown_w_per_k * self.speed**0.8
        shed_w = shed_w_per_k * (self.sink_c - self.ambient_c)
        to_sink_w = self.block_to_sink_w_per_k * (self.temperatures_c[0] - self.sink_c)
        gain_w = self.source_w + self.load_w - to_sink_w
        self.speed += dt_s * (wanted - self.speed) / max(self.spin_lag_s, dt_s)
        self.sink_c += dt_s * (to_sink_w - shed_w) / self.sink_j_per_k
        self.temperatures_c[0] += dt_s * gain_w / self.block_j_per_k
