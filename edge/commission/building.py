"""Fit a building to its ordinary use."""

from collections.abc import Sequence

from msgspec import structs

from edge.errors import InputError
from edge.learn.adapt import samples_for
from edge.learn.assembly import Assembled
from edge.learn.fit import Fitted, fit
from edge.learn.network import NETWORK_FILE, Network
from edge.learn.record import Record
from edge.learn.scoring import Trial
from edge.model.bundle import Bundle
from edge.model.manifest import AUTOMATIC, Choices, Origin, ZoneEntry


def first_fit(
    records: Sequence[Record],
    zones: Sequence[ZoneEntry],
    origin: Origin,
    choices: Choices = AUTOMATIC,
) -> Fitted:
    """It need not beat the adaptive law over minutes: only a bundle can plan a day.

    Raises InputError unless it forecasts better than expecting no change.
    """
    fitted = fit(records, zones, origin, choices=choices)
    if fitted.held_out.error_c >= fitted.held_out.trial.unchanged.error_c:
        raise InputError("Its forecasts are no better than expecting no change.")
    return fitted


def refit(bundle: Bundle, records: Sequence[Record]) -> Bundle:
    """As an adapted bundle. Raises InputError unless its held-out forecasts are the better."""
    manifest, dynamics = bundle.manifest, bundle.manifest.model
    if dynamics is None or NETWORK_FILE not in bundle.files:
        raise InputError("This bundle has no model to adapt.")
    fitted = first_fit(records, manifest.zones, manifest.origin, manifest.choices)
    trial = fitted.held_out.trial
    samples = samples_for(records, dynamics, manifest.period_s, manifest.origin)
    horizon = round(trial.horizon * trial.samples.period_s / samples.period_s)
    present = Assembled(dynamics, Network.from_bytes(bundle.files[NETWORK_FILE], dynamics))
    if Trial(samples, horizon).forecast([present]).error_c <= fitted.held_out.error_c:
        raise InputError("The present model forecasts as well.")
    base = manifest.adapted_from or bundle.identity
    newer = structs.replace(fitted.bundle.manifest, adapted_from=base)
    return Bundle(newer, {**bundle.files, **fitted.bundle.files})
