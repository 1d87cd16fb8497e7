"""What a script wants to know of a snapshot."""

from collections.abc import Collection
from typing import NamedTuple

from edge.client.errors import Faulted, Interrupted, Refused
from edge.messages import Snapshot, ZoneReport


class Sample(NamedTuple):
    """One zone at one tick."""

    unix_s: float
    zone: str
    temperature_c: float | None
    """None while its sensor is lost."""
    setpoint_c: float | None
    drive: float
    """As applied, from -1 to 1."""
    stable: bool
    mode: str
    """off, on, commissioning or fault."""


def went_off_as_planned(snapshot: Snapshot) -> bool:
    return snapshot.mode == "off" and not snapshot.fault and snapshot.ended in ("finished", "time")


def explain_ending(snapshot: Snapshot) -> Faulted | Interrupted:
    if fault := snapshot.fault:
        return Faulted(f"Fault ({fault.code}): {fault.what} {fault.check}")
    if snapshot.mode == "on":
        return Interrupted("Someone else has taken the rig over, or a zone. It is left to them.")
    state = "off" if snapshot.mode == "off" else "being commissioned"
    return Interrupted(f"The rig is {state}. {snapshot.progress or ''}".strip())


def find_zone(snapshot: Snapshot, name: str | None) -> ZoneReport:
    found = [zone for zone in snapshot.zones if name in (None, zone.name)]
    if len(found) != 1:
        raise Refused(f"Name one of the zones: {', '.join(z.name for z in snapshot.zones)}.")
    return found[0]


def under_way(snapshot: Snapshot, names: Collection[str | None]) -> list[ZoneReport]:
    """Those of these zones that are in a program or a manual drive. None names them all."""
    zones = (zone for zone in snapshot.zones if None in names or zone.name in names)
    return [zone for zone in zones if zone.following in ("program", "manual")]


def take_sample(snapshot: Snapshot, name: str | None) -> Sample:
    zone, mode = find_zone(snapshot, name), "fault" if snapshot.fault else snapshot.mode
    values = zone.temperature_c, zone.setpoint_c, zone.applied, zone.stable
    return Sample(snapshot.unix_s, zone.name, *values, mode)


def describe_zone(zone: ZoneReport, snapshot: Snapshot) -> str:
    reading = "has no reading" if zone.temperature_c is None else f"is {zone.temperature_c:.2f} °C"
    aim = "" if zone.setpoint_c is None else f" for a setpoint of {zone.setpoint_c:g} °C"
    state = f"The zone {zone.name} {reading}{aim}, at a drive of {zone.applied:.0%}."
    return " ".join([state, *snapshot.warnings])
