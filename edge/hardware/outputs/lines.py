"""One wire from the board: a plain level, software PWM or the kernel's hardware PWM."""

import errno
from typing import Annotated

from msgspec import Meta, Struct

from edge.errors import InputError
from edge.hardware.board import Board

Pin = Annotated[int, Meta(ge=0, le=27)]

SOFTWARE_HZ = (10.0, 10_000.0)
"""Slower, and a new duty would wait too long for its cycle. lgpio goes no faster."""

_BROADCOM_CHANNELS = {12: 0, 18: 0, 13: 1, 19: 1}
PWM_CHANNELS = {
    "1f00098000.pwm": {12: 0, 13: 1, 18: 2, 19: 3},  # Pi 5
    "fe20c000.pwm": _BROADCOM_CHANNELS,  # Pi 4
    "3f20c000.pwm": _BROADCOM_CHANNELS,  # Pi 3 and Zero 2 W
}
"""By device, as kernel updates renumber the chips."""

EXPORT_TRIES, EXPORT_WAIT_S = 40, 0.05


class Line(Struct, frozen=True):
    pin: int
    active_low: bool
    frequency_hz: float | None = None
    hardware: bool = False
    safe_on: bool = False

    def check(self) -> None:
        if self.hardware and self.pin not in _BROADCOM_CHANNELS:
            raise InputError(f"GPIO{self.pin} has no hardware PWM. Use GPIO12, 13, 18 or 19")
        if self.hardware and self.active_low:
            raise InputError(
                "Hardware PWM is low from boot, which would switch an active-low load on. "
                "Use a driver that is active high"
            )
        slowest_hz, fastest_hz = SOFTWARE_HZ
        if self.frequency_hz is not None and self.frequency_hz < slowest_hz:
            raise InputError(f'For PWM below {slowest_hz:g} Hz use kind = "ssr" or "relay"')
        if self.frequency_hz is not None and self.frequency_hz > fastest_hz and not self.hardware:
            raise InputError(
                f"Software PWM stops at {fastest_hz:g} Hz. "
                "Lower frequency_hz or set hardware = true"
            )

    def open(self, board: Board) -> "Wire":
        """Take the line, in its safe state from the first instant."""
        return (_KernelWire if self.hardware else _GpioWire)(self, board)


class Wire:
    def __init__(self, line: Line, board: Board) -> None:
        self._line = line
        self._board = board
        self.share = float(line.safe_on)
        """Of the time for which the load is on."""

    def set(self, share: float) -> None:
        if share != self.share:
            self._write(share)
            self.share = share

    def _write(self, share: float) -> None:
        raise NotImplementedError


class _GpioWire(Wire):
    def __init__(self, line: Line, board: Board) -> None:
        super().__init__(line, board)
        board.claim_pin(line.pin, line.safe_on != line.active_low)

    def _write(self, share: float) -> None:
        high_share = 1 - share if self._line.active_low else share
        if self._line.frequency_hz is None:
            self._board.write_pin(self._line.pin, bool(high_share))
        else:
            self._board.pulse_pin(self._line.pin, self._line.frequency_hz, high_share)


class _KernelWire(Wire):
    def __init__(self, line: Line, board: Board) -> None:
        super().__init__(line, board)
        assert line.frequency_hz
        chip, channel = find_pwm_channel(board, line.pin)
        self._folder = f"{chip}/pwm{channel}"
        self._period_ns = round(1e9 / line.frequency_hz)
        try:
            board.write_pwm(f"{chip}/export", channel)
        except OSError as error:
            if error.errno != errno.EBUSY:  # left exported by an earlier run
                raise
        self._clear_old_duty()
        board.write_pwm(f"{self._folder}/period", self._period_ns)
        self._write(0.0)
        board.write_pwm(f"{self._folder}/enable", 1)

    def _clear_old_duty(self) -> None:
        """The kernel refuses a period shorter than the duty that an earlier run left."""
        for _ in range(EXPORT_TRIES):
            try:
                self._write(0.0)
                return
            except (PermissionError, FileNotFoundError):  # udev grants access after the export
                self._board.wait(EXPORT_WAIT_S)
            except OSError as error:
                if error.errno != errno.EINVAL:  # a new channel has no period yet, and no duty
                    raise
                return

    def _write(self, share: float) -> None:
        self._board.write_pwm(f"{self._folder}/duty_cycle", round(share * self._period_ns))


def find_pwm_channel(board: Board, pin: int) -> tuple[str, int]:
    for device, chip in board.pwm_chips().items():
        if device in PWM_CHANNELS:
            return chip, PWM_CHANNELS[device][pin]
    raise OSError("there is no hardware PWM; add dtoverlay=pwm-2chan to config.txt and reboot")
