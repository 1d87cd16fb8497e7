"""Model selection by cross-validation, with a penalty on complexity.

See "Training" in docs/theory.md.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from msgspec import structs

from edge.errors import InputError
from edge.learn.network import Network
from edge.learn.second_order import SecondOrder
from edge.learn.stability import chatters
from edge.learn.structures import linear_start, one_step_start, with_curve, with_hidden_layer
from edge.learn.train import train
from edge.learn.windows import FOLDS, Windows
from edge.model.manifest import AMBIENT, Layout, Structure
from edge.model.state_space import StateSpace

LONGEST_LAGS = 10
DELAY_SEARCH = 2
"""Periods either side of the second-order fit's dead time."""
HIDDEN_UNITS = 6
"""For each zone. Half as many are tried too."""
WEIGHT_PENALTY = 0.002
"""The share by which each further weight must cut the error to be kept."""
LAG_PENALTY = 0.015
"""High orders fit poles and zeros that nearly cancel, which control worse."""
DELAY_PENALTY = 0.005
CHATTER_PENALTY = 3.0
DISTURBED_ERROR = 0.2
"""Data counts as disturbed if a third-order model's error is over this share of persistence's."""
UNSTABLE_POLE = 1.002
"""Chooses between two messages. Any pole of modulus 1 or more is rejected."""
MAX_UNDERSHOOT = 0.2
"""A step response that goes the wrong way by more than this share of its peak is rejected."""
MAX_SCORE_RATIO = 2
STAGES = 12
"""The number of progress reports."""

WRONG_SIGN = (
    "More drive makes it colder in this data. If the actuator cools, give --cooling; otherwise "
    "check the columns and the wiring. A log taken under tight control needs setpoint changes."
)
UNSTABLE = (
    "The model that fits this data is unstable: its temperature runs away under a steady drive. "
    "Log for longer, with the drive held at several levels until the temperature levels off."
)


class Candidate(NamedTuple):
    network: Network
    score: float
    flaw: str | None


def delay_of(second_orders: Sequence[SecondOrder], period_s: float) -> int:
    return int(min(second_order.delay_s for second_order in second_orders) / period_s)


def weight_steps(windows: Windows, second_orders: Sequence[SecondOrder]) -> Windows:
    """For disturbed data, such as a building's, divide each step's weight by its forecast error."""
    training = windows.select(*range(FOLDS))
    simple = _best_delay(_base_layout(windows, second_orders), 3, second_orders, training)
    if (
        not DISTURBED_ERROR
        < simple.error_c(training) / training.error_c(training.readings_c[-1])
        < np.inf
    ):
        return windows
    errors_c = training.errors_by_step_c(simple.roll_out(training).forecast_c)
    return replace(
        windows, step_weights=windows.step_weights / np.maximum.accumulate(errors_c + 1e-9)
    )


def select_model(
    windows: Windows,
    second_orders: Sequence[SecondOrder],
    structure: Structure,
    advance: Callable[[], object],
) -> tuple[list[Network], Network]:
    """The acceptable models of this structure, best first, and the best linear one."""
    validate = _CrossValidator(
        windows, max(second_orders, key=lambda second_order: second_order.lag_s), advance
    )
    base = _base_layout(windows, second_orders)
    short = [_best_delay(base, lags, second_orders, validate.training) for lags in (2, 3, 4)]
    advance()
    layouts = [network.layout for network in short]
    if structure == "narx":
        layouts.append(_resized(base, LONGEST_LAGS, max(layouts[0].delay - 1, 0)))
    linear = [validate(_best_start(layout, second_orders, validate.training)) for layout in layouts]
    best_linear = _acceptable(linear)[0]
    if structure == "paper":
        start = train(
            linear_start(
                Layout(zones=base.zones, lags=2, drive_lags=2, delay=0, ambient=False),
                second_orders,
                windows,
            ),
            validate.training,
            30,
        )
        return _acceptable([validate(with_hidden_layer(start, "paper", 10), 300)]), best_linear
    starts = [*short, with_curve(best_linear)]
    curved = [validate(replace(network, structure=structure)) for network in starts]
    if structure == "hammerstein":
        return _acceptable(curved), best_linear
    filtered = [candidate for candidate in curved if candidate.network.layout.lags < LONGEST_LAGS]
    best_short = min(filtered, key=lambda candidate: candidate.score).network
    extensions = [(best_short, HIDDEN_UNITS // 2), (best_short, HIDDEN_UNITS)]
    if best_short is not curved[1].network:  # unmodelled nonlinearity can bias the choice of lags
        extensions.append((curved[1].network, HIDDEN_UNITS))
    with_network = [
        validate(with_hidden_layer(n, structure, units * windows.zones), 70)
        for n, units in extensions
    ]
    return _acceptable(with_network + (linear + curved if structure == "narx" else [])), best_linear


class _CrossValidator:
    def __init__(
        self, windows: Windows, second_order: SecondOrder, advance: Callable[[], object]
    ) -> None:
        folds = range(FOLDS)
        self.training = windows.select(*folds)
        self._splits = [(windows.select(*{*folds} - {f}), windows.select(f)) for f in folds]
        self._second_order, self._advance = second_order, advance

    def __call__(self, start: Network, iterations: int = 40) -> Candidate:
        network = train(start, self.training, iterations)
        errors_c = [
            train(network, training, 10).error_c(testing) for training, testing in self._splits
        ]
        weights = np.count_nonzero(network.prior_std.flat()) / network.layout.zones
        penalty = WEIGHT_PENALTY * weights + LAG_PENALTY * network.layout.lags
        flaw = find_flaw(network, self.training)
        if not flaw and network.weights.hidden.size:
            penalty += CHATTER_PENALTY * chatters(network, self.training, self._second_order)
        self._advance()
        return Candidate(network, float(np.linalg.norm(errors_c)) * (1 + penalty), flaw)


def find_flaw(network: Network, windows: Windows) -> str | None:
    """The message for a model that is unstable or has the wrong sign of gain, or else None."""
    with np.errstate(all="ignore"):
        if not np.isfinite(network.error_c(windows)):
            return UNSTABLE
    system = StateSpace(network.layout, np.array(network.dynamics(windows).jacobian))
    steps = system.step_response(network.layout.delay + len(windows.targets_c))
    own = steps.diagonal(axis1=1, axis2=2)
    slowest = np.abs(system.poles()).max()
    if slowest > UNSTABLE_POLE:
        return UNSTABLE
    if (own[-1] <= 0).any() or (own.min(axis=0) < -MAX_UNDERSHOOT * own.max(axis=0)).any():
        return WRONG_SIGN
    if slowest >= 1:
        return UNSTABLE
    return (
        None
        if (np.linalg.solve(system.loss, system.input_gain).diagonal() > 0).all()
        else WRONG_SIGN
    )


def _base_layout(windows: Windows, second_orders: Sequence[SecondOrder]) -> Layout:
    return Layout(
        zones=windows.zones,
        lags=2,
        drive_lags=2,
        delay=delay_of(second_orders, windows.period_s),
        ambient=AMBIENT in windows.signal_names,
        inputs=tuple(name for name in windows.signal_names if name != AMBIENT),
    )


def _resized(layout: Layout, lags: int, delay: int) -> Layout:
    signal_lags = min(lags, 4) if layout.inputs else 1
    return structs.replace(layout, lags=lags, drive_lags=lags, delay=delay, signal_lags=signal_lags)


def _best_start(layout: Layout, second_orders: Sequence[SecondOrder], windows: Windows) -> Network:
    starts = _linear_starts(layout, second_orders, windows)
    return _best_trained([*starts, one_step_start(starts[0], windows)], windows)


def _best_delay(
    base: Layout, lags: int, second_orders: Sequence[SecondOrder], windows: Windows
) -> Network:
    """The best dead time. The curve is free, so that actuator nonlinearity does not bias it."""
    delays = range(
        max(base.delay - DELAY_SEARCH, 0), base.delay + (DELAY_SEARCH if lags < 4 else 1)
    )
    layouts = [_resized(base, lags, delay) for delay in delays]
    starts = [
        start for layout in layouts for start in _linear_starts(layout, second_orders, windows)
    ]
    return _best_trained([with_curve(start) for start in starts], windows)


def _linear_starts(
    layout: Layout, second_orders: Sequence[SecondOrder], windows: Windows
) -> list[Network]:
    kinds = {2: [False], 3: [False, True]}.get(layout.lags, [True])
    return [linear_start(layout, second_orders, windows, slow_mode) for slow_mode in kinds]


def _best_trained(starts: Sequence[Network], windows: Windows) -> Network:
    def rank(network: Network) -> tuple[bool, float]:
        """A near tie goes to the shorter dead time, whose model can also express the longer."""
        error_c = network.error_c(windows) * (1 + DELAY_PENALTY * network.layout.delay)
        return find_flaw(network, windows) is not None, error_c

    return min((train(start, windows, 15) for start in starts), key=rank)


def _acceptable(candidates: Sequence[Candidate]) -> list[Network]:
    """The models with no flaw and a score within `MAX_SCORE_RATIO` of the best, in order."""
    ranked = sorted(candidates, key=lambda candidate: candidate.score)
    worst = MAX_SCORE_RATIO * ranked[0].score
    networks = [each.network for each in ranked if each.flaw is None and each.score <= worst]
    if not networks:
        raise InputError(ranked[0].flaw)
    return networks
