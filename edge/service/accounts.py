"""Count each zone's energy, cost, starts and time out of bounds."""

from collections.abc import Sequence

from edge.config.rig import Rig
from edge.control.law import POWER, Reference
from edge.durations import HOUR_S
from edge.hardware.outputs import actuators_of, sources_of, stated_power_w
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
        starts = [
            bool(now) and now * was <= 0 for now, was in zip(applied, self._applied, strict=True)
        ]
        shared_w = self._share_sources(applied, starts)
        for index, (meter, outputs) in enumerate(self._zones):
            totals, drive, band = self.totals[index], applied[index], band_of(references[index])
            power_w = view.others.get(meter)
            if power_w is None and (index in shared_w or any(output.watts for output in outputs)):
                power_w = (stated_power_w(outputs, drive) or 0.0) + shared_w.get(index, 0.0)
            self.powers_w[index] = power_w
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

    def _share_sources(self, applied: Sequence[float], starts: list[bool]) -> dict[int, float]:
        """By zone, its part of each source's power, which goes by the drives.

        In `starts`, a source's start takes the place of its zones', and goes to the first of them.
        """
        shared_w: dict[int, float] = {}
        for source, zones in self._sources:
            drawing = {n: abs(applied[n]) for n in zones if source.sign * applied[n] > 0}
            ran = any(source.sign * self._applied[zone] > 0 for zone in zones)
            for place, zone in enumerate(drawing):
                starts[zone] = not (ran or place)
            if power_w := source.power_w(1.0):
                for zone in zones:
                    share = drawing[zone] / sum(drawing.values()) if zone in drawing else 0.0
                    shared_w[zone] = shared_w.get(zone, 0.0) + share * power_w
        return shared_w
