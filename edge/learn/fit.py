"""From records to a bundle: choose the period, select a model, quantize, validate and tune."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from msgspec import structs
from threadpoolctl import threadpool_limits

from edge.arrays import Floats
from edge.errors import InputError
from edge.learn import checks, selection, skill
from edge.learn.design import Designer, reading_noise_c
from edge.learn.feedback import SHORT_HORIZON, SHORT_WINDOWS
from edge.learn.flaws import Unfit
from edge.learn.inner import fit_inners
from edge.learn.network import Network
from edge.learn.observer import unseen_load, with_robust_observer
from edge.learn.period import choose_horizon, choose_period_s, on_a_divisor_of
from edge.learn.power import fit_power
from edge.learn.record import Record
from edge.learn.second_order import SecondOrder, fit_second_order
from edge.learn.stability import stability_report
from edge.learn.tflite import REFIT_ITERATIONS, quantize, write_graph
from edge.learn.train import train
from edge.learn.windows import HELD_OUT, Windows, cut_windows
from edge.model.bundle import Bundle
from edge.model.manifest import (
    FORMAT,
    MAX_DELAY,
    Dynamics,
    Manifest,
    Origin,
    Structure,
    Validation,
    ZoneEntry,
)
from edge.model.power import Power
from edge.model.predictor import FILE_NAME, Predictor
from edge.model.rollout import WARM_UP

STAGES = selection.STAGES + 2
WINDOWS = 360
FINAL_ITERATIONS = 20
CURVE_SEGMENTS = 10
MIN_REST, STEADY = 3, 0.02
"""Samples, and the share of a record's range within which they must stay to count as steady."""
NETWORK_FILE = "network.npz"


@dataclass(frozen=True)
class Fitted:
    bundle: Bundle
    held_out: Windows
    forecast_c: Floats
    linear_forecast_c: Floats


def fit(
    records: Sequence[Record],
    zones: Sequence[ZoneEntry],
    origin: Origin,
    *,
    structure: Structure = "narx",
    period_s: float | None = None,
    advance: Callable[[], object] = lambda: None,
) -> Fitted:
    """Raises InputError, with the reason, for a fit that cannot be trusted."""
    with threadpool_limits(1):  # the matrices are small, and threads only get in each other's way
        checks.check_records(records)
        power = fit_power(records)
        if period_s is not None:
            records = on_a_divisor_of(period_s, records)
        second_orders = [fit_second_order(records, zone) for zone in range(len(zones))]
        period_s = period_s or choose_period_s(records, second_orders)
        records = [_with_rest_before(record, period_s) for record in records]
        cut = _cutter(records, zones, second_orders, period_s)
        long, short = cut(WINDOWS), partial(cut, SHORT_WINDOWS, SHORT_HORIZON)
        advance()
        selected = selection.select_model(long, short, second_orders, structure, advance)
        finisher = _Finisher(records, long, zones, selected)
        refusals = []
        for network in selected.networks:
            try:
                fitted = finisher.finish(network, origin, power, contested=structure == "narx")
            except Unfit as refusal:
                refusals.append(refusal)
            else:
                advance()
                return fitted
    raise refusals[0]


class _Finisher:
    """Trains a candidate to the end, and quantizes, validates and tunes it."""

    def __init__(
        self,
        records: Sequence[Record],
        windows: Windows,
        zones: Sequence[ZoneEntry],
        selected: selection.Selected,
    ) -> None:
        self._records, self._windows, self._zones = records, windows, zones
        factor = round(windows.period_s / records[0].period_s)
        self._thinned = [record.thinned(factor) for record in records]
        self._training = windows.training()
        self._inspector, self._response_error = selected.inspector, selected.response_error
        self._whole = windows.whole()
        self._held_out = windows.select(HELD_OUT, uniform=True)
        self._linear = self._trained(selected.linear, self._training, FINAL_ITERATIONS)

    def finish(
        self, network: Network, origin: Origin, power: Power | None, *, contested: bool
    ) -> Fitted:
        """A `contested` model gives way to a linear one that does better on held-out data.

        For a curve with no network, it must be clearly better.
        """
        training, held_out, linear = self._training, self._held_out, self._linear
        network = self._trained(network, training, FINAL_ITERATIONS)
        quantized = quantize(network, training)
        margin = 1 if network.weights.hidden.size else skill.SAME_ERROR
        if contested and margin * linear.error_c(held_out) < quantized.error_c(held_out):
            network = quantized = linear
        if flaw := self._inspector.flaw(quantized):
            raise Unfit(flaw)
        disturbed = self._inspector.anchor is not None
        if not disturbed:  # under feedback, persistence is no fair rival
            skill.check_explained(quantized, self._windows.whole(uniform=True))
        forecast_c = quantized.roll_out(held_out, Predictor(write_graph(quantized))).forecast_c
        linear_forecast_c = linear.roll_out(held_out).forecast_c
        validation = Validation(
            samples=held_out.samples,
            horizon=len(forecast_c),
            error_c=held_out.error_c(forecast_c),
            unquantized_c=network.error_c(held_out),
            linear_c=held_out.error_c(linear_forecast_c),
            persistence_c=held_out.error_c(held_out.readings_c[-1]),
        )

        final = self._trained(quantized, self._whole, REFIT_ITERATIONS).centred(self._whole)
        noise_c = reading_noise_c(self._records, final, training)
        designer = Designer(
            self._windows, self._zones, noise_c, self._response_error if disturbed else None
        )
        dynamics = self._with_inners(designer.tuned_dynamics(final))
        is_linear = not (final.weights.hidden.size or final.weights.log_slopes.any())
        # After tuning, which goes by the errors that the log did show.
        load = unseen_load(self._thinned, disturbed=disturbed)
        final = with_robust_observer(final, self._whole, load)
        dynamics = structs.replace(dynamics, observer=final.weights.observer.tolist())
        manifest = Manifest(
            format=FORMAT,
            origin=origin,
            period_s=self._windows.period_s,
            zones=designer.zone_entries(dynamics),
            model=dynamics,
            linear_model=dynamics
            if is_linear
            else self._with_inners(designer.tuned_dynamics(linear)),
            power=power,
            validation=structs.replace(
                validation, cautions=skill.cautions(validation, self._response_error, noise_c)
            ),
            stability=stability_report(final, dynamics, training),
        )
        files = {FILE_NAME: write_graph(final), NETWORK_FILE: final.to_bytes()}
        return Fitted(Bundle(manifest, files), held_out, forecast_c, linear_forecast_c)

    def _trained(self, network: Network, windows: Windows, iterations: int) -> Network:
        """Further training is dropped if it brings a flaw."""
        trained = train(network, windows, iterations)
        return network if self._inspector.flaw(trained) else trained

    def _with_inners(self, dynamics: Dynamics) -> Dynamics:
        return structs.replace(dynamics, inners=fit_inners(self._thinned, dynamics.curves))


def _with_rest_before(record: Record, period_s: float) -> Record:
    """A record that starts undriven and steady is taken to have stood so for a warm-up.

    Otherwise an early step, which may be the only one, would never be forecast.
    """
    resting = int(np.argmax(record.drives.any(axis=1)))
    missing = WARM_UP * round(period_s / record.period_s) - resting
    if resting < MIN_REST or missing <= 0:
        return record
    ranges_c = [np.ptp(part.temperatures_c, axis=0) for part in (record[:resting], record)]
    if (ranges_c[0] > STEADY * ranges_c[1]).any():
        return record
    return record[np.r_[np.arange(missing) % resting, : len(record)]]


def _cutter(
    records: Sequence[Record],
    zones: Sequence[ZoneEntry],
    second_orders: Sequence[SecondOrder],
    period_s: float,
) -> Callable[..., Windows]:
    """`cut_windows`, with only the number of windows and their steps left to give."""
    factor = round(period_s / records[0].period_s)
    checks.check_length(records, factor)
    delay = selection.delay_of(second_orders, period_s) + selection.DELAY_SEARCH
    if delay > MAX_DELAY:
        raise InputError(f"The dead time is over {MAX_DELAY} periods. Give a longer --period.")
    horizon = choose_horizon(records, min(each.slow_s for each in second_orders), period_s, delay)
    low, high = min(zone.min_drive for zone in zones), max(zone.max_drive for zone in zones)
    sides = [np.linspace(0, end, CURVE_SEGMENTS + 1) for end in (low, high)]
    knots = np.unique(sides) + 0.0
    return partial(cut_windows, records, factor, horizon, delay + selection.LONGEST_LAGS, knots)
