"""MCP9808 on I2C. It converts all the time, every 250 ms."""

from edge.hardware.board import Board
from edge.hardware.sensors.sensor import BadSample, I2cSensor, Measurement, Period

CONFIGURATION, UPPER_LIMIT, TEMPERATURE, MANUFACTURER = 0x01, 0x02, 0x05, 0x06
MICROCHIP = 0x0054
SHUTDOWN = 0x0100
CONVERSION_S = 0.3
MARK = 125 * 16
"""Kept in the alert limit, which a reset clears. After a reset the chip reads a believable 0 °C."""


class Mcp9808(I2cSensor, frozen=True, kw_only=True, tag="mcp9808"):
    address: int = 0x18
    period_s: Period = 0.3

    addresses = range(0x18, 0x20)
    range_c = (-40.0, 125.0)
    step_c = 1 / 16

    def measure(self, board: Board) -> Measurement:
        if self.read_word(board, MANUFACTURER) != MICROCHIP:
            raise BadSample("the chip there is not an MCP9808")
        if not self._running(board):
            self.write(board, CONFIGURATION, 0, 0)
            self.write(board, UPPER_LIMIT, *MARK.to_bytes(2))
            board.wait(CONVERSION_S)
        word = self.read_word(board, TEMPERATURE)
        if not self._running(board):
            raise BadSample("it has just been reset")
        return ((word & 0x0FFF) - (word & 0x1000)) / 16, None

    def _running(self, board: Board) -> bool:
        awake = not self.read_word(board, CONFIGURATION) & SHUTDOWN
        return awake and self.read_word(board, UPPER_LIMIT) == MARK
