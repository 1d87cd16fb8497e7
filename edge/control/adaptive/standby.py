"""The adaptive law for every zone, and whether it would serve better than the commissioned MPC."""

import math
from collections.abc import Sequence

from edge.control.adaptive.bank import ModelBank
from edge.control.adaptive.dither import Dither
from edge.control.adaptive.law import Adaptive
from edge.control.adaptive.prior import commissioned_rates
from edge.control.law import Decision, Reading, Reference, Zone
from edge.control.zoned import Independent
from edge.model.manifest import Manifest, Response

LONGEST_PERIOD = 0.4
"""Of the lag. A period adds about its own length to the loop's dead time, by averaging and hold."""
CHANGED, RESTORED = 1.7, 1.4
"""The rig has changed once its rate is surely off by the first factor: the 1.3 that the MPC is
tuned for, times the 1.3 by which the estimate strays on the shipped hotplate.

It is back once its rate is surely within the second.
"""
UNSTATED_PERIOD_S = 1.0


class AdaptiveZones(Independent):
    def __init__(self, zones: Sequence[Zone], manifest: Manifest | None) -> None:
        responses = (
            [entry.response for entry in manifest.zones] if manifest else [None] * len(zones)
        )
        model_period_s = manifest.period_s if manifest else UNSTATED_PERIOD_S
        period_s = min(zone.sample_s or model_period_s for zone in zones)
        laws = [Adaptive(zone, period_s, r) for zone, r in zip(zones, responses, strict=True)]
        super().__init__(laws)
        self._commissioned = [(law, r) for law, r in zip(laws, responses, strict=True) if r]
        lag_s = min((response.lag_s for response in responses if response), default=math.inf)
        self._mpc_is_slow = model_period_s > max(LONGEST_PERIOD * lag_s, 2 * period_s)
        self._changed = self._economic = False
        self._adaptives = laws
        self.dither: Dither | None = None

    @property
    def banks(self) -> list[ModelBank]:
        return [law.bank for law in self._adaptives]

    def stand_by(self, idle: bool) -> None:
        for law in self._adaptives:
            law.idle = idle

    @property
    def preferred(self) -> bool:
        """Whether the MPC's period is too long for feedback, or its model is not this rig's.

        Only the MPC can plan for least cost, so within comfort bounds it keeps the rig.
        """
        return (self._mpc_is_slow or self._changed) and not self._economic

    def update(
        self,
        time_s: float,
        readings: Sequence[Reading],
        applied: Sequence[float],
        references: Sequence[Reference],
    ) -> Decision:
        self._economic = any(reference.comfort for reference in references)
        if self.dither:
            references = [self.dither.moved(time_s, *each) for each in enumerate(references)]
        decision = super().update(time_s, readings, applied, references)
        misfits = [misfit(law.bank, response) for law, response in self._commissioned]
        if any(least > CHANGED for least, _ in misfits):
            self._changed = True
        elif all(most < RESTORED for _, most in misfits):
            self._changed = False
        return decision


def misfit(bank: ModelBank, response: Response) -> tuple[float, float]:
    """The least and the greatest factor by which the best-known b may be off the bundle's.

    The data fix b/L better than b, so b is scaled to a lag halfway to the commissioned one.
    """
    rates, stds, lag_s = bank.best_rates()
    factors = rates / commissioned_rates(response, bank.full_drives)
    factors *= 2 * response.lag_s / (response.lag_s + lag_s)
    spread, factor = min(zip((2 * stds / rates).tolist(), factors.tolist(), strict=True))
    factor = max(factor, 1 / factor)
    return (factor / (1 + spread) if spread < 1 else 1.0), factor * (1 + spread)
