"""The small plants that PID gains are searched on, and that the scheduler estimates the load with.

Each method takes floats or arrays alike.
"""

from typing import Annotated

import numpy as np
from msgspec import Meta, Struct

from edge.model.manifest import NonNegative, Positive, Response
from edge.model.peltier import RATED_HOT_K, Module, Values


class TecPhysics(Struct, frozen=True, kw_only=True, tag="tec"):
    """A block on a Peltier module, from datasheet figures. Heat and load are in watts."""

    module: Module
    supply_v: Positive
    filtered: bool
    capacity: Positive
    block_loss_w_per_k: NonNegative
    sink_j_per_k: Positive
    sink_k_per_w: Positive
    sensor_lag_s: NonNegative
    delay_s: Annotated[float, Meta(ge=0, le=0)] = 0.0

    @property
    def conductance(self) -> float:
        """The block's loss in W/K. Under a steady voltage, the Seebeck voltage adds S²·T/R."""
        seebeck, resistance, conductance = self.module
        back_emf = self.filtered * RATED_HOT_K * seebeck**2 / resistance
        return conductance + self.block_loss_w_per_k + back_emf

    def flows(
        self,
        drive: Values,
        block_c: Values,
        sink_c: Values,
        ambient_c: Values,
        sink_factor: Values = 1,
    ) -> tuple[Values, Values]:
        """The heat into the block, and the sink's rate of warming."""
        block_w, sink_w = self.module.heat_w(drive, self.supply_v, block_c, sink_c, self.filtered)
        dissipated_w = (sink_c - ambient_c) / (self.sink_k_per_w * sink_factor)
        loss_w = self.block_loss_w_per_k * (block_c - ambient_c)
        return block_w - loss_w, (sink_w - dissipated_w) / self.sink_j_per_k

    def steady_sink_c(self, drive: Values, block_c: Values, ambient_c: Values) -> Values:
        """The sink's equilibrium, by three secant steps: its heat balance is nearly linear."""
        sink_c = ambient_c
        for _ in range(3):
            here, there = (
                self.flows(drive, block_c, c, ambient_c)[1] for c in (sink_c, sink_c + 1)
            )
            sink_c = sink_c + here / np.maximum(here - there, 1e-9)
        return sink_c


class LagPhysics(Struct, frozen=True, kw_only=True, tag="lag"):
    """A commissioned zone, as two lags and a dead time. Heat and load are in units of effort."""

    response: Response
    ambient_c: float

    @property
    def capacity(self) -> float:
        return self.response.time_constant_s / self.response.gain_c

    @property
    def conductance(self) -> float:
        return 1 / self.response.gain_c

    @property
    def sensor_lag_s(self) -> float:
        return self.response.lag_s - self.delay_s

    @property
    def delay_s(self) -> float:
        return self.response.delay_s

    def flows(
        self,
        drive: Values,
        block_c: Values,
        sink_c: Values,
        ambient_c: Values,
        sink_factor: Values = 1,
    ) -> tuple[Values, Values]:
        curve, rest_c = self.response.curve, self.response.rest_c + ambient_c - self.ambient_c
        effort = np.interp(drive, curve.drives, curve.efforts)
        return effort - self.conductance * (block_c - rest_c), 0.0

    def steady_sink_c(self, drive: Values, block_c: Values, ambient_c: Values) -> Values:
        return ambient_c


Physics = TecPhysics | LagPhysics
