"""Count each zone's energy, cost, starts and time out of bounds."""

from collections.abc import Sequence

from edge.config.rig import Rig
from edge.control.law import POWER, Reference
from edge.durations import HOUR_S
from edge.hardware.outputs import Switched, actuators_of, sources_of, stated_power_w
from edge.safety.view import View
from edge.service.setpoints import band_of
from edge.storage.state import State, Totals


class Accounts:
    """It keeps the totals in `state`."""

    def __init__(self, rig: Rig, state: State, unix_s: float) -> None:
        self.totals = [state.accounts.setdefault(zone, Totals()) for zone in rig.zone_names]
        state.accounts_since_unix_s = state.accounts_since_unix_s or unix_s
        self.powers_w: list[float | None] = [None] * len(rig.zones)
        """The meter's last report or, with none, what `watts` gives for the drive."""
        self.price: float | None = None
        self.unsaved = False
        self._zones = [(POWER + zone, actuators_of(rig.outputs, zone)) for zone in rig.zone_names]
        self._applied: Sequence[float] = [0.0] * len(rig.zones)
        self._sources = [
            (source, [*map(rig.zone_names.index, source.serves)])
            for source in sources_of(rig.outputs)
        ]

    def add(
        self,
        view: View,
        elapsed_s: float,
        applied: Sequence[float],
        references: Sequence[Reference | None],
        price: float | None,
    ) -> None:
        """`references` has None for a zone that is not being controlled."""
        hours = elapsed_s / HOUR_S
        starts, stated_w = self._starts(applied), self.stated_powers_w(applied)
        for index, (meter, _) in enumerate(self._zones):
            totals, drive, band = self.totals[index], applied[index], band_of(references[index])
            self.powers_w[index] = power_w = view.others.get(meter, stated_w[index])
            if power_w is not None:
                energy_kwh = max(power_w, 0.0) * hours / 1000
                totals.energy_kwh = (totals.energy_kwh or 0.0) + energy_kwh
                if price is not None:
                    totals.cost = (totals.cost or 0.0) + price * energy_kwh
            totals.starts += starts[index]
            if band and (outside_c := band.outside_c(view.temperatures_c[index])) > 0:
                totals.discomfort_k_h += outside_c * hours
            self.unsaved |= bool(power_w or drive or band)
        self._applied, self.price = applied, price

    def stated_powers_w(self, drives: Sequence[float]) -> list[float | None]:
        """Each zone's own, and its part of each source's, which goes by the drives."""
        powers_w = [
            (stated_power_w(outputs, drive) or 0.0) if any(each.watts for each in outputs) else None
            for (_, outputs), drive in zip(self._zones, drives, strict=True)
        ]
        for source, zones in self._sources:
            if power_w := source.power_w(1.0):
                calls = _calls(source, zones, drives)
                for zone in zones:
                    share = calls[zone] / sum(calls.values()) if zone in calls else 0.0
                    powers_w[zone] = (powers_w[zone] or 0.0) + share * power_w
        return powers_w

    def _starts(self, applied: Sequence[float]) -> list[bool]:
        """A source's start takes the place of its zones', and goes to the first of them."""
        pairs = zip(applied, self._applied, strict=True)
        starts = [bool(now) and now * was <= 0 for now, was in pairs]
        for source, zones in self._sources:
            for place, zone in enumerate(_calls(source, zones, applied)):
                starts[zone] = not (place or _calls(source, zones, self._applied))
        return starts


def _calls(source: Switched, zones: Sequence[int], drives: Sequence[float]) -> dict[int, float]:
    """The zones that keep a source running, and the size of each one's drive."""
    return {zone: abs(drives[zone]) for zone in zones if source.sign * drives[zone] > 0}
