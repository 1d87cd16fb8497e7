"""Keep a cooled zone dry. The rule withholds cooling, and never causes heating."""

import math

from edge.config.zone import ZoneTable
from edge.control.law import Reference, Zone

AIM_ABOVE_C, CUT_ABOVE_C = 2.0, 1.0
"""Above the dew point, which an error of 5 % in the humidity moves by about 1 °C."""
HYSTERESIS_C = 0.5


class DewPoint:
    def __init__(self, table: ZoneTable, zone: Zone) -> None:
        self._name = table.name
        self._applies = zone.min_drive < 0 and not table.allow_condensation
        self._too_wet = False
        self._floor_c: float | None = None
        """The law's aim in place of the setpoint, while the zone would have to cool to that."""

    @property
    def warning(self) -> str | None:
        if self._floor_c is None:
            return None
        return f"The dew point keeps {self._name} from being cooled below {self._floor_c:.1f} °C."

    def update(self, value_c: float, dew_point_c: float, setpoint_c: float | None) -> None:
        if not self._applies:
            return
        self._too_wet = value_c <= dew_point_c + CUT_ABOVE_C
        floor_c, aim_c = dew_point_c + AIM_ABOVE_C, math.inf if setpoint_c is None else setpoint_c
        above = value_c > aim_c + HYSTERESIS_C * (self._floor_c is None)
        self._floor_c = floor_c if above and aim_c < floor_c else None

    def raised(self, reference: Reference) -> Reference:
        floor_c = self._floor_c
        if floor_c is None:
            return reference
        corners = [(time_s, max(corner_c, floor_c)) for time_s, corner_c in reference.ahead]
        return reference._replace(setpoint_c=floor_c, ahead=corners, comfort=())

    def limit(self, drive: float) -> float:
        withheld = self._too_wet if drive < 0 else self._floor_c is not None
        return 0.0 if withheld else drive
