"""From records to a bundle: choose the period, search, quantize, validate and tune."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from msgspec import structs
from threadpoolctl import threadpool_limits

from edge.arrays import Floats
from edge.errors import InputError
from edge.learn import search, trust
from edge.learn.network import Network
from edge.learn.record import Record
from edge.learn.sketch import Sketch, sketch
from edge.learn.stability import assess
from edge.learn.tflite import quantize, write_graph
from edge.learn.tuning import tune_mpc, tune_pid
from edge.learn.windows import FOLDS, HELD_OUT, Windows, cut_windows
from edge.model.bundle import Bundle
from edge.model.manifest import (
    FORMAT,
    MAX_DELAY,
    Dynamics,
    Manifest,
    Origin,
    Response,
    Structure,
    Validation,
    ZoneEntry,
)
from edge.model.model import Model
from edge.model.predictor import FILE_NAME
from edge.model.rollout import roll_out
from edge.model.state_space import StateSpace

STAGES = search.STAGES + 3
HORIZON = 30
WINDOWS = 360
CURVE_SEGMENTS = 10
PERIODS_IN_A_LAG = 6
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
        network, linear = search.search(windows, sketches, ambient, structure, advance)
        training, held_out = (
            windows.aimed_at(*range(FOLDS)),
            windows.aimed_at(HELD_OUT, evenly=True),
        )
        rounded = quantize(network, training)
        if flaw := search.find_flaw(rounded, training):
            raise InputError(flaw)
        model = Model(windows.period_s, rounded.dynamics(training), write_graph(rounded))
        trust.check_model(rounded, windows.aimed_at(*range(FOLDS + 1), evenly=True))
        advance()

        forecast_c = forecast(model, rounded, held_out)
        linear_forecast_c = linear.roll_out(held_out).forecast_c
        validation = Validation(
            samples=held_out.samples,
            horizon=len(forecast_c),
            error_c=held_out.error_c(forecast_c),
            unquantized_c=network.error_c(held_out),
            linear_c=held_out.error_c(linear_forecast_c),
            persistence_c=held_out.error_c(held_out.readings_c[-1]),
        )
        noise_c = _noise_c(records, rounded, training)
        dynamics, entries = _tuned(model.dynamics, zones, training, noise_c)
        manifest = Manifest(
            format=FORMAT,
            origin=origin,
            period_s=windows.period_s,
            zones=entries,
            model=dynamics,
            linear_model=_tuned(linear.dynamics(training), zones, training, noise_c)[0],
            validation=validation,
            stability=assess(rounded, dynamics, training),
        )
        advance()
    files = {FILE_NAME: write_graph(rounded), NETWORK_FILE: rounded.to_bytes()}
    return Fitted(Bundle(manifest, files), held_out, forecast_c, linear_forecast_c)


def forecast(model: Model, network: Network, windows: Windows) -> Floats:
    """With the TFLite file itself."""
    return roll_out(
        network.layout,
        model.predict,
        network.weights.observer,
        windows.readings_c,
        network.efforts(windows),
        windows.ambients_c,
    ).forecast_c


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
    wanted_s = max(lag_s / PERIODS_IN_A_LAG, slow_s / 100)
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


def _noise_c(records: Sequence[Record], network: Network, windows: Windows) -> float:
    """What a reading has that no model follows: scatter, or the rounding of a quiet sensor."""
    steps_c = np.abs(np.diff(np.unique(np.concatenate([r.temperatures_c for r in records]))))
    rounding_c = np.quantile(steps_c[steps_c > 1e-9], 0.1) / math.sqrt(12)
    surprises_c = network.roll_out(windows).surprises_c[-5:]
    return float(max(rounding_c, np.diff(surprises_c, axis=0).std() / 2, 1e-4))


def _tuned(
    dynamics: Dynamics, zones: Sequence[ZoneEntry], windows: Windows, noise_c: float
) -> tuple[Dynamics, tuple[ZoneEntry, ...]]:
    period_s, jacobian = windows.period_s, np.array(dynamics.jacobian)
    system = StateSpace(dynamics.layout, jacobian)
    sketches = [_sketch_of(system, zone, period_s) for zone in range(len(zones))]
    from_ambient = jacobian[:, dynamics.layout.efforts.stop :].sum(axis=1) * dynamics.ambient_c
    rests_c = np.linalg.solve(system.leak, dynamics.bias + from_ambient)
    entries = []
    for index, (zone, own, curve) in enumerate(zip(zones, sketches, dynamics.curves, strict=True)):
        seen_c = np.append(windows.readings_c[..., index], windows.targets_c[..., index])
        slope = float(np.quantile(np.diff(curve.efforts) / np.diff(curve.drives), 0.8))
        response = Response(
            lag_s=own.lag_s + period_s / 2,
            time_constant_s=own.slow_s,
            gain_c=abs(own.gain_c),
            rest_c=float(rests_c[index]),
            noise_c=noise_c,
            curve=curve,
        )
        entries.append(
            structs.replace(
                zone,
                trained_c=(float(seen_c.min()), float(seen_c.max())),
                response=response,
                pid=tune_pid(system, index, own, period_s, noise_c, slope),
            )
        )
    tuning = tune_mpc(system, sketches, period_s, noise_c)
    return structs.replace(dynamics, tuning=tuning), tuple(entries)


def _sketch_of(system: StateSpace, zone: int, period_s: float) -> Sketch:
    """Two lags and a dead time that match the model over the span in which control acts."""
    steps = system.step_response(system.layout.delay + 2 * HORIZON)[:, zone, zone]
    rest = np.zeros(HORIZON)
    drives = np.append(rest, np.ones(len(steps)))
    record = Record(period_s, np.append(rest, steps)[:, None], drives[:, None])
    return Sketch(*map(float, sketch([record], 0)))
