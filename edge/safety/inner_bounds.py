"""Keep a zone's inner sensor within its bounds, whichever law drives. It never trips."""

import math
from dataclasses import replace

from edge.config.rig import Rig
from edge.control.adaptive.override import Override
from edge.control.law import Zone
from edge.hardware.sensors import WiredSensor
from edge.safety.inner_sensor import InnerSensor
from edge.safety.view import View


class InnerBounds:
    """It only withholds drive: heating for the upper bound, and cooling for the lower."""

    def __init__(self, rig: Rig, zone: Zone) -> None:
        self._overrides: dict[float, Override] = {}
        self._sensors: dict[float, InnerSensor] = {}
        self._range = {-1.0: -1.0, 1.0: 1.0}
        for sensor in rig.with_role("inner", zone.name):
            period_s = sensor.period_s if isinstance(sensor, WiredSensor) else rig.tick_s
            as_inner = replace(zone, step_c=sensor.step_c, blind_s=sensor.stale_s)
            for full, bound_c in zip(
                (zone.min_drive, zone.max_drive), sensor.bounds_c, strict=True
            ):
                if full and math.isfinite(bound_c):
                    sign = math.copysign(1, full)
                    self._overrides[sign] = Override(as_inner, sign, bound_c, period_s)
                    self._sensors[sign] = InnerSensor(sensor, rig.zone_names.index(zone.name), sign)

    @property
    def warning(self) -> str | None:
        return next(filter(None, (sensor.warning for sensor in self._sensors.values())), None)

    def update(self, view: View, applied: float) -> None:
        for sign, override in self._overrides.items():
            most = override.limit(view.time_s, view.readings, applied)
            self._sensors[sign].update(view, applied)
            self._range[sign] = 0.0 if self._sensors[sign].warning else most

    def limit(self, drive: float) -> float:
        return min(max(drive, self._range[-1]), self._range[1])
