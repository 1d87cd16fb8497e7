"""Score and plot runs on a real rig as the simulated ones are. Readings stand in for the truth."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from edge.client.recording import Recording
from edge.client.scenario import Scenario
from edge.errors import InputError
from firmware_sim.bench import Trace, join
from firmware_sim.compare.plot import plot_traces
from firmware_sim.compare.score import score

MIN_SAMPLES = 10


@dataclass(frozen=True)
class MeasuredSteps:
    setpoints_c: tuple[float, ...]
    hold_s: float
    sample_s: float
    step_c: float
    """The narrowest band of settling. On a real rig it is that of "stable", as readings scatter."""


def score_runs(
    scenario: Scenario, runs: Mapping[str, Recording], stable_c: float, plot: Path
) -> dict[str, dict[str, float]]:
    """Each law's scores. With no step of load, the end of the last hold gives the RMS error."""
    row_s = max(float(np.median(np.diff(run.unix_s))) for run in runs.values())
    count = max(round(scenario.hold_s / row_s), MIN_SAMPLES)
    steps = MeasuredSteps(scenario.setpoints_c, scenario.hold_s, scenario.hold_s / count, stable_c)
    holds = {law: _cut_holds(run, steps) for law, run in runs.items()}
    plot_traces(steps, {law: join(each) for law, each in holds.items()}, plot, "measured °C")
    scores = {}
    for law, traces in holds.items():
        settled = Trace(*(values[count // 2 :] for values in traces[-1]))
        scored = score(steps, [*traces, settled])
        whole = score(steps, traces)
        scores[law] = scored._replace(travel=whole.travel, starts=whole.starts)._asdict()
        scores[law]["rms_c"] = scores[law].pop("load_error_c")
    return scores


def _cut_holds(run: Recording, steps: MeasuredSteps) -> list[Trace]:
    """Each from the first row that has its setpoint, so a late command costs a law nothing."""
    unix_s = np.array(run.unix_s)
    readings_c, setpoints_c, drives = (
        np.array(run.columns[name], dtype=float)
        for name in ("temperature_c", "setpoint_c", "drive")
    )
    read = ~np.isnan(readings_c)
    offsets_s = steps.sample_s * np.arange(round(steps.hold_s / steps.sample_s))
    traces, first = [], 0
    for setpoint_c in steps.setpoints_c:
        rows = np.flatnonzero(np.abs(setpoints_c[first:] - setpoint_c) < 1e-4)
        if not len(rows):
            raise InputError(f"The history has no row at {setpoint_c:g} °C. Give a longer --hold.")
        first += rows[0]
        grid_s = unix_s[first] + offsets_s
        values_c = np.interp(grid_s, unix_s[read], readings_c[read])[:, None]
        applied = np.interp(grid_s, unix_s, drives)[:, None]
        traces.append(Trace(values_c, values_c, applied, applied))
    return traces
