"""What the guards assume of one direction of a zone, before today's readings say more.

Effort is scaled to 1 at full drive. A rate is the slope, in °C/s, that a unit of effort adds.
"""

import math
from typing import NamedTuple

from edge.config.zone import ZoneTable
from edge.control.actuator import effort_at
from edge.model.manifest import Curve, Response

LOAD_FACTOR = 5.0
"""A quarter of the commissioned mass, on a supply that is a quarter stronger; or the reverse."""
RANGES_AT_FULL_DRIVE = 2.0
"""The steady rise at full drive is taken to be at least this many times max_c - min_c."""
INSULATED = 4.0
"""An unknown rig may have this many times that rise, as a lagged boiler does."""
RESPONSE_C = 0.5
"""What full drive does within `respond_s`, by that key's definition."""
LAGS_IN_A_RESPONSE = 6
"""A guess. If the lag is longer, the later rounds of a test make up for it."""
VALVE_EXPONENT = 1.5
"""At a drive of 0.1 it gives 0.03, as an equal-percentage valve of rangeability 10 does."""
SCALE_S = 200.0
"""An unknown rig's least time constant is respond_s·√(respond_s / SCALE_S).

The time to respond grows as the square of a rig's size, and its heat capacity as the cube.
"""


class Prior(NamedTuple):
    curve: Curve
    lag_s: float
    """Dead time and small lags together."""
    fastest_rate: float
    slowest_rate: float
    gain_c: float
    """An upper estimate of the steady rise for a unit of effort."""
    exponent: float = 1.0
    """A small effort u may give as little heat as u to this power, as a valve's does."""
    insulation: float = 1.0
    """The most by which `gain_c` may still fall short."""


def prior_of(table: ZoneTable, full_drive: float, response: Response | None, linear: bool) -> Prior:
    """`linear` is whether heat goes with drive whatever the load, as with a switch."""
    gain_c = RANGES_AT_FULL_DRIVE * table.range_c
    if response is None:
        time_constant_s = table.respond_s * math.sqrt(table.respond_s / SCALE_S)
        return Prior(
            Curve(),
            table.respond_s / LAGS_IN_A_RESPONSE,
            gain_c / time_constant_s,
            RESPONSE_C / table.respond_s / LOAD_FACTOR,
            gain_c,
            1.0 if linear else VALVE_EXPONENT,
            INSULATED if full_drive > 0 else 1.0,
        )
    learned_c = response.gain_c * abs(effort_at(response.curve, full_drive))
    rate = learned_c / response.time_constant_s
    gain_c = max(gain_c, RANGES_AT_FULL_DRIVE * learned_c)
    return Prior(
        response.curve,
        response.lag_s,
        rate * LOAD_FACTOR,
        rate / LOAD_FACTOR,
        gain_c,
    )
