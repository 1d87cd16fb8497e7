"""What each plausible model expects: with no drive, and from a step or a pulse of drive."""

import numpy as np

from edge.arrays import Floats
from edge.control.adaptive.bank import Models
from edge.control.adaptive.history import InputHistory
from edge.control.adaptive.lags import run_lag
from edge.control.cycling import Prospect, Swing
from edge.control.law import Reference, Switch, Zone

STEPS = 40
"""Of the forecast, so that each is about a tenth of the lag."""
TRACKING_LAGS, TRACKING_DELAYS = 0.35, 0.3
"""The tracking horizon is these shares of the small lags and of the dead time, and the least."""
COASTING_LAGS = 3.0
"""The forecast goes on for this many small lags more, which leaves 5 % of the heat in them."""
PULSE = 0.3
"""As a share of the tracking horizon."""
PROBE_SHARE = 0.6
"""An unstated probe's lag, as a share of the longer small lag."""


class Forecast:
    """Rows run over time, and columns over the models. Temperatures are w = y + ℓ·y'."""

    def __init__(
        self,
        models: Models,
        history: InputHistory,
        time_s: float,
        least_horizon_s: float,
        zone: Zone,
        reference: Reference,
    ) -> None:
        probe_lag_s = zone.probe_lag_s
        delay_s, long_s, short_s = models.lags
        lead_s = PROBE_SHARE * long_s if probe_lag_s is None else np.minimum(probe_lag_s, long_s)
        self.lead_s = lead_s
        self.horizon_s = least_horizon_s + TRACKING_DELAYS * delay_s
        self.horizon_s += TRACKING_LAGS * (long_s + short_s - lead_s)
        step_s = (delay_s + self.horizon_s + COASTING_LAGS * (long_s + short_s)) / STEPS
        edges_s = step_s * np.arange(STEPS + 1)[:, None]
        # A guessed lead may be the heater's lag, and must not leave the zone behind a ramp.
        setpoints_c = reference.setpoints_at(time_s, edges_s[1:], lead_s * (probe_lag_s is None))
        self.low_c = (setpoints_c - reference.band_c).clip(*zone.target_range_c)
        self.high_c = (setpoints_c + reference.band_c).clip(*zone.target_range_c)
        acting_s = edges_s[1:] - delay_s
        self.tracked = ((self.horizon_s - acting_s) / step_s + 1).clip(0, 1)
        """The weight of each row in the tracking error."""
        self.reachable = acting_s >= self.horizon_s / 2
        """The rows that a change of drive now can do much about."""

        inputs, starts = np.zeros((STEPS, 3, len(step_s))), np.zeros((2, 3, len(step_s)))
        on_the_way = history.means(time_s + edges_s - delay_s)
        inputs[:, 0] = (on_the_way * models.weights[:, None]).sum(axis=0)
        inputs[:, 1] = (acting_s / step_s).clip(0, 1)
        inputs[:, 2] = inputs[:, 1] - ((acting_s - PULSE * self.horizon_s) / step_s).clip(0, 1)
        starts[:, 0] = (models.lag_states * models.weights).sum(axis=1)
        lagged = run_lag(starts[0], inputs, step_s / long_s)[1]
        slopes, mean_slopes = run_lag(starts[1], lagged, step_s / short_s)
        slopes[:, 0] += models.slope
        mean_slopes[:, 0] += models.slope
        rises_c = run_lag(0 * starts[0], mean_slopes / models.loss, step_s * models.loss)[0]
        rises_c += lead_s * (slopes - models.loss * rises_c)
        self.free_c: Floats = models.temperature_c + rises_c[:, 0]
        """With no drive from now on."""
        self.step_s: Floats = rises_c[:, 1]
        """The rise for each °C/s of heating that starts now."""
        self.pulse_s: Floats = rises_c[:, 2]
        """The same, if the heating lasts for `PULSE` horizons."""

    def prospect(self, models: Models, row: int, switch: Switch) -> Prospect:
        """For the switch whose weights are in this row, as the models' mean."""
        sign, weights, acting = switch.sign, models.weights[row], self.step_s > 0
        aims_c = self.low_c if sign > 0 else self.high_c
        off_c = sign * (self.free_c - aims_c)
        on_c = off_c + sign * weights * self.step_s
        holding = models.loss * (aims_c[-1] - models.temperature_c) - models.slope
        return Prospect(
            Swing(switch, models.surest_rates[row], models.loss, models.lags, self.lead_s),
            min(max(float((holding / weights).mean()), 0.0), 1.0),
            float(np.where(acting, off_c, -np.inf).max(axis=0).mean()),
            float(np.where(acting, on_c, np.inf).min(axis=0).mean()),
        )
