"""TMP117 and TMP119 on I2C (TI datasheet SNOSD82)."""

from edge.hardware.board import Board
from edge.hardware.sensors.sensor import BadSample, I2cSensor, Measurement, Period

RESULT, CONFIGURATION, DEVICE_ID = 0x00, 0x01, 0x0F
ONE_SHOT_OF_EIGHT = 0x0C20
DATA_READY = 0x2000
CONVERSION_S = 0.15  # eight averages take 125 ms, and at most 140


class Tmp117(I2cSensor, frozen=True, kw_only=True, tag="tmp117"):
    address: int = 0x48
    period_s: Period = 0.2

    addresses = range(0x48, 0x4C)
    range_c = (-55.0, 150.0)
    step_c = 1 / 128

    def measure(self, board: Board) -> Measurement:
        if self.read_word(board, DEVICE_ID) & 0x0FFF != 0x117:
            raise BadSample("the chip there is not a TMP117")
        self.write(board, CONFIGURATION, *ONE_SHOT_OF_EIGHT.to_bytes(2))
        board.wait(CONVERSION_S)
        if not self.read_word(board, CONFIGURATION) & DATA_READY:
            raise BadSample("it did not finish a conversion")
        return self.read_word(board, RESULT, signed=True) / 128, None
