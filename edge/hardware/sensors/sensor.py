"""What all sensors share, what wired ones add, and register access for those on I2C."""

import math
from collections.abc import Callable, Iterable
from functools import partial
from typing import Annotated, ClassVar, Literal

from msgspec import Meta

from edge.control.law import AMBIENT, INNER, INPUT, POWER
from edge.errors import InputError
from edge.hardware.board import Board
from edge.table import Celsius, Name, Positive, Table

Role = Literal["controlled", "ambient", "sink", "limit", "inner", "input", "power"]
Period = Annotated[float, Meta(ge=0.02, le=3600)]

Measurement = tuple[float, float | None]
"""Temperature in °C, and relative humidity in percent if the chip has it."""


class BadSample(Exception):
    """The chip answered, but not with a temperature."""


class Sensor(Table, frozen=True, kw_only=True, tag_field="kind"):
    name: Name
    role: Role = "controlled"
    zone: Name = "main"
    offset_c: Annotated[float, Meta(ge=-50, le=50)] = 0.0
    gain: Annotated[float, Meta(ge=0.5, le=2)] = 1.0
    """The calibration: temperature = gain × reading + offset_c."""
    stale_s: Positive = 5.0
    """How old the last good sample may be before the sensor counts as lost."""
    min_c: Celsius | None = None
    max_c: Celsius | None = None
    """Where a limit or sink sensor trips: None is the zone's max_c, or 60 for a sink.
    With `min_c`, the bounds within which the law keeps an inner sensor."""
    max_jump_c: Positive = 5.0
    """A larger change from one sample to the next is believed only once the next confirms it."""

    range_c: ClassVar[tuple[float, float]] = (-273.15, 3000.0)
    """What the chip can measure. A reading outside it is a failed sample."""
    step_c: ClassVar[float] = 0.1
    has_humidity: ClassVar[bool] = False
    may_return: ClassVar[bool] = True
    """Whether good samples after a loss show that it works again."""

    def __post_init__(self) -> None:
        if self.min_c is not None and self.role != "inner":
            raise InputError('Only a sensor with role = "inner" has a min_c. Give it to the zone')
        if self.max_c is not None and not (self.trips or self.role == "inner"):
            raise InputError(f'With role = "{self.role}", max_c does nothing. Use role = "limit"')
        if self.role == "inner" and not self.bounds_c[0] < self.bounds_c[1]:
            raise InputError("min_c must be below max_c")

    @property
    def trips(self) -> bool:
        """Whether the guards hold it to limits."""
        return self.role in ("controlled", "limit", "sink")

    @property
    def in_a_zone(self) -> bool:
        return self.role not in ("ambient", "input")

    @property
    def channel(self) -> str | None:
        """Where its readings reach a law, if they do."""
        return {
            "controlled": self.zone,
            "ambient": AMBIENT,
            "inner": INNER + self.zone,
            "input": INPUT + self.name,
            "power": POWER + self.zone,
        }.get(self.role)

    @property
    def is_thermometer(self) -> bool:
        return True

    @property
    def shown_unit(self) -> str:
        return "°C"

    @property
    def bounds_c(self) -> tuple[float, float]:
        """Of an inner sensor."""
        return (
            -math.inf if self.min_c is None else self.min_c,
            math.inf if self.max_c is None else self.max_c,
        )

    def resolution_c(self, value_c: float) -> float:
        """The least change that it can tell, near this temperature."""
        return self.step_c

    def calibrated(self, reading_c: float) -> float:
        return self.gain * reading_c + self.offset_c


class WiredSensor(Sensor, frozen=True, kw_only=True):
    period_s: Period = 1.0

    wiring_advice: ClassVar[str]

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.role == "power":
            raise InputError('A power meter reports over MQTT. Give it kind = "mqtt"')
        if self.stale_s < 2 * self.period_s:
            raise InputError(
                f"One missed sample would lose the sensor {self.name}. "
                f"Set stale_s to at least twice period_s: {2 * self.period_s:g}"
            )

    @property
    def place(self) -> str:
        """Where the chip is found. No two sensors have the same place."""
        raise NotImplementedError

    @property
    def pins(self) -> tuple[int, ...]:
        """The GPIOs that its bus takes."""
        return ()

    def connect(self, board: Board) -> Callable[[], Measurement]:
        """Return what takes one sample. That may block, and raise OSError or BadSample."""
        return partial(self.measure, board)

    def measure(self, board: Board) -> Measurement:
        """One sample from a driver that remembers nothing, so that no reset can mislead it."""
        raise NotImplementedError


class I2cSensor(WiredSensor, frozen=True, kw_only=True):
    bus: Annotated[int, Meta(ge=0, le=255)] = 1
    address: int

    addresses: ClassVar[range]
    wiring_advice = "Check 3.3 V, ground, SDA and SCL, and the address that `i2cdetect -y 1` shows."

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.address not in self.addresses:
            raise InputError(
                f"This chip cannot have the address {self.address:#x}. "
                f"Write it in hex, from {self.addresses[0]:#x} to {self.addresses[-1]:#x}"
            )

    @property
    def place(self) -> str:
        return self.chip_place

    @property
    def chip_place(self) -> str:
        return f"I2C bus {self.bus}, address {self.address:#x}"

    @property
    def pins(self) -> tuple[int, ...]:
        return (2, 3) if self.bus == 1 else ()

    def read(self, board: Board, register: int, count: int) -> bytes:
        return board.i2c(self.bus, self.address, bytes([register]), count)

    def write(self, board: Board, *data: int) -> None:
        board.i2c(self.bus, self.address, bytes(data))

    def read_word(self, board: Board, register: int, signed: bool = False) -> int:
        """These chips send the high byte first, unlike an SMBus word."""
        return int.from_bytes(self.read(board, register, 2), "big", signed=signed)


def input_pins(sensors: Iterable[Sensor]) -> frozenset[int]:
    """The GPIOs that must never be made outputs."""
    return frozenset(pin for s in sensors if isinstance(s, WiredSensor) for pin in s.pins)
