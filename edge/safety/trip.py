"""How a guard says that the rig must stop."""

from edge.config.zone import ZoneTable


class Trip(Exception):
    def __init__(self, code: str, what: str, check: str) -> None:
        super().__init__(what)
        self.code, self.what, self.check = code, what, check


def no_effect(zone: ZoneTable, probe: str, heating: bool) -> Trip:
    stated = "check fastest_c_per_min" if zone.fastest_c_per_min else "state fastest_c_per_min"
    return Trip(
        "no-heating" if heating else "no-cooling",
        f"The sensor {probe} of the zone {zone.name} does not answer when the "
        f"{'heating' if heating else 'cooling'} is switched on and off.",
        "Check that the probe is in place, in this zone, with its leads neither swapped nor "
        "shorted; that the load has power and is wired the right way round; and that no other "
        f"output is stuck on. If all is well, {stated}, raise respond_s for a slow rig, give "
        "plateaus_c for a load that melts or boils, or add a limit sensor.",
    )


def frozen(sensor: str, value_c: float) -> Trip:
    return Trip(
        "sensor-frozen",
        f"The sensor {sensor} reads {value_c:.2f} °C whatever the drive does.",
        "Check that it is in place, that its leads are not shorted, and that the load has power. "
        "Power it off and on, or replace it. If the load melts or boils there, give plateaus_c.",
    )


def runaway(zone: str, heating: bool) -> Trip:
    return Trip(
        "runaway-heating" if heating else "runaway-cooling",
        f"The zone {zone} is {'heated' if heating else 'cooled'} with no drive asked for, until "
        "the enable line drops.",
        "Cut the power by hand. Look for a welded relay or a shorted transistor.",
    )
