"""What a bundle says about itself: the schema of its `bundle.json`."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

FORMAT = 1

Positive = Annotated[float, Meta(gt=0, le=1e12)]
NonNegative = Annotated[float, Meta(ge=0, le=1e12)]


class PidGains(Struct, frozen=True, forbid_unknown_fields=True):
    """In drive per °C, per °C·s and per °C/s; `filter_s` smooths the derivative."""

    kp: NonNegative
    ki: NonNegative = 0.0
    kd: NonNegative = 0.0
    filter_s: NonNegative = 0.0


class Response(Struct, frozen=True):
    """How a zone answered its drive when it was learned. Guards set their thresholds from this."""

    lag_s: NonNegative
    """From a step in drive to the foot of the steepest tangent: dead time and small lags."""
    time_constant_s: Positive
    heating_c_per_s: NonNegative
    """The steepest rise that a step from zero to full heating adds."""
    cooling_c_per_s: NonNegative
    """The same for full cooling; zero if the zone has none."""
    noise_c: NonNegative


class ZoneEntry(Struct, frozen=True, kw_only=True, omit_defaults=True):
    name: str
    min_drive: Annotated[float, Meta(ge=-1, le=0)]
    max_drive: Annotated[float, Meta(ge=0, le=1)]
    response: Response | None = None
    pid: PidGains | None = None


class Origin(Struct, frozen=True):
    """Where the data came from. A bundle of kind "simulation" is refused on hardware."""

    kind: Literal["log", "hardware", "simulation", "datasheet"]
    sources: tuple[str, ...] = ()


class Manifest(Struct, frozen=True, kw_only=True):
    format: int = FORMAT
    origin: Origin
    period_s: Positive
    zones: Annotated[tuple[ZoneEntry, ...], Meta(min_length=1, max_length=16)]
    checksums: dict[str, str] = {}
    """The SHA-256 of each other file, by name. Saving fills it in."""
