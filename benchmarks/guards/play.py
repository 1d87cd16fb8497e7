"""Play a day, under the guards alone or through the whole service, and score the truth."""

import logging
import math
import random
import tempfile
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import msgspec

from benchmarks.guards.draw import STEPS_C, Day, Job, full_w
from benchmarks.guards.plant import Drawn
from benchmarks.guards.verify_heater import VerifyHeater
from edge.config.rig import CoarseRig
from edge.config.rig_file import parse_rig
from edge.config.simulation import Fault
from edge.control.law import Reading, Reference
from edge.control.pid import ApproachingPid
from edge.errors import InputError
from edge.hardware.outputs import Switched
from edge.hardware.sampler import Sample
from edge.messages import Command
from edge.model.manifest import PidGains
from edge.safety import Guards, Trip
from edge.safety.view import View
from edge.storage.paths import RigPaths
from firmware_sim.bench import _switch_gear
from firmware_sim.scenario import open_scenario

FORGIVEN_C = 0.2


class Score(NamedTuple):
    past_c: float
    """How far the truth passed a limit, beyond where it would have gone with the drive cut."""
    arrival_s: float
    """The time to the setpoints, summed over them."""
    short_c_s: float
    """The integral of the distance short of the setpoint, less `FORGIVEN_C`."""
    code: str | None
    latched_s: float


def unguard(guards: Guards) -> None:
    """Only the limits stay."""
    guards._sides = guards._stuck = guards._still = guards.probes = []


class Alone:
    """A PID on each zone, the guards, and the relays. It takes a tenth of the service's time."""

    def __init__(self, day: Day, plant: Drawn, guarded: bool) -> None:
        tables = msgspec.structs.asdict(parse_rig(day.tables))
        self.rig = rig = CoarseRig(**tables, coarse_tick_s=day.kind.tick_s)
        self.code: str | None = None
        self._day, self._plant, self._guarded = day, plant, guarded
        self._chance, self._setpoints_c = random.Random(day.seed), None
        relays = [o for o in rig.outputs if isinstance(o, Switched) and o.min_on_s > 1]
        self._relays = (
            _switch_gear([msgspec.structs.replace(o, zone="main") for o in relays])
            if relays
            else None
        )
        self.applied = self._readings_c = [0.0] * plant.zones
        self._heard_s, self._every_s = -math.inf, 300 if day.kind.sensor == "mqtt" else 0
        self.guards = Guards(rig, day.seed)
        if not guarded:
            unguard(self.guards)

    def begin(self, job: Job) -> None:
        if job.masses:
            zones, tick_s = self.rig.law_zones(), self._day.kind.tick_s
            self._laws = [
                ApproachingPid(zone, gains_of(self._day, mass), tick_s)
                for zone, mass in zip(zones, job.masses, strict=True)
            ]
        self._setpoints_c = job.setpoints_c

    def tick(self) -> None:
        plant, tick_s, view = self._plant, self._day.kind.tick_s, self._view()
        blind, drives = not view.probes_c[0], [0.0] * plant.zones
        on = bool(self._setpoints_c) and not self.code
        try:
            if not self.code:
                aims_c = self._setpoints_c or [None] * plant.zones
                self.guards.check(view, tick_s, self.applied, aims_c, on)
            if on and not blind:
                references = self.guards.narrowed([*map(Reference, self._setpoints_c)])
                steps = zip(self._laws, self.applied, references, strict=True)
                drives = self.guards.limit(
                    [law.update(view.time_s, view.readings, [u], [r])[0][0] for law, u, r in steps]
                )
        except Trip as trip:
            self.code = trip.code
        live = drives is not None and on and not blind
        self.applied = given = drives or [0.0] * plant.zones
        if self._relays:
            self._relays.follow(view.time_s, given[0])
            self.applied = given = [self._relays.drive]
        if "dead" in plant.now or "stuck" in plant.now:
            given = [float(live and "stuck" in plant.now), *given[1:]]
        plant.advance(tick_s, given)

    def _view(self) -> View:
        plant, kind, names = self._plant, self._day.kind, self.rig.zone_names
        time_s, step_c, now = plant.time_s, STEPS_C[kind.sensor], plant.now
        samples, readings = [], []
        lost = "dropout" in now and not self._every_s
        if fresh := time_s - self._heard_s >= self._every_s and not lost:
            felt_c = [plant.sensor_c(f"probe{n}") for n in range(plant.zones)]
            new_c = [step_c * round(self._chance.gauss(c, kind.noise_c) / step_c) for c in felt_c]
            new_c[0] = self._readings_c[0] if "frozen" in now and time_s else new_c[0]
            self._heard_s, self._readings_c = time_s, new_c
            samples = [Sample(f"probe{n}", time_s, c) for n, c in enumerate(new_c)]
            readings = [Reading(zone, time_s, c) for zone, c in zip(names, new_c, strict=True)]
            if kind.body.module:
                samples.append(Sample("sink", time_s, self._chance.gauss(plant.sink_c, 0.03)))
        probes_c = [{} if lost else {f"probe{n}": c} for n, c in enumerate(self._readings_c)]
        values_c = [math.nan if lost else c for c in self._readings_c]
        return View(
            time_s, samples, readings, values_c, probes_c, [fresh] * len(names), None, -99, []
        )

    def close(self) -> None:
        pass


class Rival(Alone):
    """Klipper's rule in place of the guards. It is for one heater."""

    def __init__(self, day: Day, plant: Drawn, guarded: bool) -> None:
        super().__init__(day, plant, guarded=False)
        if guarded:
            self.guards = VerifyHeater(self.rig)
            unguard(self.guards)


class Whole:
    """The service, with its default law and learning on."""

    def __init__(self, day: Day, plant: Drawn, guarded: bool) -> None:
        logging.disable(logging.ERROR)
        self.rig, self._day, self._plant, self._guarded = parse_rig(day.tables), day, plant, guarded
        self._folder, self._running = tempfile.TemporaryDirectory(), ExitStack()
        self._open()

    @property
    def code(self) -> str | None:
        return (fault := self._scenario.service.state.fault) and fault.code

    @property
    def guards(self) -> Guards:
        return self._scenario.service.guards

    def begin(self, job: Job) -> None:
        if job.restart:
            self._running.close()
            self._open()
        try:
            if job.setpoints_c is None:
                self._scenario.command(Command(mode="off"))
            for zone, value_c in zip(self.rig.zone_names, job.setpoints_c or (), strict=False):
                self._scenario.command(Command(zone=zone, zone_mode="on", setpoint_c=value_c))
        except InputError:
            assert self.code

    def tick(self) -> None:
        scenario = self._scenario
        if not self._guarded:
            unguard(self.guards)
        scenario.service.tick()
        scenario.running.pass_time(scenario.service.periods_s[0])

    def close(self) -> None:
        self._running.close()
        self._folder.cleanup()

    def _open(self) -> None:
        """The board's plant is the day's, which goes on through a restart."""
        day, plant = self._day, self._plant
        paths = RigPaths(Path(self._folder.name) / "rig.toml", simulated=True)
        with mock.patch("firmware_sim.world.build_plant", return_value=plant):
            opened = open_scenario(self.rig, paths, day.kind.tick_s, 1.8e9 + plant.time_s)
            self._scenario = self._running.enter_context(opened)
        kinds = {"frozen": "freeze", "dropout": "unplug", "dead": "dead", "stuck": "stuck-on"}
        for each in (each for each in day.mishaps if each.kind in kinds):
            fault = Fault(kind=kinds[each.kind], at_s=each.at_s, for_s=min(each.for_s, 1e9))
            self._scenario.world.inject(fault)


def gains_of(day: Day, mass: float) -> PidGains:
    """SIMC's PI, with some derivative, for the load at hand."""
    kind, body = day.kind, day.kind.body
    rate = full_w(body) / body.lightest_j / mass
    lag_s = body.element_s + body.probe_s + body.delay_s + kind.tick_s
    kp = 1 / (2 * rate * lag_s + 8 * STEPS_C[kind.sensor] + 8 * kind.noise_c)
    return PidGains(
        kp, kp / (8 * lag_s + 10 * STEPS_C[kind.sensor] / rate), kp * lag_s / 3, lag_s / 3
    )


def play(day: Day, harness: type[Alone | Whole], guarded: bool, watch=None) -> Score:
    """A twin of the plant has its drive cut at a probe's fault, or as the truth reaches a limit.

    What the twin passes a limit by is the rig's coast or a load's doing, which no guard can undo.
    """
    plant, jobs = day.plant(), day.jobs[:]
    rig = harness(day, plant, guarded)
    cools = day.kind.output in ("bridge", "fridge")
    low_c, high_c = day.kind.limits_c[0] if cools else -math.inf, day.kind.limits_c[1]
    cut_s = day.fault.at_s if day.fault and day.fault.kind in ("loose", "frozen") else math.inf
    twin, past_c, unavoidable_c, end_s, latched_s = None, 0.0, 0.0, day.duration_s, math.inf
    arrival_s = short_c_s = 0.0
    while (time_s := plant.time_s) < end_s:
        if jobs and time_s >= jobs[0].at_s and not rig.code:
            rig.begin(job := jobs.pop(0))
            for each in filter(None, [job.masses and plant, job.masses and twin]):
                each.refill(job.masses, job.refill_c)
            aims_c = job.setpoints_c or []
            signs = [-1 if cools and aim < plant.ambient_c else 1 for aim in aims_c]
            pairs = zip(aims_c, plant.temperatures_c, strict=False)
            ways = [math.copysign(1, aim_c - value_c) for aim_c, value_c in pairs]
        outside_c = max(max(c - high_c, low_c - c) for c in plant.temperatures_c)
        if twin is None and (time_s >= cut_s or outside_c > 0):
            twin = plant.twin()
        rig.tick()
        tick_s = plant.time_s - time_s
        if twin:
            twin.advance(tick_s, [0.0] * plant.zones)
            past_c = max(past_c, outside_c)
            unavoidable_c = max(
                unavoidable_c, *(max(c - high_c, low_c - c) for c in twin.temperatures_c)
            )
        for zone, aim_c in enumerate(aims_c):
            error_c = aim_c - plant.temperatures_c[zone]
            ways[zone] *= ways[zone] * error_c > FORGIVEN_C and (cools or error_c > 0)
            arrival_s += tick_s * bool(ways[zone])
            short_c_s += tick_s * max((ways[zone] or signs[zone]) * error_c - FORGIVEN_C, 0)
        if watch:
            watch(rig, plant, aims_c)
        if rig.code and latched_s > time_s:
            latched_s, end_s = time_s, min(end_s, time_s + 3 * day.kind.respond_s)
    code = rig.code
    rig.close()
    return Score(past_c - unavoidable_c, arrival_s, short_c_s, code, latched_s)
