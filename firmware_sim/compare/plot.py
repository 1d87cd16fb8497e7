"""Several laws' runs through the same steps, on one sheet."""

from datetime import date
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from firmware_sim.bench import Trace
from firmware_sim.compare.score import Steps


def plot_traces(case: Steps, traces: dict[str, Trace], path: Path, ylabel: str = "true °C") -> None:
    figure = Figure(figsize=(12, 9), layout="constrained")
    whole, close, drive = figure.subplots(3, sharex=True)
    for name, trace in reversed(traces.items()):
        times_s = case.sample_s * np.arange(len(trace.true_c))
        aims_c = np.take(case.setpoints_c, (times_s // case.hold_s).astype(int), mode="clip")
        style: dict[str, Any] = {"color": "k", "lw": 1.5} if name == "mpc" else {"lw": 0.8}
        whole.plot(times_s, trace.true_c, label=name, **style)
        close.plot(times_s, trace.true_c[:, 0] - aims_c, **style)
        drive.plot(times_s, trace.asked, **style)
    reach_c = 0.06 * abs(aims_c[0] - trace.true_c[0, 0])
    whole.set(title=f"{path.stem}, {date.today()}", ylabel=ylabel)
    whole.legend(ncols=2)
    close.set(ylabel="error, °C", ylim=(-reach_c, reach_c))
    drive.set(xlabel="seconds", ylabel="drive")
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path)
