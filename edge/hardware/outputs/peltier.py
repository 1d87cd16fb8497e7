"""A Peltier module's ratings, and the cap that they put on the drive."""

from typing import Annotated

from msgspec import Meta

from edge.errors import InputError
from edge.model.peltier import Module
from edge.table import Positive, Seconds, Table

DEFAULT_CURRENT_SHARE = 0.7
"""Of Imax. On a real heat sink more current adds heat and little cooling."""


class Mount(Table, frozen=True, kw_only=True):
    """What the module sits between. Only `thermedge tune` needs it."""

    block_j_per_k: Positive
    block_loss_w_per_k: Annotated[float, Meta(ge=0, le=1e6)] = 0.0
    sink_j_per_k: Positive
    sink_k_per_w: Positive
    sensor_lag_s: Seconds


class Peltier(Table, frozen=True, kw_only=True):
    supply_v: Positive
    imax_a: Positive
    vmax_v: Positive
    dtmax_k: Annotated[float, Meta(gt=0, le=150)]
    filtered: bool
    """Whether an LC filter turns the PWM into smooth DC."""
    max_current_a: Positive | None = None
    mount: Mount | None = None

    def __post_init__(self) -> None:
        if self.max_current_a is not None and self.max_current_a > self.imax_a:
            raise InputError(
                f"max_current_a exceeds the module's Imax. Use {self.imax_a:g} or less"
            )
        if not self.filtered and self.peak_a > self.imax_a:
            raise InputError(
                f"Raw PWM from {self.supply_v:g} V peaks at {self.peak_a:.1f} A whatever the duty, "
                f"above the module's Imax of {self.imax_a:g} A. Fit an LC filter and set "
                "filtered = true, or use a supply below "
                f"{self.imax_a * self.module.resistance_ohm:.2f} V"
            )

    @property
    def module(self) -> Module:
        return Module.from_datasheet(self.imax_a, self.vmax_v, self.dtmax_k)

    @property
    def peak_a(self) -> float:
        """The current at full drive, with both faces at one temperature."""
        return self.supply_v / self.module.resistance_ohm

    @property
    def max_drive(self) -> float:
        """At the greatest difference that the module can pump. The keeper never gives more."""
        return self.most_drive(self.dtmax_k)

    def most_drive(self, opposing_k: float) -> float:
        """The size of drive that passes the allowed current, against the module's own voltage."""
        allowed_a = self.max_current_a or DEFAULT_CURRENT_SHARE * self.imax_a
        return self.module.most_drive(allowed_a, self.supply_v, opposing_k, self.filtered)
