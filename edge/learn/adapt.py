"""Adapt a bundle to recent data, and keep the result only if it forecasts unseen samples better."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from msgspec import structs

from edge.errors import InputError
from edge.learn import trust
from edge.learn.design import Designer
from edge.learn.fit import HORIZON, NETWORK_FILE, WINDOWS
from edge.learn.network import Network
from edge.learn.record import Record
from edge.learn.search import find_flaw
from edge.learn.stability import assess
from edge.learn.tflite import write_graph
from edge.learn.train import train
from edge.learn.windows import FOLDS, HELD_OUT, cut_windows
from edge.model.bundle import Bundle
from edge.model.predictor import FILE_NAME

DRIFT = 0.3
"""The share by which the linear path is expected to move. The curve and network do not."""
BETTER = 0.8


def adapt(bundle: Bundle, records: Sequence[Record]) -> Bundle:
    """Raises InputError if the present model should stay."""
    manifest, dynamics = bundle.manifest, bundle.manifest.model
    if dynamics is None or NETWORK_FILE not in bundle.files:
        raise InputError("This bundle has no model to adapt.")
    trust.check_records(records)
    factor = max(round(manifest.period_s / records[0].period_s), 1)
    if abs(factor * records[0].period_s / manifest.period_s - 1) > 0.02:
        raise InputError("The history's interval does not divide the model's period.")
    trust.check_length(records, factor)
    if records[0].ambients_c is None:
        records = [replace(r, ambients_c=np.full(len(r), dynamics.ambient_c)) for r in records]
    layout, knots = dynamics.layout, np.array(dynamics.curves[0].drives)
    windows = cut_windows(
        records, factor, HORIZON + layout.delay, layout.past_drives, knots, WINDOWS
    )
    windows = replace(windows, period_s=manifest.period_s)
    training, held_out = windows.aimed_at(*range(FOLDS)), windows.aimed_at(HELD_OUT, evenly=True)

    present = Network.from_bytes(bundle.files[NETWORK_FILE], dynamics)
    spreads = present.spreads._replace(
        linear=DRIFT
        * (np.abs(present.weights.linear) + 0.1 * np.abs(present.weights.linear).max() + 1e-3),
        bias=np.full(layout.zones, DRIFT),
    )
    network = train(replace(present, spreads=spreads), training, 30)
    if flaw := find_flaw(network, training):
        raise InputError(flaw)
    if not all(
        network.error_c(part) < BETTER * present.error_c(part) for part in (training, held_out)
    ):
        raise InputError("The present model forecasts about as well.")

    noise_c = max(zone.response.noise_c for zone in manifest.zones if zone.response)
    tuned = Designer(windows, manifest.zones, noise_c).tuned(network)
    changes = {
        "model": tuned,
        "validation": None,
        "stability": assess(network, tuned, training),
        "adapted_from": manifest.adapted_from or bundle.identity,
    }
    files = {FILE_NAME: write_graph(network), NETWORK_FILE: network.to_bytes()}
    return Bundle(structs.replace(manifest, **changes), {**bundle.files, **files})
