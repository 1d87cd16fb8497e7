"""Reasons to refuse data, in the user's terms."""

from collections.abc import Sequence

import numpy as np

from edge.errors import InputError
from edge.learn.record import Record
from edge.model.manifest import AMBIENT, MAX_INPUTS
from edge.model.rollout import WARM_UP

MIN_SAMPLES = 3 * WARM_UP
"""One warm-up, and twice as many samples again to forecast."""
MIN_DRIVE_STD = 1e-3
"""A quarter of one step of 8-bit PWM."""
RESERVED_NAMES = {AMBIENT, "time_s", "low_c", "high_c", "setpoint_c", "price"}
"""A controller's `ahead` has these keys beside the inputs' names."""


def check_records(records: Sequence[Record]) -> None:
    check_length(records, 1)
    _check_inputs(records)
    drives = np.concatenate([record.drives[:-1] for record in records])
    if drives.std(axis=0).min() < MIN_DRIVE_STD:
        raise InputError(
            "The drive never moved, so its effect cannot be told from anything else. "
            "Log a run with several drive levels, or include the time before the step."
        )
    if not np.ptp(np.concatenate([record.temperatures_c for record in records]), axis=0).all():
        raise InputError("The temperature never changed. Check the sensor and the column.")


def _check_inputs(records: Sequence[Record]) -> None:
    names = records[0].inputs.keys()
    if len(names) > MAX_INPUTS:
        raise InputError(f"There are {len(names)} inputs, and a model takes up to {MAX_INPUTS}.")
    if taken := sorted(names & RESERVED_NAMES):
        raise InputError(f"An input may not be called {taken[0]!r}. Rename it.")


def check_length(records: Sequence[Record], factor: int) -> None:
    usable = WARM_UP + sum(max(len(record) // factor - WARM_UP, 0) for record in records)
    if usable < MIN_SAMPLES:
        longest = max((len(record) // factor for record in records), default=0)
        raise InputError(
            f"The data is too short: its longest unbroken stretch has {longest} samples at the "
            f"model's period, and a fit needs {MIN_SAMPLES}. Log for longer"
            + (", or give a shorter --period." if factor > 1 else ".")
        )
