"""Adapt a bundle to recent data, and keep the result only if it forecasts unseen samples better.

A supply sags, a load is added, insulation wears. So each zone gets three new figures: the strength
of its drive, its loss and its standing load. They act on the predictor's inputs, whatever it holds.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from msgspec import structs
from scipy import optimize

from edge.arrays import Floats
from edge.errors import InputError
from edge.learn.assembly import Assembled
from edge.learn.design import Designer, Trust
from edge.learn.network import NETWORK_FILE, Network
from edge.learn.period import choose_horizon
from edge.learn.record import Record
from edge.learn.refusals import check_length, check_records
from edge.learn.samples import Samples, samples_of
from edge.learn.scoring import FOLDS, Trial
from edge.learn.stability import stability_report
from edge.learn.tflite import files_of
from edge.model.bundle import Bundle
from edge.model.manifest import AMBIENT, FORMAT, Dynamics, Origin
from edge.model.state_space import StateSpace

MAX_ERROR_RATIO = 0.8
"""The adapted model's error over the present one's, on both training and held-out samples."""


def adapt(bundle: Bundle, records: Sequence[Record]) -> Bundle:
    """Raises InputError if the present model should stay."""
    manifest, dynamics = bundle.manifest, bundle.manifest.model
    responses = [zone.response for zone in manifest.zones if zone.response]
    if dynamics is None or NETWORK_FILE not in bundle.files:
        raise InputError("This bundle has no model to adapt.")
    samples = samples_for(records, dynamics, manifest.period_s, manifest.origin)
    present = Assembled(dynamics, Network.from_bytes(bundle.files[NETWORK_FILE], dynamics))
    adapted = _changed(present, _fit_changes(present, samples))

    slow_s = min(response.time_constant_s for response in responses)
    trial = Trial(samples, choose_horizon(records, samples, slow_s, dynamics.layout.delay))
    before, after = trial.forecast([present]), trial.forecast([adapted])
    for part in trial.folds < FOLDS - 1, trial.folds == FOLDS - 1:
        if not after.error_over(part) < MAX_ERROR_RATIO * before.error_over(part):
            raise InputError("The present model forecasts about as well.")

    noise_c = max(response.noise_c for response in responses)
    designer = Designer(samples, manifest.zones, noise_c, manifest.choices)
    tuned = designer.tuned(adapted.dynamics, Trust(after.error_c, trial.unchanged.error_c))
    changes = {
        "format": FORMAT,
        "model": tuned,
        "validation": None,
        "stability": stability_report(adapted.network, tuned, samples),
        "adapted_from": manifest.adapted_from or bundle.identity,
    }
    files = {**bundle.files, **files_of(adapted.network, dynamics.layout, manifest.choices.int8)}
    return Bundle(structs.replace(manifest, **changes), files)


def samples_for(
    records: Sequence[Record], dynamics: Dynamics, period_s: float, origin: Origin
) -> Samples:
    """With the model's signals. One that was not recorded keeps its usual value, as in the laws."""
    check_records(records, origin)
    factor = max(round(period_s / records[0].period_s), 1)
    if abs(factor * records[0].period_s / period_s - 1) > 0.02:
        raise InputError("The history's interval does not divide the model's period.")
    check_length(records, factor, origin)

    def with_signals(record: Record) -> Record:
        usual = zip(dynamics.layout.signal_names, dynamics.usual_signals, strict=True)
        signals = {name: record.signals.get(name, np.full(len(record), c)) for name, c in usual}
        return replace(record, ambients_c=signals.pop(AMBIENT, None), inputs=signals)

    samples = samples_of(
        list(map(with_signals, records)), factor, np.array(dynamics.curves[0].drives)
    )
    return replace(samples, period_s=period_s)


def _fit_changes(present: Assembled, samples: Samples) -> Floats:
    """On all but the last fold. Only short forecasts are free of the bias that feedback brings."""
    trial = Trial(samples, present.dynamics.layout.delay + 6)
    scored = np.isfinite(trial.targets_c) & (trial.folds < FOLDS - 1)[:, None]

    def misses_c(changes: Floats) -> Floats:
        return (trial.forecast([_changed(present, changes)]).values_c - trial.targets_c)[scored]

    start = np.zeros(3 * samples.zones)
    return optimize.least_squares(misses_c, start, bounds=(-1.5, 1.5), max_nfev=8, diff_step=1e-4).x


def _changed(model: Assembled, changes: Floats) -> Assembled:
    """With the logs of each zone's strength and loss, and its load in efforts, changed by these."""
    (dynamics, network), layout = model, model.dynamics.layout
    log_strengths, log_losses, loads = changes.reshape(3, layout.zones)
    jacobian = np.array(dynamics.jacobian)
    system = StateSpace(layout, jacobian)
    # More loss is less effort, by the effort that it takes to hold each further degree.
    holding = 1 / np.linalg.solve(system.loss, system.input_gain).diagonal()
    same_age = np.eye(layout.lags)[np.arange(layout.drive_lags).clip(max=layout.lags - 1)]
    inputs = np.eye(layout.width)
    inputs[layout.efforts, layout.efforts] *= np.tile(np.exp(log_strengths), layout.drive_lags)
    inputs[layout.efforts, layout.temperatures] = -np.kron(
        same_age, np.diag(holding * np.expm1(log_losses))
    )
    load_c = system.input_gain @ loads
    bias = dynamics.bias + load_c + (jacobian - jacobian @ inputs) @ network.centre
    return Assembled(
        structs.replace(dynamics, jacobian=(jacobian @ inputs).tolist(), bias=bias.tolist()),
        replace(network.through(inputs), bias=network.bias + load_c),
    )
