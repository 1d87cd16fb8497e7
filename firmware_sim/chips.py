"""Sensor chips at the level of their registers and files, as their datasheets describe them."""

import errno
import functools
import math
import struct
from abc import ABC, abstractmethod
from collections.abc import Callable

from edge.hardware.sensors import Max31865, Ntc
from edge.hardware.sensors.crc import maxim_crc, sensirion_crc
from edge.hardware.sensors.max31865 import resistance_ratio

Sense = Callable[[], float]

LEAD_FAULTS = frozenset({"open", "shorted", "reversed", "supply-short"})
BAD_SCRATCHPADS = {
    "power-on": "50 05 4b 46 7f ff 0c 10 1c : crc=1c YES\n",
    "failed-conversion": "ff 07 4b 46 7f ff 0c 10 a6 : crc=a6 YES\n",
    "zeros": "00 00 00 00 00 00 00 00 00 : crc=00 YES\n",
    "crc": "ff ff ff ff ff ff ff ff ff : crc=c9 NO\n",
    "garbage": "9z 01 4b",
    "empty": "",
}


def w1_slave(temperature_c: float) -> str:
    """A DS18B20's file after a good 12-bit conversion."""
    return _w1_text(round(16 * min(max(temperature_c, -55), 125)))


@functools.cache
def _w1_text(count: int) -> str:
    body = struct.pack("<h", count) + bytes([0x4B, 0x46, 0x7F, 0xFF, 0x10 - (count & 0x0F), 0x10])
    text = f"{body.hex(' ')} {maxim_crc(body):02x}"
    return f"{text} : crc={text[-2:]} YES\n{text} t={int(count * 62.5)}\n"


class Chip(ABC):
    spi_modes: tuple[int, ...] = (1, 3)

    def __init__(self, sense: Sense, humidity_percent: float = 40.0) -> None:
        self.sense = sense
        self.humidity_percent = humidity_percent
        self.reset()

    @abstractmethod
    def reset(self) -> None:
        """As after a brown-out."""

    @abstractmethod
    def transfer(self, write: bytes, read: int) -> bytes: ...


class WordChip(Chip):
    """Sixteen-bit registers behind a pointer, high byte first."""

    words: dict[int, int]

    def transfer(self, write: bytes, read: int) -> bytes:
        if write[1:]:
            self.store(write[0], int.from_bytes(write[1:]))
        return (self.load(write[0]) & 0xFFFF).to_bytes(2)[:read]

    def store(self, register: int, word: int) -> None:
        self.words[register] = word

    def load(self, register: int) -> int:
        return self.words[register]


class Tmp117Chip(WordChip):
    def reset(self) -> None:
        self.words = {0x00: 0x8000, 0x01: 0x0220, 0x0F: 0x0117}

    def store(self, register: int, word: int) -> None:
        if register == 0x01 and word >> 10 & 3 == 3:  # one shot, then shut down with data ready
            self.words[0x00], word = round(128 * self.sense()), word & ~0x0800 | 0x2000
        super().store(register, word)


class Mcp9808Chip(WordChip):
    def reset(self) -> None:
        self.words = {0x01: 0, 0x02: 0, 0x06: 0x0054, 0x07: 0x0400}

    def load(self, register: int) -> int:
        if register != 0x05:
            return super().load(register)
        return 0xC000 | round(16 * self.sense()) & 0x1FFF


class Ads1115Chip(WordChip):
    """With a divider on each input that `wire` names, and their supply on another."""

    SUPPLY_V, FULL_SCALE_V = 3.3, 4.096

    def __init__(self, supply_v: Callable[[], float]) -> None:
        self._inputs: dict[int, Sense] = {}
        super().__init__(supply_v)

    def wire(self, ntc: Ntc, sense: Sense) -> None:
        self._inputs |= {ntc.input: lambda: ntc.share_at(sense()), ntc.supply_input: lambda: 1.0}

    def reset(self) -> None:
        self.words = {0x00: 0, 0x01: 0x8583}

    def store(self, register: int, word: int) -> None:
        if register == 0x01 and word & 0x8000:
            volts = self.sense() * self._inputs.get(word >> 12 & 3, float)()
            self.words[0x00] = min(round(32768 * volts / self.FULL_SCALE_V), 0x7FFF)
        super().store(register, word)


class ShtChip(Chip):
    SPANS = {b"\x24\x00": (0, 100), b"\xfd": (-6, 125)}

    def reset(self) -> None:
        self._reply = b""

    def transfer(self, write: bytes, read: int) -> bytes:
        if write in self.SPANS:
            offset, span = self.SPANS[write]
            shares = (self.sense() + 45) / 175, (self.humidity_percent - offset) / span
            words = [round(65535 * min(max(share, 0), 1)).to_bytes(2) for share in shares]
            self._reply = b"".join(word + bytes([sensirion_crc(word)]) for word in words)
            return b""
        reply, self._reply = self._reply, b""
        if write or not reply:
            raise OSError(errno.EIO, "no acknowledgement")
        return reply[:read]


class Bme280Chip(Chip):
    T1, T2, T3, H2 = 27504, 26435, -1000, 400

    def reset(self) -> None:
        self._memory = bytearray(256)
        self._memory[0xD0] = 0x60
        struct.pack_into("<Hhh", self._memory, 0x88, self.T1, self.T2, self.T3)
        struct.pack_into("<h", self._memory, 0xE1, self.H2)
        self._memory[0xFA:0xFF] = b"\x80\x00\x00\x80\x00"

    def transfer(self, write: bytes, read: int) -> bytes:
        if write[0] == 0xF4 and write[1:] and write[1] & 3:
            bend = self.T3 / 64
            x = (math.sqrt(self.T2**2 + 4 * bend * 5120 * self.sense()) - self.T2) / (2 * bend)
            count = min(round(16384 * (x + self.T1 / 1024)), 0xFFFFF)
            humidity = round(self.humidity_percent * 65536 / self.H2)
            self._memory[0xFA:0xFF] = (count << 4).to_bytes(3) + humidity.to_bytes(2)
        return bytes(self._memory[write[0] :][:read])


class Max31865Chip(Chip):
    def __init__(self, sense: Sense, table: Max31865, faults: Callable[[], list[str]]) -> None:
        self._faults = faults
        self._counts = 32768 * table.r0_ohm / table.reference_ohm
        super().__init__(sense)

    def reset(self) -> None:
        self._registers = bytearray(8)

    def transfer(self, write: bytes, read: int) -> bytes:
        if write[0] == 0x80:
            faults = self._faults()
            self._registers[0] = write[1] & ~0x2E  # one-shot, fault cycle and clear end themselves
            if write[1] & 0x02:
                self._registers[7] = 0
            if write[1] & 0x8C == 0x84:  # only this cycle sees an open lead, which reads on
                self._registers[7] |= 0x08 * ("open" in faults)
            self._registers[7] |= 0x04 * ("supply-short" in faults)
            if write[1] & 0xA0 == 0xA0:
                ratio = 0 if "shorted" in faults else resistance_ratio(self.sense())
                count = min(max(round(self._counts * ratio), 0), 0x7FFF)
                self._registers[1:3] = (count << 1 | bool(self._registers[7])).to_bytes(2)
        return bytes([0, *self._registers[write[0] & 0x7F :]])[:read]
