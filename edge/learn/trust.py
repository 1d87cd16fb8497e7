"""Reasons to refuse data or a model, in the user's terms."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from edge.errors import InputError
from edge.learn.network import Network
from edge.learn.record import Record
from edge.learn.windows import Windows
from edge.model.rollout import MEMORY

MIN_SAMPLES = 3 * MEMORY
LEAST_DRIVE_SPREAD = 1e-3
LEAST_EXPLAINED = 0.1
"""The share of the forecast error that knowing the drive must remove."""


def check_records(records: Sequence[Record]) -> None:
    check_length(records, 1)
    drives = np.concatenate([record.drives[:-1] for record in records])
    if drives.std(axis=0).min() < LEAST_DRIVE_SPREAD:
        raise InputError(
            "The drive never moved, so its effect cannot be told from anything else. "
            "Log a run with several drive levels, or include the time before the step."
        )
    if not np.ptp(np.concatenate([record.temperatures_c for record in records]), axis=0).all():
        raise InputError("The temperature never changed. Check the sensor and the column.")


def check_length(records: Sequence[Record], factor: int) -> None:
    usable = MEMORY + sum(max(len(record) // factor - MEMORY, 0) for record in records)
    if usable < MIN_SAMPLES:
        longest = max((len(record) // factor for record in records), default=0)
        raise InputError(
            f"The data is too short: its longest unbroken stretch has {longest} samples at the "
            f"model's period, and a fit needs {MIN_SAMPLES}. Log for longer"
            + (", or give a shorter --period." if factor > 1 else ".")
        )


def check_model(network: Network, windows: Windows) -> None:
    """Knowing the coming drive must beat both not knowing it and expecting no change."""
    past = windows.early + MEMORY - 1 - network.layout.delay
    filled = windows.filled.copy()
    filled[past:] = filled[:past].mean(axis=0)
    unknowing_c = network.error_c(replace(windows, filled=filled))
    rival_c = min(unknowing_c, windows.error_c(windows.readings_c[-1]))
    if network.error_c(windows) > (1 - LEAST_EXPLAINED) * rival_c:
        raise InputError(
            "The drive explains almost none of the temperature's changes. Check the columns and "
            "the wiring, or log larger and longer changes of drive."
        )
