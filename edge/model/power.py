"""The plant's electric power, as learned from a meter. See docs/theory.md."""

from typing import Annotated, Any, Literal

import numpy as np
from msgspec import Meta, Struct

from edge.arrays import Floats

Finite = Annotated[float, Meta(ge=-1e12, le=1e12)]


class Draw(Struct, frozen=True, kw_only=True):
    """One zone's heating or cooling. While it runs it draws `fixed_w` + |drive|·`drive_w`."""

    zone: Annotated[int, Meta(ge=0)] = 0
    sign: Literal[1, -1] = 1
    fixed_w: Finite = 0.0
    drive_w: Finite
    fixed_w_per_c: Finite = 0.0
    drive_w_per_c: Finite = 0.0
    """How each part changes for a degree of ambient above `Power.ambient_c`."""


class Power(Struct, frozen=True, kw_only=True):
    draws: tuple[Draw, ...]
    """One for each zone and direction that was seen running."""
    standby_w: Finite = 0.0
    ambient_c: Finite = 0.0
    error_w: Finite = 0.0
    """The RMS error against the meter."""

    def at(self, zone: int, sign: int, ambient_c: Any) -> tuple[Any, Any] | None:
        """The fixed draw and the further draw at full drive, at one ambient or an array of them."""
        above_c = ambient_c - self.ambient_c
        for draw in self.draws:
            if (draw.zone, draw.sign) == (zone, sign):
                return (
                    np.maximum(draw.fixed_w + draw.fixed_w_per_c * above_c, 0),
                    np.maximum(draw.drive_w + draw.drive_w_per_c * above_c, 0),
                )
        return None

    def watts(self, drives: Floats, ambient_c: Any) -> Any:
        """The whole plant's power. The last axis of `drives` runs over the zones."""
        total_w = np.full(np.shape(drives)[:-1], self.standby_w)
        for draw in self.draws:
            fixed_w, drive_w = self.at(draw.zone, draw.sign, ambient_c) or (0, 0)
            level = draw.sign * np.asarray(drives)[..., draw.zone]
            total_w += (level > 0) * (fixed_w + level * drive_w)
        return total_w
