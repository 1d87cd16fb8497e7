"""The one rule that times relays and compressors: hysteresis on the forecast peak and trough.

See "Switching" in docs/theory.md.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from edge.arrays import Floats
from edge.control.adaptive.lags import Lags
from edge.control.law import Switch, Zone

SHORTEST_CYCLE = 0.4
"""As a share of the switch's window."""
THERMOSTAT_SIGMAS = 3.5
"""The hysteresis of a tight thermostat, either side: about one step of a quiet sensor."""
STARTS = 1.3
"""The switch cycles this many times as fast as that thermostat would."""
FREQUENCIES = np.geomspace(0.1, 30, 32)[:, None]
"""Where to look for the thermostat's cycle, in radians per total lag and time to cross its band."""
TRIANGLE = 1.1
"""A ripple's peak over its first harmonic: 1 for a sine, and π²/8 for a triangle."""
CHANGEOVER_RIPPLES = 3.0
"""An output takes over from its opposite at this many half ripples of error, of either's."""
NEEDED_LAGS = 10.0
"""Or once the load has needed it for this long, so that it is no tail of the other's last pulse."""
WITHIN_STABLE = 0.8
"""The most half ripple that sparing a switch may cause, as a share of the zone's `stable_c`."""


class Swing(NamedTuple):
    """How a switch moves its zone. Each array runs over equally likely models."""

    switch: Switch
    rate: Floats
    """A low estimate, in °C/s. One that is still unknown must not widen the band."""
    loss: Floats
    lags: Lags
    lead_s: Floats

    def half_ripple_c(self, duty: float, noise_c: float, stable_c: float) -> float:
        hysteresis_c = THERMOSTAT_SIGMAS * noise_c
        sparing_c = self._sparing_ripple_c(hysteresis_c) if self.rate.all() else 0.0
        wanted_c = min(max(sparing_c, hysteresis_c / STARTS), WITHIN_STABLE * stable_c)
        return max(wanted_c, self._forced_ripple_c(duty))

    def rise_c(self, run_s: float) -> float:
        return float((self.rate * run_s / (1 + self.loss * run_s / 2)).mean())

    def _forced_ripple_c(self, duty: float) -> float:
        """The half ripple of the shortest cycle that the switch's times allow."""
        _, window_s, min_on_s, min_off_s = self.switch
        cycle_s = SHORTEST_CYCLE * window_s
        swing_s = max((1 - duty) * min_on_s, duty * min_off_s, duty * (1 - duty) * cycle_s)
        return self.rise_c(swing_s) / 2

    def _sparing_ripple_c(self, hysteresis_c: float) -> float:
        """The half ripple at `STARTS` times a thermostat's frequency, by the describing function.

        A relay between 0 and 1 cycles at the ω for which the phase lag of G is
        π - asin(hysteresis/A), where the amplitude is A = (2/π)·|G(jω)|.
        """
        delay_s, long_s, short_s = self.lags
        omegas = FREQUENCIES / (self.lags.total_s + hysteresis_c / self.rate).mean()
        s = 1j * omegas
        poles = (s + self.loss) * (1 + s * long_s) * (1 + s * short_s)
        amplitudes_c = 2 / np.pi * self.rate / np.abs(poles)
        lags = np.angle(poles) % (2 * np.pi) + omegas * delay_s
        lags += np.arcsin((hysteresis_c / amplitudes_c).clip(max=1))
        logs = np.log(omegas[:, 0])
        ours = np.interp(np.pi, lags.mean(axis=1), logs) + np.log(STARTS)
        ripples_c = (amplitudes_c * np.hypot(1, omegas * self.lead_s)).mean(axis=1)
        return TRIANGLE * float(np.exp(np.interp(ours, logs, np.log(ripples_c))))


class Prospect(NamedTuple):
    """What a law expects of one switch. Errors are signed so that the switch raises them."""

    swing: Swing
    duty: float
    """The share of the time for which it must be on to hold the aim."""
    peak_c: float
    """The greatest error that it can still affect, if it is off from now on."""
    trough_c: float
    """The least, if it is on from now on."""


class Cycling:
    """For one zone."""

    def __init__(self, zone: Zone) -> None:
        self._stable_c = zone.stable_c
        self._sign = self._last_sign = 0.0
        """The present direction, and the last that was not zero."""
        self._needed_s = 0.0
        """For how long the load has needed the opposite of the last, while nothing ran."""

    def direction(
        self, prospects: Sequence[Prospect], step_s: float, noise_c: float, modulated: float
    ) -> float:
        """The sign of the output that may run, or zero. Any other output wants `modulated`."""
        halves_c = [p.swing.half_ripple_c(p.duty, noise_c, self._stable_c) for p in prospects]
        allowed = float(np.sign(modulated))
        needed = any(p.duty > 0 for p in prospects if p.swing.switch.sign == -self._last_sign)
        self._needed_s = self._needed_s + step_s if needed and not self._sign else 0.0
        for prospect, half_c in zip(prospects, halves_c, strict=True):
            sign = prospect.swing.switch.sign
            if self._is_on(prospect, step_s, half_c, max(halves_c)):
                allowed = sign
                break
            rippling = self._last_sign == sign and prospect.peak_c < CHANGEOVER_RIPPLES * half_c
            if allowed == sign or rippling:  # a ripple is not to be fought
                allowed = 0.0
        self._sign, self._last_sign = allowed, allowed or self._last_sign
        return allowed

    def _is_on(self, prospect: Prospect, step_s: float, half_c: float, widest_c: float) -> bool:
        """It switches at the step nearest to the peak's or the trough's reaching its band."""
        swing, duty, peak_c, trough_c = prospect
        sign, half_step_c = swing.switch.sign, swing.rate.mean() * step_s / 2
        if self._sign == sign:
            return bool(peak_c + (1 - duty) * half_step_c < half_c)
        needed = self._needed_s > NEEDED_LAGS * swing.lags.total_s.mean()
        low_c = CHANGEOVER_RIPPLES * widest_c if self._last_sign == -sign and not needed else half_c
        return bool(peak_c < half_c and trough_c - duty * half_step_c < -low_c)
