"""How steadily a zone held its setpoint, in the terms of a TEC controller's datasheet."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from edge.arrays import Floats
from edge.client.recording import Recording
from edge.durations import HOUR_S
from edge.errors import InputError

FEWEST_READINGS = 10
FEWEST_SPANS = 5
"""An averaging time is reported only if the hold is so many times as long."""


@dataclass(frozen=True)
class Stability:
    mean_error_c: float
    rms_c: float
    """About the setpoint, so it includes the mean error."""
    peak_to_peak_c: float
    drift_c_per_h: float
    """The slope of a least-squares line."""
    taus_s: list[float]
    allan_c: list[float]
    """The overlapping Allan deviation at each of `taus_s`."""


def allan_deviation(values: Floats, count: int) -> float:
    """σ² = ½⟨(ȳ[k + m] - ȳ[k])²⟩ over every k, where ȳ[k] is the mean of m values from k on."""
    sums = np.concatenate([[0.0], np.cumsum(values - values.mean())])
    means = (sums[count:] - sums[:-count]) / count
    return float(np.sqrt(np.mean((means[count:] - means[:-count]) ** 2) / 2))


def judge_hold(recording: Recording, setpoint_c: float) -> Stability:
    """The readings are taken to be evenly spaced."""
    times_s, errors_c = _errors(recording, setpoint_c)
    counts = [2**octave for octave in range((len(times_s) // FEWEST_SPANS).bit_length())]
    return Stability(
        mean_error_c=float(errors_c.mean()),
        rms_c=float(np.sqrt(np.mean(errors_c**2))),
        peak_to_peak_c=float(np.ptp(errors_c)),
        drift_c_per_h=float(HOUR_S * np.polyfit(times_s, errors_c, 1)[0]),
        taus_s=[count * float(np.diff(times_s).mean()) for count in counts],
        allan_c=[allan_deviation(errors_c, count) for count in counts],
    )


def plot_hold(recording: Recording, setpoint_c: float, path: Path) -> None:
    from matplotlib.figure import Figure

    times_s, errors_c = _errors(recording, setpoint_c)
    stability = judge_hold(recording, setpoint_c)
    figure = Figure(figsize=(8, 7), layout="constrained")
    trace, allan = figure.subplots(2)
    trace.plot(times_s, 1000 * errors_c, lw=0.6)
    trace.set(title=f"Holding {setpoint_c:g} °C", xlabel="seconds", ylabel="error, mK")
    allan.plot(stability.taus_s, 1000 * np.array(stability.allan_c), "o-")
    allan.set(xscale="log", xlabel="averaging time, s", ylabel="Allan deviation, mK")
    allan.set(yscale="log" if min(stability.allan_c) else "linear")  # a coarse sensor stands still
    allan.grid(which="both", alpha=0.3)
    figure.savefig(path)


def _errors(recording: Recording, setpoint_c: float) -> tuple[Floats, Floats]:
    readings_c = np.array(recording.columns.get("temperature_c", []), dtype=float)
    read = ~np.isnan(readings_c)
    if read.sum() < FEWEST_READINGS:
        raise InputError(f"The hold has only {read.sum()} readings. Give a longer --for.")
    times_s = np.array(recording.unix_s)[read]
    return times_s - times_s[0], readings_c[read] - setpoint_c
