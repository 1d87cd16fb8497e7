"""From records to a bundle: choose the period, search, quantize, validate and tune."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from threadpoolctl import threadpool_limits

from edge.arrays import Floats
from edge.errors import InputError
from edge.learn import search, trust
from edge.learn.design import Designer, reading_noise_c
from edge.learn.record import Record
from edge.learn.sketch import Sketch, sketch
from edge.learn.stability import assess
from edge.learn.tflite import quantize, write_graph
from edge.learn.train import train
from edge.learn.windows import FOLDS, HELD_OUT, Windows, cut_windows
from edge.model.bundle import Bundle
from edge.model.manifest import (
    FORMAT,
    MAX_DELAY,
    Manifest,
    Origin,
    Structure,
    Validation,
    ZoneEntry,
)
from edge.model.predictor import FILE_NAME, Predictor

STAGES = search.STAGES + 3
HORIZON = 30
WINDOWS = 360
POLISH_ITERATIONS = 40
CURVE_SEGMENTS = 10
PERIODS_IN_A_LAG = 8
NETWORK_FILE = "network.npz"


@dataclass(frozen=True)
class Fitted:
    bundle: Bundle
    held_out: Windows
    forecast_c: Floats
    linear_forecast_c: Floats


def fit(
    records: Sequence[Record],
    zones: Sequence[ZoneEntry],
    origin: Origin,
    *,
    structure: Structure = "narx",
    period_s: float | None = None,
    advance: Callable[[], object] = lambda: None,
) -> Fitted:
    """Raises InputError, with the reason, for a fit that cannot be trusted."""
    with threadpool_limits(1):  # the matrices are small, and threads only get in each other's way
        trust.check_records(records)
        sketches = [sketch(records, zone) for zone in range(len(zones))]
        factor = _choose_factor(records, sketches, period_s)
        windows = _windows(records, zones, sketches, factor)
        advance()
        ambient = records[0].ambients_c is not None
        windows = search.weigh_steps(windows, sketches, ambient)
        network, linear = search.search(windows, sketches, ambient, structure, advance)
        training = windows.aimed_at(*range(FOLDS))
        network = train(network, training, POLISH_ITERATIONS)
        rounded = quantize(network, training)
        if flaw := search.find_flaw(rounded, training):
            raise InputError(flaw)
        trust.check_model(rounded, windows.aimed_at(*range(FOLDS + 1), evenly=True))
        advance()

        held_out = windows.aimed_at(HELD_OUT, evenly=True)
        graph = write_graph(rounded)
        forecast_c = rounded.roll_out(held_out, Predictor(graph)).forecast_c
        linear_forecast_c = linear.roll_out(held_out).forecast_c
        validation = Validation(
            samples=held_out.samples,
            horizon=len(forecast_c),
            error_c=held_out.error_c(forecast_c),
            unquantized_c=network.error_c(held_out),
            linear_c=held_out.error_c(linear_forecast_c),
            persistence_c=held_out.error_c(held_out.readings_c[-1]),
        )
        designer = Designer(windows, zones, reading_noise_c(records, rounded, training))
        dynamics = designer.tuned(rounded)
        manifest = Manifest(
            format=FORMAT,
            origin=origin,
            period_s=windows.period_s,
            zones=designer.described(dynamics),
            model=dynamics,
            linear_model=designer.tuned(linear),
            validation=validation,
            stability=assess(rounded, dynamics, training),
        )
        advance()
    files = {FILE_NAME: graph, NETWORK_FILE: rounded.to_bytes()}
    return Fitted(Bundle(manifest, files), held_out, forecast_c, linear_forecast_c)


def _choose_factor(
    records: Sequence[Record], sketches: Sequence[Sketch], period_s: float | None
) -> int:
    """The model's period, in the records' periods."""
    logged_s = records[0].period_s
    if period_s is not None:
        factor = round(period_s / logged_s) if 0 < period_s < 1e9 else 0
        if factor < 1 or abs(factor * logged_s - period_s) > 0.02 * period_s:
            raise InputError(f"--period must be a whole multiple of the log's {logged_s:g} s.")
        return factor
    slow_s, lag_s = min(s.slow_s for s in sketches), min(s.lag_s for s in sketches)
    wanted_s = max(lag_s / PERIODS_IN_A_LAG, slow_s / 120)
    affordable_s = logged_s * max(map(len, records)) / (2 * trust.MIN_SAMPLES)
    return max(round(min(wanted_s, affordable_s) / logged_s), 1)


def _windows(
    records: Sequence[Record], zones: Sequence[ZoneEntry], sketches: Sequence[Sketch], factor: int
) -> Windows:
    trust.check_length(records, factor)
    delay = search.delay_of(sketches, factor * records[0].period_s) + search.DELAY_SEARCH
    if delay > MAX_DELAY:
        raise InputError(f"The dead time is over {MAX_DELAY} periods. Give a longer --period.")
    horizon = min(HORIZON + delay, sum(map(len, records)) // factor // 6)
    low, high = min(zone.min_drive for zone in zones), max(zone.max_drive for zone in zones)
    sides = [np.linspace(0, end, CURVE_SEGMENTS + 1) for end in (low, high)]
    knots = np.unique(sides) + 0.0
    return cut_windows(records, factor, horizon, delay + search.LONGEST_LAGS, knots, WINDOWS)
