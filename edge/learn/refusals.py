"""Refuse data that does not show what the drive does, and say what it lacks.

See "Refusals and warnings" in docs/theory.md.
"""

from collections.abc import Sequence

import numpy as np

from edge.errors import InputError
from edge.learn.record import Record
from edge.learn.scoring import HISTORY
from edge.learn.train import Trained, train
from edge.model.manifest import AMBIENT, MAX_INPUTS, Origin

MIN_SAMPLES = 60
"""About four for each weight of the simplest model."""
EVIDENCE = 30.0
"""The fall in cost, or twice the log of the likelihood ratio, that shows an effect of the drive.

The search over gain, lags and dead time finds less in about nine of ten unrelated drives.
"""
RESERVED_NAMES = {AMBIENT, "time_s", "low_c", "high_c", "setpoint_c", "price"}
"""A controller's `ahead` has these keys beside the inputs' names."""


def remedy(origin: Origin, for_a_log: str) -> str:
    """Whoever commissions a rig has no log to change."""
    again = "Commission again while nothing else disturbs the rig, with wider limits or more time."
    return for_a_log if origin.kind == "log" else again


def check_records(records: Sequence[Record], origin: Origin) -> None:
    check_length(records, 1, origin)
    names = records[0].inputs.keys()
    if len(names) > MAX_INPUTS:
        raise InputError(f"There are {len(names)} inputs, and a model takes up to {MAX_INPUTS}.")
    if taken := sorted(names & RESERVED_NAMES):
        raise InputError(f"An input may not be called {taken[0]!r}. Rename it.")
    if not np.ptp(np.concatenate([record.temperatures_c for record in records]), axis=0).all():
        raise InputError("The temperature never changed. Check the sensor.")
    if not drive_moves(records):
        advice = remedy(origin, "Log several levels of drive, or include the time before the step.")
        raise InputError(f"The drive never moved, so its effect cannot be seen. {advice}")


def check_not_only_feedback(records: Sequence[Record], origin: Origin) -> None:
    """For data whose best model is no better than expecting no change."""
    if all(map(_only_answers, records)):
        advice = remedy(origin, "Log several changes of setpoint, or move the drive by hand.")
        raise InputError(
            "The drive only answered the temperature, as a controller's does at one setpoint, so "
            f"its effect cannot be told from that of disturbances. {advice}"
        )


def check_length(records: Sequence[Record], factor: int, origin: Origin) -> None:
    if HISTORY + sum(max(len(record) // factor - HISTORY, 0) for record in records) < MIN_SAMPLES:
        longest = max((len(record) // factor for record in records), default=0)
        advice = "Log for longer" + (", or give a shorter --period." if factor > 1 else ".")
        raise InputError(
            f"The data is too short: its longest unbroken stretch has {longest} samples at the "
            f"model's period, and a fit needs {MIN_SAMPLES}. {remedy(origin, advice)}"
        )


def check_sign(heating: Trained, cooling: Trained, name: str, origin: Origin) -> None:
    """Every model's gain is positive, so the data must show that the zone's is.

    `cooling` is the model of the opposite drive.
    """
    if cooling.cost < heating.cost - EVIDENCE / 3 and _evidence(cooling) > EVIDENCE:
        advice = (
            "Give --cooling if, and only if, the actuator cools, or --drive-range 1 0 if it is on "
            "when low. Otherwise check the columns, and that the setpoint changes."
            if origin.kind == "log"
            else "Check the output's `action`, its `active` level and its wiring."
        )
        raise InputError(
            f"{_where(heating, name)}More drive makes it colder in this data. {advice}"
        )


def check_effect(heating: Trained, name: str, origin: Origin) -> None:
    if not _evidence(heating) > EVIDENCE:
        where = _where(heating, name)
        advice = remedy(origin, "Check the columns, or log larger changes of drive or setpoint.")
        raise InputError(
            f"{where}The drive explains almost none of the temperature's changes. {advice}"
        )


def drive_moves(records: Sequence[Record]) -> bool:
    """In every zone, by a quarter of a step of 8-bit PWM. A building may have unheated rooms."""
    drives = np.concatenate([record.drives[:-1] for record in records])
    moves = drives.std(axis=0) >= 1 / 1024
    return bool(moves.any() if records[0].of_a_building else moves.all())


def _where(trained: Trained, name: str) -> str:
    return f"Zone {name}: " if trained.model.data.samples.zones > 1 else ""


def _evidence(trained: Trained) -> float:
    """How much the cost rises if the drive has next to no effect."""
    log_gains = trained.model.weights.log_gains
    idle = trained.model.with_weights(log_gains=np.append(log_gains[0] - 20, log_gains[1:]))
    return train(idle.with_fixed("log_gains", "log_delay"), 20).cost - trained.cost


def _only_answers(record: Record) -> bool:
    """Whether, within its limits, a PID on the readings explains nine tenths of a drive's moves."""
    drives, readings_c = record.drives, record.temperatures_c
    known = [*(readings_c[lag : lag - 3 or None] for lag in range(4)), drives[2:-1], drives[1:-2]]
    inside = ((drives > drives.min(axis=0)) & (drives < drives.max(axis=0))).all(axis=1)
    rows = inside[3:] & inside[2:-1] & inside[1:-2]
    if rows.sum() < MIN_SAMPLES:
        return False
    table, moves = np.column_stack([*known, np.ones(len(rows))])[rows], np.diff(drives[2:], axis=0)
    misses = moves[rows] - table @ np.linalg.lstsq(table, moves[rows])[0]
    return bool((misses.std(axis=0) < moves[rows].std(axis=0) / 10).any())
