"""The rig file as a whole, and what follows from its tables together."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Annotated, Literal
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from msgspec import Meta

from edge.config.alerts import Alerts
from edge.config.program import Program
from edge.config.schedule import Entry, Schedule, Tariff
from edge.config.simulation import Simulation
from edge.config.zone import ZoneTable
from edge.control.law import ReferenceModel, Source, Switch, Zone
from edge.errors import InputError
from edge.hardware.outputs import (
    Actuator,
    AnyOutput,
    Enable,
    Output,
    Peltier,
    Plug,
    Stages,
    Switched,
    Valve,
    actuators_of,
    branches_of,
    drive_limits,
    sources_of,
    stated_power_w,
)
from edge.hardware.sensors import AnySensor, Contacts, Role, Sensor, WiredSensor, input_pins
from edge.hardware.windows import AnyWindow, WiredWindow
from edge.model.manifest import MAX_ZONES
from edge.table import Positive, Table
from edge.telemetry.settings import MqttSettings

MAX_PROGRAMS, MAX_ENTRIES = 100, 200
SINK_MAX_C = 60.0
ROOM_MAX_C, ROOM_RESPOND_S = 40.0, 900.0
LONGEST_TICK_S = 1.0
SHORTEST_TICK_S = 0.05

_schedule_of = lru_cache(2 * MAX_ZONES)(Schedule)
"""What the check of an edit has worked out, the tick need not work out again."""


class Control(Table, frozen=True, kw_only=True):
    law: str | None = None
    """None is the best that the bundle allows."""
    bundle: str | None = None
    """None is the one that commissioning installed."""
    pid_period_s: Annotated[float, Meta(ge=SHORTEST_TICK_S, le=3600)] | None = None
    """For PID gains from the rig file. None is every tick."""
    reference_poles: tuple[Annotated[float, Meta(gt=-1, lt=1)], ...] | None = None
    reference_zeros: tuple[float, ...] = ()
    adapt: bool = True
    resume_within_s: Annotated[float, Meta(ge=0)] | None = None
    """It may be infinite. None resumes the zones that follow a schedule, and no other."""
    commission_within_s: Positive | None = None

    @property
    def reference(self) -> ReferenceModel:
        return ReferenceModel(self.reference_poles, self.reference_zeros)


class HistoryTable(Table, frozen=True, kw_only=True):
    keep_days: Annotated[float, Meta(gt=0, le=3660)] = 30.0


class Rig(Table, frozen=True, kw_only=True):
    format: Literal[1] = 1
    name: Annotated[str, Meta(min_length=1, max_length=64)]
    zones: Annotated[tuple[ZoneTable, ...], Meta(min_length=1, max_length=MAX_ZONES)]
    sensors: Annotated[tuple[AnySensor, ...], Meta(min_length=1, max_length=64)]
    outputs: Annotated[tuple[AnyOutput, ...], Meta(min_length=1, max_length=48)]
    windows: Annotated[tuple[AnyWindow, ...], Meta(max_length=64)] = ()
    control: Control = Control()
    history: HistoryTable = HistoryTable()
    programs: Annotated[tuple[Program, ...], Meta(max_length=MAX_PROGRAMS)] = ()
    schedules: Annotated[tuple[Entry, ...], Meta(max_length=MAX_ENTRIES)] = ()
    tariff: Tariff = Tariff()
    timezone: Annotated[str, Meta(max_length=64)] | None = None
    """Of the schedules and the tariff. None is this machine's."""
    mqtt: MqttSettings | None = None
    alerts: Alerts | None = None
    sim: Simulation = Simulation()

    @property
    def tzinfo(self) -> ZoneInfo | None:
        try:
            return None if self.timezone is None else ZoneInfo(self.timezone)
        except (ZoneInfoNotFoundError, ValueError, OSError):
            raise InputError(
                f'There is no timezone {self.timezone!r}. Write it as "Europe/Berlin", or leave '
                "it out for this machine's."
            ) from None

    @property
    def zone_names(self) -> list[str]:
        return [zone.name for zone in self.zones]

    @property
    def program_names(self) -> tuple[str, ...]:
        return tuple(program.name for program in self.programs)

    @property
    def tick_s(self) -> float:
        """As fast as the controlled sensors report, and at least once a second."""
        wired = [s for s in self.sensors if isinstance(s, WiredSensor) and s.role == "controlled"]
        return max(min([LONGEST_TICK_S, *(sensor.period_s for sensor in wired)]), SHORTEST_TICK_S)

    @property
    def symbolic(self) -> tuple[Contacts, Stages] | None:
        """The sensor and the output of a rig that is known only by bands and stages."""
        sensor = next((s for s in self.sensors if isinstance(s, Contacts)), None)
        output = next((o for o in self.outputs if isinstance(o, Stages)), None)
        return (sensor, output) if sensor and output else None

    @property
    def plugs(self) -> tuple[Plug, ...]:
        return tuple(output for output in self.outputs if isinstance(output, Plug))

    @property
    def valves(self) -> tuple[Valve, ...]:
        return tuple(output for output in self.outputs if isinstance(output, Valve))

    @property
    def is_building(self) -> bool:
        """Whether it is rooms on a schedule, by their limits and their slowness."""
        rooms = all(z.max_c <= ROOM_MAX_C and z.respond_s >= ROOM_RESPOND_S for z in self.zones)
        return rooms and bool(self.schedules) and not self.symbolic

    @property
    def input_pins(self) -> frozenset[int]:
        return input_pins(self.sensors) | {
            w.pin for w in self.windows if isinstance(w, WiredWindow)
        }

    @property
    def wiring(self) -> list[str]:
        """Which probe and output each zone has, and where. What it learns holds for these alone."""
        parts: list[Sensor | Actuator] = [*self.with_role("controlled")]
        parts += [output for output in self.outputs if isinstance(output, Actuator)]
        return sorted(map(_connection, parts))

    @property
    def has_enable_line(self) -> bool:
        return any(isinstance(output, Enable) for output in self.outputs)

    def zone(self, name: str) -> ZoneTable:
        return self.zones[self.zone_names.index(name)]

    def controlled(self, zone: str) -> list[Sensor]:
        return self.with_role("controlled", zone)

    def schedule(self, zone: str) -> Schedule | None:
        entries = tuple(entry for entry in self.schedules if entry.zone in (None, zone))
        return _schedule_of(entries) if entries else None

    def with_role(self, role: Role, zone: str | None = None) -> list[Sensor]:
        return [s for s in self.sensors if s.role == role and zone in (None, s.zone)]

    def watts(self, zone: str) -> tuple[float | None, float | None]:
        """The electric power of heating and of cooling, each at a drive of 1, where it is given."""
        outputs = actuators_of(self.outputs, zone)
        return stated_power_w(outputs, 1.0), stated_power_w(outputs, -1.0)

    def step_c(self, zone: str) -> float:
        if self.symbolic:
            return max(self.symbolic[0].bands.values()) - min(self.symbolic[0].bands.values())
        return max(sensor.step_c for sensor in self.controlled(zone))

    def sample_s(self, zone: str) -> float:
        """How often a reading can come. A node's may come at any tick."""
        periods_s = (s.period_s if isinstance(s, WiredSensor) else 0 for s in self.controlled(zone))
        return max(min(periods_s), self.tick_s)

    def tec(self, zone: str) -> Peltier | None:
        tecs = (getattr(output, "tec", None) for output in actuators_of(self.outputs, zone))
        return next(filter(None, tecs), None)

    def trip_c(self, sensor: Sensor) -> float:
        zone = self.zone(sensor.zone)
        usual_c = SINK_MAX_C if sensor.role == "sink" else zone.max_c
        return usual_c if sensor.max_c is None else sensor.max_c

    def law_zones(self) -> list[Zone]:
        """A law needs no patience of its own: it is not called while a sensor is lost.

        A zone that cannot cool has no lower trip to keep clear of, so a ramp may start at `min_c`.
        """
        return [
            Zone(
                zone.name,
                *drive_limits(self.outputs, zone.name),
                zone.setpoints_c[0]
                if drive_limits(self.outputs, zone.name).min_drive
                else zone.min_c,
                zone.setpoints_c[1],
                blind_s=1e9,
                switches=switches_of(self.outputs, zone.name),
                sources=tuple(_sources_serving(self.outputs, zone.name)),
                respond_s=zone.respond_s,
                step_c=self.step_c(zone.name),
                probe_lag_s=zone.probe_lag_s,
                stable_c=zone.stable_c,
                sample_s=self.sample_s(zone.name),
                heating_w=self.watts(zone.name)[0],
                cooling_w=self.watts(zone.name)[1],
                inner_c=next((s.bounds_c for s in self.with_role("inner", zone.name)), None),
            )
            for zone in self.zones
        ]


class CoarseRig(Rig, frozen=True, kw_only=True):
    """A rig on a virtual clock that ticks, and so reads its sensors, less often than in life."""

    coarse_tick_s: float

    @property
    def tick_s(self) -> float:
        return self.coarse_tick_s


def _connection(part: Sensor | Actuator) -> str:
    words = [part.zone, part.__struct_config__.tag]
    if isinstance(part, Actuator):
        words += [*(f"GPIO{line.pin}" for line in part.lines), getattr(part, "action", None)]
    words.append(getattr(part, "place", None) or getattr(part, "topic", None))
    return " ".join(str(word) for word in words if word)


def switches_of(outputs: Sequence[Output], zone: str) -> tuple[Switch, ...]:
    """A capped one is left out: even the most that a law may ask of it comes in pulses."""
    return tuple(
        Switch(output.sign, output.window_s, output.min_on_s, output.min_off_s)
        for output in actuators_of(outputs, zone)
        if isinstance(output, Switched) and output.max_drive == 1
    )


def _sources_serving(outputs: Sequence[Output], zone: str) -> Iterator[Source]:
    for each in sources_of(outputs):
        for valve in (valve for valve in branches_of(outputs, each) if valve.zone == zone):
            moves = (valve.step, valve.dwell_s) if isinstance(valve, Valve) else ()
            fixed_w = each.power_w(1.0) or 0.0
            yield Source(each.name, each.sign, each.min_on_s, each.min_off_s, fixed_w, *moves)
