"""Model selection: linear models first, then a curve or a network if it earns its place.

See "Training" in docs/theory.md.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from edge.learn import feedback
from edge.learn.candidates import (
    SHORT_DATA,
    SLOW_MODE_RATIO,
    WALL_RATIO,
    Candidate,
    Trainer,
    acceptable,
    promoted,
)
from edge.learn.flaws import BIASED, NO_EFFECT, WRONG_SIGN, Inspector
from edge.learn.network import Network
from edge.learn.second_order import SecondOrder
from edge.learn.skill import check_known, response_error
from edge.learn.structures import (
    MAX_DENSE_ZONES,
    one_step_start,
    with_curve,
    with_hidden_layer,
    with_tied_ambient,
)
from edge.learn.train import train
from edge.learn.windows import Windows
from edge.model.manifest import Layout, Structure

LONGEST_LAGS = 10
DELAY_SEARCH = 2
"""Periods either side of the second-order fit's dead time."""
SCREENING_WINDOWS = 150
"""Candidates are compared on this many windows. Only the winner is trained on them all."""
HIDDEN_UNITS = 6
"""For each zone, up to two. Half as many are tried too."""
SHORT_DATA_GAIN = 1.25
"""The factor by which an extrapolated curve must cut the error on short data."""
DISTURBED_ERROR = 0.1
"""Data counts as disturbed if the low-order models' error is over this share of persistence's."""
STAGES = 3
"""The number of progress reports."""


class Selected(NamedTuple):
    networks: list[Network]
    """The acceptable models of the structure that was asked for, best first."""
    linear: Network
    inspector: Inspector
    """What they must still pass after further training."""
    response_error: float


def delay_of(second_orders: Sequence[SecondOrder], period_s: float) -> int:
    return int(min(second_order.delay_s for second_order in second_orders) / period_s)


def select_model(
    windows: Windows,
    short: Callable[[], Windows],
    second_orders: Sequence[SecondOrder],
    structure: Structure,
    advance: Callable[[], object],
) -> Selected:
    """`short` gives windows of short forecasts, which only disturbed data needs."""
    count = SCREENING_WINDOWS if windows.zones <= MAX_DENSE_ZONES else SCREENING_WINDOWS // 2
    few = windows.training().sparse(count)
    reversed_ = any(second_order.gain_c < 0 for second_order in second_orders)
    inspector = Inspector(few, negative_gain=WRONG_SIGN if reversed_ else NO_EFFECT)
    trainer = Trainer(few, second_orders, inspector)
    pilots = [_best_delay(trainer, lags) for lags in (2, 3, 4)]
    advance()
    error_c = min(pilot.error_c(few) for pilot in pilots)
    if error_c > DISTURBED_ERROR * few.error_c(few.readings_c[-1]):
        return _select_disturbed(trainer, pilots, short().training(), structure, advance)
    linear = [trainer.candidate(start) for start in _linear(trainer, pilots, structure)]
    best_linear = acceptable(linear)[0].network
    error = min(response_error(c.network, few, len(few.targets_c)) for c in acceptable(linear))
    advance()
    starts = [*pilots, with_curve(best_linear)]
    if structure == "narx":
        curved = [trainer.candidate(start) for start in starts]
        kept = _with_earned_curves(linear, curved, few)
        if few.samples >= SHORT_DATA and few.zones <= MAX_DENSE_ZONES:
            small, *large = _networks(trainer, [*linear, *curved], structure)
            kept = promoted(promoted(kept, [small]), large)
    else:
        kept = _structured(trainer, starts, structure)
    advance()
    return Selected([c.network for c in acceptable(kept)], best_linear, trainer.inspector, error)


def _select_disturbed(
    trainer: Trainer,
    pilots: Sequence[Network],
    short: Windows,
    structure: Structure,
    advance: Callable[[], object],
) -> Selected:
    """Each model's response to the drive must agree with that of an anchor, which is unbiased.

    The drive and the temperature also betray disturbances that were not measured. A network would
    learn that, so none is tried unless the structure has one.
    """
    unbiased, horizon = replace(trainer, windows=short), len(trainer.windows.targets_c)
    straight, anchor = feedback.anchors(unbiased, pilots[1].layout.delay)
    inspector = trainer.inspector.anchored_to(anchor)
    trainer = replace(trainer, inspector=inspector)
    starts = list(_linear(trainer, pilots, structure))
    for pilot in pilots[1:]:
        wall = trainer.start(pilot.layout, WALL_RATIO)
        starts += [with_tied_ambient(wall) if pilot.layout.ambient else wall]
    linear = [each for each in map(trainer.candidate, starts) if each.flaw != BIASED]
    if all(each.flaw for each in linear):
        feedback.check_identifiable(straight, short, inspector)
    held = trainer.candidate(straight.with_fixed("linear"))
    linear.append(held._replace(flaw=None))
    best_linear = acceptable(linear)[0].network
    trained_on = (
        (straight, short) if best_linear is held.network else (best_linear, trainer.windows)
    )
    check_known(error := response_error(*trained_on, horizon))
    advance()
    if structure == "narx":
        curved = (
            []
            if anchor is straight
            else [with_curve(best_linear), anchor.with_fixed("linear", "log_slopes")]
        )
        kept = promoted(linear, map(trainer.candidate, curved))
    else:
        kept = _structured(trainer, [*pilots, with_curve(best_linear)], structure)
    advance()
    return Selected([each.network for each in acceptable(kept)], best_linear, inspector, error)


def _with_earned_curves(
    linear: list[Candidate], curved: list[Candidate], windows: Windows
) -> list[Candidate]:
    """Most actuators bend, so a curve that the drive has run through needs only the better score.

    One that would be extrapolated must clearly beat the linear models, and on short data by far.
    """
    parts = np.abs(windows.segment_drives)
    inside = (parts > 0) & (parts < 0.999 * np.diff(windows.knots)[:, None])
    if inside.any(axis=(0, 3)).all():
        return linear + [each for each in curved if not each.flaw]
    if windows.samples < SHORT_DATA:
        most = acceptable(linear)[0].score / SHORT_DATA_GAIN
        curved = [each for each in curved if each.score < most]
    return promoted(linear, curved)


def _best_delay(trainer: Trainer, lags: int) -> Network:
    """The curve is free, so that actuator nonlinearity does not bias the dead time.

    No dead time is tried too, since feedback can make a second-order fit find a false one.
    """
    found = delay_of(trainer.second_orders, trainer.windows.period_s)
    near = range(max(found - DELAY_SEARCH, 0), found + (DELAY_SEARCH if lags < 4 else 1))
    layouts = [trainer.layout(lags, delay) for delay in sorted({0, *near})]
    return trainer.best_of(with_curve(s) for each in layouts for s in _starts(trainer, each))


def _starts(trainer: Trainer, layout: Layout) -> list[Network]:
    slow_modes = {2: [0], 3: [0, SLOW_MODE_RATIO]}.get(layout.lags, [SLOW_MODE_RATIO])
    return [trainer.start(layout, slow_mode) for slow_mode in slow_modes]


def _linear(trainer: Trainer, pilots: Sequence[Network], structure: Structure) -> Iterator[Network]:
    layouts = [pilot.layout for pilot in pilots]
    if structure == "narx" and trainer.windows.zones <= MAX_DENSE_ZONES:
        layouts.append(trainer.layout(LONGEST_LAGS, max(layouts[0].delay - 1, 0)))
    for layout in layouts:
        starts = _starts(trainer, layout)
        yield trainer.best_of([*starts, one_step_start(starts[0], trainer.windows)])


def _structured(
    trainer: Trainer, starts: Sequence[Network], structure: Structure
) -> list[Candidate]:
    """Candidates of a structure that the user named, which need not earn its place."""
    if structure == "paper":
        layout = Layout(zones=trainer.windows.zones, lags=2, drive_lags=2, delay=0, ambient=False)
        start = train(trainer.start(layout), trainer.windows, 30)
        return [trainer.candidate(with_hidden_layer(start, "paper", 10), 300)]
    curved = [trainer.candidate(replace(start, structure=structure)) for start in starts]
    return curved if structure == "hammerstein" else list(_networks(trainer, curved, structure))


def _networks(
    trainer: Trainer, simpler: Sequence[Candidate], structure: Structure
) -> Iterator[Candidate]:
    """Hidden layers on the best simpler model, which has a curve only if that helped it."""
    ranked = [each.network for each in sorted(simpler, key=lambda candidate: candidate.score)]
    best = next(each for each in ranked if each.layout.lags < LONGEST_LAGS)
    units = HIDDEN_UNITS * min(trainer.windows.zones, MAX_DENSE_ZONES)
    extensions = [(best, units // 2), (best, units)]
    if best.layout.lags != 3:  # unmodelled nonlinearity can bias the choice of lags
        extensions.append((next(each for each in ranked if each.layout.lags == 3), units))
    for network, count in extensions:
        yield trainer.candidate(with_hidden_layer(network, structure, count), 50)
