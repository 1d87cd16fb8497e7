"""An NTC thermistor to ground under a fixed resistor, read by an ADS1115 on I2C.

A second input measures the divider's supply, so that the supply's drift cancels.
"""

import functools
import math
import threading
from collections import defaultdict
from typing import Annotated

from msgspec import Meta

from edge.errors import InputError
from edge.hardware.board import Board
from edge.hardware.sensors.sensor import BadSample, I2cSensor, Measurement, Period
from edge.hardware.sensors.thermistor import LEAST_BETA_K, MOST_BETA_K, Point, SteinhartHart
from edge.table import Positive

Input = Annotated[int, Meta(ge=0, le=3)]

RESULT, CONFIGURATION = 0x00, 0x01
START_INPUT_0 = 0xC383  # single shot, ±4.096 V, 128 samples a second, comparator off
CONVERSION_S = 0.01
FASTEST, FAST_CONVERSION_S = 0x00E0, 0.0015  # 860 a second, by a clock that may be 10 % slow
FAST_PAIR_S = 0.006
"""Two such conversions, and their 28 bytes on a bus of 100 kHz."""
SUPPLY_COUNT = 26_400  # 3.3 V
USUAL_R25_OHM, USUAL_BETA_K = 10_000.0, 3950.0
LOWEST_SUPPLY = 12_000  # 1.5 V
RAIL = 0.005

# Thermistors on one converter take turns, as each sensor has its own thread.
_turns: dict[tuple[int, int], threading.Lock] = defaultdict(threading.Lock)


class Ntc(I2cSensor, frozen=True, kw_only=True, tag="ntc"):
    address: int = 0x48
    input: Input = 0
    supply_input: Input = 3
    r25_ohm: Positive = USUAL_R25_OHM
    beta_k: Annotated[float, Meta(ge=LEAST_BETA_K, le=MOST_BETA_K)] = USUAL_BETA_K
    steinhart_hart: tuple[float, float, float] | None = None
    calibration: Annotated[tuple[Point, ...], Meta(min_length=3, max_length=200)] | None = None
    series_ohm: Positive = 10_000.0
    average: Annotated[int, Meta(ge=1, le=1024)] = 1
    """Conversions in each sample. Several are made at the fastest rate, whose noise dithers."""
    period_s: Period = 0.1

    addresses = range(0x48, 0x4C)
    range_c = (-40.0, 150.0)
    step_c = 0.004
    """One count, near 25 °C with the default divider. With no noise, a mean has the same steps."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.input == self.supply_input:
            raise InputError("input and supply_input are the same. Give each its own, from 0 to 3")
        has_beta = (self.r25_ohm, self.beta_k) != (USUAL_R25_OHM, USUAL_BETA_K)
        if has_beta + bool(self.steinhart_hart) + bool(self.calibration) > 1:
            raise InputError("Give one curve: r25_ohm and beta_k, steinhart_hart, or calibration")
        readable_ohm = map(self._ohm, (RAIL, 0.5, 1 - RAIL))
        given = self.steinhart_hart or self.calibration
        if given and not all(map(_curve(self).is_plausible, readable_ohm)):
            raise InputError(
                "No thermistor has this curve. Write steinhart_hart with its powers of ten, as "
                "[1.129e-3, 2.341e-4, 8.78e-8], or a calibration in ohms, at points far apart"
            )
        if self.average * FAST_PAIR_S > self.period_s:
            raise InputError(
                f"An average of {self.average} needs a period_s of at least "
                f"{self.average * FAST_PAIR_S:.3g}"
            )

    @property
    def place(self) -> str:
        return f"{self.chip_place}, input {self.input}"

    def share_at(self, value_c: float) -> float:
        """Of the supply, across the thermistor."""
        ohm = _curve(self).ohm(value_c)
        return ohm / (ohm + self.series_ohm)

    def resolution_c(self, value_c: float) -> float:
        """One count there, over √average: rounding errors that are independent add in squares."""
        counts = SUPPLY_COUNT * (self.share_at(value_c - 0.5) - self.share_at(value_c + 0.5))
        return 1 / counts / math.sqrt(self.average)

    def measure(self, board: Board) -> Measurement:
        share = sum(self._share(board) for _ in range(self.average)) / self.average
        return _curve(self).celsius(self._ohm(share)), None

    def _ohm(self, share: float) -> float:
        return self.series_ohm * share / (1 - share)

    def _share(self, board: Board) -> float:
        with _turns[self.bus, self.address]:
            count = self._convert(board, self.input)
            supply = self._convert(board, self.supply_input)
        if not LOWEST_SUPPLY < supply < 0x7FFF:
            raise BadSample(f"input {self.supply_input} is not on the divider's 3.3 V supply")
        share = count / supply
        if not RAIL < share < 1 - RAIL:
            raise BadSample(f"the thermistor is {'open' if share > 0.5 else 'shorted'}")
        return share

    def _convert(self, board: Board, channel: int) -> int:
        fast = self.average > 1
        start = START_INPUT_0 | channel << 12 | FASTEST * fast
        self.write(board, CONFIGURATION, *start.to_bytes(2))
        board.wait(FAST_CONVERSION_S if fast else CONVERSION_S)
        # The word reads back the same only when this conversion is done and no reset came between.
        if self.read_word(board, CONFIGURATION) != start:
            raise BadSample("the ADS1115 did not finish a conversion")
        return self.read_word(board, RESULT, signed=True)


@functools.cache
def _curve(ntc: Ntc) -> SteinhartHart:
    if ntc.calibration:
        return SteinhartHart.through(ntc.calibration)
    if ntc.steinhart_hart:
        return SteinhartHart(*ntc.steinhart_hart)
    return SteinhartHart.of_beta(ntc.r25_ohm, ntc.beta_k)
