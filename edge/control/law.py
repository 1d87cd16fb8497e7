"""The one call that the service, the simulator and `Controller.step` make to a control law."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from types import MappingProxyType
from typing import NamedTuple

import numpy as np

from edge.arrays import Floats
from edge.control.plan import Plan
from edge.errors import InputError

AMBIENT = "ambient"
"""The channel of the ambient temperature. A zone's own channel is its name."""
INNER = "inner:"
"""With a zone's name after it, the channel of that zone's inner sensor."""
INPUT = "input:"
"""With a name after it, the channel of a measured disturbance, in its own unit."""
POWER = "power:"
"""With a zone's name after it, the channel of that zone's metered electric power, in W."""
PRICE = "price"
"""In an outlook, the price of a kWh, in any currency. It may be negative."""

BLIND_PERIODS = 5
"""Part of the interface: docs/api.md promises zero drive after five periods with no reading."""
PAUSE_PERIODS = 3
"""A longer gap between calls restarts a law's estimator. One missed call is a gap of two."""
MECHANICAL_S = 1.0
"""A switch with a longer minimum time is a relay or a compressor, which each start wears."""
STEP_S = 1e-3
"""How long a setpoint takes to step, between corners that are joined by straight lines."""
COLDEST_C, HOTTEST_C = -273.15, 3000.0
"""Absolute zero, and a bound above any contact thermometer's range."""

Bounds = Sequence[tuple[float, float]]
"""A least and a greatest value for each zone."""


class Switch(NamedTuple):
    """An output that is either on or off."""

    sign: float
    """1 if it heats, -1 if it cools."""
    window_s: float
    min_on_s: float
    min_off_s: float

    @property
    def wears(self) -> bool:
        return max(self.min_on_s, self.min_off_s) > MECHANICAL_S


class Source(NamedTuple):
    """A boiler or pump, which runs while any zone that it serves has a drive of its sign."""

    name: str
    sign: float
    min_on_s: float
    min_off_s: float
    fixed_w: float = 0.0
    """What it draws while it runs, beyond its zones' power."""
    least_drive: float = 1.0
    """This zone's drive must be this much to keep it running."""
    dwell_s: float = 0.0
    """How long its valve stays shut."""


@dataclass(frozen=True)
class Zone:
    """One controlled temperature, and what its actuator is allowed to do."""

    name: str = "main"
    min_drive: float = 0.0
    max_drive: float = 1.0
    slew_per_s: float = math.inf
    min_c: float = -math.inf
    """With `max_c`, the range that a predictive law keeps to: a margin inside the trip limits."""
    max_c: float = math.inf
    blind_s: float | None = None
    """How long a law goes on without a reading before it gives zero. None is five periods."""
    switches: tuple[Switch, ...] = ()
    respond_s: float = 300.0
    """With the next three, what the rig file says, for a law that starts with no model."""
    step_c: float = 0.0
    """The sensor's resolution."""
    probe_lag_s: float | None = None
    stable_c: float = math.inf
    """How near counts as there. A relay is spared starts only within it."""
    sample_s: float | None = None
    """How often the sensor is read. None is the bundle's period."""
    heating_w: float | None = None
    """With `cooling_w`, the electric power at a drive of 1 and of -1, if it is stated."""
    cooling_w: float | None = None
    inner_c: tuple[float, float] | None = None
    """The bounds of the zone's inner sensor, if it has one. Either may be infinite."""
    sources: tuple[Source, ...] = ()

    def __post_init__(self) -> None:
        if not -1 <= self.min_drive <= 0 <= self.max_drive <= 1:
            raise InputError(
                f"The drive range {self.min_drive} to {self.max_drive} must include 0 "
                "and lie within -1 to 1."
            )
        if not self.slew_per_s > 0:
            raise InputError(f"slew_per_s must be above 0, not {self.slew_per_s}.")
        if not self.min_c < self.max_c:
            raise InputError(f"min_c ({self.min_c}) must be below max_c ({self.max_c}).")

    @property
    def full_drives(self) -> list[float]:
        """For each direction that it has: heating, and then cooling."""
        return [drive for drive in (self.max_drive, self.min_drive) if drive]

    @property
    def target_range_c(self) -> tuple[float, float]:
        """The finite range to which a law clips its targets."""
        return max(self.min_c, COLDEST_C), min(self.max_c, HOTTEST_C)

    def timeout_s(self, period_s: float) -> float:
        """How long a law may go without a reading."""
        return BLIND_PERIODS * period_s if self.blind_s is None else self.blind_s

    def drive_range(self, drive: float, elapsed_s: float) -> tuple[float, float]:
        """The lowest and highest drive allowed `elapsed_s` after `drive`."""
        if self.slew_per_s == math.inf:
            return self.min_drive, self.max_drive
        start = min(max(drive, self.min_drive), self.max_drive)
        move = self.slew_per_s * elapsed_s
        return max(self.min_drive, start - move), min(self.max_drive, start + move)


class Reading(NamedTuple):
    """One good sample. A law is given each sample once, oldest first."""

    channel: str
    time_s: float
    value: float


class Comfort(NamedTuple):
    """Bounds that hold from `time_s`, on the law's clock, until the next. One may be infinite."""

    time_s: float
    low_c: float
    high_c: float


class Series(NamedTuple):
    """A forecast, at rising times on the law's clock.

    A price holds from each time to the next. Weather and other inputs are interpolated.
    """

    times_s: Sequence[float] | Floats
    values: Sequence[float] | Floats


Outlook = Mapping[str, Series]
"""Forecasts by channel: `PRICE`, `AMBIENT` and each `INPUT`. Any may be missing or short."""
NO_OUTLOOK: Outlook = MappingProxyType({})


class Reference(NamedTuple):
    """What one zone should do. Anywhere within `band_c` either side of it is as good."""

    setpoint_c: float
    band_c: float = 0.0
    ahead: Sequence[tuple[float, float]] = ()
    """Coming (time_s, setpoint_c) corners on the law's clock, joined by straight lines."""
    comfort: Sequence[Comfort] = ()
    """The bounds in force now, then those to come, within which to spend least.

    A law may ignore them, since `reference_within` makes the fields above keep within them too.
    """
    outlook: Outlook = NO_OUTLOOK
    """The same for every zone."""
    drives: tuple[float, float] = (-1.0, 1.0)
    """What can be had now, where that is less than the zone's range, as under a current limit."""

    def within_drives(self, drive: float) -> float:
        return min(max(drive, self.drives[0]), self.drives[1])

    def setpoints_at(self, time_s: float, ahead_s: Floats, lead_s: Floats | float = 0.0) -> Floats:
        """r + `lead_s`·r', so long after `time_s`, which is now. A step has no slope."""
        if not self.ahead:
            return np.full(ahead_s.shape, float(self.setpoint_c))
        corners_s, corners_c = np.transpose([(time_s, self.setpoint_c), *self.ahead])
        lengths_s, times_s = np.diff(corners_s), time_s + ahead_s
        slopes = np.diff(corners_c) / np.where(lengths_s < 2 * STEP_S, np.inf, lengths_s)
        lines = corners_s[1:].searchsorted(times_s, side="right")
        return np.interp(times_s, corners_s, corners_c) + lead_s * np.append(slopes, 0)[lines]


class ReferenceModel(NamedTuple):
    """The poles and zeros, in z, that the law "anarx" gives the loop. None picks safe ones."""

    poles: Sequence[float] | None = None
    zeros: Sequence[float] = ()


class Status(StrEnum):
    OK = "ok"
    COASTING = "coasting"
    """No fresh reading; the drive comes from what the law already knew."""
    BLIND = "blind"
    """No reading for too long, or no usable setpoint; the drive is zero."""
    SOLVE_FAILED = "solve-failed"
    """The optimiser gave no answer; the drive is a safe stand-in."""
    FALLBACK = "fallback"
    """The model cannot be trusted here, so the adaptive law is in charge."""


class Decision(NamedTuple):
    drives: tuple[float, ...]
    """One for each zone, from -1 to 1; positive heats."""
    status: Status


class Verdict(NamedTuple):
    """How well a law's model serves the rig."""

    reason: str | None = None
    """Why the adaptive law is in charge instead, if it is."""
    misfits: bool = False
    """The rig is not as commissioned, so nothing lasting should be learned from it."""


class Handover(NamedTuple):
    """Where one zone stands as a law takes over."""

    temperature_c: float
    drive: float
    setpoint_c: float


class Law(ABC):
    """Turns readings into drives. Every sequence has one entry for each zone, in order."""

    period_s: float
    verdict = Verdict()

    @abstractmethod
    def update(
        self,
        time_s: float,
        readings: Sequence[Reading],
        applied: Sequence[float],
        references: Sequence[Reference],
    ) -> Decision:
        """Decide the drives for the coming period.

        Called once every `period_s` of monotonic time, with the readings taken and the mean drives
        really applied since the last call. A law copes with a late call and with a long pause.
        """

    def take_over(self, time_s: float, zones: Sequence[Handover]) -> None:  # noqa: B027
        """Carry on from another law, so that the next `update` makes no bump."""

    def inherit(self, predecessor: "Law") -> None:  # noqa: B027
        """After `take_over`, keep whatever that law has learned that holds for this one too."""

    def check_setpoint(self, setpoint_c: float) -> None:  # noqa: B027
        """Raise InputError for a setpoint that this law could not hold."""

    def forecast(self) -> Sequence[Sequence[float]]:
        """Each zone's expected temperatures, a period apart from the next one on, if any."""
        return ()

    def plan(self) -> Plan | None:
        """What the last `update` decided, if an MPC did."""
        return None


def usable(reading: Reading) -> bool:
    """Whether a value could be a temperature at all or, in another unit, is finite. NaN is not."""
    return COLDEST_C <= reading.value <= HOTTEST_C or (
        reading.channel.startswith((INPUT, POWER)) and math.isfinite(reading.value)
    )


def usable_on(channel: str, readings: Sequence[Reading]) -> list[Reading]:
    return [reading for reading in readings if reading.channel == channel and usable(reading)]


def latest_values(readings: Sequence[Reading]) -> dict[str, float]:
    """Each channel's newest usable value."""
    return {reading.channel: reading.value for reading in readings if usable(reading)}
