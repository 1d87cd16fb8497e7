"""The product's targets for one case, each met or not."""

import itertools
from collections.abc import Callable

import numpy as np

from edge.control.law import Law
from firmware_sim.bench import Bench, Case
from firmware_sim.compare.score import Score, tail

MISMATCH = 0.3
_FIELDS = {
    "gain": ("supply_factor",),
    "lag": ("element_j_per_k", "radiator_lag_s", "sensor_lag_s"),
    "delay": ("delay_s",),
}


def verdicts(
    case: Case, ours: Score, relay: Score, best: Score, limit_s: float, law: Callable[[], Law]
) -> dict[str, bool]:
    pid_loss_s = min(relay.settling_s, best.settling_s) - limit_s
    calm_c = 2 * max(swing_c(case, law(), (), 1), case.step_c, 0.025)
    changes = itertools.product(_FIELDS.values(), (1 - MISMATCH, 1 + MISMATCH))
    return {
        "overshoot": ours.overshoot_c <= max(relay.overshoot_c / 2, case.step_c),
        "offset": ours.offset_c <= max(case.step_c, 0.05),
        "settling": ours.settling_s - limit_s <= max(pid_loss_s / 2, 0.05 * limit_s),
        "load": ours.load_error_c <= max(1.25 * relay.load_error_c, case.step_c / 2),
        "travel": ours.travel <= 2 * relay.travel,
        "no limit cycle": all(swing_c(case, law(), *change) <= calm_c for change in changes),
    }


def swing_c(case: Case, law: Law, fields: tuple[str, ...], factor: float) -> float:
    """The lasting peak-to-peak swing, with these fields of the plant scaled."""
    bench = Bench(case)
    for name in filter(vars(bench.plant).__contains__, fields):
        setattr(bench.plant, name, factor * getattr(bench.plant, name))
    true_c = tail(bench.run(law, case.setpoints_c[:1], 2 * case.hold_s).true_c[:, 0])
    samples = np.arange(len(true_c))
    return float(np.ptp(true_c - np.polyval(np.polyfit(samples, true_c, 2), samples)))
