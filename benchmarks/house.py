"""The economic MPC in the simulated heat-pump house, against thermostats and the true optimum.

Its models are fitted to 16 days of other weather, under ordinary PI control or random levels.
The two tuned thermostats are the cheapest of their kind, in hindsight, that are no colder than the
first MPC, however often they start.
"""

import itertools
import tempfile
import time
from functools import partial

import click
import numpy as np
from scipy import signal
from threadpoolctl import threadpool_limits

from benchmarks.house_optimum import Optimum
from benchmarks.house_trial import (
    HIGHS_C,
    LOWS_C,
    MINIMUM_S,
    SEASONS,
    STEP_S,
    TIMES_S,
    Account,
    Policy,
    Trial,
    ordinary_operation,
    random_levels,
    thermostat,
)
from benchmarks.solves import Solves
from edge import load_controller
from edge.cli.report import echo_table
from edge.learn.fit import fit
from edge.model.manifest import Origin, ZoneEntry

NOISE_C, POOR_NOISE_C = 0.02, 0.1
TRAINING_WEATHER = {"mean_c": 4.0, "noon_sun_w_m2": 420.0, "daylight_h": 10.0}
COMING = np.arange(0, 26 * 3600 // STEP_S, MINIMUM_S // STEP_S)
AS_COLD_KH = 0.1


class Mpc:
    """With `errors`, each hour's forecast is off by 2 °C and 40 % of the sun, for hours on end."""

    def __init__(
        self,
        trial: Trial,
        bundle: str,
        solves: Solves,
        forecasts: bool = True,
        errors: bool = False,
    ) -> None:
        self._solves = solves
        self._controller = load_controller(bundle, min_on_s=MINIMUM_S, min_off_s=MINIMUM_S)
        self._trial, self._forecasts, self._drive = trial, forecasts, 0.0
        self._every = round(self._controller.period_s / STEP_S)
        self._random, self._size = np.random.default_rng(trial.seed), float(errors)

    def __call__(self, step: int, reading_c: float) -> float:
        if step % (3600 // STEP_S) == 0:
            white = self._random.normal(0, self._size, (2, 2 * len(COMING)))
            self._errors = signal.lfilter([0.31], [1, -0.95], white)[:, len(COMING) :]
        if step % self._every:
            return self._drive
        trial, coming, controller = self._trial, step + COMING, self._controller
        changes = step + np.append(0, 1 + np.flatnonzero(np.diff(LOWS_C[step : coming[-1]])))
        times = np.union1d(coming, changes)
        ahead = {"time_s": TIMES_S[times - step], "low_c": LOWS_C[times], "high_c": HIGHS_C[times]}
        if self._forecasts:
            ambient_error, sun_error = (np.interp(times, coming, row) for row in self._errors)
            ahead["price"] = trial.prices[times]
            ahead["ambient"] = trial.ambients_c[times] + 2 * ambient_error
            ahead["sun_w_m2"] = trial.suns_w_m2[times] * (1 + 0.4 * sun_error).clip(0)
        bounds_c, inputs = (LOWS_C[step], HIGHS_C[step]), {"sun_w_m2": trial.suns_w_m2[step]}
        began_s = time.process_time()
        self._drive = controller.step(reading_c, bounds_c, trial.ambients_c[step], inputs, ahead)
        self._solves.note(controller, began_s)
        return self._drive


def train(policy: Policy, seed: int, folder: str) -> str:
    record = Trial("winter", seed, NOISE_C, **TRAINING_WEATHER).record(policy)
    zone = ZoneEntry(name="main", min_drive=0, max_drive=1)
    fit([record], [zone], Origin("simulation")).bundle.save(folder)
    return folder


def tuned_thermostat(trial: Trial, ours: Account, rates: tuple[float | None, ...]) -> Account:
    """For each hysteresis and recovery rate, the lowest setpoint that is warm enough."""
    found = []
    for hysteresis_c, rate in itertools.product((0.05, 0.1, 0.2), rates):
        for above_c in np.arange(hysteresis_c + 0.05, 1, 0.05):
            account = trial.run(thermostat(above_c, hysteresis_c, rate))
            if account.cold_kh <= ours.cold_kh + AS_COLD_KH:
                found.append(account)
                break
    return min(found, key=lambda account: account.cost)


@click.command(help=__doc__)
@click.argument("season", type=click.Choice(list(SEASONS)))
@click.option("--seed", default=11, help="Of the weather and the prices. Seed 1 was developed on.")
@threadpool_limits.wrap(limits=1)
def main(season: str, seed: int) -> None:
    trial, poor = Trial(season, seed, NOISE_C), Trial(season, seed, POOR_NOISE_C)
    solves = Solves()
    with tempfile.TemporaryDirectory() as folder:
        ordinary = train(ordinary_operation(), seed + 100, f"{folder}/ordinary")
        excited = train(random_levels(seed), seed + 100, f"{folder}/excited")
        mpcs = {
            "MPC, from ordinary operation": (trial, Mpc(trial, ordinary, solves)),
            "  noisy forecasts and sensor": (poor, Mpc(poor, ordinary, solves, errors=True)),
            "  no forecasts or prices": (trial, Mpc(trial, ordinary, solves, forecasts=False)),
            "MPC, from random levels": (trial, Mpc(trial, excited, solves)),
        }
    accounts = {name: each.run(mpc) for name, (each, mpc) in mpcs.items()}
    ours = next(iter(accounts.values()))
    tuned = partial(tuned_thermostat, trial, ours)
    optimum = Optimum(trial)
    accounts |= {
        "PI, as installed": trial.run(ordinary_operation()),
        "on/off at 21.5 ± 0.25 °C": trial.run(thermostat(0.5, 0.25, None)),
        "the same, optimal start": trial.run(thermostat(0.5, 0.25, 0.3)),
        "on/off, tuned": tuned((None,)),
        "optimal start, tuned": tuned((0.2, 0.3, 0.45)),
        "optimum, as many starts": optimum.with_starts(ours.starts),
    }
    least = accounts["optimum, as many starts"].cost
    echo_table(
        {
            name: {
                "cost": f"{account.cost:.2f}",
                "above the optimum": f"{account.cost / least - 1:.1%}",
                "kWh": f"{account.kwh:.0f}",
                "too cold, K·h": f"{account.cold_kh:.2f}",
                "too warm": f"{account.warm_kh:.2f}",
                "starts": str(account.starts),
            }
            for name, account in accounts.items()
        }
    )
    print(f"With no limit on starts, the optimum costs {optimum.bound:.2f}.")
    print(solves)


if __name__ == "__main__":
    main()
