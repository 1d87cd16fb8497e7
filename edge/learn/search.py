"""Try ever richer models, and keep the simplest that forecasts unseen samples best."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from edge.errors import InputError
from edge.learn.network import Network
from edge.learn.sketch import Sketch
from edge.learn.stability import chatters
from edge.learn.structures import linear_start, one_step_start, with_curve, with_hidden_layer
from edge.learn.train import train
from edge.learn.windows import FOLDS, Windows
from edge.model.manifest import Layout, Structure
from edge.model.state_space import StateSpace

LONGEST_LAGS = 10
DELAY_SEARCH = 2
PRICE_OF_A_WEIGHT = 0.002
"""The share by which each further weight must cut the error to be kept."""
PRICE_OF_A_LAG = 0.015
"""Long models forecast with poles and zeros that nearly cancel, and control worse for it."""
PRICE_OF_CHATTER = 3.0
DISTURBED = 0.2
"""A simple model's error, as a share of the error of expecting no change."""
PLAINLY_UNSTABLE = 1.002
STAGES = 12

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


def delay_of(sketches: Sequence[Sketch], period_s: float) -> int:
    return int(min(sketch.delay_s for sketch in sketches) / period_s)


def weigh_steps(windows: Windows, sketches: Sequence[Sketch], ambient: bool) -> Windows:
    """Where unlogged causes swamp the far forecasts, as in a building, those count for less."""
    training = windows.aimed_at(*range(FOLDS))
    pilot = _best_delay(_base_layout(windows, sketches, ambient), 3, sketches, training)
    if not DISTURBED < pilot.error_c(training) / training.error_c(training.readings_c[-1]) < np.inf:
        return windows
    errors_c = training.errors_by_step_c(pilot.roll_out(training).forecast_c)
    return replace(windows, nearness=windows.nearness / np.maximum.accumulate(errors_c + 1e-9))


def search(
    windows: Windows,
    sketches: Sequence[Sketch],
    ambient: bool,
    structure: Structure,
    advance: Callable[[], object],
) -> tuple[Network, Network]:
    """The best model of this structure, and the best linear one."""
    judge = _Judge(windows, max(sketches, key=lambda sketch: sketch.lag_s), advance)
    base = _base_layout(windows, sketches, ambient)
    short = [_best_delay(base, lags, sketches, judge.training) for lags in (2, 3, 4)]
    advance()
    layouts = [network.layout for network in short]
    if structure == "narx":
        layouts.append(_resized(base, LONGEST_LAGS, max(layouts[0].delay - 1, 0)))
    linear = [judge(_best_start(layout, sketches, judge.training)) for layout in layouts]
    best_linear = _best(linear)
    if structure == "paper":
        start = train(
            linear_start(_resized(base, 2, 0, False), sketches, windows), judge.training, 30
        )
        return _best([judge(with_hidden_layer(start, "paper", 10), 300)]), best_linear
    starts = [*short, with_curve(best_linear)]
    curved = [judge(replace(network, structure=structure)) for network in starts]
    if structure == "hammerstein":
        return _best(curved), best_linear
    filtered = [candidate for candidate in curved if candidate.network.layout.lags < LONGEST_LAGS]
    stem = min(filtered, key=lambda candidate: candidate.score).network
    growths = [(stem, 3), (stem, 6)]
    if stem is not curved[1].network:  # what a network will explain still clouds the choice of lags
        growths.append((curved[1].network, 6))
    grown = [
        judge(with_hidden_layer(n, structure, units * windows.zones), 70) for n, units in growths
    ]
    return _best(grown + (linear + curved if structure == "narx" else [])), best_linear


class _Judge:
    def __init__(self, windows: Windows, sketch: Sketch, advance: Callable[[], object]) -> None:
        folds = range(FOLDS)
        self.training = windows.aimed_at(*folds)
        self._splits = [(windows.aimed_at(*{*folds} - {f}), windows.aimed_at(f)) for f in folds]
        self._sketch, self._advance = sketch, advance

    def __call__(self, start: Network, iterations: int = 40) -> Candidate:
        network = train(start, self.training, iterations)
        errors_c = [train(network, seen, 10).error_c(unseen) for seen, unseen in self._splits]
        weights = np.count_nonzero(network.spreads.flat()) / network.layout.zones
        price = PRICE_OF_A_WEIGHT * weights + PRICE_OF_A_LAG * network.layout.lags
        flaw = find_flaw(network, self.training)
        if not flaw and network.weights.hidden.size:
            price += PRICE_OF_CHATTER * chatters(network, self.training, self._sketch)
        self._advance()
        return Candidate(network, float(np.linalg.norm(errors_c)) * (1 + price), flaw)


def find_flaw(network: Network, windows: Windows) -> str | None:
    """Why no thermal rig could behave like this model, if none could."""
    with np.errstate(all="ignore"):
        if not np.isfinite(network.error_c(windows)):
            return UNSTABLE
    system = StateSpace(network.layout, np.array(network.dynamics(windows).jacobian))
    steps = system.step_response(network.layout.delay + len(windows.targets_c))
    own = steps.diagonal(axis1=1, axis2=2)
    slowest = np.abs(system.poles()).max()
    if slowest > PLAINLY_UNSTABLE:
        return UNSTABLE
    if (own[-1] <= 0).any() or (own.min(axis=0) < -0.2 * own.max(axis=0)).any():
        return WRONG_SIGN
    if slowest >= 1:
        return UNSTABLE
    return None if (np.linalg.solve(system.leak, system.push).diagonal() > 0).all() else WRONG_SIGN


def _base_layout(windows: Windows, sketches: Sequence[Sketch], ambient: bool) -> Layout:
    delay = delay_of(sketches, windows.period_s)
    return Layout(zones=windows.zones, lags=2, drive_lags=2, delay=delay, ambient=ambient)


def _resized(layout: Layout, lags: int, delay: int, ambient: bool = True) -> Layout:
    ambient = ambient and layout.ambient
    return Layout(zones=layout.zones, lags=lags, drive_lags=lags, delay=delay, ambient=ambient)


def _best_start(layout: Layout, sketches: Sequence[Sketch], windows: Windows) -> Network:
    starts = _sketched(layout, sketches, windows)
    return _soundest([*starts, one_step_start(starts[0], windows)], windows)


def _best_delay(base: Layout, lags: int, sketches: Sequence[Sketch], windows: Windows) -> Network:
    """With the curve free, since a bent actuator would otherwise blur the choice."""
    delays = range(
        max(base.delay - DELAY_SEARCH, 0), base.delay + (DELAY_SEARCH if lags < 4 else 1)
    )
    layouts = [_resized(base, lags, delay) for delay in delays]
    starts = [start for layout in layouts for start in _sketched(layout, sketches, windows)]
    return _soundest([with_curve(start) for start in starts], windows)


def _sketched(layout: Layout, sketches: Sequence[Sketch], windows: Windows) -> list[Network]:
    kinds = {2: [False], 3: [False, True]}.get(layout.lags, [True])
    return [linear_start(layout, sketches, windows, walls) for walls in kinds]


def _soundest(starts: Sequence[Network], windows: Windows) -> Network:
    def rank(network: Network) -> tuple[bool, float]:
        """In a near tie, the shorter dead time has the more freedom."""
        error_c = network.error_c(windows) * (1 + 0.005 * network.layout.delay)
        return find_flaw(network, windows) is not None, error_c

    return min((train(start, windows, 15) for start in starts), key=rank)


def _best(candidates: Sequence[Candidate]) -> Network:
    """A sound model may stand in for a flawed one only if it forecasts nearly as well."""
    ranked = sorted(candidates, key=lambda candidate: candidate.score)
    for candidate in ranked:
        if candidate.flaw is None and candidate.score <= 2 * ranked[0].score:
            return candidate.network
    raise InputError(ranked[0].flaw)
