"""A block on a Peltier module, with a finite heat sink. The defaults are a TEC1-12706."""

from collections.abc import Sequence
from dataclasses import dataclass

from edge.model.peltier import Module
from firmware_sim.plants.plant import Plant

STILL_AIR_PENALTY = 5.0


@dataclass(kw_only=True)
class Tec(Plant):
    imax_a: float = 6.4
    vmax_v: float = 14.4
    dtmax_k: float = 66.0
    supply_v: float = 6.0
    filtered: bool = True
    """Whether the module sees smooth DC. Raw PWM heats it by the mean of the squared current."""
    block_j_per_k: float = 40.0
    block_loss_w_per_k: float = 0.05
    sink_j_per_k: float = 250.0
    sink_k_per_w: float = 0.5
    fan: float = 1.0
    """From 0, stopped, to 1."""
    sensor_lag_s: float = 1.5
    max_step_s: float = 0.1

    def __post_init__(self) -> None:
        super().__post_init__()
        self.sink_c = self.ambient_c
        self._module = Module.from_datasheet(self.imax_a, self.vmax_v, self.dtmax_k)

    def evolve(self, dt_s: float, drives: Sequence[float]) -> None:
        block_c = self.temperatures_c[0]
        supply_v = self.supply_factor * self.supply_v
        block_w, sink_w = self._module.heat_w(
            drives[0], supply_v, block_c, self.sink_c, self.filtered
        )
        loss_w = self.loss_factor * self.block_loss_w_per_k * (block_c - self.ambient_c)
        sink_k_per_w = self.sink_k_per_w * (1 + (STILL_AIR_PENALTY - 1) * (1 - self.fan))
        shed_w = (self.sink_c - self.ambient_c) / sink_k_per_w
        self.temperatures_c[0] += dt_s * (block_w - loss_w + self.load_w) / self.block_j_per_k
        self.sink_c += dt_s * (sink_w - shed_w) / self.sink_j_per_k
