"""BME280 on I2C, with the floating-point compensation of Bosch's datasheet."""

import struct

from edge.hardware.board import Board
from edge.hardware.sensors.sensor import BadSample, I2cSensor, Measurement

TRIM_T, TRIM_H1, CHIP_ID, TRIM_H2 = 0x88, 0xA1, 0xD0, 0xE1
CONTROL_HUMIDITY, STATUS, CONTROL, RESULTS = 0xF2, 0xF3, 0xF4, 0xFA
FORCE_ONE_CONVERSION = 0x21
BUSY = 0x09
NO_MEASUREMENT = 0x80000  # compensates to a believable 26 °C or so
CONVERSION_S = 0.01


class Bme280(I2cSensor, frozen=True, kw_only=True, tag="bme280"):
    address: int = 0x76

    addresses = range(0x76, 0x78)
    range_c = (-40.0, 85.0)
    step_c = 0.01
    has_humidity = True

    def measure(self, board: Board) -> Measurement:
        if self.read(board, CHIP_ID, 1) != b"\x60":
            raise BadSample("the chip there is not a BME280")
        self.write(board, CONTROL_HUMIDITY, 1)
        self.write(board, CONTROL, FORCE_ONE_CONVERSION)
        board.wait(CONVERSION_S)
        busy = self.read(board, STATUS, 1)[0] & BUSY
        results = self.read(board, RESULTS, 5)
        count = int.from_bytes(results[:3]) >> 4
        # A true reading can equal the reset value too, but then the humidity does not.
        if busy or (count == NO_MEASUREMENT and results[3:] == b"\x80\x00"):
            raise BadSample("it did not finish a conversion")
        t1, t2, t3 = struct.unpack("<Hhh", self.read(board, TRIM_T, 6))
        if not t1 or not t2:
            raise BadSample("its calibration is blank")
        x = count / 16384 - t1 / 1024
        fine = x * t2 + x * x * t3 / 64
        return fine / 5120, self._humidity(board, int.from_bytes(results[3:]), fine)

    def _humidity(self, board: Board, count: int, fine: float) -> float:
        (h1,) = self.read(board, TRIM_H1, 1)
        h2, h3, h4, shared, h5, h6 = struct.unpack("<hBbBbb", self.read(board, TRIM_H2, 7))
        h4, h5 = h4 * 16 + (shared & 0x0F), h5 * 16 + (shared >> 4)
        t = fine - 76800
        slope = h2 / 65536 * (1 + h6 / 2**26 * t * (1 + h3 / 2**26 * t))
        linear = (count - (h4 * 64 + h5 / 16384 * t)) * slope
        return min(max(linear * (1 - h1 * linear / 2**19), 0.0), 100.0)
