"""Use a bundle from Python, with no service."""

import math
from collections.abc import Collection, Mapping, Sequence
from numbers import Real
from os import PathLike
from typing import Any

from edge.control.economic.ahead import Ahead
from edge.control.economic.comfort import reference_within
from edge.control.economic.routine import Routine
from edge.control.law import (
    AMBIENT,
    INPUT,
    NO_OUTLOOK,
    Comfort,
    Law,
    Reading,
    Reference,
    ReferenceModel,
    Source,
    Status,
    Switch,
    Zone,
)
from edge.control.plan import Plan
from edge.control.symbolic import SymbolicController
from edge.errors import InputError
from edge.laws import build_law
from edge.model.bundle import load_bundle
from edge.model.manifest import ZoneEntry
from edge.model.model import Model

LONGEST_MINIMUM_S = 86400
LEAST_DRIVE = 0.02


def load_model(bundle: str | PathLike[str]) -> Model:
    return Model.from_bundle(load_bundle(bundle))


def load_controller(
    bundle: str | PathLike[str],
    law: str = "mpc",
    *,
    min_c: float = -math.inf,
    max_c: float = math.inf,
    slew_per_s: float = math.inf,
    min_on_s: float = 0.0,
    min_off_s: float = 0.0,
    least_drive: float = LEAST_DRIVE,
    poles: Sequence[float] | None = None,
    zeros: Sequence[float] = (),
) -> Any:
    """A `Controller`, or for the law "symbolic" a `SymbolicController`, which takes labels.

    The MPC keeps between `min_c` and `max_c`. Once started or stopped, the plant stays so for
    `min_on_s` or `min_off_s`, and then runs at `least_drive` or more: 1 is on/off. `poles` and
    `zeros` are for the law "anarx".
    """
    loaded = load_bundle(bundle)
    if law == "symbolic":
        return SymbolicController(loaded)
    for name, time_s in ("min_on_s", min_on_s), ("min_off_s", min_off_s):
        if not (isinstance(time_s, Real) and 0 <= time_s <= LONGEST_MINIMUM_S):
            raise InputError(f"{name} must be from 0 to {LONGEST_MINIMUM_S} s, not {time_s!r}.")
    if not (isinstance(least_drive, Real) and 0 < least_drive <= 1):
        raise InputError(f"least_drive must be above 0 and at most 1, not {least_drive!r}.")
    manifest = loaded.manifest
    times_s, window_s = (min_on_s, min_off_s), max(min_on_s + min_off_s, manifest.period_s)

    on_off = least_drive == 1

    def signs(entry: ZoneEntry) -> list[float]:
        """Of the directions that have minimum times."""
        drives = (entry.max_drive, entry.min_drive) if any(times_s) else ()
        return [math.copysign(1, drive) for drive in drives if drive]

    zones = [
        Zone(
            entry.name,
            entry.min_drive,
            entry.max_drive,
            slew_per_s,
            min_c,
            max_c,
            switches=tuple(Switch(sign, window_s, *times_s) for sign in signs(entry) if on_off),
            sources=tuple(
                Source(entry.name, sign, *times_s, 0.0, least_drive)
                for sign in signs(entry)
                if not on_off
            ),
            respond_s=max(Zone.respond_s, entry.response.lag_s if entry.response else 0),
            probe_lag_s=entry.probe_lag_s,
        )
        for entry in manifest.zones
    ]
    inputs = manifest.model.layout.inputs if manifest.model else ()
    return Controller(build_law(law, zones, loaded, ReferenceModel(poles, zeros)), zones, inputs)


class Controller:
    """Runs a law one period at each call, and assumes that each drive it returns is applied."""

    def __init__(self, law: Law, zones: Sequence[Zone | str], inputs: Collection[str] = ()) -> None:
        """A zone that is given by its name alone only heats, and has no limits."""
        self.law = law
        self.period_s = law.period_s
        self.inputs = tuple(inputs)
        self.status = Status.BLIND
        self._zones = [Zone(zone) if isinstance(zone, str) else zone for zone in zones]
        self._routines = [Routine() for _ in zones]
        self._timed = any(zone.switches or zone.sources for zone in self._zones)
        self._switched_at_s = [-math.inf] * len(zones)
        self._time_s = 0.0
        self._drives = (0.0,) * len(zones)

    @property
    def plan(self) -> Plan | None:
        """The last step's forecast, moves and solver statistics. None unless an MPC decided it."""
        return self.law.plan()

    def step(
        self,
        temperature: Any,
        setpoint: Any,
        ambient: float | None = None,
        inputs: Mapping[str, float | None] | None = None,
        ahead: Mapping[str, Any] | None = None,
    ) -> Any:
        """The drive, from -1 to 1. Call it once every `period_s`; give None for a lost reading.

        `setpoint` may be bounds, (low, high), within which the MPC spends least. With several
        zones, `temperature`, `setpoint` and the result have a value for each. docs/api.md
        describes `inputs` and `ahead`.
        """
        time_s, zones = self._time_s + self.period_s, self._zones
        coming = None if ahead is None else Ahead(ahead, time_s, len(zones), self.inputs)
        if len(zones) == 1:
            readings = [Reading(zones[0].name, time_s, _number("temperature", temperature))]
            references = [self._reference(0, time_s, setpoint, coming)]
        else:
            pairs = zip(zones, self._each("temperature", temperature), strict=True)
            readings = [Reading(zone.name, time_s, _number("temperature", c)) for zone, c in pairs]
            wanted = enumerate(self._each("setpoint", setpoint))
            references = [self._reference(index, time_s, each, coming) for index, each in wanted]
        if ambient is not None:
            readings.append(Reading(AMBIENT, time_s, _number("ambient", ambient)))
        if inputs is not None:
            readings += self._input_readings(time_s, inputs)
        self._time_s = time_s
        drives, self.status = self.law.update(time_s, readings, self._drives, references)
        self._drives = self._within_minimum_times(drives) if self._timed else drives
        return self._drives[0] if len(zones) == 1 else self._drives

    def _each(self, name: str, values: Any) -> Sequence[Any]:
        if not (hasattr(values, "__len__") and len(values) == len(self._zones)):
            raise InputError(f"Give a {name} for each of the {len(self._zones)} zones.")
        return values

    def _reference(self, index: int, time_s: float, wanted: Any, coming: Ahead | None) -> Reference:
        outlook = coming.outlook if coming else NO_OUTLOOK
        if isinstance(wanted, tuple | list) or getattr(wanted, "shape", None) == (2,):
            now = Comfort(time_s, *_bounds(wanted))
        else:
            setpoint_c = _number("setpoint", wanted)
            if coming is None:
                return Reference(setpoint_c)
            if not coming.has_bounds:
                return Reference(setpoint_c, 0.0, coming.corners(index, setpoint_c), (), outlook)
            now = Comfort(time_s, setpoint_c, setpoint_c)
        if not (now.low_c < math.inf and now.high_c > -math.inf):
            return Reference(math.nan)
        comfort = self._routines[index].expected(now)
        if coming and coming.has_targets:
            comfort = coming.comfort(index, now)
        return reference_within(self._zones[index], time_s, comfort, outlook)

    def _input_readings(self, time_s: float, inputs: Mapping[str, Any]) -> list[Reading]:
        known = ", ".join(self.inputs) or "none, as it was fitted without --input"
        if not hasattr(inputs, "items"):
            raise InputError(f"Give `inputs` as a dict by name. The model's inputs: {known}.")
        if unknown := [name for name, _ in inputs.items() if name not in self.inputs]:
            raise InputError(f"The model has no input {unknown[0]!r}. Its inputs: {known}.")
        return [Reading(INPUT + name, time_s, _number(name, x)) for name, x in inputs.items()]

    def _within_minimum_times(self, drives: Sequence[float]) -> tuple[float, ...]:
        """A law that has lost its reading or its answer stops the plant at once."""
        failed, allowed = self.status in (Status.BLIND, Status.SOLVE_FAILED), list(drives)
        for index, (zone, last) in enumerate(zip(self._zones, self._drives, strict=True)):
            timed = zone.switches[0] if zone.switches else next(iter(zone.sources), None)
            least = timed.least_drive if isinstance(timed, Source) else 0.0
            allowed[index] = drive = _at_least(least, drives[index], zone)
            if timed is None or last * drive > 0 or last == drive:
                continue
            elapsed_s = self._time_s - self._switched_at_s[index] + 1e-6
            if elapsed_s < (timed.min_on_s if last else timed.min_off_s) and not failed:
                allowed[index] = (
                    _at_least(least, math.copysign(least, last), zone) if least and last else last
                )
            else:
                self._switched_at_s[index] = self._time_s
                allowed[index] = 0.0 if last else drive  # a reversal rests first
        return tuple(allowed)


def _at_least(least: float, drive: float, zone: Zone) -> float:
    """A drive that is not zero is raised to the least at which the plant runs."""
    raised = math.copysign(max(abs(drive), least), drive) if drive else 0.0
    return min(max(raised, zone.min_drive), zone.max_drive)


def _number(name: str, value: Any) -> float:
    try:
        return math.nan if value is None else float(value)
    except (TypeError, ValueError, OverflowError):
        raise InputError(f"The {name} must be a number or None, not {value!r}.") from None


def _bounds(pair: Sequence[Any]) -> tuple[float, float]:
    """None leaves a side open."""
    if len(pair) != 2:
        raise InputError(f"Give a setpoint, or bounds as (low, high), not {pair!r}.")
    low_c = -math.inf if pair[0] is None else _number("lower bound", pair[0])
    high_c = math.inf if pair[1] is None else _number("upper bound", pair[1])
    if low_c > high_c:
        raise InputError(f"The lower bound ({low_c:g}) is above the upper ({high_c:g}).")
    return low_c, high_c
