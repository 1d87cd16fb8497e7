"""What lies beyond the pins: their loads, the plant, what each probe feels, and faults."""

import math
import random
from collections.abc import Callable
from functools import partial
from typing import get_args

from msgspec import structs

from edge.config.rig import Rig
from edge.config.simulation import (
    ContactFault,
    Fault,
    OutputFault,
    PlugFault,
    SensorFault,
    ValveFault,
)
from edge.errors import InputError
from edge.hardware.network import Message
from edge.hardware.outputs import (
    Actuator,
    Bridge,
    DualBridge,
    Enable,
    Fan,
    Plug,
    Stages,
    Valve,
    actuators_of,
    branches_of,
    sources_of,
    stated_power_w,
)
from edge.hardware.outputs.lines import Line
from edge.hardware.outputs.output import OneWay
from edge.hardware.sensors import Sensor
from edge.hardware.windows import Window
from firmware_sim.loose_probe import LooseProbe
from firmware_sim.pins import Pins
from firmware_sim.plants import Tec, build_plant
from firmware_sim.plugs import FIRMWARES, SimulatedPlug
from firmware_sim.valves import SimulatedHead, WaxActuator

CUT_OUT_S = 0.5
"""How long a heartbeat's cut-out stays closed after an edge."""
_SENSOR_FAULTS = frozenset(get_args(SensorFault))
_FIELDS = {
    "window": ("loss_factor", 3.0),
    "load": ("load_w", 1.0),
    "ambient": ("ambient_c", 30.0),
    "supply": ("supply_factor", 0.8),
}


class World:
    def __init__(self, rig: Rig) -> None:
        self.rig = rig
        self.plant = build_plant(rig.sim.plant, rig.sim.parameters)
        if self.plant.zones != len(rig.zones):
            raise InputError(
                f"The plant {rig.sim.plant!r} has {self.plant.zones} zone(s) and the rig has "
                f"{len(rig.zones)}. Choose another under [sim]. "
                'For a house, that is plant = "radiators" with '
                f"parameters = {{ rooms = {len(rig.zones)} }}."
            )
        self.pins = Pins()
        self.shot_through = False
        """Whether both legs of a bridge have ever been on together."""
        self._zone_of = {name: index for index, name in enumerate(rig.zone_names)}
        self._random = random.Random(rig.sim.seed)
        self._actuators = [(o, o.lines) for o in rig.outputs if isinstance(o, Actuator)]
        self._enables = [(o, o.lines[0]) for o in rig.outputs if isinstance(o, Enable)]
        self._fans = [(o, o.lines[0]) for o in rig.outputs if isinstance(o, Fan)]
        self._healthy = {field: getattr(self.plant, field) for field, _ in _FIELDS.values()}
        self._faults: list[Fault] = []
        self._active: dict[tuple[str, str | None], Fault] = {}
        self._next_change_s = math.inf
        self._felt_c: dict[str, float] = {}
        self._loose: dict[Fault, LooseProbe] = {}
        self.listeners: list[Callable[[Message], object]] = []
        """Each is given whatever a plug or a valve sends."""
        self.plugs = {
            plug.name: FIRMWARES[plug.format](
                plug, partial(self.fault, target=plug.name), self._send
            )
            for plug in rig.plugs
        }
        self.heads = {
            valve.name: [
                SimulatedHead(valve, topic, partial(self.fault, target=valve.name), self._send)
                for topic in valve.topics
            ]
            for valve in rig.valves
        }
        self.devices: list[SimulatedPlug | SimulatedHead] = [*self.plugs.values()]
        """All that are on the broker."""
        self.devices += [head for heads in self.heads.values() for head in heads]
        self._circuits = {s.name: branches_of(rig.outputs, s) for s in sources_of(rig.outputs)}
        branches = [branch for branches in self._circuits.values() for branch in branches]
        self._waxes = {b.name: WaxActuator() for b in branches if not isinstance(b, Valve)}
        self.dead_headed_s = 0.0
        """The time for which a source has run against shut valves."""
        for fault in rig.sim.faults:
            self.inject(fault)

    @property
    def time_s(self) -> float:
        return self.plant.time_s

    def inject(self, fault: Fault) -> None:
        names: list[str | None] = [None]
        if fault.kind in _SENSOR_FAULTS:
            names = [s.name for s in sorted(self.rig.sensors, key=lambda s: s.role != "controlled")]
        elif fault.kind in get_args(OutputFault):
            names = [output.name for output, _ in [*self._actuators, *self._fans]]
        elif fault.kind in (*get_args(PlugFault), *get_args(ValveFault)):
            names = [*self.plugs] * (fault.kind in get_args(PlugFault))
            names += [*self.heads] * (fault.kind in get_args(ValveFault))
        elif fault.kind in get_args(ContactFault):
            names = [window.name for window in self.rig.windows]
        if not names:
            raise InputError(f"The rig has nothing that the fault {fault.kind} can strike.")
        if fault.target not in [None, *names]:
            raise InputError(f"The fault {fault.kind} cannot strike {fault.target!r}. Use {names}.")
        self._faults.append(structs.replace(fault, target=fault.target or names[0]))
        self._review_faults()

    def fault(self, kind: str, target: str | None) -> Fault | None:
        return self._active.get((kind, target))

    def faults_of(self, sensor: str) -> list[str]:
        return [
            kind for kind, struck in self._active if struck == sensor and kind in _SENSOR_FAULTS
        ]

    def run_until(self, time_s: float) -> None:
        while self.time_s < time_s:
            if isinstance(self.plant, Tec) and self._fans:
                fan, line = self._fans[0]
                self.plant.fan = 0 if self.fault("dead", fan.name) else self.pins.on_share(line)
            end_s = min(time_s, self._next_change_s, self._cut_out_s())
            for plug in self.plugs.values():
                end_s = min(end_s, plug.timer_ends_s)
            drives = self.drives()
            if self._circuits:
                self._move_water(end_s - self.time_s)
            self.plant.advance(end_s - self.time_s, drives)
            self.plant.time_s = end_s
            if end_s >= self._next_change_s:
                self._review_faults()
            for device in self.devices:
                device.step(end_s)

    def drives(self) -> list[float]:
        """What reaches each zone. A valve passes its opening while its source runs."""
        drives, given = [0.0] * self.plant.zones, self.outputs()
        for source, branches in self._circuits.items():
            given |= {b.name: b.sign * self._opening(b) * bool(given[source]) for b in branches}
        for actuator, _ in self._actuators:
            if not actuator.is_source:
                drives[self._zone_of[actuator.zone]] += given[actuator.name]
        return drives

    def outputs(self) -> dict[str, float]:
        """What each gives: plugs, valves, and pins through the enable lines, after any fault."""
        enabled = all(self._enabled(*enable) for enable in self._enables)
        return {
            each.name: self._spoiled(each, self._drive(each, [*map(self.pins.on_share, lines)]))
            if enabled or not lines
            else 0.0
            for each, lines in self._actuators
        }

    def power_w(self, zone: str) -> float:
        index = self._zone_of[zone]
        if (power_w := self.plant.metered_w(index)) is not None:
            return power_w
        return stated_power_w(actuators_of(self.rig.outputs, zone), self.drives()[index]) or 0.0

    def contact(self, window: Window) -> bool:
        """What its contact gives. The plant's fault "window" opens every window."""
        is_open = self.fault("window", None) or self.fault("reads-open", window.name)
        return bool(is_open and not self.fault("reads-closed", window.name)) != window.invert

    def sense(self, sensor: Sensor) -> Callable[[], float]:
        def reading_c() -> float:
            value_c = self._true_c(sensor) + self._random.gauss(0, self.rig.sim.noise_c)
            if not self._active:
                self._felt_c[sensor.name] = value_c
                return value_c
            return self._misread_c(sensor, value_c)

        return reading_c

    def _opening(self, valve: OneWay) -> float:
        if wax := self._waxes.get(valve.name):
            return wax.opening
        return abs(self._spoiled(valve, self._drive(valve, [])))

    def _move_water(self, dt_s: float) -> None:
        given = self.outputs()
        for source, branches in self._circuits.items():
            self.dead_headed_s += dt_s * bool(
                given[source] and not any(map(self._opening, branches))
            )
        for name, wax in self._waxes.items():
            wax.advance(dt_s, bool(given[name]))

    def _send(self, message: Message) -> None:
        for listener in self.listeners:
            listener(message)

    def _true_c(self, sensor: Sensor) -> float:
        if (felt_c := self.plant.sensor_c(sensor.name)) is not None:
            return felt_c
        if sensor.role == "power":
            return self.power_w(sensor.zone)
        if not sensor.in_a_zone:
            return self.plant.ambient_c if sensor.is_thermometer else 0.0
        if sensor.role == "sink":
            return getattr(self.plant, "sink_c", self.plant.ambient_c)
        return self.plant.probes_c[self._zone_of[sensor.zone]]

    def _misread_c(self, sensor: Sensor, value_c: float) -> float:
        last_c = self._felt_c.setdefault(sensor.name, value_c)
        if self.fault("freeze", sensor.name):
            return last_c
        if loose := self.fault("detach", sensor.name):
            probe = self._loose.get(loose) or LooseProbe(loose, last_c, self._random)
            self._loose[loose] = probe
            return value_c - self._true_c(sensor) + probe.felt_c(self.time_s, self.plant.ambient_c)
        self._felt_c[sensor.name] = value_c
        offset = self.fault("offset", sensor.name)
        return value_c + (offset.value or 0.0) if offset else value_c

    def _drive(self, actuator: Actuator, shares: list[float]) -> float:
        if isinstance(actuator, Plug):
            return actuator.sign * self.plugs[actuator.name].on
        if isinstance(actuator, Valve):
            heads = self.heads[actuator.name]
            return actuator.sign * sum([head.opening for head in heads]) / len(heads)
        if isinstance(actuator, OneWay):
            return actuator.sign * shares[0]
        if isinstance(actuator, Stages):
            return actuator.drives[round(sum(shares))]
        if isinstance(actuator, Bridge):
            return shares[0] if shares[1] else -shares[0]
        assert isinstance(actuator, DualBridge)
        self.shot_through |= all(shares)
        return shares[0] - shares[1]

    def _spoiled(self, actuator: Actuator, drive: float) -> float:
        if stuck := self.fault("stuck-on", actuator.name):
            return stuck.value or (actuator.sign if isinstance(actuator, OneWay) else 1.0)
        if self.fault("dead", actuator.name):
            return 0.0
        return -drive if self.fault("swapped", actuator.name) else drive

    def _enabled(self, enable: Enable, line: Line) -> bool:
        if enable.heartbeat:
            return self.time_s < self.pins.changed_s[line.pin] + CUT_OUT_S
        return bool(self.pins.on_share(line))

    def _cut_out_s(self) -> float:
        opens_s = [self.pins.changed_s[e.pin] + CUT_OUT_S for e, _ in self._enables if e.heartbeat]
        return min((moment_s for moment_s in opens_s if moment_s > self.time_s), default=math.inf)

    def _review_faults(self) -> None:
        now_s, before = self.time_s, self._active
        self._faults = [fault for fault in self._faults if now_s < fault.at_s + fault.for_s]
        self._active = {(f.kind, f.target): f for f in self._faults if f.at_s <= now_s}
        edges_s = [edge_s for f in self._faults for edge_s in (f.at_s, f.at_s + f.for_s)]
        self._next_change_s = min(
            (edge_s for edge_s in edges_s if edge_s > now_s), default=math.inf
        )
        for kind, (field, usual) in _FIELDS.items():
            fault = self._active.get((kind, None))
            if fault is not None:
                setattr(self.plant, field, usual if fault.value is None else fault.value)
            elif (kind, None) in before:
                setattr(self.plant, field, self._healthy[field])
