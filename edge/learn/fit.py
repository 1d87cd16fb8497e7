"""From records to a bundle: choose the period, select a model, quantize, validate and tune."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from threadpoolctl import threadpool_limits

from edge.arrays import Floats
from edge.errors import InputError
from edge.learn import checks, selection
from edge.learn.design import Designer, reading_noise_c
from edge.learn.network import Network
from edge.learn.power import fit_power
from edge.learn.record import Record
from edge.learn.second_order import SecondOrder, fit_second_order
from edge.learn.stability import UnstableLoop, stability_report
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
from edge.model.power import Power
from edge.model.predictor import FILE_NAME, Predictor

STAGES = selection.STAGES + 2
HORIZON = 30
"""The length of a training forecast, in periods past the dead time."""
WINDOWS = 360
FINAL_ITERATIONS = 40
CURVE_SEGMENTS = 10
PERIODS_IN_A_LAG = 8
PERIODS_IN_A_TIME_CONSTANT = 120
"""The period is the longer of these shares of the lag and of the main time constant."""
MAX_RESAMPLED = 1_000_000
"""The most samples that a period shorter than the log's may make of it."""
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
        checks.check_records(records)
        power = fit_power(records)
        if period_s is not None:
            records = _on_a_divisor_of(period_s, records)
        second_orders = [fit_second_order(records, zone) for zone in range(len(zones))]
        factor = _choose_factor(records, second_orders, period_s)
        windows = _windows(records, zones, second_orders, factor)
        advance()
        windows = selection.weight_steps(windows, second_orders)
        networks, linear = selection.select_model(windows, second_orders, structure, advance)
        refusals = []
        for network in networks:
            try:
                fitted = _finish(network, linear, records, windows, zones, origin, power)
            except UnstableLoop as refusal:
                refusals.append(refusal)
            else:
                advance()
                return fitted
    raise refusals[0]


def _finish(
    network: Network,
    linear: Network,
    records: Sequence[Record],
    windows: Windows,
    zones: Sequence[ZoneEntry],
    origin: Origin,
    power: Power | None,
) -> Fitted:
    """Train one candidate to the end, and quantize, validate and tune it."""
    training = windows.select(*range(FOLDS))
    network = train(network, training, FINAL_ITERATIONS)
    quantized = quantize(network, training)
    if flaw := selection.find_flaw(quantized, training):
        raise InputError(flaw)
    checks.check_model(quantized, windows.select(*range(FOLDS + 1), uniform=True))

    held_out = windows.select(HELD_OUT, uniform=True)
    graph = write_graph(quantized)
    forecast_c = quantized.roll_out(held_out, Predictor(graph)).forecast_c
    linear_forecast_c = linear.roll_out(held_out).forecast_c
    validation = Validation(
        samples=held_out.samples,
        horizon=len(forecast_c),
        error_c=held_out.error_c(forecast_c),
        unquantized_c=network.error_c(held_out),
        linear_c=held_out.error_c(linear_forecast_c),
        persistence_c=held_out.error_c(held_out.readings_c[-1]),
    )
    designer = Designer(windows, zones, reading_noise_c(records, quantized, training))
    dynamics = designer.tuned_dynamics(quantized)
    stability = stability_report(quantized, dynamics, training)
    manifest = Manifest(
        format=FORMAT,
        origin=origin,
        period_s=windows.period_s,
        zones=designer.zone_entries(dynamics),
        model=dynamics,
        linear_model=designer.tuned_dynamics(linear),
        power=power,
        validation=validation,
        stability=stability,
    )
    files = {FILE_NAME: graph, NETWORK_FILE: quantized.to_bytes()}
    return Fitted(Bundle(manifest, files), held_out, forecast_c, linear_forecast_c)


def _on_a_divisor_of(period_s: float, records: Sequence[Record]) -> Sequence[Record]:
    """The records at the nearest interval that goes into the period a whole number of times."""
    logged_s = records[0].period_s
    shortest_s = min(logged_s * sum(map(len, records)) / MAX_RESAMPLED, logged_s)
    if not shortest_s <= period_s < 1e9:
        raise InputError(f"For this log, --period must be from {shortest_s:.3g} to 1e9 s.")
    step_s = period_s / max(round(period_s / logged_s), 1)
    return records if math.isclose(step_s, logged_s) else [r.resampled(step_s) for r in records]


def _choose_factor(
    records: Sequence[Record], second_orders: Sequence[SecondOrder], period_s: float | None
) -> int:
    """The model's period, in the records' periods."""
    logged_s = records[0].period_s
    if period_s is not None:
        return round(period_s / logged_s)
    slow_s, lag_s = min(s.slow_s for s in second_orders), min(s.lag_s for s in second_orders)
    wanted_s = max(lag_s / PERIODS_IN_A_LAG, slow_s / PERIODS_IN_A_TIME_CONSTANT)
    longest_s = logged_s * max(map(len, records)) / (2 * checks.MIN_SAMPLES)
    return max(round(min(wanted_s, longest_s) / logged_s), 1)


def _windows(
    records: Sequence[Record],
    zones: Sequence[ZoneEntry],
    second_orders: Sequence[SecondOrder],
    factor: int,
) -> Windows:
    checks.check_length(records, factor)
    delay = selection.delay_of(second_orders, factor * records[0].period_s) + selection.DELAY_SEARCH
    if delay > MAX_DELAY:
        raise InputError(f"The dead time is over {MAX_DELAY} periods. Give a longer --period.")
    horizon = min(HORIZON + delay, sum(map(len, records)) // factor // 6)
    low, high = min(zone.min_drive for zone in zones), max(zone.max_drive for zone in zones)
    sides = [np.linspace(0, end, CURVE_SEGMENTS + 1) for end in (low, high)]
    knots = np.unique(sides) + 0.0
    return cut_windows(records, factor, horizon, delay + selection.LONGEST_LAGS, knots, WINDOWS)
