"""Choose the model's period and its horizon. See "Training" in docs/theory.md."""

import math
from collections.abc import Sequence

import numpy as np

from edge.durations import DAY_S
from edge.errors import InputError
from edge.learn.record import Record
from edge.learn.refusals import MIN_SAMPLES
from edge.learn.samples import Samples
from edge.learn.second_order import SecondOrder
from edge.model.manifest import MAX_DELAY, Structure

HORIZON = 30
"""The length of a scored forecast, in periods past the dead time."""
PERIODS_IN_A_LAG = 8
PERIODS_IN_A_TIME_CONSTANT = 120
"""The period is the longer of these shares of the lag and of the main time constant."""
FEEDBACK_PERIODS = 3
"""But the lag holds at least this many periods, or sampling would be most of the loop's delay."""
LONGEST_PERIOD_S = 600
"""Sun and people change a room within minutes, however slow its heating is."""
BUILDING_PERIOD_S = 300
"""A building has this period, and its forecasts are scored over half a day."""
WEATHER_STD_C = 1.0
"""An ambient that varies by more than this, over two days or more, is taken for weather."""
MAX_RESAMPLED = 1_000_000
"""The most samples that a period shorter than the log's may make of it."""


def on_a_divisor_of(period_s: float, records: Sequence[Record]) -> Sequence[Record]:
    """The records at the nearest interval that goes into the period a whole number of times."""
    logged_s = records[0].period_s
    shortest_s = min(_duration_s(records) / MAX_RESAMPLED, logged_s)
    if not shortest_s <= period_s < 1e9:
        raise InputError(f"For this log, --period must be from {shortest_s:.3g} to 1e9 s.")
    step_s = period_s / max(round(period_s / logged_s), 1)
    return records if math.isclose(step_s, logged_s) else [r.resampled(step_s) for r in records]


def choose_period_s(
    records: Sequence[Record], second_orders: Sequence[SecondOrder], structure: Structure = "narx"
) -> float:
    """A multiple of the records' period, and long enough for a model to hold the dead time."""
    slow_s, lag_s = min(s.slow_s for s in second_orders), min(s.lag_s for s in second_orders)
    wanted_s = max(
        lag_s / PERIODS_IN_A_LAG,
        min(slow_s / PERIODS_IN_A_TIME_CONSTANT, lag_s / FEEDBACK_PERIODS),
    )
    if is_building(records, slow_s):
        wanted_s = BUILDING_PERIOD_S
    if structure == "paper":  # it sees two drives, and the dead time must lie between them
        wanted_s = max(wanted_s, *(each.delay_s for each in second_orders))
    logged_s = records[0].period_s
    longest_s = min(logged_s * max(map(len, records)) / (2 * MIN_SAMPLES), LONGEST_PERIOD_S)
    least = math.ceil(max(each.delay_s for each in second_orders) / logged_s / (0.9 * MAX_DELAY))
    return logged_s * max(round(min(wanted_s, longest_s) / logged_s), least, 1)


def choose_horizon(records: Sequence[Record], samples: Samples, slow_s: float, delay: int) -> int:
    """In periods, and at most a sixth of the data. `slow_s` is the zones' least time constant."""
    wanted = HORIZON + delay
    if is_building(records, slow_s):
        half_day = round(DAY_S / 2 / max(samples.period_s, BUILDING_PERIOD_S))
        wanted = max(half_day, HORIZON // 3 + delay)
    return min(wanted, len(samples) // 6)


def is_building(records: Sequence[Record], slow_s: float) -> bool:
    """A rig logged through days of weather, and slow: by its time constant or its log's rate."""
    slow = slow_s > 1800 or records[0].period_s >= 30
    ambients_c = [record.ambients_c for record in records if record.ambients_c is not None]
    return records[0].of_a_building or bool(
        ambients_c
        and np.concatenate(ambients_c).std() > WEATHER_STD_C
        and _duration_s(records) >= 2 * DAY_S
        and slow
    )


def _duration_s(records: Sequence[Record]) -> float:
    return records[0].period_s * sum(map(len, records))
