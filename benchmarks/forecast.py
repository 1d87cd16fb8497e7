"""Forecast error beside the best least-squares ARX model, on real logs and simulated plants."""

import time
from pathlib import Path

import click
import numpy as np

from edge.cli.report import echo_table
from edge.learn.fit import fit
from edge.learn.logs import LogOptions, read_logs
from edge.learn.record import Record
from edge.model.manifest import Origin, ZoneEntry
from edge.model.model import Model
from firmware_sim.bench import Case
from firmware_sim.compare.learn import excite
from firmware_sim.compare.suite import SUITE

STARTS, HISTORY = 25, 20
OVEN = {
    "log_period_s": 1,
    "temperature": "2",
    "drive": "3",
    "ambient": "4",
    "drive_range": (0, 255),
}


def arx_forecaster(record: Record, lags: int, input_lags: int = 1):
    """With a constant, the ambient if there is one, and `input_lags` values of each input."""

    def inputs(temperatures_c, data: Record, k: int):
        ambient = [] if data.ambients_c is None else [data.ambients_c[k]]
        others = [values[k - lag] for values in data.inputs.values() for lag in range(input_lags)]
        span = slice(k - lags + 1, k + 1)
        return [*temperatures_c[span], *data.drives[span, 0], *ambient, *others, 1]

    known_c = record.temperatures_c[:, 0]
    rows = [inputs(known_c, record, k) for k in range(lags - 1, len(record) - 1)]
    weights = np.linalg.lstsq(rows, known_c[lags:])[0]

    def forecast(data: Record, start: int, horizon: int):
        temperatures_c = list(data.temperatures_c[:start, 0])
        for k in range(start - 1, start + horizon - 1):
            temperatures_c.append(weights @ inputs(temperatures_c, data, k))
        return temperatures_c[start:]

    return forecast


def model_forecaster(model: Model):
    def forecast(data: Record, start: int, horizon: int):
        ahead = data[: start + horizon - 1]
        known = ahead.drives, ahead.ambients_c, ahead.inputs
        return model.forecast(ahead.temperatures_c[:start], *known)[:, 0]

    return forecast


def error_c(forecast, data: Record, horizon: int) -> float:
    starts = np.linspace(HISTORY, len(data) - horizon, STARTS).astype(int)
    misses_c = [
        forecast(data, k, horizon) - data.temperatures_c[k : k + horizon, 0] for k in starts
    ]
    return float(np.sqrt(np.mean(np.square(misses_c))))


def best_arx_c(training: Record, check: Record, horizon: int) -> float:
    """The best on the check itself, of 2, 4 and 10 lags, with the inputs lagged alike or not."""
    orders = {(lags, each if training.inputs else 1) for lags in (2, 4, 10) for each in (1, lags)}
    return min(error_c(arx_forecaster(training, *order), check, horizon) for order in orders)


def measure(training: Record, check: Record, period_s: float | None, horizon: int) -> dict:
    zones = [
        ZoneEntry(name=f"zone{index}", min_drive=-float(training.drives.min() < 0), max_drive=1)
        for index in range(training.drives.shape[1])
    ]
    began_s = time.process_time()
    bundle = fit([training], zones, Origin("log"), period_s=period_s).bundle
    took_s, manifest = time.process_time() - began_s, bundle.manifest
    factor = round(manifest.period_s / training.period_s)
    coarse, check = training.thinned(factor), check.thinned(factor)
    arx_c = best_arx_c(coarse, check, horizon)
    ours_c = error_c(model_forecaster(Model.from_bundle(bundle)), check, horizon)
    added = manifest.validation.error_c / manifest.validation.unquantized_c - 1
    return {
        "error °C": round(ours_c, 3),
        "best ARX °C": round(arx_c, 3),
        "ratio": round(ours_c / arx_c, 2),
        "int8 adds": f"{added:+.1%}" if manifest.model.hidden_units else "no network",
        "rows": len(training),
        "fit s": round(took_s, 1),
    }


def real_rigs(data: Path) -> dict:
    def read(name: str, **options) -> Record:
        return read_logs([data / f"{name}.csv"], LogOptions(**options)).records[0]

    building = read("building_darkgreybox_hourly", drive_range=(0, 160))
    small = read("unthermal_prbs", drive_range=(0, 100))
    staircase = read("tec12706_staircase_5min_noheader", **OVEN)
    return {
        "TCLab": measure(read("tclab_nd_sine_5min"), read("tclab_nd_step50"), 5, 24),
        "Peltier oven": measure(staircase, read("tec12706_pid_step", **OVEN), 5, 24),
        "building": measure(building[:672], building[-152:], 3600, 12),
        "small heater": measure(small[:1000], small[950:], 1.6, 20),
    }


def houses(data: Path) -> dict:
    """Twelve hours ahead, at the period that `fit` chooses: fitted on two weeks of three."""
    options, rows = LogOptions(inputs=("sun_w_m2",), power="power_w"), {}
    for name in "excited", "ordinary":
        (log,) = read_logs([data / f"heat_pump_house_{name}.csv"], options).records
        week = len(log) // 3
        rows[f"{name}, last week"] = measure(log[:-week], log[-week:], None, 144)
        rows[f"{name}, first week"] = measure(log[week:], log[:week], None, 144)
    return rows


def simulated(case: Case) -> dict:
    """Fitted on one commissioning run, and checked on another."""
    return measure(excite(case, 0).record, excite(case, 1).record, None, 30)


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, path_type=Path))
def main(data: Path) -> None:
    echo_table(real := real_rigs(data))
    print(f"Geometric mean: {np.exp(np.log([row['ratio'] for row in real.values()]).mean()):.2f}\n")
    echo_table(houses(data))
    echo_table(
        {name: simulated(SUITE[name]) for name in ("radiation", "square-law", "valve", "tec")}
    )


if __name__ == "__main__":
    main()
