"""Run a rig's schedule through the whole service under each law, and compare their accounts."""

import math
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from pathlib import Path

from msgspec import structs

from edge.config.rig import Rig
from edge.control.economic.comfort import reference_within
from edge.control.law import Comfort, Decision, Law, Reading, Reference, Status, Zone, latest_values
from edge.control.thermostat import plain_aim, switched
from edge.durations import DAY_S
from edge.errors import InputError
from edge.messages import Command
from edge.storage.paths import RigPaths
from firmware_sim.outcome import Outcome, judge
from firmware_sim.scenario import Scenario, coarse_tick_s, open_scenario

LONGEST_LEARNING_S = 7 * DAY_S


class OptimalStart(Law):
    """An on/off thermostat that follows the schedule, and starts early at a fixed rate."""

    def __init__(self, zones: Sequence[Zone], bundle: object) -> None:
        self.period_s = min(zone.sample_s or 1.0 for zone in zones)
        self._zones, self._drives = zones, [0.0] * len(zones)

    def aim(self, zone: Zone, time_s: float, reference: Reference) -> Reference:
        return reference

    def update(
        self,
        time_s: float,
        readings: Sequence[Reading],
        applied: Sequence[float],
        references: Sequence[Reference],
    ) -> Decision:
        latest_c = latest_values(readings)
        for index, (zone, reference) in enumerate(zip(self._zones, references, strict=True)):
            aim, value_c = self.aim(zone, time_s, reference), latest_c.get(zone.name, math.nan)
            self._drives[index] = switched(zone, aim, value_c, self._drives[index])
        return Decision(tuple(self._drives), Status.OK)


class Plain(OptimalStart):
    """An on/off thermostat that follows the schedule, and never starts early."""

    def aim(self, zone: Zone, time_s: float, reference: Reference) -> Reference:
        return plain_aim(zone, time_s, reference)


class Constant(OptimalStart):
    """An on/off thermostat that is left at the tightest of the coming bounds."""

    def aim(self, zone: Zone, time_s: float, reference: Reference) -> Reference:
        if not reference.comfort:
            return reference
        _, lows_c, highs_c = zip(*reference.comfort, strict=True)
        return reference_within(zone, time_s, [Comfort(time_s, max(lows_c), min(highs_c))])


LAWS = {
    "mpc": "mpc",
    "adaptive": "adaptive",
    "pid": "pid",
    "on/off, constant": f"{__name__}:Constant",
    "on/off, plain": f"{__name__}:Plain",
    "on/off, optimal start": f"{__name__}:OptimalStart",
}


def run_schedule(rig: Rig, learned: Path, duration_s: float) -> Iterator[tuple[str, Outcome]]:
    """A rig that has no model, in the bundle `learned` or by its file, learns one first."""
    with tempfile.TemporaryDirectory() as scratch:
        first = RigPaths(Path(scratch, "commissioned"), simulated=True)
        if learned.exists():
            shutil.copytree(learned, first.bundle)
        with _opened(rig, first, None) as scenario:
            schedules = scenario.service.setpoints.schedules
            if missing := [zone for zone in rig.zone_names if zone not in schedules]:
                raise InputError(f"To compare schedules, the zone {missing[0]} needs one too.")
            _learn(scenario)
        for number, (name, law) in enumerate(LAWS.items()):
            paths = RigPaths(Path(scratch, str(number)), simulated=True)
            if first.bundle.exists():
                shutil.copytree(first.bundle, paths.bundle)
            with _opened(rig, paths, law) as scenario:
                scenario.command(Command(mode="on"))
                yield name, judge(list(scenario.play(duration_s)), scenario.service)


def _learn(scenario: Scenario) -> None:
    """As the rig itself would: rooms in ordinary use, and any other by commissioning."""
    models, rig = scenario.service.models, scenario.service.rig
    if "mpc" not in models.laws and rig.is_building and rig.control.adapt:
        scenario.command(Command(mode="on"))
        for _ in scenario.play(LONGEST_LEARNING_S):
            if "mpc" in models.laws:
                break
    if "mpc" not in models.laws:
        scenario.commission()
    if "mpc" not in models.laws:
        raise InputError("Commissioning gave no model. `commission --sim` says why.")


def _opened(rig: Rig, paths: RigPaths, law: str | None) -> AbstractContextManager[Scenario]:
    rig = structs.replace(rig, control=structs.replace(rig.control, law=law))
    start = rig.sim.start.replace(tzinfo=rig.sim.start.tzinfo or rig.tzinfo)
    return open_scenario(rig, paths, coarse_tick_s(rig), start.timestamp())
