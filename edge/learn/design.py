"""From a trained model to the laws' tuning and each zone's response."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from msgspec import structs

from edge.learn.samples import Samples
from edge.learn.second_order import RESPONSE_PERIODS, reduced
from edge.learn.tuning import MISMATCH, TuningZone, tune_mpc, tune_pid
from edge.model.manifest import Choices, Dynamics, Response, ZoneEntry
from edge.model.state_space import StateSpace

SLOPE_QUANTILE = 0.8
"""The PID is tuned for this quantile of the actuator curve's slopes."""


class Trust(NamedTuple):
    """What is known of a model's error."""

    error_c: float
    """Of the best model's forecasts, where the temperature changes by `change_c`."""
    change_c: float
    response_error: float = 0.0
    excess_c: float = 0.0
    """What this model's error has on top of the best one's, in quadrature."""

    @property
    def relative_error(self) -> float:
        """What even the best model misses is disturbance, which calls for firm feedback."""
        shared = max(min(self.error_c / self.change_c, MISMATCH / 2), self.response_error)
        return min(math.hypot(shared, self.excess_c / self.change_c), 1.0)


class Designer(NamedTuple):
    samples: Samples
    zones: Sequence[ZoneEntry]
    noise_c: float
    choices: Choices

    def tuned(self, dynamics: Dynamics, trust: Trust) -> Dynamics:
        """An eighth of the model's own error counts as noise, if that is more than the sensor's."""
        system, tuning_zones = self._linearised(dynamics)
        slowest = max(tuning_zones, key=lambda tuning_zone: tuning_zone.second_order.lag_s)
        noise_c = max(self.noise_c, trust.relative_error * trust.change_c / 8)
        slowest = slowest._replace(noise_c=noise_c)
        tuning = tune_mpc(system, slowest, trust.relative_error, self.choices)
        return structs.replace(dynamics, tuning=tuning)

    def zone_entries(self, dynamics: Dynamics) -> tuple[ZoneEntry, ...]:
        """The zones with their trained range, response and PID gains."""
        system, tuning_zones = self._linearised(dynamics)
        undriven = dynamics.bias + system.signal_gain @ dynamics.usual_signals
        rests_c, entries = np.linalg.solve(system.loss, undriven), []
        efforts = self.samples.efforts(dynamics.curves).mean(axis=0)
        for index, (zone, curve) in enumerate(zip(self.zones, dynamics.curves, strict=True)):
            own, seen_c = tuning_zones[index].second_order, self.samples.temperatures_c[:, index]
            trained_c = float(seen_c.min()), float(seen_c.max())
            if zone.min_drive == 0:  # it rests below all that was seen
                rest_c = min(rests_c[index], trained_c[0])
            elif zone.max_drive == 0:
                rest_c = max(rests_c[index], trained_c[1])
            else:  # by the data's heat balance, as a Peltier's slow mass holds its own waste heat
                rest_c = seen_c.mean() - own.gain_c * efforts[index]
            response = Response(
                lag_s=max(own.lag_s, self.samples.period_s / 2),
                delay_s=own.delay_s,
                time_constant_s=own.slow_s,
                gain_c=abs(own.gain_c),
                rest_c=float(rest_c),
                noise_c=self.noise_c,
                curve=curve,
            )
            steep_slope = float(np.quantile(curve.slopes, SLOPE_QUANTILE))
            pid = tune_pid(system, index, tuning_zones[index], steep_slope)
            entries.append(structs.replace(zone, trained_c=trained_c, response=response, pid=pid))
        return tuple(entries)

    def _linearised(self, dynamics: Dynamics) -> tuple[StateSpace, list[TuningZone]]:
        system = StateSpace(dynamics.layout, np.array(dynamics.jacobian))
        period_s = self.samples.period_s
        steps = system.step_response(system.layout.delay + RESPONSE_PERIODS)
        return system, [
            TuningZone(reduced(own, period_s), period_s, self.noise_c, zone.probe_lag_s)
            for zone, own in zip(self.zones, steps.diagonal(axis1=1, axis2=2).T, strict=True)
        ]
