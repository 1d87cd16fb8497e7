"""Sensirion's SHT3x and SHT4x on I2C. They take commands and have no registers."""

from typing import ClassVar

from edge.hardware.board import Board
from edge.hardware.sensors.crc import sensirion_crc
from edge.hardware.sensors.sensor import BadSample, I2cSensor, Measurement

CONVERSION_S = 0.02


class Sht(I2cSensor, frozen=True, kw_only=True):
    address: int = 0x44

    command: ClassVar[bytes]
    humidity_span: ClassVar[tuple[float, float]]
    """The humidity that the lowest and the highest count stand for."""
    range_c = (-40.0, 125.0)
    step_c = 0.01
    has_humidity = True

    def measure(self, board: Board) -> Measurement:
        self.write(board, *self.command)
        board.wait(CONVERSION_S)
        reply = board.i2c(self.bus, self.address, b"", 6)
        low, high = self.humidity_span
        humidity = low + (high - low) * _share(reply[3:])
        return -45 + 175 * _share(reply[:3]), min(max(humidity, 0.0), 100.0)


class Sht3x(Sht, frozen=True, kw_only=True, tag="sht3x"):
    addresses = range(0x44, 0x46)
    command = b"\x24\x00"  # without clock stretching, which Pis before the 5 get wrong
    humidity_span = (0.0, 100.0)


class Sht4x(Sht, frozen=True, kw_only=True, tag="sht4x"):
    addresses = range(0x44, 0x47)
    command = b"\xfd"
    humidity_span = (-6.0, 119.0)


def _share(word_and_crc: bytes) -> float:
    if sensirion_crc(word_and_crc):
        raise BadSample("its answer fails the CRC")
    return int.from_bytes(word_and_crc[:2]) / 65535
