"""The adaptive law for every zone."""

from collections.abc import Mapping, Sequence

from edge.control.adaptive.bank import ModelBank
from edge.control.adaptive.dither import Dither
from edge.control.adaptive.law import Adaptive
from edge.control.adaptive.prior import Belief
from edge.control.law import Decision, Reading, Reference, Zone
from edge.control.zoned import Independent
from edge.model.manifest import Manifest

UNSTATED_PERIOD_S = 1.0


class AdaptiveZones(Independent):
    def __init__(
        self,
        zones: Sequence[Zone],
        manifest: Manifest | None,
        beliefs: Mapping[str, Belief] | None = None,
    ) -> None:
        model_period_s = manifest.period_s if manifest else UNSTATED_PERIOD_S
        period_s = min(zone.sample_s or model_period_s for zone in zones)
        self.laws = [
            Adaptive(
                zone,
                period_s,
                manifest.zones[index].response if manifest else None,
                beliefs.get(zone.name) if beliefs else None,
            )
            for index, zone in enumerate(zones)
        ]
        super().__init__(self.laws)
        self.dither: Dither | None = None

    @property
    def banks(self) -> dict[str, ModelBank]:
        return {law.zone.name: law.bank for law in self.laws}

    def update(
        self,
        time_s: float,
        readings: Sequence[Reading],
        applied: Sequence[float],
        references: Sequence[Reference],
    ) -> Decision:
        if self.dither:
            references = [self.dither.moved(time_s, *each) for each in enumerate(references)]
        return super().update(time_s, readings, applied, references)
