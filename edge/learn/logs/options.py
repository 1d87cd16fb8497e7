"""What the user says about a log. Whatever is left out is inferred, or asked for."""

import math
from dataclasses import dataclass

from edge.errors import InputError

SHORTEST_PERIOD_S = 1e-6


@dataclass(frozen=True, kw_only=True)
class LogOptions:
    """A column is given by its header, or by its position from 1."""

    time: str | None = None
    log_period_s: float | None = None
    drive: str | None = None
    temperature: str | None = None
    ambient: str | None = None
    drive_range: tuple[float, float] | None = None
    unit: str | None = None
    cooling: bool = False
    cool_drive: str | None = None

    def __post_init__(self) -> None:
        if self.log_period_s is not None and self.time is not None:
            raise InputError("Give --time or --log-period, not both.")
        if self.log_period_s is not None and not SHORTEST_PERIOD_S <= self.log_period_s <= 1e6:
            raise InputError(f"--log-period must be from 1e-6 to 1e6 s, not {self.log_period_s}.")
        low, high = self.drive_range or (0, 1)
        if not -math.inf < low < high < math.inf:
            raise InputError(f"--drive-range needs LOW below HIGH, not {low:g} and {high:g}.")
        if self.cooling and self.cool_drive is not None:
            raise InputError("With --cool-drive, --drive is the heater. Leave out --cooling.")
