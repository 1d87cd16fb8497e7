"""From a trained model to the laws' tuning and the response that the guards use."""

import math
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from msgspec import structs

from edge.learn.network import Network
from edge.learn.record import Record
from edge.learn.second_order import SecondOrder, fit_second_order
from edge.learn.tuning import TuningZone, tune_mpc, tune_pid
from edge.learn.windows import Windows
from edge.model.manifest import MAX_ZONES, Dynamics, Response, ZoneEntry
from edge.model.state_space import StateSpace

STEP_RESPONSE_PERIODS = 60
ERROR_AS_NOISE = 0.25
"""Tuning assumes sensor noise of at least this share of the model's forecast error."""
LEAST_RESPONSE_ERROR = 0.15
"""Disturbances also bias a model, by about this much, which its variance does not show."""
SLOPE_QUANTILE = 0.8
"""The PID is tuned for this quantile of the actuator curve's slopes."""


def reading_noise_c(records: Sequence[Record], network: Network, windows: Windows) -> float:
    """The sensor's noise: the larger of step/√12 and half the RMS change of the innovations."""
    steps_c = np.diff(np.unique(np.concatenate([record.temperatures_c for record in records])))
    rounding_c = np.quantile(steps_c, 0.1) / math.sqrt(12)
    innovations_c = network.roll_out(windows).innovations_c[-5:]
    return float(max(rounding_c, np.diff(innovations_c, axis=0).std() / 2, 1e-4))


class Designer:
    def __init__(
        self,
        windows: Windows,
        zones: Sequence[ZoneEntry],
        noise_c: float,
        response_error: float | None = None,
    ) -> None:
        """A model is trusted by its forecast error, or on disturbed data by its `response_error`.

        There the forecast error is the disturbances', which call for firm feedback, not gentle.
        """
        self._windows = windows.whole(uniform=True)
        self._period_s = windows.period_s
        self._zones, self._noise_c, self._response_error = zones, noise_c, response_error

    def tuned_dynamics(self, network: Network) -> Dynamics:
        windows = self._windows
        dynamics = network.dynamics(windows)
        system, tuning_zones = self._linearised(dynamics)
        if self._response_error is None:
            error_c = network.error_c(windows)
            relative_error = error_c / windows.error_c(windows.readings_c[-1])
            noise_c = max(self._noise_c, ERROR_AS_NOISE * error_c)
        else:
            relative_error, noise_c = max(self._response_error, LEAST_RESPONSE_ERROR), self._noise_c
        slowest = max(tuning_zones, key=lambda tuning_zone: tuning_zone.second_order.lag_s)
        tuning = tune_mpc(system, slowest._replace(noise_c=noise_c), relative_error)
        return structs.replace(dynamics, tuning=tuning)

    def zone_entries(self, dynamics: Dynamics) -> tuple[ZoneEntry, ...]:
        """The zones with their trained range, response and PID gains."""
        system, tuning_zones = self._linearised(dynamics)
        undriven = dynamics.bias + system.signal_gain @ dynamics.usual_signals
        rests_c = np.linalg.solve(system.loss, undriven)
        seen_c = np.concatenate([self._windows.readings_c, self._windows.targets_c])
        entries = []
        for index, (tuning_zone, curve) in enumerate(
            zip(tuning_zones, dynamics.curves, strict=True)
        ):
            zone, own = self._zones[index], tuning_zone.second_order
            steep_slope = float(
                np.quantile(np.diff(curve.efforts) / np.diff(curve.drives), SLOPE_QUANTILE)
            )
            coldest_c, hottest_c = float(seen_c[..., index].min()), float(seen_c[..., index].max())
            heats_only = zone.min_drive == 0
            response = Response(
                lag_s=own.lag_s + self._period_s / 2,
                delay_s=own.delay_s,
                time_constant_s=own.slow_s,
                gain_c=abs(own.gain_c),
                rest_c=float(min(rests_c[index], coldest_c) if heats_only else rests_c[index]),
                noise_c=self._noise_c,
                curve=curve,
            )
            pid = tune_pid(system, index, tuning_zone, steep_slope)
            learned = {"trained_c": (coldest_c, hottest_c), "response": response, "pid": pid}
            entries.append(structs.replace(zone, **learned))
        return tuple(entries)

    def _linearised(self, dynamics: Dynamics) -> tuple[StateSpace, list[TuningZone]]:
        """The linearisation, and a second-order fit to the start of each zone's step response."""
        system = StateSpace(dynamics.layout, np.array(dynamics.jacobian))
        steps = system.step_response(system.layout.delay + STEP_RESPONSE_PERIODS)
        tuning_zones = [
            TuningZone(
                _reduced(tuple(own), self._period_s),
                self._period_s,
                self._noise_c,
                zone.probe_lag_s,
            )
            for zone, own in zip(self._zones, steps.diagonal(axis1=1, axis2=2).T, strict=True)
        ]
        return system, tuning_zones


@lru_cache(MAX_ZONES)  # the laws' tuning and the guards' response ask for the same fits
def _reduced(step_response: tuple[float, ...], period_s: float) -> SecondOrder:
    rest = np.zeros(STEP_RESPONSE_PERIODS // 2)
    rises_c, drives = np.append(rest, step_response), np.append(rest, np.ones(len(step_response)))
    record = Record(period_s, rises_c[:, None], drives[:, None])
    return SecondOrder(*map(float, fit_second_order([record], 0)))
