"""The drive of an output that can be modulated: one move, within a bound on overshoot."""

import numpy as np

from edge.arrays import Floats
from edge.control.adaptive.bank import ModelBank, Models
from edge.control.adaptive.forecast import Forecast

CURVE_POINTS = 33
"""For each direction. The inverse of a cubic curve is then within 0.2 % of full drive."""


class Modulation:
    def __init__(self, bank: ModelBank, brakes: list[bool]) -> None:
        """`brakes` says, for each direction, whether it can be used at once to stop the other."""
        ends = [np.linspace(0, full, CURVE_POINTS) for full in bank.full_drives]
        self._drives = np.unique(ends)
        self._inputs = np.array([bank.inputs(drive) for drive in self._drives])
        self._signs, self._brakes = np.sign(bank.full_drives), np.array(brakes)

    def drive(self, models: Models, forecast: Forecast) -> float:
        """The mean of the models' best drives, cut to the least of their bounds."""
        weighted_s = forecast.tracked * forecast.step_s
        errors_c = forecast.free_c.clip(forecast.low_c, forecast.high_c) - forecast.free_c
        best = (weighted_s * errors_c).sum(axis=0) / (weighted_s * forecast.step_s).sum(axis=0)
        sign = 1 if best.sum() > 0 else -1
        bound = self._bound(sign, models, forecast)
        curves = (self._inputs @ models.weights).T
        pairs = zip(np.array([best, bound]).T, curves, strict=True)
        drives = sign * np.array([np.interp(pair, curve, self._drives) for pair, curve in pairs])
        mean_best, mean_bound = drives.mean(axis=0).tolist()
        # One model's bound may stop the drive, but it takes their mean to reverse it.
        most = max(drives[:, 1].min(), min(mean_bound, 0))
        return float(sign * min(mean_best, most)) + 0.0

    def _bound(self, sign: int, models: Models, forecast: Forecast) -> Floats:
        """The strongest pulse, in °C/s, after which full braking still stops at the target."""
        brake = (self._brakes & (self._signs != sign)) @ models.surest_rates
        far_c = forecast.high_c if sign > 0 else forecast.low_c
        room_c = sign * (far_c - forecast.free_c) + brake * (forecast.step_s - forecast.pulse_s)
        pulses = room_c / forecast.pulse_s.clip(1e-12)
        return sign * np.where(forecast.reachable, pulses, np.inf).min(axis=0)
