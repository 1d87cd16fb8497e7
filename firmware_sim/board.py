"""The simulated board on a virtual clock. The real drivers run on it unchanged."""

import errno
import os
import uuid
from functools import partial
from pathlib import Path

from edge.config.rig import Rig
from edge.hardware import sensors
from edge.hardware.board import Identity, VirtualBoard
from edge.hardware.outputs.lines import RP1_PWM
from edge.hardware.sensors.thermocouple import ThermocoupleType
from edge.hardware.windows import WiredWindow
from firmware_sim import chips, thermocouples
from firmware_sim.network import VirtualNetwork
from firmware_sim.pins import PWM_CHIP, SOFTWARE_HZ
from firmware_sim.world import World

GHOST_ID = "00-400000000000"
EREMOTEIO = 121
MODELS = {
    "pi4": ("Raspberry Pi 4 Model B (simulated)", "fe20c000.pwm"),
    "pi5": ("Raspberry Pi 5 Model B (simulated)", RP1_PWM),
}
_I2C_CHIPS: dict[type, type[chips.Chip]] = {
    sensors.Tmp117: chips.Tmp117Chip,
    sensors.Mcp9808: chips.Mcp9808Chip,
    sensors.Sht3x: chips.ShtChip,
    sensors.Sht4x: chips.ShtChip,
    sensors.Bme280: chips.Bme280Chip,
}
_CONVERTERS: dict[type, type[thermocouples.Converter]] = {
    sensors.Max31855: thermocouples.Max31855Chip,
    sensors.Max31856: thermocouples.Max31856Chip,
    sensors.Mcp9600: thermocouples.Mcp9600Chip,
    sensors.Mcp9601: thermocouples.Mcp9601Chip,
}
_BEYOND_THE_BUS = frozenset({"detach", "freeze", "offset", "power-on", *thermocouples.GLITCHES})


class SimulatedBoard(VirtualBoard):
    simulated = True
    shared_folder = Path(os.devnull)  # no other rig can reach this board

    def __init__(self, rig: Rig) -> None:
        self.world = world = World(rig)
        model, world.pins.pwm_device = MODELS[rig.sim.board]
        self._identity = Identity(model, str(uuid.uuid4()), None)
        self.caller = 0
        """Who holds the pins that are claimed next."""
        self._probes: dict[str, tuple[str, chips.Sense]] = {}
        self._chips: dict[object, tuple[str, chips.Chip]] = {}
        self._contacts: dict[int, tuple[sensors.Contacts, chips.Sense]] = {}
        self._switches: dict[int, chips.Sense] = {}
        self._windows = {w.pin: w for w in rig.windows if isinstance(w, WiredWindow)}
        for sensor in rig.sensors:
            sense = world.sense(sensor)
            if isinstance(sensor, sensors.Ds18b20):
                self._probes[sensor.id] = sensor.name, sense
            elif isinstance(sensor, sensors.Contacts):
                self._contacts |= dict.fromkeys(sensor.inputs, (sensor, sense))
            elif isinstance(sensor, sensors.DrySwitch):
                self._switches[sensor.pin] = sense
            elif isinstance(sensor, sensors.SpiSensor):
                self._chips[sensor.chip_select] = sensor.name, self._chip(sensor, sense)
            elif isinstance(sensor, sensors.Ntc):
                new = sensor.name, chips.Ads1115Chip(self._divider_v)
                converter = self._chips.setdefault((sensor.bus, sensor.address), new)[1]
                assert isinstance(converter, chips.Ads1115Chip)
                converter.wire(sensor, sense)
            elif isinstance(sensor, sensors.I2cSensor):
                self._chips[sensor.bus, sensor.address] = sensor.name, self._chip(sensor, sense)

    def _chip(self, sensor: sensors.WiredSensor, sense: chips.Sense) -> chips.Chip:
        faults = partial(self.world.faults_of, sensor.name)
        if isinstance(sensor, sensors.Max31865):
            return chips.Max31865Chip(sense, sensor, faults)
        if type(sensor) in _CONVERTERS:
            kind: ThermocoupleType = getattr(sensor, "thermocouple", "K")
            leads = thermocouples.Leads(kind, sense, lambda: self.world.plant.ambient_c, faults)
            return _CONVERTERS[type(sensor)](leads)
        return _I2C_CHIPS[type(sensor)](sense, self.world.rig.sim.humidity_percent)

    def identity(self) -> Identity:
        return self._identity

    def now(self) -> float:
        return self.world.time_s

    def wait(self, duration_s: float) -> None:
        """Conversions take no virtual time."""

    def run_until(self, time_s: float) -> None:
        self.world.run_until(time_s)

    def connect(self) -> VirtualNetwork:
        return VirtualNetwork(self.world)

    def claim_pin(self, pin: int, high: bool) -> None:
        self.world.pins.claim(self.caller, pin)
        self.write_pin(pin, high)

    def reserve(self, name: str) -> None:
        self.world.pins.reserve(self.caller, name)

    def write_pin(self, pin: int, high: bool) -> None:
        self.world.pins.write(self.caller, pin, float(high), self.now())

    def pulse_pin(self, pin: int, frequency_hz: float, high_share: float) -> None:
        if not SOFTWARE_HZ[0] <= frequency_hz <= SOFTWARE_HZ[1]:
            raise OSError(errno.EINVAL, "bad PWM frequency")
        whole_us = round(1e6 / frequency_hz)
        self.world.pins.write(self.caller, pin, round(high_share * whole_us) / whole_us, self.now())

    def read_pin(self, pin: int) -> bool:
        if window := self._windows.get(pin):  # a silent one is a cut wire, which is pulled up
            return self.world.contact(window) or bool(self.world.fault("silent", window.name))
        if pin in self._switches:
            return self._switches[pin]() < 0.5
        if pin not in self._contacts:
            return True
        sensor, sense = self._contacts[pin]
        value_c, place = sense(), sensor.inputs.index(pin)
        if place == 0 and "unplug" in self.world.faults_of(sensor.name):
            return True
        return min(sensor.bands, key=lambda bits: abs(sensor.bands[bits] - value_c))[place] == "0"

    def release_pins(self) -> None:
        self.world.pins.release(self.caller)

    def pwm_chips(self) -> dict[str, str]:
        fan = {"1f0009c000.pwm": "pwmchip0"}  # a Pi 5 has one
        return fan | {self.world.pins.pwm_device: PWM_CHIP}

    def write_pwm(self, path: str, value: int | str) -> None:
        self.world.pins.write_file(path, value)

    def one_wire_ids(self) -> list[str]:
        faults = {key: self.world.faults_of(name) for key, (name, _) in self._probes.items()}
        present = [key for key, kinds in faults.items() if not {"unplug", "ghost"} & {*kinds}]
        return present + [GHOST_ID] * any("ghost" in kinds for kinds in faults.values())

    def read_one_wire(self, device_id: str) -> str:
        name, sense = self._probes.get(device_id, ("", float))
        kinds = self.world.faults_of(name)
        if not name or "unplug" in kinds or "ghost" in kinds:
            raise OSError(f"{device_id} is not on the bus")
        for kind in kinds:
            if kind in chips.BAD_SCRATCHPADS:
                return chips.BAD_SCRATCHPADS[kind]
        self._check_bus(kinds)
        return chips.w1_slave(sense())

    def i2c(self, bus: int, address: int, write: bytes, read: int = 0) -> bytes:
        return self._transfer((bus, address), write, read)

    def spi(self, chip_select: int, write: bytes, mode: int) -> bytes:
        if chip_select in self._chips and mode not in self._chips[chip_select][1].spi_modes:
            return b"\xff" * len(write)
        try:
            return self._transfer(chip_select, write, len(write))
        except OSError:
            return bytes(len(write))  # SPI cannot tell that nothing is there

    def _transfer(self, place: object, write: bytes, read: int) -> bytes:
        if place not in self._chips:
            raise OSError(EREMOTEIO, "Remote I/O error")
        name, chip = self._chips[place]
        kinds = self.world.faults_of(name)
        has_leads = isinstance(chip, thermocouples.Converter | chips.Max31865Chip)
        if kinds:
            self._check_bus([k for k in kinds if not (has_leads and k in chips.LEAD_FAULTS)])
        if "power-on" in kinds:
            chip.reset()
        return chip.transfer(write, read)

    def _check_bus(self, kinds: list[str]) -> None:
        if "bus-stuck" in kinds:
            raise TimeoutError(errno.ETIMEDOUT, "Connection timed out")
        if not {*kinds} <= _BEYOND_THE_BUS:
            raise OSError(EREMOTEIO if "unplug" in kinds else errno.EIO, "I/O error")

    def _divider_v(self) -> float:
        return chips.Ads1115Chip.SUPPLY_V * (0.9 + 0.1 * self.world.plant.supply_factor)
