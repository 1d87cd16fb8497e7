"""Loads that are either on or off. Their share of the time on follows the demand."""

import math
from abc import abstractmethod
from collections.abc import Sequence
from typing import Annotated

from msgspec import Meta

from edge.hardware.outputs.lines import Line, Pin, Wire
from edge.hardware.outputs.output import Action, Level, OneWay, Stage
from edge.table import Name, Seconds

Window = Annotated[float, Meta(ge=0.2, le=86_400)]
Minimum = Annotated[float, Meta(ge=0.01, le=86_400)]

ROUNDING_S = 1e-6


class Switched(OneWay, frozen=True, kw_only=True):
    window_s: Window
    """One cycle of on and off at a steady demand, unless a minimum time stretches it."""
    min_on_s: Minimum
    min_off_s: Minimum
    serves: Annotated[tuple[Name, ...], Meta(max_length=64)] = ()
    """The zones that call for it, if it is a boiler or a pump."""
    travel_s: Seconds = 0.0
    """In a zone that is served, how long the valve that it works takes to open."""

    @property
    def is_source(self) -> bool:
        return bool(self.serves)

    @property
    def zones(self) -> tuple[str, ...]:
        return self.serves or (self.zone,)

    @property
    def has_compressor(self) -> bool:
        """Whether its minimum on time also holds when the user switches off."""
        return False


class WiredSwitch(Switched, frozen=True, kw_only=True):
    pin: Pin
    active: Level

    @property
    def lines(self) -> tuple[Line, ...]:
        return (Line(self.pin, self.active == "low"),)

    def start(self, wires: Sequence[Wire], time_s: float) -> Stage:
        return _WiredStage(self, wires[0], time_s)


class Ssr(WiredSwitch, frozen=True, kw_only=True, tag="ssr"):
    window_s: Window = 2.0
    min_on_s: Minimum = 0.04
    min_off_s: Minimum = 0.04


class Relay(WiredSwitch, frozen=True, kw_only=True, tag="relay"):
    window_s: Window = 120.0
    min_on_s: Minimum = 10.0
    min_off_s: Minimum = 10.0


class Compressor(WiredSwitch, frozen=True, kw_only=True, tag="compressor"):
    action: Action = "cool"
    window_s: Window = 1200.0
    min_on_s: Minimum = 180.0
    min_off_s: Minimum = 300.0
    changeover_s: Seconds = 600.0

    @property
    def has_compressor(self) -> bool:
        return True


class SwitchedStage(Stage):
    """Keeps count of the on time it owes, and switches when that count crosses a band.

    Unlike fixed windows, this answers a new demand at once and makes up for the minimum times.
    """

    def __init__(self, table: Switched, time_s: float) -> None:
        self._table = table
        self._on = False
        self._share = 0.0
        self._owed_s = 0.0
        self._counted_s = time_s
        self._held_until_s = time_s + table.min_off_s  # it may have run until a moment ago

    def follow(self, time_s: float, demand: float) -> float:
        self._owed_s += (self._share - abs(self.drive)) * (time_s - self._counted_s)
        self._counted_s = time_s
        self._share = max(0.0, self._table.sign * demand)
        if self._share == 1:  # nothing can be made up for, so nothing may pile up
            self._owed_s = 0.0
        if self._next_switch_s(time_s) <= time_s + ROUNDING_S:
            self._switch(time_s, not self._on)
        return self._next_switch_s(time_s)

    def cut(self, time_s: float) -> None:
        self._share = self._owed_s = 0.0
        if self._on:
            self._switch(time_s, False)

    def _next_switch_s(self, time_s: float) -> float:
        share, on = self._share, self._on
        if share == on:
            return math.inf
        if share in (0, 1):
            return self._held_until_s
        on_above_s = (1 - share) * self._table.min_on_s / 2
        off_below_s = on_above_s - share * (1 - share) * self._table.window_s
        wait_s = ((off_below_s if on else on_above_s) - self._owed_s) / (share - on)
        return max(time_s + wait_s, self._held_until_s)

    def _switch(self, time_s: float, on: bool) -> None:
        self._set(time_s, on)
        self._on = on
        self._hold(time_s, on)

    def _hold(self, time_s: float, on: bool) -> None:
        self._held_until_s = time_s + (self._table.min_on_s if on else self._table.min_off_s)

    @abstractmethod
    def _set(self, time_s: float, on: bool) -> None:
        """Switch the load. `drive` follows once it has switched."""


class _WiredStage(SwitchedStage):
    def __init__(self, table: Switched, wire: Wire, time_s: float) -> None:
        super().__init__(table, time_s)
        self._wire = wire

    def _set(self, time_s: float, on: bool) -> None:
        self._wire.set(float(on))
        self.drive = self._table.sign * on
