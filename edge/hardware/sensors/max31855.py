"""A type K thermocouple on a MAX31855K, on SPI0. It converts all the time and takes no commands."""

import struct

from edge.hardware.board import Board
from edge.hardware.sensors import thermocouple
from edge.hardware.sensors.sensor import BadSample, Measurement
from edge.hardware.sensors.spi import SpiSensor
from edge.hardware.sensors.thermocouple import TYPE_K_MV_PER_K, type_k_c, type_k_mv

FAULT, RESERVED_HIGH = 0x01, 0x02  # in the first word
OPEN, SHORT_TO_GROUND, SHORT_TO_SUPPLY, RESERVED_LOW = 0x01, 0x02, 0x04, 0x08  # in the second
CONVERSION_S, TRIES = 0.1, 9


class Max31855(SpiSensor, frozen=True, kw_only=True, tag="max31855"):
    spi_mode = 0
    range_c = thermocouple.RANGES_C["K"]
    step_c = 0.25

    def measure(self, board: Board) -> Measurement:
        return thermocouple.first_good(lambda: self._convert(board), TRIES), None

    def _convert(self, board: Board) -> float:
        """The chip takes the voltage as linear in temperature, which reads 30 K low at 1300 °C.

        So recover the voltage, add the cold junction's, and invert NIST's reference function.
        """
        board.wait(CONVERSION_S)  # so that this is not the frame that was last read
        hot, cold = struct.unpack(">hh", board.spi(self.chip_select, bytes(4), self.spi_mode))
        if not (hot or cold) or hot & RESERVED_HIGH or cold & RESERVED_LOW:
            raise BadSample("it does not answer")
        if cold & OPEN:
            raise BadSample(thermocouple.OPEN)
        if cold & (SHORT_TO_GROUND | SHORT_TO_SUPPLY) or hot & FAULT:
            raise BadSample(thermocouple.SHORTED_TO_A_RAIL)
        linear_c, cold_c = (hot >> 2) / 4, (cold >> 4) / 16
        hot_c = type_k_c(TYPE_K_MV_PER_K * (linear_c - cold_c) + type_k_mv(cold_c))
        if hot_c is None:
            raise BadSample(thermocouple.OUT_OF_RANGE)
        return hot_c
