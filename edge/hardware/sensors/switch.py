"""A dry contact between a GPIO and ground, as an input: a pump's auxiliary contact, for one."""

from edge.errors import InputError
from edge.hardware.board import Board
from edge.hardware.outputs.lines import Pin
from edge.hardware.sensors.sensor import Measurement, Role, WiredSensor


class DrySwitch(WiredSensor, frozen=True, kw_only=True, tag="gpio"):
    """It reads 1 while it is closed."""

    pin: Pin
    role: Role = "input"

    wiring_advice = "Check its two wires."

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.role != "input":
            raise InputError('A sensor of kind "gpio" is on or off, so its role must be "input"')

    @property
    def is_thermometer(self) -> bool:
        return False

    @property
    def shown_unit(self) -> str:
        return ""

    @property
    def place(self) -> str:
        return f"GPIO {self.pin}"

    @property
    def pins(self) -> tuple[int, ...]:
        return (self.pin,)

    def measure(self, board: Board) -> Measurement:
        return float(not board.read_pin(self.pin)), None
