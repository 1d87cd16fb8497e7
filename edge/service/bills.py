"""The day's and the month's cost, beside what a plain thermostat would have cost."""

from collections.abc import Sequence
from datetime import date, datetime

import numpy as np

from edge.config.rig import Rig
from edge.control.economic.baseline import GAINS, Baseline
from edge.control.law import Reference
from edge.durations import HOUR_S
from edge.messages import BillReport
from edge.model.bundle import Bundle
from edge.model.manifest import Manifest
from edge.safety.view import View
from edge.service.accounts import Accounts
from edge.service.local_time import LocalTime
from edge.service.setpoints import band_of
from edge.storage.state import Bill, State

LEAST_DOUBT = 0.07
"""Of the thermostat's bill, for what a wrong gain does not cover, such as a wrong lag."""
_FORMATS = {"day": "%Y-%m-%d", "month": "%Y-%m"}


class Bills:
    """It keeps them in `state`. Time with no model, or off the schedule, counts alike for both."""

    def __init__(self, rig: Rig, state: State, accounts: Accounts, clock: LocalTime) -> None:
        self._state, self._accounts, self._currency = state, accounts, rig.tariff.currency
        self._clock = clock
        self._zones = rig.law_zones()
        self._manifest: Manifest | None = None
        self._baseline: Baseline | None = None
        self._today: date | None = None

    def add(
        self,
        view: View,
        elapsed_s: float,
        applied: Sequence[float],
        references: Sequence[Reference | None],
        bundle: Bundle | None,
    ) -> None:
        """After the accounts have counted the tick. There are none until a schedule is followed."""
        powers_w = [power_w for power_w in self._accounts.powers_w if power_w is not None]
        scheduled = any(reference and reference.comfort for reference in references)
        if not (powers_w and self._clock.is_set and (scheduled or self._state.bills)):
            return
        self._turn_to(datetime.fromtimestamp(self._clock.unix_s, self._clock.zone).date())
        self._follow(bundle.manifest if bundle else None, scheduled)
        used_w = sum(max(power_w, 0.0) for power_w in powers_w)
        others_w, outside_c = [used_w] * len(GAINS), 0.0
        if baseline := self._baseline:
            runs = baseline.advance(
                view.time_s, elapsed_s, view.temperatures_c, applied, references
            )
            unmodelled_w = used_w - self._modelled_w(applied, view.ambient_c)
            others_w = [unmodelled_w + self._modelled_w(run, view.ambient_c) for run in runs]
            zones = zip(
                map(band_of, references), view.temperatures_c + baseline.offsets_c, strict=True
            )
            outside_c = sum(max(0.0, band.outside_c(float(c))) for band, c in zones if band)
        hours, price = elapsed_s / HOUR_S, self._accounts.price
        for bill in self._state.bills.values():
            bill.compared |= baseline is not None
            bill.priced |= price is not None
            bill.discomfort_k_h += outside_c * hours
            for place, power_w in enumerate([used_w, *others_w]):
                bill.energies_kwh[place] += power_w * hours / 1000
                bill.costs[place] += (price or 0.0) * power_w * hours / 1000

    def report(self, span: str) -> BillReport | None:
        if not (bill := self._state.bills.get(span)):
            return None
        used, usual, *others = bill.costs if bill.priced else bill.energies_kwh
        doubt = max(abs(other - usual) for other in others) + LEAST_DOUBT * abs(usual)
        return BillReport(
            unit=self._currency if bill.priced else "kWh",
            used=round(used, 4),
            thermostat=round(usual, 4) if bill.compared else None,
            doubt=round(doubt, 4) if bill.compared else None,
            thermostat_discomfort_k_h=round(bill.discomfort_k_h, 2),
        ).worded()

    def _turn_to(self, today: date) -> None:
        if today != self._today:
            self._today, bills = today, self._state.bills
            for span, form in _FORMATS.items():
                if span not in bills or bills[span].label != today.strftime(form):
                    zeros = [0.0] * (1 + len(GAINS))
                    bills[span] = Bill(today.strftime(form), zeros, zeros[:])

    def _follow(self, manifest: Manifest | None, scheduled: bool) -> None:
        """A baseline begins with the first bounds, and anew with each model."""
        if manifest is not self._manifest:
            self._manifest, self._baseline = manifest, None
        if scheduled and manifest and manifest.model and not self._baseline:
            self._baseline = Baseline(self._zones, manifest.model, manifest.period_s)

    def _modelled_w(self, drives: Sequence[float], ambient_c: float | None) -> float:
        """As a meter taught it, or else as the rig file states it."""
        if power := self._manifest and self._manifest.power:
            return float(
                power.watts(np.array(drives), power.ambient_c if ambient_c is None else ambient_c)
            )
        return sum(filter(None, self._accounts.stated_powers_w(drives)))
