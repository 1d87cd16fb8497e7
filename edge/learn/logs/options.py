"""What the user says about a log. Whatever is left out is inferred, or asked for."""

import math
from dataclasses import dataclass
from zoneinfo import ZoneInfo

from edge.errors import InputError

SHORTEST_PERIOD_S = 1e-6


@dataclass(frozen=True, kw_only=True)
class LogOptions:
    """Those of one zone. A column is given by its header, or by its position from 1."""

    time: str | None = None
    time_unit_s: float | None = None
    """Of a number, or of the last field of a time such as 04:30."""
    time_zone: ZoneInfo | None = None
    log_period_s: float | None = None
    temperature: str | None = None
    unit: str | None = None
    scale: float | None = None
    """With `offset`: a temperature is `scale` times the logged number, plus `offset`."""
    offset: float | None = None
    drive: str | None = None
    drive_range: tuple[float, float] | None = None
    hold_drive: bool = False
    cooling: bool = False
    cool_drive: str | None = None
    direction: str | None = None
    cool_when: str | None = None
    enable: str | None = None
    ambient: str | None = None
    ambient_unit: str | None = None
    ambient_scale: float | None = None
    inner: str | None = None
    inputs: tuple[str, ...] = ()
    power: str | None = None
    where: str | None = None
    """COL=VALUE, to read only those rows."""
    points: str | None = None
    ignore: tuple[str, ...] = ()

    @property
    def named(self) -> list[str]:
        """The columns that have a role other than the time."""
        zone = self.temperature, self.drive, self.cool_drive, self.direction, self.enable
        return [*filter(None, [*zone, self.ambient, self.inner, self.power]), *self.inputs]

    def __post_init__(self) -> None:
        if self.log_period_s is not None and (self.time is not None or self.time_unit_s):
            raise InputError("With --log-period, leave out --time and --time-unit.")
        if self.log_period_s is not None and not SHORTEST_PERIOD_S <= self.log_period_s <= 1e6:
            raise InputError(f"--log-period must be from 1e-6 to 1e6 s, not {self.log_period_s}.")
        low, high = self.drive_range or (0, 1)
        if not 0 < abs(high - low) < math.inf:
            raise InputError(f"--drive-range needs two different ends, not {low:g} and {high:g}.")
        if 0 in (self.scale, self.ambient_scale):
            raise InputError("A scale of 0 leaves nothing. For thousandths, give 0.001.")
        if sum(map(bool, (self.cooling, self.cool_drive, self.direction))) > 1:
            raise InputError("Give only one of --cooling, --cool-drive and --direction.")
        if self.where is not None and "=" not in self.where[1:]:
            raise InputError(f"Write --where as COL=VALUE, not {self.where!r}.")
        if self.cool_when is not None and self.direction is None:
            raise InputError("--cool-when is a value of a column. Name that with --direction COL.")
