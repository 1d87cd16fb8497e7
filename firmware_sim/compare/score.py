"""Put a law through a case, and score the true temperature."""

import copy
from typing import NamedTuple, Protocol

import numpy as np

from edge.arrays import Floats
from edge.control.law import Law
from firmware_sim.bench import Bench, Case, Trace, join
from firmware_sim.plants import Plant

BAND = 0.02
TAIL = 0.2
"""The last share of each hold, over which the offset is taken."""


class Steps(Protocol):
    """What scoring needs of a `Case`. A run on a real rig has no more."""

    @property
    def setpoints_c(self) -> tuple[float, ...]: ...
    @property
    def hold_s(self) -> float: ...
    @property
    def sample_s(self) -> float: ...
    @property
    def step_c(self) -> float: ...


class Score(NamedTuple):
    overshoot_c: float
    settling_s: float
    """Summed over the steps."""
    offset_c: float
    load_error_c: float
    """RMS, over the hold that follows the step of load."""
    travel: float
    """The summed changes of the drive asked for."""
    starts: float = 0.0
    """The times that the applied drive left zero or changed sign."""


def run_case(case: Case, law: Law, seed: int) -> list[Trace]:
    """A trace for each setpoint, and one for the load."""
    bench = Bench(case, seed)
    traces = [bench.run(law, [setpoint_c], case.hold_s) for setpoint_c in case.setpoints_c]
    bench.plant.load_w, bench.plant.loss_factor = case.load_w, case.loss_factor
    return [*traces, bench.run(law, case.setpoints_c[-1:], case.hold_s)]


def run_loads(bench: Bench, law: Law) -> Trace:
    """At the last setpoint, the case's load comes and then goes, each for a third of a hold."""
    case, plant, traces = bench.case, bench.plant, []
    for plant.load_w, plant.loss_factor in (case.load_w, case.loss_factor), (0.0, 1.0):
        traces.append(bench.run(law, case.setpoints_c[-1:], case.hold_s / 3))
    return join(traces)


def score(case: Steps, traces: list[Trace], band: float = BAND) -> Score:
    overshoots_c, offsets_c, settling_s = [0.0], [], 0.0
    starts_c = [traces[0].true_c[0, 0], *case.setpoints_c]
    for start_c, setpoint_c, trace in zip(starts_c, case.setpoints_c, traces, strict=False):
        past_c = (trace.true_c[:, 0] - setpoint_c) * np.sign(setpoint_c - start_c)
        overshoots_c.append(past_c.max())
        offsets_c.append(abs(tail(past_c).mean()))
        settling_s += time_outside_s(case, past_c, band_c(case, start_c, setpoint_c, band))
    load_error_c = np.sqrt(np.mean((traces[-1].true_c - case.setpoints_c[-1]) ** 2))
    travel = np.abs(np.diff(np.concatenate([trace.asked for trace in traces]), axis=0)).sum()
    signs = np.sign(np.concatenate([trace.applied for trace in traces]))
    starts = np.count_nonzero(signs * np.diff(signs, axis=0, prepend=0))
    figures = max(overshoots_c), settling_s, max(offsets_c), load_error_c, travel, starts
    return Score(*map(float, figures))


def tail(values: Floats) -> Floats:
    return values[-round(TAIL * len(values)) :]


def band_c(case: Steps, start_c: float, setpoint_c: float, band: float = BAND) -> float:
    return max(band * abs(setpoint_c - start_c), case.step_c)


def time_outside_s(case: Steps, errors_c: Floats, within_c: float) -> float:
    """Until the error stays within the band for good."""
    return case.sample_s * (1 + np.flatnonzero(np.abs(errors_c) > within_c).max(initial=-1))


def limit_s(case: Case, holder: Law, band: float = BAND) -> float:
    """The settling that no law can beat: full drive, reversed at the last moment that is in time.

    `holder` only brings the plant to rest at each setpoint, from where the next step starts.
    """
    bench, total_s = Bench(case), 0.0
    start_c = bench.plant.temperatures_c[0]
    for setpoint_c in case.setpoints_c:
        early, late = 0, round(case.hold_s / case.sample_s)
        within_c = band_c(case, start_c, setpoint_c, band)
        while late - early > 1:
            middle = (early + late) // 2
            beyond_c = _bang_bang(case, bench.plant, setpoint_c, middle, within_c).max()
            early, late = (early, middle) if beyond_c > within_c else (middle, late)
        past_c = _bang_bang(case, bench.plant, setpoint_c, late, within_c)
        total_s += case.sample_s * float(np.argmax(np.append(past_c, 0) >= -within_c))
        bench.run(holder, [setpoint_c], case.hold_s)
        start_c = setpoint_c
    return total_s


def _bang_bang(case: Case, plant: Plant, setpoint_c: float, turn: int, within_c: float) -> Floats:
    plant = copy.deepcopy(plant)
    sign = np.sign(setpoint_c - plant.temperatures_c[0])
    push, brake = (case.max_drive, case.min_drive)[:: int(sign)]
    past_c: list[float] = []
    while len(past_c) * case.sample_s < case.hold_s and (not past_c or past_c[-1] <= within_c):
        past_c.append(sign * (plant.temperatures_c[0] - setpoint_c))
        plant.advance(case.sample_s, [push if len(past_c) <= turn else brake])
    return np.array(past_c)
