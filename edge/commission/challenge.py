"""Fit a bundle to ordinary use, and keep it only if it forecasts better than the adaptive law."""

import copy
import itertools
import math
from collections.abc import Iterator, Sequence

import numpy as np

from edge.arrays import Floats
from edge.control.adaptive.bank import ModelBank
from edge.control.adaptive.prior import commissioned_belief
from edge.control.law import Zone
from edge.errors import InputError
from edge.learn.fit import Fitted, fit
from edge.learn.record import Record
from edge.learn.tuning import MISMATCH
from edge.model.manifest import Manifest, Origin, ZoneEntry
from edge.model.model import Model
from edge.model.rollout import MEMORY

TRAINED_SHARE = 2 / 3
"""Of the travel. The rest, which is the latest, is the test."""
TRAVEL_SAMPLES = 200
"""Travel is measured between so many samples of the history, so that noise adds little."""
FORECASTS = 30


def challenge(records: Sequence[Record], zones: Sequence[ZoneEntry], origin: Origin) -> Fitted:
    """Raises InputError, with the reason, unless the bundle wins."""
    trained = _trained_samples(records)
    firsts = list(itertools.accumulate(map(len, records), initial=0))
    cuts = [
        (record, max(trained - first, 0)) for record, first in zip(records, firsts, strict=False)
    ]
    fitted = fit([record[:cut] for record, cut in cuts if cut], zones, origin)
    manifest, model = fitted.bundle.manifest, Model.from_bundle(fitted.bundle)
    assert manifest.validation
    if manifest.validation.response_error > MISMATCH:
        raise InputError("This use leaves in doubt how soon and how strongly the drive acts.")
    errors_c = list(_forecast_errors(cuts, manifest, model))
    if not errors_c:
        raise InputError("Too little use is left to test the model on.")
    bundle_c, adaptive_c, unchanged_c = np.sqrt(np.mean(np.square(errors_c), axis=(0, 2, 3)))
    if bundle_c > min(adaptive_c, unchanged_c):
        raise InputError(
            f"On the latest use its forecasts were off by {bundle_c:.3g} °C, the adaptive law's by "
            f"{adaptive_c:.3g}, and expecting no change by {unchanged_c:.3g}."
        )
    return fitted


def _trained_samples(records: Sequence[Record]) -> int:
    """Counted through all the records. Time between two of them is no travel."""
    stride = max(sum(map(len, records)) // TRAVEL_SAMPLES, 1)
    travels_c = [np.zeros(0)]
    for record in records:
        coarse_c = record.temperatures_c[::stride]
        steps_c = np.abs(np.diff(coarse_c, axis=0, append=coarse_c[-1:])).sum(axis=1)
        travels_c.append(steps_c.repeat(stride)[: len(record)])
    travel_c = np.concatenate(travels_c).cumsum()
    return int(travel_c.searchsorted(TRAINED_SHARE * travel_c.max(initial=0)))


def _forecast_errors(
    cuts: Sequence[tuple[Record, int]], manifest: Manifest, model: Model
) -> Iterator[list[Floats]]:
    """From starts past each record's cut: the bundle's, the adaptive law's, and no change's."""
    assert manifest.validation
    horizon, period_s = manifest.validation.horizon, manifest.period_s
    factor = round(period_s / cuts[0][0].period_s)
    stride = max(sum(max(len(record) - cut, 0) for record, cut in cuts) // factor // FORECASTS, 1)
    banks, time_s = [_bank(entry, period_s) for entry in manifest.zones], 0.0
    for whole, cut in cuts:
        record = whole.thinned(factor)
        readings_c, drives = record.temperatures_c, record.drives
        starts = range(max(cut // factor, 1), len(record) - horizon, stride)
        for now in range(starts.stop):
            time_s += period_s
            for zone, bank in enumerate(banks):
                if now:
                    bank.predict(time_s, bank.inputs(drives[now - 1, zone]))
                    bank.correct(readings_c[now, zone], 0.0)
                else:
                    bank.restart(time_s, readings_c[now, zone], 0.0)
            if now in starts:
                window = record[max(now - MEMORY, 0) : now + 1 + horizon]
                known_c, true_c = np.split(window.temperatures_c, [-horizon])
                learned_c = model.forecast(known_c, window.drives, window.ambients_c, window.inputs)
                plans = zip(banks, drives[now : now + horizon].T, strict=True)
                adaptive_c = np.transpose([_run_on(*plan, time_s, period_s) for plan in plans])
                yield [c - true_c for c in (learned_c[:horizon], adaptive_c, readings_c[now])]


def _bank(entry: ZoneEntry, period_s: float) -> ModelBank:
    """It starts from the bundle's own rate and lag, so that it is as good a rival as can be."""
    assert entry.response and entry.trained_c
    zone = Zone(
        entry.name,
        entry.min_drive,
        entry.max_drive,
        math.inf,
        *entry.trained_c,
        respond_s=entry.response.lag_s,
    )
    return ModelBank(zone, period_s, commissioned_belief(entry.response, zone.full_drives))


def _run_on(bank: ModelBank, drives: Floats, time_s: float, period_s: float) -> list[float]:
    bank, forecast_c = copy.deepcopy(bank), []
    for step, drive in enumerate(drives, 1):
        bank.predict(time_s + step * period_s, bank.inputs(drive))
        forecast_c.append(bank.temperature_c)
    return forecast_c
