"""Thermocouple converters, each with its leads: open, shorted, reversed or touching the supply."""

import random
import struct
from collections.abc import Callable

from edge.hardware.sensors.thermocouple import (
    RANGES_C,
    TYPE_K_MV_PER_K,
    ThermocoupleType,
    type_k_c,
    type_k_mv,
)
from firmware_sim.chips import LEAD_FAULTS, Chip, Sense

GLITCHES = "false-short", "repeated-byte"
GLITCH_SHARE = 0.8
"""Of the conversions that a hot kiln spoils, or of the words that an early MCP9600 does."""


class Leads:
    """Every type has type K's curve here. A chip set for another type gives no result."""

    def __init__(
        self, kind: ThermocoupleType, hot: Sense, cold: Sense, faults: Callable[[], list[str]]
    ) -> None:
        self.kind, self.hot, self.cold, self.faults = kind, hot, cold, faults

    def voltage_mv(self) -> float:
        """At the terminals. A short there, or an open input at rest, gives none."""
        if {"open", "shorted", "supply-short"} & {*self.faults()}:
            return 0.0
        voltage_mv = type_k_mv(min(self.hot(), RANGES_C["K"][1] + 1)) - type_k_mv(self.cold())
        return -voltage_mv if "reversed" in self.faults() else voltage_mv

    def linearised_c(self, kind: str) -> float | None:
        """What a chip set for this type makes of the voltage. None is out of range."""
        if kind != self.kind:
            return None
        spoiled = LEAD_FAULTS & {*self.faults()}
        value_c = type_k_c(self.voltage_mv() + type_k_mv(self.cold())) if spoiled else self.hot()
        low_c, high_c = RANGES_C[self.kind]
        return value_c if value_c is not None and low_c <= value_c <= high_c else None


class Converter(Chip):
    def __init__(self, leads: Leads) -> None:
        self.leads = leads
        self._random = random.Random(0)
        super().__init__(leads.hot)

    def _glitches(self, kind: str) -> bool:
        return kind in self.leads.faults() and self._random.random() < GLITCH_SHARE

    def _flags_a_short(self) -> bool:
        return "supply-short" in self.leads.faults() or self._glitches("false-short")


class Max31855Chip(Converter):
    spi_modes = (0,)

    def reset(self) -> None:
        """It has no settings to lose."""

    def transfer(self, write: bytes, read: int) -> bytes:
        cold_c, faults = self.leads.cold(), self.leads.faults()
        flags = 0x01 * ("open" in faults) | 0x04 * self._flags_a_short()
        linear_c = max(cold_c + self.leads.voltage_mv() / TYPE_K_MV_PER_K, -270)
        hot = 0x7FFD if flags else round(4 * linear_c) << 2
        return struct.pack(">hh", hot, round(16 * cold_c) << 4 | flags)[:read]


class Max31856Chip(Converter):
    def reset(self) -> None:
        self._registers = bytearray([0x00, 0x03, 0xFF, *bytes(13)])

    def transfer(self, write: bytes, read: int) -> bytes:
        if write[0] & 0x80:
            self._registers[write[0] & 0x7F] = write[1]
        if self._registers[0] & 0x40:
            self._registers[0] &= ~0x40
            self._convert()
        return bytes([0, *self._registers[write[0] & 0x7F :]])[:read]

    def _convert(self) -> None:
        faults = self.leads.faults()
        value_c = 0.0 if "open" in faults else self.leads.linearised_c(self._type())
        self._registers[0x0C:0x0F] = (round(128 * (value_c or 0)) << 5).to_bytes(3, signed=True)
        self._registers[0x0F] = (
            0x01 * bool("open" in faults and self._registers[0] & 0x30)
            | 0x02 * self._flags_a_short()
            | 0x40 * (value_c is None)
        )

    def _type(self) -> str:
        return "BEJKNRST"[self._registers[1] & 7]


class Mcp9600Chip(Converter):
    ID = 0x40

    def reset(self) -> None:
        self._registers = {0x00: bytes(2), 0x04: b"\0", 0x05: b"\0", 0x06: b"\0"}
        self._registers[0x20] = bytes([self.ID, 0x14])

    def transfer(self, write: bytes, read: int) -> bytes:
        if write[1:]:
            self._registers[write[0]] = write[1:]
        elif write[0] == 0x04 and not self._registers[0x06][0] & 3:  # not shut down
            self._registers[0x04] = bytes([self._flags() or self._convert()])
        sent = self._registers[write[0]][:read]
        return sent[:1] * read if self._glitches("repeated-byte") else sent

    def _flags(self) -> int:
        return 0x10 * ("supply-short" in self.leads.faults())

    def _convert(self) -> int:
        value_c = self.leads.linearised_c("KJTNSEBR"[self._registers[0x05][0] >> 4 & 7])
        if value_c is None:
            return 0x10
        self._registers[0x00] = round(16 * value_c).to_bytes(2, signed=True)
        return 0x40


class Mcp9601Chip(Mcp9600Chip):
    ID = 0x41

    def _flags(self) -> int:
        return 0x10 * ("open" in self.leads.faults()) | 0x20 * self._flags_a_short()
