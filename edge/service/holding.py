"""The drive that held each zone as the service stopped, so that a restart makes no bump."""

from collections.abc import Sequence

from edge.control.adaptive.prior import NEW_JOB, range_of
from edge.control.law import Reference, Zone
from edge.storage.state import Held


def held(
    zones: Sequence[Zone],
    readings_c: Sequence[float],
    references: Sequence[Reference | None],
    drives: Sequence[float],
) -> dict[str, Held]:
    """Only a modulated drive that keeps a zone at its setpoint is a steady one."""
    return {
        zone.name: Held(reading_c, drive)
        for zone, reading_c, aim, drive in zip(zones, readings_c, references, drives, strict=True)
        if aim
        and abs(reading_c - aim.setpoint_c) <= zone.stable_c
        and not any(switch.wears for switch in zone.switches)
    }


def still_steady(
    zones: Sequence[Zone], before: dict[str, Held], readings_c: Sequence[float]
) -> list[float] | None:
    """Those drives, if every zone had one and is still about where it was held."""
    drives = [
        then.drive
        for zone, reading_c in zip(zones, readings_c, strict=True)
        if (then := before.get(zone.name))
        and abs(reading_c - then.temperature_c) <= NEW_JOB * range_of(zone)
    ]
    return drives if len(drives) == len(zones) else None
