"""Find the bundle that a rig runs on."""

import contextlib
import shutil

from msgspec import structs

from edge.config.rig import Rig
from edge.errors import InputError
from edge.laws import ADAPTIVE, laws_of
from edge.model.bundle import Bundle, load_bundle, shipped
from edge.model.manifest import FORMAT, Manifest, Origin, ZoneEntry
from edge.model.pairing import crossed_zones
from edge.storage.paths import RigPaths


def zone_entries(rig: Rig) -> tuple[ZoneEntry, ...]:
    return tuple(
        ZoneEntry(
            name=zone.name,
            min_drive=zone.min_drive,
            max_drive=zone.max_drive,
            probe_lag_s=table.probe_lag_s,
        )
        for zone, table in zip(rig.law_zones(), rig.zones, strict=True)
    )


def blank_bundle(rig: Rig, period_s: float) -> Bundle:
    """For gains that come from the rig file, and not from data."""
    origin, zones = Origin("datasheet"), zone_entries(rig)
    return Bundle(Manifest(format=FORMAT, origin=origin, period_s=period_s, zones=zones))


def base_bundle(rig: Rig, paths: RigPaths, learned: bool = True) -> Bundle | None:
    """As `learned` or named in the rig file, with the file's own PID gains, if any."""
    bundle = stored_bundle(rig, paths, learned)
    if bundle is None and not all(zone.pid for zone in rig.zones):
        return None
    bundle = bundle or blank_bundle(rig, rig.control.pid_period_s or rig.tick_s)
    return with_own_gains(bundle, rig)


def stored_bundle(rig: Rig, paths: RigPaths, learned: bool = True) -> Bundle | None:
    """One that was learned with swapped probes is of no rig, and is passed over."""
    if rig.control.bundle or (learned and paths.bundle.exists()):
        place = rig.control.bundle or paths.bundle
    elif paths.simulated and rig.sim.bundle:
        place = shipped(rig.sim.bundle)
    else:
        return None
    bundle = load_bundle(place)
    if bundle.manifest.origin.kind == "simulation" and not paths.simulated:
        raise InputError(
            f"The bundle {place} was learned from a simulated board, so it cannot drive real "
            "hardware. Run `thermedge commission` on the rig."
        )
    entries, wired = bundle.manifest.zones, zone_entries(rig)
    if len(entries) != len(wired) or not all(map(_share_a_direction, entries, wired)):
        raise InputError(
            f"The bundle {place} is for other zones or outputs than this rig has. "
            "Remove it, or run `thermedge reset --forget` if the rig learned it."
        )
    return None if place == paths.bundle and crossed_zones(bundle.manifest) else bundle


def adapted_bundle(rig: Rig, paths: RigPaths, base: Bundle | None) -> Bundle | None:
    """Only if it descends from `base`."""
    if base and rig.control.adapt:
        with contextlib.suppress(InputError):
            bundle = load_bundle(paths.adapted)
            if bundle.manifest.adapted_from == base.identity:
                return with_own_gains(bundle, rig)
    return None


def drop_adapted(paths: RigPaths) -> None:
    shutil.rmtree(paths.adapted, ignore_errors=True)


def drop_learned(paths: RigPaths) -> None:
    """The bundle is set aside, since commissioning may have taken days."""
    drop_adapted(paths)
    if paths.bundle.exists():
        shutil.rmtree(paths.forgotten, ignore_errors=True)
        paths.bundle.rename(paths.forgotten)


def drop_from_use(paths: RigPaths, identity: str | None) -> None:
    """The adapted bundle, and the rig's own if it is the one that ordinary use gave."""
    drop_adapted(paths)
    if paths.bundle.exists() and load_bundle(paths.bundle).identity == identity:
        drop_learned(paths)


def with_own_gains(bundle: Bundle, rig: Rig) -> Bundle:
    pairs = zip(bundle.manifest.zones, rig.zones, strict=True)
    zones = tuple(structs.replace(entry, pid=table.pid or entry.pid) for entry, table in pairs)
    return Bundle(structs.replace(bundle.manifest, zones=zones), bundle.files)


def available_laws(rig: Rig, bundle: Bundle | None) -> tuple[str, ...]:
    """In order of preference. The adaptive law needs a thermometer, and no bundle."""
    return laws_of(bundle) + (() if rig.symbolic else (ADAPTIVE,))


def default_law(rig: Rig, bundle: Bundle | None) -> str | None:
    return rig.control.law or next(iter(available_laws(rig, bundle)), None)


def _share_a_direction(one: ZoneEntry, other: ZoneEntry) -> bool:
    return one.max_drive * other.max_drive > 0 or one.min_drive * other.min_drive > 0
