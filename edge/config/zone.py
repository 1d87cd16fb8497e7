"""A zone's table in the rig file, and the setpoints that its limits allow."""

from typing import Annotated

from msgspec import Meta

from edge.control.law import AMBIENT
from edge.errors import InputError
from edge.model.manifest import PidGains
from edge.table import Celsius, Name, Positive, Seconds, Table

MARGIN_SHARE, LEAST_MARGIN_C = 0.03, 0.5
USUAL_RESPOND_S = 300.0


class ZoneTable(Table, frozen=True, kw_only=True):
    name: Name = "main"
    min_c: Celsius
    max_c: Celsius
    respond_s: Annotated[float, Meta(ge=1, le=86_400)] = USUAL_RESPOND_S
    """The longest that full drive can take to move the reading by half a degree."""
    fastest_c_per_min: Positive | None = None
    """The fastest that full drive can move the zone, with its lightest load."""
    full_drive_c: Celsius | None = None
    """Where full heating levels off, at the hottest."""
    plateaus_c: Annotated[tuple[Celsius, ...], Meta(max_length=8)] = ()
    """Where the load melts, freezes or boils, so that the reading stands still under drive."""
    probe_lag_s: Seconds | None = None
    """How far the probe trails the zone. None lets commissioning guess."""
    outside_load: Annotated[float, Meta(ge=0, le=100)] = 0.3
    """The most heat that comes or goes unbidden, as a share of the weaker output's."""
    open_door: Annotated[float, Meta(ge=1, le=1000)] | None = None
    """Stored rig files may have it. Nothing reads it, and `check` says so."""
    stable_c: Positive = 0.2
    comfort_c: Annotated[float, Meta(ge=0, le=100)] = 0.0
    allow_condensation: bool = False
    pid: PidGains | None = None

    def __post_init__(self) -> None:
        if self.range_c <= 4 * LEAST_MARGIN_C:
            raise InputError(f"max_c must be over {4 * LEAST_MARGIN_C:g} °C above min_c")
        if self.name == AMBIENT:
            raise InputError(f"A zone cannot be named {AMBIENT!r}. Choose another name")

    @property
    def range_c(self) -> float:
        return self.max_c - self.min_c

    @property
    def setpoints_c(self) -> tuple[float, float]:
        """The setpoints allowed, which the MPC also keeps within: a margin inside the trips."""
        margin_c = max(MARGIN_SHARE * self.range_c, LEAST_MARGIN_C)
        return round(self.min_c + margin_c, 1), round(self.max_c - margin_c, 1)

    def allows(self, setpoint_c: float) -> bool:
        low_c, high_c = self.setpoints_c
        return low_c <= setpoint_c <= high_c

    def nearest_setpoint_c(self, value_c: float) -> float:
        low_c, high_c = self.setpoints_c
        return min(max(value_c, low_c), high_c)


def refuse_setpoint(zone: ZoneTable, setpoint_c: float) -> str | None:
    if zone.allows(setpoint_c):
        return None
    low_c, high_c = zone.setpoints_c
    return (
        f"A setpoint of {setpoint_c:g} °C is outside {low_c:g} to {high_c:g} °C, which the limits "
        f'of the zone {zone.name} allow. A bare number is in °C, not °F, which is written "70 F".'
    )
