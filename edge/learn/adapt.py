"""Adapt a bundle to recent data, and keep the result only if it forecasts unseen samples better."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from msgspec import structs

from edge.errors import InputError
from edge.learn import checks
from edge.learn.design import Designer
from edge.learn.feedback import SHORT_HORIZON
from edge.learn.fit import NETWORK_FILE, WINDOWS
from edge.learn.flaws import Inspector
from edge.learn.network import Network
from edge.learn.period import choose_horizon
from edge.learn.record import Record
from edge.learn.stability import stability_report
from edge.learn.tflite import write_graph
from edge.learn.train import train
from edge.learn.windows import HELD_OUT, cut_windows
from edge.model.bundle import Bundle
from edge.model.manifest import Dynamics
from edge.model.predictor import FILE_NAME

LINEAR_PRIOR_STD = 0.3
"""As a share of each linear weight. The curve and the network are not adapted."""
MAX_ERROR_RATIO = 0.8
"""The adapted model's error over the present one's, on both training and held-out samples."""


def adapt(bundle: Bundle, records: Sequence[Record]) -> Bundle:
    """Raises InputError if the present model should stay."""
    manifest, dynamics = bundle.manifest, bundle.manifest.model
    if dynamics is None or NETWORK_FILE not in bundle.files:
        raise InputError("This bundle has no model to adapt.")
    checks.check_records(records)
    factor = max(round(manifest.period_s / records[0].period_s), 1)
    if abs(factor * records[0].period_s / manifest.period_s - 1) > 0.02:
        raise InputError("The history's interval does not divide the model's period.")
    checks.check_length(records, factor)
    records = [_with_usual_signals(record, dynamics) for record in records]
    layout, knots = dynamics.layout, np.array(dynamics.curves[0].drives)
    responses = [zone.response for zone in manifest.zones if zone.response]
    slow_s = min(response.time_constant_s for response in responses)
    horizon = choose_horizon(records, slow_s, manifest.period_s, layout.delay)
    windows = cut_windows(records, factor, horizon, layout.past_drives, knots, WINDOWS)
    windows = replace(windows, period_s=manifest.period_s)
    training, held_out = windows.training(), windows.select(HELD_OUT, uniform=True)

    present = Network.from_bytes(bundle.files[NETWORK_FILE], dynamics)
    prior_std = present.prior_std._replace(
        linear=LINEAR_PRIOR_STD
        * (np.abs(present.weights.linear) + 0.1 * np.abs(present.weights.linear).max() + 1e-3),
        bias=np.full(layout.zones, LINEAR_PRIOR_STD),
    )
    network = train(replace(present, prior_std=prior_std), training, 30)
    if flaw := Inspector(training).flaw(network):
        raise InputError(flaw)
    if not all(
        network.error_c(part) < MAX_ERROR_RATIO * present.error_c(part)
        for part in (training, held_out)
    ):
        raise InputError("The present model forecasts about as well.")

    short = training.first_steps(SHORT_HORIZON)
    if network.error_c(short) > present.error_c(short):
        raise InputError("Only long forecasts improve, as when feedback biases them.")

    noise_c = max(response.noise_c for response in responses)
    tuned = Designer(windows, manifest.zones, noise_c).tuned_dynamics(network)
    changes = {
        "model": structs.replace(tuned, inners=dynamics.inners),
        "validation": None,
        "stability": stability_report(network, tuned, training),
        "adapted_from": manifest.adapted_from or bundle.identity,
    }
    files = {FILE_NAME: write_graph(network), NETWORK_FILE: network.to_bytes()}
    return Bundle(structs.replace(manifest, **changes), {**bundle.files, **files})


def _with_usual_signals(record: Record, dynamics: Dynamics) -> Record:
    """A signal that was not recorded takes its usual value, as it does in the laws."""
    level = np.ones(len(record))
    usual = zip(dynamics.layout.inputs, dynamics.input_means, strict=True)
    return replace(
        record,
        ambients_c=dynamics.ambient_c * level if record.ambients_c is None else record.ambients_c,
        inputs={name: record.inputs.get(name, mean * level) for name, mean in usual},
    )
