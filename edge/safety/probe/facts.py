"""What the probe guard takes as given: of a loose probe, and of each zone by its rig file."""

from enum import Enum, auto
from typing import NamedTuple

from edge.config.rig import Rig
from edge.config.zone import USUAL_RESPOND_S, ZoneTable

AIR_C = -20.0, 45.0
"""The air around a loose probe is within these, or as warm as another zone."""
SLOWEST_PROBE_S = 400.0
"""The time constant in still air of 6 mm of solid steel, at 15 W/m²K."""
GUST_C, WEATHER_C_PER_S = 1.0, 4 / 3600
"""That air's sudden moves, from a trough to a peak, and its drift."""

INSULATED_RANGES, LEAST_RANGES = 20.0, 4.0
"""Full drive would hold a lagged boiler or pot up to this many times its range above the air."""
CROSSING_S, PELTIER_CROSSING_S = 90.0, 30.0
"""With no figure at all, full drive may cross the range this soon, as a hotend's or a block's."""
MASS_EXPONENT = 1.5
"""A longer `respond_s` is a larger rig: lags go with a length squared, and mass with its cube."""
MILD_LIMIT_C, MILD_C_PER_MIN = 40.0, 2.0
"""A room, floor or tank has a limit no higher, and is no faster."""


class Policy(Enum):
    """Which of the two harms is the greater."""

    BOUNDED = auto()
    """Overheating. The drive is limited by a bound on the true temperature."""
    MILD = auto()
    """A cold room, floor or tank. Heat is withheld only for a test, once it is long futile."""
    COVERED = auto()
    """Withheld drive, since a limit sensor or the rig's own weakness keeps it within its limits."""


class Facts(NamedTuple):
    policy: Policy
    rate: float
    """r, in °C/s at full drive: as stated, or else a guess from `respond_s`."""
    steady_rise_c: float
    """G: full drive holds the zone no further than this from the air."""


def facts_of(rig: Rig, index: int, heating: bool) -> Facts:
    """Of one direction of a zone."""
    table = rig.zones[index]
    if table.fastest_c_per_min:
        rate, size = table.fastest_c_per_min / 60, 1.0
    else:
        crossing_s = PELTIER_CROSSING_S if rig.tec(table.name) else CROSSING_S
        size = (crossing_s if table.respond_s == USUAL_RESPOND_S else table.respond_s) / CROSSING_S
        rate = table.range_c / CROSSING_S / max(size, size**MASS_EXPONENT)
    if heating and table.full_drive_c is not None:
        steady_rise_c = table.full_drive_c - AIR_C[0]
    else:
        ranges = max(INSULATED_RANGES / max(size, 1) ** MASS_EXPONENT, LEAST_RANGES)
        steady_rise_c = ranges * table.range_c
    return Facts(_policy_of(rig, table, heating), rate, steady_rise_c)


def _policy_of(rig: Rig, table: ZoneTable, heating: bool) -> Policy:
    """Cooling is never mild: there, too much drive is what leaves the house cold."""
    weak = table.full_drive_c is not None and table.full_drive_c <= table.max_c
    if rig.with_role("limit", table.name) or (heating and weak):
        return Policy.COVERED
    stated = table.fastest_c_per_min
    slow = stated <= MILD_C_PER_MIN if stated else table.respond_s > CROSSING_S
    mild = heating and slow and table.max_c <= MILD_LIMIT_C and not rig.tec(table.name)
    return Policy.MILD if mild else Policy.BOUNDED
