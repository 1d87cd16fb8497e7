"""A law against a plant, with a sensor and nothing else between: the quick way to compare laws."""

import random
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from edge.arrays import Floats
from edge.config.rig import switches_of
from edge.control.law import Law, Reading, Reference, Zone
from edge.hardware.outputs import Switched, drive_limits
from edge.hardware.outputs.relay import SwitchedStage
from edge.hardware.zone_drive import ZoneDrive
from edge.learn.record import Record
from firmware_sim.plants import build_plant


@dataclass(frozen=True, kw_only=True)
class Case:
    """A rig, and the test that it is put through: each setpoint in turn, then a step of load."""

    plant: str
    parameters: dict[str, Any] = field(default_factory=dict)
    sample_s: float = 1.0
    step_c: float = 1 / 16
    noise_c: float = 0.01
    min_drive: float = 0.0
    max_drive: float = 1.0
    min_c: float = 0.0
    max_c: float
    respond_s: float = 90.0
    stable_c: float = 0.2
    switches: tuple[Switched, ...] = ()
    """Relays and compressors, for a drive that is not continuous."""
    setpoints_c: tuple[float, ...]
    hold_s: float
    load_w: float = 0.0
    loss_factor: float = 1.0

    def allows(self, true_c: Floats) -> bool:
        return bool(self.min_c <= true_c.min() and true_c.max() <= self.max_c)

    def zones(self) -> list[Zone]:
        count = build_plant(self.plant, self.parameters).zones
        names = ["main"] if count == 1 else [f"zone{number + 1}" for number in range(count)]
        return [
            Zone(
                name,
                self.min_drive,
                self.max_drive,
                min_c=self.min_c,
                max_c=self.max_c,
                switches=switches_of(self.switches, name),
                respond_s=self.respond_s,
                step_c=self.step_c,
                stable_c=self.stable_c,
                sample_s=self.sample_s,
            )
            for name in names
        ]


class Trace(NamedTuple):
    """A row for each sample and a column for each zone."""

    true_c: Floats
    readings_c: Floats
    asked: Floats
    applied: Floats


class Bench:
    def __init__(self, case: Case, seed: int = 0, start_s: float = 0.0) -> None:
        self.case = case
        self.plant = build_plant(case.plant, case.parameters)
        self._names = [zone.name for zone in case.zones()]
        self._random = random.Random(seed)
        self._switches = _switch_gear(case.switches) if case.switches else None
        self._count = round(start_s / case.sample_s)
        self._asked: Sequence[float] = (0.0,) * len(self._names)
        self._new_readings: list[Reading] = []
        self._given: list[Sequence[float]] = [self._asked]

    @property
    def time_s(self) -> float:
        return self._count * self.case.sample_s

    def run(self, law: Law, setpoints_c: Sequence[float], duration_s: float) -> Trace:
        case, rows = self.case, []
        references = [Reference(setpoint_c) for setpoint_c in setpoints_c]
        for _ in range(round(duration_s / case.sample_s)):
            time_s, readings_c = self.time_s, self.read()
            self._new_readings += map(Reading, self._names, [time_s] * len(readings_c), readings_c)
            if self._count % max(round(law.period_s / case.sample_s), 1) == 0:
                applied = [sum(each) / len(each) for each in zip(*self._given, strict=True)]
                self._asked = law.update(time_s, self._new_readings, applied, references).drives
                self._new_readings, self._given = [], []
            true_c = self.plant.temperatures_c[:]
            self._given.append(self.apply(self._asked))
            rows.append((true_c, readings_c, self._asked, self._given[-1]))
        return Trace(*np.array(rows).swapaxes(0, 1))

    def record(self, traces: Sequence[Trace]) -> Record:
        whole = join(traces)
        return Record(self.case.sample_s, whole.readings_c, whole.applied)

    def read(self) -> list[float]:
        step_c, noise_c, gauss = self.case.step_c, self.case.noise_c, self._random.gauss
        return [round(gauss(probe_c, noise_c) / step_c) * step_c for probe_c in self.plant.probes_c]

    def apply(self, asked: Sequence[float]) -> Sequence[float]:
        """For one sample's time. Returns the mean drives that the switches let through."""
        sample_s, gear = self.case.sample_s, self._switches
        time_s, self._count = self._count * sample_s, self._count + 1
        if gear is None:
            self.plant.advance(sample_s, asked)
            return asked
        end_s, given_s = time_s + sample_s, 0.0
        while time_s < end_s:
            span_s = max(min(gear.follow(time_s, asked[0]), end_s) - time_s, 1e-6)
            self.plant.advance(span_s, [gear.drive])
            time_s, given_s = time_s + span_s, given_s + gear.drive * span_s
        return (given_s / sample_s,)


def join(traces: Sequence[Trace]) -> Trace:
    return Trace(*map(np.concatenate, zip(*traces, strict=True)))


class _UnconnectedStage(SwitchedStage):
    """A relay's or a plug's timing, with nothing behind it."""

    def _set(self, time_s: float, on: bool) -> None:
        self.drive = self._table.sign * on


def _switch_gear(switches: Sequence[Switched]) -> ZoneDrive:
    stages = [_UnconnectedStage(switch, -1e6) for switch in switches]
    changeover_s = max(switch.changeover_s for switch in switches)
    return ZoneDrive(stages, drive_limits(switches, "main"), changeover_s, 0.0, 0)
