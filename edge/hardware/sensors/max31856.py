"""A thermocouple of any type on a MAX31856, on SPI0. The chip linearises it."""

import math
from collections.abc import Callable
from typing import Literal

from edge.hardware.board import Board
from edge.hardware.sensors import thermocouple
from edge.hardware.sensors.sensor import BadSample, Measurement
from edge.hardware.sensors.spi import SpiSensor
from edge.hardware.sensors.thermocouple import ThermocoupleType

CONTROL, TYPE, RESULT, STATUS = 0x00, 0x01, 0x0C, 0x0F
ONE_SHOT, DETECT_OPEN, FILTER_50_HZ = 0x40, 0x10, 0x01
TYPE_CODES = "BEJKNRST"
FAULTS = {
    0x01: thermocouple.OPEN,
    0x02: thermocouple.SHORTED_TO_A_RAIL,
    0x80: "the chip itself is too hot or too cold",
    0x40: thermocouple.OUT_OF_RANGE,
}
CONVERSION_S = 0.3  # 185 ms at 50 Hz, and the open-circuit test before it
TRIES = 3
NEARBY_K = 2.0


class Max31856(SpiSensor, frozen=True, kw_only=True, tag="max31856"):
    thermocouple: ThermocoupleType = "K"
    mains_hz: Literal[50, 60] = 50

    step_c = 1 / 128

    @property
    def range_c(self) -> tuple[float, float]:  # type: ignore[override]
        return thermocouple.RANGES_C[self.thermocouple]

    def connect(self, board: Board) -> Callable[[], Measurement]:
        previous_c = math.inf

        def measure() -> Measurement:
            """Floating inputs can give exactly 0 °C with no flag. A true 0 follows one near it."""
            nonlocal previous_c
            value_c, _ = self.measure(board)
            if value_c == 0 and abs(previous_c) > NEARBY_K:
                raise BadSample("it gave exactly 0 °C, as it does with no thermocouple")
            previous_c = value_c
            return value_c, None

        return measure

    def measure(self, board: Board) -> Measurement:
        return thermocouple.first_good(lambda: self._convert(board), TRIES), None

    def _convert(self, board: Board) -> float:
        idle = DETECT_OPEN | FILTER_50_HZ * (self.mains_hz == 50)
        code = TYPE_CODES.index(self.thermocouple)
        self.write(board, CONTROL, idle)  # the filter may not change during a conversion
        self.write(board, TYPE, code)
        self.write(board, CONTROL, idle | ONE_SHOT)
        board.wait(CONVERSION_S)
        registers = self.read(board, CONTROL, STATUS + 1)
        if (registers[CONTROL], registers[TYPE]) != (idle, code):  # ONE_SHOT clears itself
            raise BadSample("it does not answer")
        for flag, problem in FAULTS.items():
            if registers[STATUS] & flag:
                raise BadSample(problem)
        return (int.from_bytes(registers[RESULT:STATUS], signed=True) >> 5) / 128
