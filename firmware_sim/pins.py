"""GPIOs and the kernel's PWM files, with the real ones' limits. Nothing here goes off by itself."""

import errno
import math
from collections import defaultdict

from edge.hardware.outputs.lines import PWM_CHANNELS, Line

PWM_DEVICE, PWM_CHIP = "1f00098000.pwm", "pwmchip2"
SOFTWARE_HZ = 0.1, 10_000


class Pins:
    def __init__(self) -> None:
        self.high_shares: dict[int, float] = {}
        self.changed_s: dict[int, float] = defaultdict(lambda: -math.inf)
        self._owners: dict[int, int] = {}
        self._channels: dict[str, dict[str, int]] = {}

    def claim(self, owner: int, pin: int) -> None:
        if self._owners.setdefault(pin, owner) != owner:
            raise OSError(errno.EBUSY, "GPIO busy")

    def release(self, owner: int) -> None:
        self._owners = {pin: held for pin, held in self._owners.items() if held != owner}

    def write(self, owner: int, pin: int, high_share: float, time_s: float) -> None:
        if self._owners.get(pin) != owner:
            raise OSError(errno.EPERM, "GPIO not allocated")
        if not 0 <= high_share <= 1:
            raise OSError(errno.EINVAL, "bad PWM dutycycle")
        if high_share != self.high_shares.get(pin):
            self.high_shares[pin], self.changed_s[pin] = high_share, time_s

    def write_file(self, path: str, value: int) -> None:
        folder, _, name = path.rpartition("/")
        if path == f"{PWM_CHIP}/export":
            if f"{PWM_CHIP}/pwm{value}" in self._channels:
                raise OSError(errno.EBUSY, "Device or resource busy")
            self._channels[f"{PWM_CHIP}/pwm{value}"] = {"period": 0, "duty_cycle": 0, "enable": 0}
        elif folder not in self._channels:
            raise FileNotFoundError(errno.ENOENT, "No such file or directory")
        else:
            wanted = self._channels[folder] | {name: value}
            if not 0 <= wanted["duty_cycle"] <= wanted["period"] or not wanted["period"]:
                raise OSError(errno.EINVAL, "Invalid argument")
            self._channels[folder] = wanted

    def on_share(self, line: Line) -> float:
        """Of the time for which the load is on. A resistor holds an unclaimed line off."""
        if line.hardware:
            files = self._channels.get(f"{PWM_CHIP}/pwm{PWM_CHANNELS[PWM_DEVICE][line.pin]}")
            return files["duty_cycle"] / files["period"] if files and files["enable"] else 0.0
        high_share = self.high_shares.get(line.pin, float(line.active_low))
        return 1 - high_share if line.active_low else high_share
