"""Hold a Peltier module's current, to which its own Seebeck voltage adds or from which it takes."""

from edge.config.rig import SINK_MAX_C, Rig
from edge.hardware.outputs import actuators_of
from edge.safety.view import View

UNMEASURED_SINK_C = 0.0, SINK_MAX_C
"""With no reading, the sink is taken to be at whichever of these passes more current."""
TOLERANCE = 0.85
"""A module may leak less than its datasheet says, and its cooling is not linear in the drive."""


class CurrentLimit:
    def __init__(self, rig: Rig, zone: int) -> None:
        self.drives = -1.0, 1.0
        """The least and the greatest drive that keep within the allowed current now."""
        name, self._zone = rig.zone_names[zone], zone
        self._sinks = {sensor.name for sensor in rig.with_role("sink", name)}
        self._sink_range_c = UNMEASURED_SINK_C
        self._sinks_c: dict[str, float] = {}
        actuators = actuators_of(rig.outputs, name)
        tecs = [(output.limits, getattr(output, "tec", None)) for output in actuators]
        self._cooler = next((tec for limits, tec in tecs if limits.min_drive), None)
        self._heater = next((tec for limits, tec in tecs if limits.max_drive), None)

    def update(self, view: View) -> None:
        """While a sensor is lost nothing is driven, so its last reading does no harm."""
        cooler, heater, blocks_c = self._cooler, self._heater, view.probes_c[self._zone].values()
        if (cooler or heater) and blocks_c:
            self._sinks_c |= {s.sensor: s.value_c for s in view.samples if s.sensor in self._sinks}
            sinks_c = self._sinks_c.values() or UNMEASURED_SINK_C
            self._sink_range_c = min(sinks_c), max(sinks_c)
            self.drives = (
                -cooler.most_drive(min(sinks_c) - max(blocks_c)) if cooler else -1.0,
                heater.most_drive(min(blocks_c) - max(sinks_c)) if heater else 1.0,
            )

    def limit(self, drive: float) -> float:
        return min(max(drive, self.drives[0]), self.drives[1])

    def holding_share(self, full_drive: float, block_c: float) -> float:
        """The least share of `full_drive` that holds the block here, on the chord from no drive."""
        if not (full_drive and (tec := self._heater if full_drive > 0 else self._cooler)):
            return 0.0
        conditions = tec.supply_v, block_c, self._sink_range_c[full_drive > 0], tec.filtered
        module = tec.module
        idle_w, full_w = (module.heat_w(drive, *conditions)[0] for drive in (0.0, full_drive))
        return TOLERANCE * idle_w / (idle_w - full_w) if (full_w - idle_w) * full_drive > 0 else 0.0
