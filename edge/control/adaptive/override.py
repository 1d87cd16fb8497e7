"""Override control: the most drive in one direction that keeps an inner sensor within its bound."""

import math
from collections.abc import Sequence
from dataclasses import replace

from edge.control.adaptive.law import Adaptive
from edge.control.cycling import Prospect
from edge.control.law import INNER, Reading, Reference, Zone

MARGIN_SIGMAS = 6.0
"""It aims so far inside the bound, for the sensor's rounding and the forecast's error."""


class Override(Adaptive):
    """An adaptive law whose setpoint is the bound. It learns from whatever drive was applied."""

    def __init__(self, zone: Zone, sign: float, bound_c: float, period_s: float) -> None:
        """`sign` is 1 for an upper bound, which limits heating. The other output is a load."""
        inner = replace(
            zone,
            name=INNER + zone.name,
            min_drive=zone.min_drive if sign < 0 else 0.0,
            max_drive=zone.max_drive if sign > 0 else 0.0,
            min_c=min(zone.min_c, bound_c - 1),
            max_c=max(zone.max_c, bound_c + 1),
            slew_per_s=math.inf,
            probe_lag_s=0.0,  # it is the reading that is bounded
        )
        super().__init__(inner, period_s)
        self._sign, self._bound = sign, Reference(bound_c)
        self._running = False

    def limit(self, time_s: float, readings: Sequence[Reading], applied: float) -> float:
        """Call it at least once a period. With no reading it allows no drive."""
        self._running = self._sign * applied > 0
        return self.update(time_s, readings, [applied], [self._bound]).drives[0]

    def _decide(self, time_s: float, step_s: float, reference: Reference) -> float:
        margin_c = MARGIN_SIGMAS * self.bank.noise.std_c
        aim = Reference(reference.setpoint_c - self._sign * margin_c)
        return super()._decide(time_s, step_s, aim)

    def _switch(self, prospects: Sequence[Prospect], step_s: float, drive: float) -> float:
        """On if a step more, or a start for its minimum time, would leave the bound unpassed."""
        swing, _, peak_c, _ = prospects[0]
        run_s = step_s if self._running else swing.switch.min_on_s
        return self._sign * (peak_c + swing.rise_c(run_s) < 0)
