"""A fortnight in the simulated heat-pump house: its tariff and its rivals."""

import random
from collections.abc import Callable
from copy import deepcopy
from typing import NamedTuple

import numpy as np

from edge.durations import DAY_S, HOUR_S
from edge.learn.record import Record
from firmware_sim.plants.house import House, occupied

SEASONS = {
    "winter": {"mean_c": 2.0, "noon_sun_w_m2": 330.0, "daylight_h": 9.0},
    "spring": {"mean_c": 7.0, "noon_sun_w_m2": 420.0, "daylight_h": 12.0},
}
STEP_S, MINIMUM_S = 300, 900
LEAD_IN_DAYS, DAYS = 2, 14
"""Every controller runs the house for the lead-in too, which is not scored."""
TIMES_S = np.arange(0, (LEAD_IN_DAYS + DAYS + 2) * DAY_S, STEP_S)
FIRST, LAST = LEAD_IN_DAYS * DAY_S // STEP_S, (LEAD_IN_DAYS + DAYS) * DAY_S // STEP_S
LOWS_C, HIGHS_C = np.transpose([(21.0, 24.0) if occupied(t) else (15.0, 30.0) for t in TIMES_S])

Policy = Callable[[int, float], float]
"""From the step and the reading to the drive."""


class Account(NamedTuple):
    cost: float
    kwh: float
    cold_kh: float
    warm_kh: float
    starts: int


class Trial:
    def __init__(self, season: str, seed: int, noise_c: float = 0.0, **changes: float) -> None:
        self.house = House(**SEASONS[season] | changes, seed=seed)
        self.seed, self._noise_c = seed, noise_c
        self.ambients_c = np.array([self.house.weather.ambient_c(t) for t in TIMES_S])
        self.suns_w_m2 = np.array([self.house.weather.sun_w_m2(t) for t in TIMES_S])
        hours, days = TIMES_S // HOUR_S % 24, TIMES_S // DAY_S
        peaks = np.exp(-(((hours - 8.5) / 2.5) ** 2)) + np.exp(-(((hours - 18.5) / 2.5) ** 2))
        level, height = np.random.default_rng(seed).random((2, days[-1] + 1))[:, days]
        self.prices = 0.22 + 0.03 * level + (0.03 + 0.04 * height) * peaks
        """By the hour, from 0.22 to 0.32 a kWh, with a morning and an evening peak."""

    def run(self, policy: Policy) -> Account:
        house, noise, rows = deepcopy(self.house), random.Random(self.seed), []
        for step in range(LAST):
            reading_c = noise.gauss(house.probes_c[0], self._noise_c)
            drive = policy(step, round(reading_c, 2))
            house.advance(STEP_S, [drive])
            rows.append((reading_c, drive, house.metered_w(0), house.temperatures_c[0]))
        self.readings_c, self.drives, self.powers_w, true_c = np.transpose(rows)
        scored, ends, hours = slice(FIRST, LAST), slice(FIRST + 1, LAST + 1), STEP_S / HOUR_S
        kwh = self.powers_w[scored] * hours / 1000
        return Account(
            float(kwh @ self.prices[scored]),
            float(kwh.sum()),
            float((LOWS_C[ends] - true_c[scored]).clip(0).sum() * hours),
            float((true_c[scored] - HIGHS_C[ends]).clip(0).sum() * hours),
            int((np.diff((self.drives > 0) * 1)[FIRST - 1 :] > 0).sum()),
        )

    def record(self, policy: Policy) -> Record:
        self.run(policy)
        return Record(
            STEP_S,
            self.readings_c[:, None],
            self.drives[:, None],
            self.ambients_c[:LAST],
            {"sun_w_m2": self.suns_w_m2[:LAST]},
            self.powers_w,
        )


def thermostat(above_c: float, hysteresis_c: float, recovery_c_per_h: float | None) -> Policy:
    """On/off about the lower bound plus `above_c`, within the minimum times.

    With no recovery rate it ignores the setback. With one, it is an optimal-start thermostat: it
    starts when the room is further below the coming bound than that rate would make up.
    """
    lows_c = np.full(len(LOWS_C), LOWS_C.max()) if recovery_c_per_h is None else LOWS_C.copy()
    for step in reversed(range(len(lows_c) - 1)):
        rise_c = (recovery_c_per_h or 0) * STEP_S / HOUR_S
        lows_c[step] = max(lows_c[step], lows_c[step + 1] - rise_c)
    on, switched = False, -MINIMUM_S

    def policy(step: int, reading_c: float) -> float:
        nonlocal on, switched
        wanted = reading_c < lows_c[step] + above_c + (hysteresis_c if on else -hysteresis_c)
        if wanted != on and (step - switched) * STEP_S >= MINIMUM_S:
            on, switched = wanted, step
        return float(on)

    return policy


def ordinary_operation() -> Policy:
    """A PI controller with a small setback, as such a house has from its installer."""
    integral = 0.4

    def policy(step: int, reading_c: float) -> float:
        nonlocal integral
        error_c = (21.2 if LOWS_C[step] > 20 else 20.5) - reading_c
        integral = min(max(integral + 0.6 * error_c * STEP_S / (4 * HOUR_S), 0), 1)
        drive = min(0.6 * error_c + integral, 1)
        return drive if drive > 0.02 else 0.0

    return policy


def random_levels(seed: int) -> Policy:
    """Each held for one to eight hours, and turned round outside 19.5 to 24.5 °C."""
    chance, level, until = random.Random(seed), 0.0, 0

    def policy(step: int, reading_c: float) -> float:
        nonlocal level, until
        if step >= until:
            levels = (
                (0.75, 1)
                if reading_c < 19.5
                else (0,)
                if reading_c > 24.5
                else (0, 0, 0.25, 0.5, 0.75, 1)
            )
            level, until = chance.choice(levels), step + chance.randint(12, 96)
        return level

    return policy
