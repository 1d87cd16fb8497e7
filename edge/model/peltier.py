"""The lumped equations of a Peltier module. Each takes floats or NumPy arrays alike."""

from typing import Any, NamedTuple, Self, TypeAlias

from edge.units import KELVIN

RATED_HOT_K = 300.0
"""The hot side's temperature at which datasheets give Imax, Vmax and dTmax."""

Values: TypeAlias = Any
"""A float or an array. NumPy is not imported, so that the keeper stays small."""


class Module(NamedTuple):
    """A module between a block and a heat sink. Positive current heats the block."""

    seebeck_v_per_k: Values
    resistance_ohm: Values
    conductance_w_per_k: Values

    @classmethod
    def from_datasheet(cls, imax_a: Values, vmax_v: Values, dtmax_k: Values) -> Self:
        """The module that pumps no heat across `dtmax_k` at its best current, `imax_a`."""
        cold_share = 1 - dtmax_k / RATED_HOT_K
        return cls(
            seebeck_v_per_k=vmax_v / RATED_HOT_K,
            resistance_ohm=cold_share * vmax_v / imax_a,
            conductance_w_per_k=cold_share * vmax_v * imax_a / (2 * dtmax_k),
        )

    def current(
        self, drive: Values, supply_v: Values, across_k: Values, filtered: bool
    ) -> tuple[Values, Values]:
        """The mean current and the mean of its square, with the block `across_k` above the sink.

        Filtered PWM gives the module a steady voltage. Raw PWM gives it the whole supply for a
        share of the time, and an open circuit for the rest.
        """
        back_v = self.seebeck_v_per_k * across_k
        if filtered:
            current_a = (drive * supply_v - back_v) / self.resistance_ohm
            return current_a, current_a * current_a
        peak_a = (supply_v - 2 * supply_v * (drive < 0) - back_v) / self.resistance_ohm
        current_a = abs(drive) * peak_a
        return current_a, current_a * peak_a

    def most_drive(
        self, current_a: float, supply_v: float, opposing_k: float, filtered: bool
    ) -> float:
        """The size of drive whose mean current is `current_a`: the inverse of `current`.

        `opposing_k` is how far the block is from the sink in the direction of that drive.
        """
        drop_v, back_v = current_a * self.resistance_ohm, self.seebeck_v_per_k * opposing_k
        share = (
            (drop_v + back_v) / supply_v if filtered else drop_v / max(supply_v - back_v, drop_v)
        )
        return min(max(share, 0.0), 1.0)

    def heat_w(
        self, drive: Values, supply_v: Values, block_c: Values, sink_c: Values, filtered: bool
    ) -> tuple[Values, Values]:
        """The heat that flows from the module into the block, and into the sink."""
        across_k = block_c - sink_c
        current_a, mean_square = self.current(drive, supply_v, across_k, filtered)
        pumped_w_per_k = self.seebeck_v_per_k * current_a
        joule_w = mean_square * self.resistance_ohm / 2
        leak_w = self.conductance_w_per_k * across_k
        return (
            joule_w - leak_w + pumped_w_per_k * (block_c + KELVIN),
            joule_w + leak_w - pumped_w_per_k * (sink_c + KELVIN),
        )
