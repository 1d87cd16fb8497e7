"""An on/off room thermostat, which is what the laws' costs are set beside."""

import math

from edge.control.economic.comfort import reference_within
from edge.control.law import Reference, Zone

HYSTERESIS_C = 0.25
"""Either side of the aim, which is 0.3 °C inside the bound."""


def switched(zone: Zone, aim: Reference, value_c: float, drive: float) -> float:
    """The drive that follows `drive`, which stands if the reading is not a number."""
    error_c = aim.setpoint_c - value_c
    if abs(error_c) > aim.band_c + HYSTERESIS_C:
        return zone.max_drive if error_c > 0 else zone.min_drive
    return 0.0 if error_c * math.copysign(1, drive) < aim.band_c - HYSTERESIS_C else drive


def plain_aim(zone: Zone, time_s: float, reference: Reference) -> Reference:
    """A plain thermostat takes up each bound as it begins, and no sooner."""
    return reference_within(zone, time_s, reference.comfort[:1]) if reference.comfort else reference
