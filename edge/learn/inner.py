"""Fit each inner sensor's linear model, `Inner`. See docs/theory.md."""

from collections.abc import Sequence

import numpy as np
from scipy import optimize

from edge.arrays import Floats
from edge.learn.innovations import through_poles
from edge.learn.record import Record
from edge.learn.samples import MAX_SAMPLES
from edge.model.manifest import Curve, Inner
from edge.model.model import efforts_of


def fit_inners(records: Sequence[Record], curves: Sequence[Curve]) -> tuple[Inner, ...]:
    """The records are at the model's period."""
    return tuple(_fit_inner(records, curves, zone) for zone in sorted(records[0].inners_c))


def _fit_inner(records: Sequence[Record], curves: Sequence[Curve], zone: int) -> Inner:
    """Separable least squares on the simulation's error: search two real poles, solve for the rest.

    The gains from the zones and the ambient may not be negative.
    """
    share = min(MAX_SAMPLES / sum(map(len, records)), 1)
    records = [part for r in records if len(part := r[-int(share * len(r)) - 1 :]) > 4]
    tables = [_table(record, curves, zone) for record in records]
    zones = len(curves)
    lowest = np.r_[np.full(2 * zones, -np.inf), np.zeros(zones + 1), -np.inf]

    def solved(logs: Floats) -> optimize.OptimizeResult:
        parts = np.vstack([_simulated(table, _denominator(logs)) for table in tables])
        return optimize.lsq_linear(parts[:, :-1], parts[:, -1], (lowest, np.inf), method="bvls")

    starts = [np.log([slow, slow / 5]) for slow in (1, 4, 16, 64)]
    start = min(starts, key=lambda logs: solved(logs).cost)
    logs = optimize.least_squares(lambda x: solved(x).fun, start, bounds=(-3, 8), max_nfev=30).x
    best, (_, a0, a1) = solved(logs), (-_denominator(logs)).tolist()
    now, before, by_zone, (ambient, bias) = (
        part.tolist() for part in np.split(best.x, zones * np.arange(1, 4))
    )
    return Inner(
        zone=zone,
        own=(a0, a1),
        efforts=(now, before),
        zones=by_zone,
        ambient=ambient,
        bias=bias,
        error_c=float(np.sqrt(np.mean(best.fun**2))),
    )


def _table(record: Record, curves: Sequence[Curve], zone: int) -> Floats:
    """A row for each k: u(k), u(k-1), y(k), the ambient, 1, and then the reading at k + 1."""
    efforts = efforts_of(curves, record.drives)
    ambients_c = np.zeros(len(record)) if record.ambients_c is None else record.ambients_c
    present = record.temperatures_c, ambients_c, np.ones(len(record))
    columns = efforts[1:-1], efforts[:-2], *(column[1:-1] for column in present)
    return np.column_stack([*columns, record.inners_c[zone][2:]])


def _denominator(logs: Floats) -> Floats:
    """From the logs of two time constants, in periods."""
    return np.poly(np.exp(-np.exp(-logs)))


def _simulated(table: Floats, denominator: Floats) -> Floats:
    """The regressors through the poles, and the readings, less what the initial state explains."""
    with_impulses = np.c_[np.eye(len(table), 2), table[:, :-1]]
    responses = through_poles(denominator, with_impulses)
    free, forced = responses[:, :2], np.c_[responses[:, 2:], table[:, -1]]
    return forced - free @ np.linalg.lstsq(free, forced)[0]
