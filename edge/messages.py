"""What the service tells the world, and what it can be told. The CLI and MQTT share both."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal, TypeVar

import msgspec
from msgspec import Meta, Struct

PROTOCOL = 1
COMMAND_LIFE_S = 5.0
"""How long a sender should let a command wait. It is less than anyone waits for an answer."""
MAX_DRIVES = 4096
MAX_POINTS = 5000

Mode = Literal["off", "on", "commissioning"]
Following = Literal["setpoint", "program", "schedule", "override", "away", "manual"]
Ending = Literal["finished", "stalled", "time", "lease"]
EventKind = Literal["start", "stop", "mode", "law", "model", "command", "fault", "warning", "note"]
Moment = Annotated[str, Meta(max_length=60)]
"""By the rig's clock and time zone: "03:00", "sat 07:00", "in 2 h", or a date in ISO 8601."""
T = TypeVar("T")


class SensorReport(Struct, frozen=True, kw_only=True):
    name: str
    role: str
    value_c: float | None
    """The last good sample, in `unit`, or None if there has been none."""
    age_s: float | None
    stale: bool
    unit: str = "°C"
    """An input has its own, which may be empty, and a power meter has W."""
    zone: str | None = None
    """None for the ambient and for inputs, which belong to the whole rig."""
    min_c: float | None = None
    """With `max_c`, the bounds of an inner sensor."""
    max_c: float | None = None


class PlugReport(Struct, frozen=True, kw_only=True):
    name: str
    on: bool | None
    """As it reports, or None while it is silent."""
    timer_tested: bool
    off_within_s: float
    """How long it can stay on once nothing reaches it, if its timer has passed the test."""


class ValveReport(Struct, frozen=True, kw_only=True):
    name: str
    zone: str
    opening: float | None
    """From 0 to 1, as it reports, or None while it cannot be counted on."""


class SourceReport(Struct, frozen=True, kw_only=True):
    """An output that several zones depend on."""

    name: str
    serves: tuple[str, ...]
    on: bool


class WindowReport(Struct, frozen=True, kw_only=True):
    name: str
    zone: str
    open: bool | None
    """None if its contact has not said."""


class Account(Struct, frozen=True, kw_only=True):
    """Running totals. They outlast a restart."""

    energy_kwh: float | None = None
    """None with neither `watts` nor a power meter."""
    cost: float | None = None
    """None until there has been a price."""
    starts: int = 0
    discomfort_k_h: float = 0.0
    """Kelvin-hours outside the bounds, while the zone was on."""

    def words(self, currency: str, with_discomfort: bool) -> str:
        parts = [
            self.energy_kwh is not None and f"{self.energy_kwh:.2f} kWh",
            self.cost is not None and f"a cost of {self.cost:.2f} {currency}".rstrip(),
            f"{self.starts} start{'s' * (self.starts != 1)}",
            with_discomfort and f"{self.discomfort_k_h:.1f} K·h out of bounds",
        ]
        return ", ".join(part for part in parts if part)


class BillReport(Struct, frozen=True, kw_only=True):
    """The day's or the month's so far, in `unit`: the currency or, with no price, kWh."""

    unit: str
    used: float
    thermostat: float | None = None
    """What a plain one on the same schedule would have used, ± `doubt`. None with no model."""
    doubt: float | None = None
    thermostat_discomfort_k_h: float = 0.0
    words: str = ""

    def worded(self) -> "BillReport":
        def amount(value: float) -> str:
            return f"{value:.2f} {self.unit}".rstrip()

        words = f"{amount(self.used)}."
        if self.thermostat is not None and self.doubt is not None:
            saving, outside_k_h = self.thermostat - self.used, self.thermostat_discomfort_k_h
            verdict = "No saving" if saving <= 0 else "No clear saving"
            verdict = f"A saving of {amount(saving)}" if saving > self.doubt else verdict
            words += f" {verdict}: a plain thermostat would have used {self.thermostat:.2f}"
            words += f" ± {amount(self.doubt)}"
            words += f", and been {outside_k_h:.0f} K·h out of bounds." if outside_k_h >= 1 else "."
        return msgspec.structs.replace(self, words=words)


class Bounds(Struct, frozen=True):
    """They hold from this time until the next. None is no bound on that side."""

    unix_s: float
    low_c: float | None
    high_c: float | None


class ZoneReport(Struct, frozen=True, kw_only=True):
    name: str
    temperature_c: float | None
    setpoint_c: float | None
    """Under a schedule, the bound that the zone works to keep."""
    min_c: float
    """With `max_c`, the trip limits."""
    max_c: float
    min_setpoint_c: float
    max_setpoint_c: float
    can_heat: bool
    can_cool: bool
    asked: float
    applied: float
    stable: bool = False
    switched_off: bool = False
    """While the rig's other zones are on."""
    paused: bool = False
    """By an open window."""
    forecast_c: tuple[float, ...] = ()
    """A law's period apart, from the next one on."""
    following: Following = "setpoint"
    until_unix_s: float | None = None
    """When an override, a stay away or a manual drive ends by itself."""
    held_back: bool = False
    """A guard gives the outputs another drive than is asked for."""
    manual_drive: float | None = None
    """By hand, or by a program's step."""
    holder: str | None = None
    """The script whose lease holds this zone."""
    respond_s: float = 300.0
    stable_c: float = 0.2
    comfort_c: float = 0.0
    has_schedule: bool = False
    bounds: tuple[Bounds, ...] = ()
    """Under a schedule, those in force and then each change in the coming day."""
    power_w: float | None = None
    account: Account = Account()


class LearningReport(Struct, frozen=True, kw_only=True):
    stage: Literal["none", "identifying", "exciting", "fitting", "learned", "adapted"] = "none"
    share: float | None = None
    """How much of this stage is done, from 0 to 1, if that can be told."""
    words: str = ""


class FaultReport(Struct, frozen=True, kw_only=True):
    code: str
    what: str
    check: str
    unix_s: float


class Snapshot(Struct, frozen=True, kw_only=True):
    """One rig at one tick."""

    protocol: int = PROTOCOL
    rig: str
    simulated: bool
    unix_s: float
    """The rig's time, as in its history. A simulated rig's may run ahead of the world's."""
    host_unix_s: float = 0.0
    """The clock by which a command expires."""
    time_s: float = 0.0
    """The rig's monotonic time, which no correction of its clock disturbs."""
    mode: Mode
    law: str
    laws: tuple[str, ...]
    """The laws that this rig can be switched to."""
    law_status: str
    adapted: bool = False
    period_s: float
    zones: tuple[ZoneReport, ...]
    sensors: tuple[SensorReport, ...]
    plugs: tuple[PlugReport, ...] = ()
    valves: tuple[ValveReport, ...] = ()
    sources: tuple[SourceReport, ...] = ()
    windows: tuple[WindowReport, ...] = ()
    blind: bool = False
    """A sensor is lost without which nothing is driven: a zone's last, or one for a limit."""
    fault: FaultReport | None = None
    warnings: tuple[str, ...] = ()
    program: str | None = None
    program_paused: bool = False
    program_left_s: float | None = None
    """At the least: its soaks and ramps, without the waits to reach them. None if it repeats."""
    program_step: int | None = None
    """From 1, with repeats written out."""
    program_offset_c: float = 0.0
    program_starts_unix_s: float | None = None
    """While it waits for a delayed start."""
    programs: tuple[str, ...] = ()
    plans_stamp: str = ""
    """It changes with the programs and the schedule."""
    edited: tuple[str, ...] = ()
    """Those of them that are not as in the rig file, in words."""
    runs_stamp: str = ""
    """It changes when a run has been recorded."""
    progress: str | None = None
    """Where a program or commissioning stands, in words."""
    ended: Ending | None = None
    """Why the rig, or some of its zones, went off by itself with no fault."""
    holder: str | None = None
    """Of the first zone that is held on a lease."""
    learning: LearningReport = LearningReport()
    account: Account = Account()
    """The sum over the zones."""
    today: BillReport | None = None
    """With `this_month`, None until a zone whose power is known has followed a schedule."""
    this_month: BillReport | None = None
    account_since_unix_s: float | None = None
    price: float | None = None
    """Of a kWh, now."""
    currency: str = ""
    forecasts: dict[str, Literal["forecast", "tariff"]] = {}
    """Where coming values are from, by name. For those not here, the recent days serve."""
    tick_ms: float = 0.0


class Command(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, omit_defaults=True):
    """Any mix of changes, taken or refused as a whole. None leaves a thing as it is."""

    zone: str | None = None
    """Every other zone keeps what it follows, and whatever was to end it."""
    setpoint_c: float | None = None
    """It switches nothing on. Under a schedule it is an override, until the next change."""
    preset: Literal["schedule", "hold", "away"] | None = None
    """Follow the schedule, hold the setpoint for good, or keep only the bounds for being away."""
    drive: (
        float | Annotated[tuple[float, ...], Meta(min_length=1, max_length=MAX_DRIVES)] | None
    ) = None
    """Drive by hand, under the guards. Several are played in turn, in equal shares of `for_s`.
    It switches the zone on, and off when the time is up."""
    for_s: float | None = None
    """How long a drive, an override or a stay away lasts."""
    until: Moment | None = None
    """In place of `for_s`."""
    mode: Literal["off", "on"] | None = None
    """Of the whole rig, whatever `zone` is."""
    zone_mode: Literal["off", "on"] | None = None
    """Of `zone` alone."""
    law: str | None = None
    program: str | None = None
    step: int | None = None
    """Of `program` or of the one that runs, from 1, with repeats written out."""
    at: Moment | None = None
    """When `program` starts. Until then its zones are on, and get no drive."""
    join: bool | None = None
    """In place of the `join` of `program`."""
    offset_c: float | None = None
    """Added to every temperature of `program`, or of the one that runs, in place of the last."""
    program_action: Literal["pause", "resume", "skip", "end"] | None = None
    reset: bool = False
    rollback: bool = False
    """Go back from an adapted model to the commissioned one."""
    holder: Annotated[str, Meta(max_length=64)] | None = None
    lease_s: Annotated[float, Meta(ge=0, le=3600)] | None = None
    """Its zones switch off unless `holder` renews this in time, by sending the two alone."""
    expires_unix_s: float | None = None
    """By the rig's own `host_unix_s`. Later than this, only its switching off is obeyed."""

    def zones(self, names: Sequence[str]) -> Sequence[str]:
        """Those of a rig's zones that it is for."""
        return [name for name in names if self.zone in (None, name)]

    @property
    def switching_off(self) -> "Command | None":
        """The part of it that switches the rig or a zone off, if any does."""
        if self.mode == "off":
            return Command(mode="off")
        return Command(zone=self.zone, zone_mode="off") if self.zone_mode == "off" else None


class Edit(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, omit_defaults=True):
    """A change of a rig's programs or schedule. The tables are written as in the rig file."""

    programs: dict[str, dict[str, Any] | None] = {}
    """Each takes the place of the program of that name, if there is one. None removes it."""
    schedules: list[dict[str, Any]] | None = None
    """All of the entries."""
    undo: bool = False
    discard: bool = False
    """Go back to the rig file's, as it was last read."""
    stamp: str | None = None
    """Refuse it unless this is still the snapshot's `plans_stamp`."""


class Answer(Struct, frozen=True):
    accepted: bool
    reason: str = ""


class Event(Struct, frozen=True):
    unix_s: float
    kind: EventKind
    text: str


class Alert(Struct, frozen=True):
    """For someone who is not watching."""

    unix_s: float
    text: str
    urgent: bool = False


class HistoryQuery(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    zone: str
    from_unix_s: float
    to_unix_s: float
    most: Annotated[int, Meta(ge=1, le=MAX_POINTS)] = 1000
    """Entries in the answer."""
    samples: bool = False
    """Never merge rows: give the first `most`, and `next_unix_s` if there are more."""


class Past(Struct, frozen=True, kw_only=True):
    """The answer to a `HistoryQuery`: rows of the history, or buckets of them."""

    bucket_s: float = 0.0
    """Zero if the entries are real rows, as they are whenever those fit."""
    unix_s: list[float] = []
    """Rising. A bucket's is midway between its first row and its last."""
    columns: dict[str, list[float | None]] = {}
    """By the history's column, or "sensor:NAME" for an inner sensor or an input. A bucket has
    means, and the temperature's extremes as "min_c" and "max_c". None was not measured."""
    modes: list[str] = []
    """Of each row, or of a bucket's last."""
    labels: dict[str, list[str | None]] = {}
    """Only for `samples`: each row's "law" and "model", and the "events" since the row before."""
    gaps: list[tuple[float, float]] = []
    """The rows either side of each time in which nothing was recorded, between two entries."""
    events: list[Event] = []
    """Oldest first. Of very many, the faults and the latest."""
    more_events: bool = False
    """Whether any were left out."""
    rms_c: float | None = None
    """Of the temperature's distance from its setpoint, or from its bounds, over the rows."""
    next_unix_s: float | None = None


class Forecast(Struct, frozen=True):
    """It replaces only the series that it names."""

    unix_s: tuple[float, ...]
    series: dict[str, tuple[float, ...]]
    """By "price" (of a kWh, held until the next time), "ambient" (°C) or an input's name."""


def the_zones(names: Sequence[str]) -> str:
    return f"the zone{'s' * (len(names) > 1)} {', '.join(names)}"


def decode(payload: bytes, kind: type[T]) -> T:
    """Read JSON from outside. Whatever is wrong with it raises ValueError."""
    try:
        return msgspec.json.decode(payload, type=kind)
    except (msgspec.DecodeError, RecursionError) as error:
        raise ValueError(str(error)) from error
