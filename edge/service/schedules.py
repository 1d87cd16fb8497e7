"""Each zone's comfort bounds, now and to come: its schedule, an override, or being away."""

import math

from edge.config.rig import Rig
from edge.config.schedule import Band
from edge.control.economic.comfort import reference_within
from edge.control.law import Comfort, Reference
from edge.durations import WEEK_S
from edge.messages import Command
from edge.service.local_time import AHEAD_S, LocalTime
from edge.storage.state import Override, State


class Schedules:
    """It keeps the overrides in `state`. They end by the wall clock, so also during an outage."""

    def __init__(self, rig: Rig, state: State, clock: LocalTime) -> None:
        self._state, self._clock = state, clock
        self._schedules = {zone: each for zone in rig.zone_names if (each := rig.schedule(zone))}
        self._coming: dict[str, list[Comfort]] = {}
        self._zones = {zone.name: zone for zone in rig.law_zones()}
        self._references: dict[str, Reference] = {}
        state.overrides = {  # the rig file may have changed since they were saved
            zone: override
            for zone, override in state.overrides.items()
            if zone in self
            and (override.setpoint_c is None or rig.zone(zone).allows(override.setpoint_c))
        }

    def __contains__(self, zone: str) -> bool:
        return zone in self._schedules

    @property
    def warning(self) -> str | None:
        if self._clock.is_set or not self._schedules:
            return None
        return "The clock is not set, so the schedule's tightest bounds hold at all hours."

    def follow(self, zone: str) -> None:
        self._state.overrides.pop(zone, None)
        self._coming.pop(zone, None)
        self._references.clear()

    def override(self, zone: str, setpoint_c: float | None, for_s: float | None) -> None:
        """A setpoint lasts until the schedule's next change. None is away, which lasts for good."""
        clock = self._clock
        until_unix_s = None if for_s is None else clock.unix_s + for_s
        if for_s is None and setpoint_c is not None:
            changes = self._schedules[zone].week.from_now(clock.unix_s, WEEK_S, clock.zone)[1:]
            until_unix_s = changes[0][0] if changes else None
        self.follow(zone)
        self._state.overrides[zone] = Override(setpoint_c, until_unix_s)

    def advance(self) -> None:
        clock = self._clock
        self._references.clear()
        for zone, override in [*self._state.overrides.items()]:
            if clock.is_set and clock.unix_s >= (override.until_unix_s or math.inf):
                self.follow(zone)
        for zone, coming in [*self._coming.items()]:
            if clock.renewed or (coming[1:] and coming[1].time_s <= clock.time_s):
                del self._coming[zone]

    def reference(self, zone: str) -> Reference:
        """At this tick."""
        if zone not in self._references:
            time_s, comfort = self._clock.time_s, self.comfort(zone)
            self._references[zone] = reference_within(self._zones[zone], time_s, comfort)
        return self._references[zone]

    def comfort(self, zone: str) -> list[Comfort]:
        """The bounds in force, then those to come, on the law's clock."""
        if zone not in self._coming:
            bands = self._bands(zone)
            self._coming[zone] = [Comfort(self._clock.time_at(s), *band) for s, band in bands]
        return self._coming[zone]

    def _bands(self, zone: str) -> list[tuple[float, Band]]:
        clock, schedule = self._clock, self._schedules[zone]
        bands, from_s = [], clock.unix_s
        if override := self._state.overrides.get(zone):
            held_c = override.setpoint_c
            bands.append((from_s, schedule.away if held_c is None else Band(held_c, held_c)))
            from_s = override.until_unix_s or math.inf
        if not clock.is_set:
            return bands or [(from_s, schedule.tightest)]
        if from_s < clock.unix_s + AHEAD_S:
            bands += schedule.week.from_now(from_s, clock.unix_s + AHEAD_S - from_s, clock.zone)
        return bands


def sides_c(comfort: Comfort) -> tuple[float | None, float | None]:
    """As messages and the history have them, with None for no bound."""
    low_c, high_c = (c if math.isfinite(c) else None for c in (comfort.low_c, comfort.high_c))
    return low_c, high_c


def zones_named(rig: Rig, command: Command) -> list[str]:
    """With no zone named, what concerns a schedule goes to the zones that have one."""
    scheduled = command.preset in ("schedule", "away")
    return [name for name in command.zones(rig.zone_names) if not scheduled or rig.schedule(name)]
