"""How much each constant of control, learning and excitation matters: `[GROUP]...`, or all.

Each is set lower and higher, one at a time, and its group's experiment is run again. A row gives
each figure's largest change, over both values and all the experiment's plants.
"""

import importlib
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, NamedTuple
from unittest.mock import patch

import click
import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks import constants_experiments as run
from benchmarks.constants_experiments import Figures
from edge.commission.excitation import Refusal
from edge.errors import InputError

FACTOR = 1.5
SMALL_CHANGE, SMALL_CHANGE_C = 0.1, 0.1
"""A constant matters little if no figure moves by more than this share, or this many °C."""


class Group(NamedTuple):
    experiment: Callable[[], Figures]
    constants: dict[str, str]
    """Names, by their module under `edge`."""
    reseeded: Callable[[], Figures] | None = None
    """The experiment on other random data, which shows how much is chance."""


GROUPS = {
    "mpc": Group(
        run.mpc,
        {
            "control.estimator": "LOW_GAIN_NOISE FADE_LENGTH",
            "control.horizon": "MIN_MOVES BLOCK_GROWTH LAST_MOVE_AT",
            "control.qp": "BARRIER_RATE BARRIER_WEIGHT TOLERANCE MAX_ITERATIONS",
        },
        lambda: run.mpc(first_seed=4),
    ),
    "switching": Group(
        run.switching,
        {
            "control.switching": "SHORTEST_CYCLE CHANGEOVER_MARGIN NEW_TARGET_C BIAS_DECAY "
            "NEGLIGIBLE_BIAS INTEGRAL_CYCLES"
        },
        lambda: run.switching(first_seed=4),
    ),
    "fallback": Group(
        run.fallback,
        {
            "control.fallback": "CHECK_PERIODS MEAN_CHECKS MIN_AMPLITUDE NOISE_SIGMAS "
            "MAX_REVERSALS REVERSAL_CHECKS",
            "laws": "FALLBACK_DETUNING",
        },
    ),
    "anarx": Group(
        run.anarx,
        {
            "control.inversion": "MAX_STRIDE MAX_RINGING_ZERO MAX_CONDITION DIFFERENCE_STEP "
            "NEWTON_TOLERANCE NEWTON_STEPS"
        },
    ),
    "mpc-tuning": Group(
        run.mpc_tuning,
        {
            "learn.tuning": "LAG_AS_DELAY MPC_PEAK GOOD_MODEL POOR_MODEL MISMATCHED_PEAK "
            "PEAK_PENALTY BANDWIDTH_PENALTY LOAD_STEP LAGS_BETWEEN_LOADS MPC_JITTER "
            "HIGH_GAIN_NOISE THRESHOLD_SIGMAS MIN_MOVE_WEIGHT MOVE_WEIGHT_BY_ERROR HORIZON_LAGS "
            "MIN_HORIZON MAX_HORIZON TAIL_WEIGHT "
            "LIMIT_PENALTY JITTER_EXPONENT AVERAGING_LAGS",
            "learn.design": "STEP_RESPONSE_PERIODS ERROR_AS_NOISE",
        },
    ),
    "pid-tuning": Group(
        run.pid_tuning,
        {"learn.tuning": "PID_PEAK PID_JITTER DERIVATIVE_FILTER", "learn.design": "SLOPE_QUANTILE"},
    ),
    "fit": Group(
        run.fitting,
        {
            "learn.selection": "LONGEST_LAGS DELAY_SEARCH HIDDEN_UNITS",
            "learn.candidates": "WEIGHT_PENALTY LAG_PENALTY DELAY_PENALTY CHATTER_PENALTY "
            "MAX_SCORE_RATIO SLOW_MODE_RATIO",
            "learn.stability": "JACOBIAN_MARGIN MAX_GROWTH",
            "learn.tflite": "REFIT_ITERATIONS",
            "learn.fit": "WINDOWS CURVE_SEGMENTS",
            "learn.period": "HORIZON PERIODS_IN_A_LAG PERIODS_IN_A_TIME_CONSTANT",
            "learn.structures": "MAX_OBSERVED_LAGS LEVEL_STD DIFFERENCE_STD "
            "STD_DECAY LOG_SLOPE_STD",
            "learn.windows": "STEP_WEIGHT_OFFSET",
            "model.rollout": "WARM_UP",
        },
        lambda: run.fitting(seed=1),
    ),
    "second-order": Group(
        run.second_order, {"learn.second_order": "MAX_SAMPLES SEGMENTS SHORTEST_SEGMENT"}
    ),
    "adaptation": Group(run.adaptation, {"learn.adapt": "LINEAR_PRIOR_STD MAX_ERROR_RATIO"}),
    "excitation": Group(
        run.excitation,
        {
            "commission.excitation": "PULSE_LEVELS TARGETS MIN_SEGMENTS MAX_SEGMENTS ARRIVAL_BAND "
            "RANGE_USED LAG_MARGIN MAX_DRIFT MAX_BASELINES DETECTION_SIGMAS DETECTION_STEPS "
            "LONGEST_HOLD TOWARDS_TARGET TOWARDS_ON_ARRIVAL LEVEL_GROWTH BASELINE_PARTS "
            "MIN_BASELINE MIN_DETECTABLE PULSE_RISE COAST_TIME FILTER_PARTS DRIVE_FILTER "
            "LEAST_STEP GREATEST_STEP MIN_RATE_STEP"
        },
        lambda: run.excitation(first_seed=8),
    ),
    "symbolic": Group(
        run.symbolic,
        {
            "commission.random_stages": "PERIODS_IN_A_RESPONSE PERIODS_IN_A_ROUND HOLD_PROBABILITY",
            "learn.symbolic": "MIN_INFORMATION MIN_DWELL MIN_EDGE_SHARE",
        },
        lambda: run.symbolic(seed=1),
    ),
    "gain-search": Group(
        run.gain_search,
        {
            "learn.gains.problem": "MOST_STEPS AMBIENT_SPREAD_C LOAD_RANGE LOAD_STEP RESERVE",
            "learn.gains.simulation": "LOAD_AT OVERSHOOT_WEIGHT TRAVEL_WEIGHT",
            "learn.gains.searches": "POPULATION INERTIA ACCELERATION",
            "learn.gains.repository": "FIRST_CHUNK_EFFORT",
            "model.ensemble": "DERIVATIVE_FILTER",
        },
        lambda: run.gain_search(seed=1),
    ),
    "scheduling": Group(run.scheduling, {"control.scheduled_pid": "LOOKUP_PERIODS LOAD_FILTER"}),
}

TRIED: dict[str, tuple[Any, Any]] = {
    "BIAS_DECAY": (0.85, 0.93),
    "BLOCK_GROWTH": (1.2, 1.45),
    "HOLD_PROBABILITY": (0.25, 0.6),
    "LAG_MARGIN": (1.0, 2.25),
    "LAST_MOVE_AT": (0.5, 0.9),
    "LOAD_AT": (0.4, 0.75),
    "MAX_ERROR_RATIO": (0.7, 0.9),
    "MAX_GROWTH": (1.0, 1.05),
    "MAX_OBSERVED_LAGS": (2, 6),
    "LONGEST_LAGS": (7, 15),
    "MAX_RINGING_ZERO": (0.4, 0.9),
    "PID_PEAK": (1.3, 2.0),
    "PULSE_LEVELS": ((0.1, 0.25, 0.5, 1.0), (0.25, 0.5, 1.0)),
    "RANGE_USED": (0.75, 0.95),
    "RESERVE": (0.85, 0.95),
    "SLOPE_QUANTILE": (0.5, 1.0),
    "STD_DECAY": (0.7, 0.9),
    "TARGETS": ((0.2, 1.0, 0.5, 0.15), (0.2, 0.6, 1.0, 0.6, 0.85, 0.4, 0.15, 0.5)),
    "TOWARDS_ON_ARRIVAL": (0.55, 0.8),
    "TOWARDS_TARGET": (0.8, 0.95),
}
"""The values for a constant that `FACTOR` does not suit, such as a probability."""


def values_tried(name: str, value: Any) -> tuple[Any, ...]:
    if name in TRIED:
        return TRIED[name]
    scaled = value / FACTOR, value * FACTOR
    return tuple(round(x) if isinstance(value, int) else float(f"{x:.2g}") for x in scaled)


@contextmanager
def set_to(module: Any, name: str, value: Any) -> Iterator[None]:
    """In its own module, and in those that imported it by name."""
    original = getattr(module, name)
    with ExitStack() as stack:
        for path, other in list(sys.modules.items()):
            if path.startswith("edge.") and vars(other).get(name) is original:
                stack.enter_context(patch.object(other, name, value))
        yield


def largest_changes(base: Figures, trials: list[Figures]) -> dict[str, float]:
    """In °C for a figure whose name ends in °C, and otherwise as a share."""
    changes = {}
    for figure, before in base.items():
        change = np.array([trial[figure] for trial in trials]) - before
        if not figure.endswith("°C"):
            change = change / np.maximum(np.abs(before), 1e-9)
        changes[figure] = float(change.flat[np.abs(change).argmax()])
    return changes


def shown(value: Any) -> str:
    return f"{len(value)} levels" if isinstance(value, tuple) else f"{value:g}"


def table_row(name: str, values: str, changes: dict[str, float]) -> str:
    cells = [f"{x:+.2f}" if f.endswith("°C") else f"{100 * x:+.0f} %" for f, x in changes.items()]
    return f"| {name} | {values} | {' | '.join(cells)} |"


def matters(changes: dict[str, float]) -> bool:
    return any(
        abs(x) > (SMALL_CHANGE_C if f.endswith("°C") else SMALL_CHANGE) for f, x in changes.items()
    )


def sweep(group: Group) -> Iterator[str]:
    """Markdown: a row for each constant that matters, and a list of the rest."""
    base, minor = group.experiment(), []
    yield f"| Constant | Value (tried) | {' | '.join(base)} |\n{'|---' * (len(base) + 2)}|"
    if group.reseeded:
        yield table_row("Another seed", "", largest_changes(base, [group.reseeded()]))
    for path, names in group.constants.items():
        module = importlib.import_module(f"edge.{path}")
        for name in names.split():
            value, trials, labels = getattr(module, name), [], []
            for tried in values_tried(name, value):
                labels.append(shown(tried))
                with set_to(module, name, tried):
                    try:
                        trials.append(group.experiment())
                    except (InputError, Refusal):
                        labels[-1] += " is refused"
            values = f"{shown(value)} ({', '.join(labels)})"
            changes = largest_changes(base, trials or [base])
            if matters(changes) or len(trials) < len(labels):
                yield table_row(f"`{name}`", values, changes)
            else:
                minor.append(f"`{name}` {values}")
    yield f"\nLittle effect: {'; '.join(minor) or 'none'}."


@click.command(help=__doc__)
@click.argument("names", nargs=-1, type=click.Choice(list(GROUPS)))
def main(names: tuple[str, ...]) -> None:
    with threadpool_limits(1), run.remembering_training():
        for name in names or GROUPS:
            began_s = time.process_time()
            click.echo(f"\n### {name}\n")
            for line in sweep(GROUPS[name]):
                click.echo(line)
            click.echo(f"{name} took {time.process_time() - began_s:.0f} s.", err=True)


if __name__ == "__main__":
    main()
