"""Score and plot runs on a real rig as the simulated ones are. Readings stand in for the truth."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from edge.arrays import Floats
from edge.client.recording import Recording
from edge.client.scenario import Run, Scenario
from edge.errors import InputError
from firmware_sim.bench import Trace, join
from firmware_sim.compare.plot import plot_traces
from firmware_sim.compare.score import score

MIN_SAMPLES = 10
RESTING_RESPONDS = 0.5
"""So long in its band, a zone is not just passing through on its way to an overshoot."""


@dataclass(frozen=True)
class MeasuredSteps:
    setpoints_c: tuple[float, ...]
    hold_s: float
    sample_s: float
    step_c: float
    """The narrowest band of settling. On a real rig it is that of "stable", as readings scatter."""


def score_runs(
    scenario: Scenario, runs: Mapping[str, Run], stable_c: float, respond_s: float, plot: Path
) -> dict[str, dict[str, float]]:
    """Each law's scores. With no step of load, the end of the last hold gives the RMS error."""
    row_s = max(float(np.median(np.diff(run.recording.unix_s))) for run in runs.values())
    count = max(round(scenario.hold_s / row_s), MIN_SAMPLES)
    steps = MeasuredSteps(scenario.setpoints_c, scenario.hold_s, scenario.hold_s / count, stable_c)
    whole, scores = {}, {}
    for law, run in runs.items():
        grids_s, holds = _cut_holds(run.recording, steps)
        whole[law], traces, left_out = join(holds), [], 0
        for grid_s, hold, setpoint_c in zip(grids_s, holds, steps.setpoints_c, strict=True):
            outside = np.abs(hold.true_c[:, 0] - setpoint_c) > stable_c
            tested = _under_test(grid_s, run.held_back_unix_s, outside, respond_s)
            last_good = np.maximum.accumulate(np.where(tested, 0, np.arange(count)))
            traces.append(Trace(*(values[last_good] for values in hold)))
            left_out += int(tested.sum())
        settled = Trace(*(values[count // 2 :] for values in traces[-1]))
        scores[law] = score(steps, traces)._asdict()
        del scores[law]["load_error_c"]
        scores[law]["rms_c"] = score(steps, [*traces, settled]).load_error_c
        scores[law]["left_out_s"] = left_out * steps.sample_s
    plot_traces(steps, whole, plot, "measured °C")
    return scores


def _under_test(
    grid_s: Floats, held_back_s: Sequence[float], outside: np.ndarray, respond_s: float
) -> np.ndarray:
    """From each time that a guard overrules a law at rest, until `respond_s` after it lets go.

    Only a steady law's probe stands still and is tested, so counting it would rank that law last.
    A test that keeps the zone in its band does no harm, and is counted.
    """
    inside_s = grid_s - np.maximum.accumulate(np.where(outside, grid_s, grid_s[0]))
    resting = inside_s >= RESTING_RESPONDS * respond_s
    tested = np.zeros(len(grid_s), dtype=bool)
    for unix_s in held_back_s:
        row = np.searchsorted(grid_s, unix_s) - 1
        if row >= 0 and unix_s <= grid_s[-1] and (resting[row] or tested[row]):
            tested[row : np.searchsorted(grid_s, unix_s + respond_s)] = True
    tests = np.cumsum(np.diff(tested, prepend=False))
    return tested & np.isin(tests, tests[outside])


def _cut_holds(run: Recording, steps: MeasuredSteps) -> tuple[list[Floats], list[Trace]]:
    """Each from the first row that has its setpoint, so a late command costs a law nothing."""
    unix_s = np.array(run.unix_s)
    readings_c, setpoints_c, drives = (
        np.array(run.columns[name], dtype=float)
        for name in ("temperature_c", "setpoint_c", "drive")
    )
    read = ~np.isnan(readings_c)
    offsets_s = steps.sample_s * np.arange(round(steps.hold_s / steps.sample_s))
    grids_s, traces, first = [], [], 0
    for setpoint_c in steps.setpoints_c:
        rows = np.flatnonzero(np.abs(setpoints_c[first:] - setpoint_c) < 1e-4)
        if not len(rows):
            raise InputError(f"The history has no row at {setpoint_c:g} °C. Give a longer --hold.")
        first += rows[0]
        grid_s = unix_s[first] + offsets_s
        values_c = np.interp(grid_s, unix_s[read], readings_c[read])[:, None]
        applied = np.interp(grid_s, unix_s, drives)[:, None]
        traces.append(Trace(values_c, values_c, applied, applied))
        grids_s.append(grid_s)
    return grids_s, traces
