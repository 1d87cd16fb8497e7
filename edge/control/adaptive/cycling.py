"""Time a relay or a compressor: hysteresis on the forecast peak and trough."""

from typing import NamedTuple

import numpy as np

from edge.arrays import Floats
from edge.control.adaptive.bank import Models
from edge.control.adaptive.forecast import Forecast
from edge.control.law import Switch
from edge.control.switching import SHORTEST_CYCLE

THERMOSTAT_SIGMAS = 3.5
"""The hysteresis of a tight thermostat, either side: about one step of a quiet sensor."""
STARTS = 1.3
"""The switch cycles this many times as fast as that thermostat would."""
FREQUENCIES = np.geomspace(0.1, 30, 32)[:, None]
"""Where to look for the thermostat's cycle, in radians per total lag and time to cross its band."""
TRIANGLE = 1.1
"""A ripple's peak over its first harmonic: 1 for a sine, and π²/8 for a triangle."""
CHANGEOVER_RIPPLES = 3.0
"""An output takes over from its opposite only at this many half ripples of error, of either's."""


class Cycler(NamedTuple):
    """Errors are signed so that the switch raises them. Each test is on the models' mean."""

    switch: Switch
    direction: int
    """Its row among the models' weights."""

    def half_ripple_c(self, models: Models, forecast: Forecast, noise_c: float) -> float:
        # A rate that is still unknown must not widen the band, or the switch would never start.
        sure, hysteresis_c = models.surest_rates[self.direction], THERMOSTAT_SIGMAS * noise_c
        forced_c = self._forced_ripple_c(sure, models.loss, self._duty(models, forecast))
        half_c = max(forced_c, hysteresis_c / STARTS)
        if sure.all():
            return max(half_c, _sparing_ripple_c(models, sure, forecast.lead_s, hysteresis_c))
        return half_c

    def peak_c(self, forecast: Forecast) -> float:
        """The greatest error to come, if it is off from now on."""
        return float(np.where(forecast.step_s > 0, self._errors_c(forecast), -np.inf).max(0).mean())

    def stays_on(self, models: Models, forecast: Forecast, step_s: float, high_c: float) -> bool:
        """It switches at the step that is nearest to the peak's reaching `high_c`."""
        half_step_c = models.surest_rates[self.direction].mean() * step_s / 2
        return self.peak_c(forecast) + (1 - self._duty(models, forecast)) * half_step_c < high_c

    def starts(self, models: Models, forecast: Forecast, step_s: float, low_c: float) -> bool:
        """The same for the trough, which is the least error to come if it is on from now on."""
        rate = self.switch.sign * models.weights[self.direction]
        errors_c = self._errors_c(forecast) + rate * forecast.step_s
        trough_c = np.where(forecast.step_s > 0, errors_c, np.inf).min(axis=0).mean()
        half_step_c = models.surest_rates[self.direction].mean() * step_s / 2
        return bool(trough_c - self._duty(models, forecast) * half_step_c < low_c)

    def stays_short(self, models: Models, forecast: Forecast, was_on: bool, step_s: float) -> bool:
        """Whether a step more, or a start for its minimum time, would leave the aim unpassed."""
        run_s = step_s if was_on else self.switch.min_on_s
        rise_c = models.surest_rates[self.direction] * run_s / (1 + models.loss * run_s / 2)
        return bool(self.peak_c(forecast) + rise_c.mean() < 0)

    def _aim_c(self, forecast: Forecast) -> Floats:
        return forecast.low_c if self.switch.sign > 0 else forecast.high_c

    def _errors_c(self, forecast: Forecast) -> Floats:
        return self.switch.sign * (forecast.free_c - self._aim_c(forecast))

    def _duty(self, models: Models, forecast: Forecast) -> float:
        holding = models.loss * (self._aim_c(forecast)[-1] - models.temperature_c) - models.slope
        return min(max(float((holding / models.weights[self.direction]).mean()), 0.0), 1.0)

    def _forced_ripple_c(self, rate: Floats, loss: Floats, duty: float) -> float:
        """The half ripple of the shortest cycle that the switch's times allow."""
        _, window_s, min_on_s, min_off_s = self.switch
        cycle_s = SHORTEST_CYCLE * window_s
        swing_s = max((1 - duty) * min_on_s, duty * min_off_s, duty * (1 - duty) * cycle_s)
        return float((rate * swing_s / (2 + loss * swing_s)).mean())


def _sparing_ripple_c(models: Models, rate: Floats, lead_s: Floats, hysteresis_c: float) -> float:
    """The half ripple at `STARTS` times a thermostat's frequency, by the describing function.

    A relay between 0 and 1 cycles at the ω for which the phase lag of G is π - asin(hysteresis/A),
    where the amplitude is A = (2/π)·|G(jω)|.
    """
    delay_s, long_s, short_s = models.lags
    omegas = FREQUENCIES / (models.lags.total_s + hysteresis_c / rate).mean()
    poles = (1j * omegas + models.loss) * (1 + 1j * omegas * long_s) * (1 + 1j * omegas * short_s)
    amplitudes_c = 2 / np.pi * rate / np.abs(poles)
    lags = np.angle(poles) % (2 * np.pi) + omegas * delay_s
    lags += np.arcsin((hysteresis_c / amplitudes_c).clip(max=1))
    logs = np.log(omegas[:, 0])
    thermostat = np.interp(np.pi, lags.mean(axis=1), logs)
    ripples_c = (amplitudes_c * np.hypot(1, omegas * lead_s)).mean(axis=1)
    return TRIANGLE * float(np.exp(np.interp(thermostat + np.log(STARTS), logs, np.log(ripples_c))))
