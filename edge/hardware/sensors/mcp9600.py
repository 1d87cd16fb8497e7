"""A thermocouple of any type on an MCP9600 or MCP9601, on I2C. The chip linearises it."""

from edge.hardware.board import Board
from edge.hardware.sensors import thermocouple
from edge.hardware.sensors.sensor import BadSample, I2cSensor, Measurement
from edge.hardware.sensors.thermocouple import ThermocoupleType

HOT_JUNCTION, STATUS, TYPE, MODE, DEVICE_ID = 0x00, 0x04, 0x05, 0x06, 0x20
MCP9600_ID, MCP9601_ID = 0x40, 0x41
UPDATED, SHORTED, OPEN_OR_OUT_OF_RANGE = 0x40, 0x20, 0x10
CONTINUOUS_18_BITS = 0x00
TYPE_CODES = "KJTNSEBR"
POLL_S, POLLS = 0.1, 7  # two conversions of 320 ms
TRIES, REREADS = 3, 16


class Mcp9600(I2cSensor, frozen=True, kw_only=True, tag="mcp9600"):
    """Only the MCP9601 detects an open or grounded thermocouple."""

    address: int = 0x67
    thermocouple: ThermocoupleType = "K"

    addresses = range(0x60, 0x68)
    step_c = 1 / 16
    wiring_advice = f"Check the thermocouple and its terminals. {I2cSensor.wiring_advice}"

    @property
    def range_c(self) -> tuple[float, float]:  # type: ignore[override]
        return thermocouple.RANGES_C[self.thermocouple]

    def measure(self, board: Board) -> Measurement:
        return thermocouple.first_good(lambda: self._convert(board), TRIES), None

    def _convert(self, board: Board) -> float:
        chip = self.read(board, DEVICE_ID, 2)[0]
        if chip not in (MCP9600_ID, MCP9601_ID):
            raise BadSample("the chip there is not an MCP9600 or MCP9601")
        if not self._configured(board):
            self.write(board, TYPE, self._type_bits)
            self.write(board, MODE, CONTINUOUS_18_BITS)
            self._await_result(board, chip)  # it may have begun under the old settings
        self._await_result(board, chip)
        value_c = int.from_bytes(self._read_result(board), signed=True) / 16
        if not self._configured(board):
            raise BadSample("it has just been reset")
        return value_c

    @property
    def _type_bits(self) -> int:
        return TYPE_CODES.index(self.thermocouple) << 4

    def _configured(self, board: Board) -> bool:
        settings = self.read(board, TYPE, 1)[0], self.read(board, MODE, 1)[0]
        return settings == (self._type_bits, CONTINUOUS_18_BITS)

    def _read_result(self, board: Board) -> bytes:
        """Early chips may send a word's first byte twice, which is up to 16 K wrong.

        So only unequal bytes vouch for themselves. Equal ones are true if they come every time,
        while the ID, whose bytes differ, never repeats. At a share p of bad reads, a false word
        passes with a chance of (p (1 - p))^REREADS: at most 2e-10.
        """
        repeats = False
        for _ in range(REREADS):
            word = self.read(board, HOT_JUNCTION, 2)
            if word[0] != word[1]:
                return word
            chip, revision = self.read(board, DEVICE_ID, 2)
            repeats |= chip == revision
        if repeats:
            raise BadSample("it repeats bytes, as early chips do; try a slower I2C clock")
        return word

    def _await_result(self, board: Board, chip: int) -> None:
        """On a fault the chip keeps its last one, which is believable."""
        self.write(board, STATUS, 0)
        for _ in range(POLLS):
            board.wait(POLL_S)
            status = self.read(board, STATUS, 1)[0]
            if chip == MCP9601_ID and status & SHORTED:
                raise BadSample(thermocouple.SHORTED_TO_A_RAIL)
            if status & OPEN_OR_OUT_OF_RANGE:
                raise BadSample(f"{thermocouple.OPEN}, reversed or beyond its range")
            if status & UPDATED:
                return
        raise BadSample("it did not finish a conversion")


class Mcp9601(Mcp9600, frozen=True, kw_only=True, tag="mcp9601"):
    pass
