"""The economic MPC's predictions: about a day, in blocks that lengthen with the distance."""

import math

import numpy as np

from edge.arrays import Floats
from edge.control.inner import WithInners
from edge.durations import DAY_S

MIN_PERIODS, MAX_PERIODS = 24, 4000
"""The horizon is a day, within these. So a rig with a period of 1 s plans for about an hour."""
PARTS = 24
"""The longest block is this part of the horizon: for a building, an hour."""
GROWTH = 0.2
"""Up to that, a block is this share of its distance, and at least a period."""


class Day:
    """Efforts and residuals are held over each block.

    Each matrix's last axis runs over z = [state, efforts, residuals]. The zone varies fastest.
    """

    def __init__(self, system: WithInners, period_s: float, lead: float) -> None:
        """`lead` is the probe's lag in periods, which is undone as in the tracking MPC."""
        self.period_s = period_s
        layout, zones = system.layout, system.layout.zones
        periods = min(max(round(DAY_S / period_s), MIN_PERIODS), MAX_PERIODS)
        longest, edges = round(periods / PARTS), [0]
        while edges[-1] < periods:
            edges.append(edges[-1] + min(max(round(GROWTH * edges[-1]), 1), longest))
        self.starts, self.lengths = np.array(edges[:-1]), np.diff(edges)
        self.weights = self.lengths * PARTS / periods
        """Each block's length in parts of the horizon, which is the cost's unit of time."""
        self.middles = self.starts + (self.lengths - 1) / 2
        self.checks = np.array(edges[1:]) + layout.delay
        """The steps at which the bounds apply: a dead time after each block's end."""
        count = len(self.starts) * zones
        self.efforts = slice(system.size, system.size + count)
        identity = np.eye(self.efforts.stop + count)
        efforts = identity[self.efforts].reshape(-1, zones, len(identity))
        residuals = identity[self.efforts.stop :].reshape(efforts.shape)

        state, checked, inners, regressors = identity[: system.size], [], [], []
        blocks = np.searchsorted(self.starts, np.arange(self.checks[-1]), side="right") - 1
        middles, checks = set(self.middles.astype(int).tolist()), set(self.checks.tolist())
        for step, block in enumerate(blocks):
            if step in middles:
                regressors.append(system.to_regressor @ np.vstack([state, efforts[block]]))
            state = system.a @ state + system.b @ efforts[block] + system.e @ residuals[block]
            if step + 1 in checks:
                checked.append(state[:zones] + lead * (state[:zones] - state[zones : 2 * zones]))
                inners.append(system.c_inner @ state)
        self.regressors: Floats = np.array(regressors)
        """The predictor's input in the middle of each block, less the signals."""
        self.temperatures: Floats = np.array(checked)
        """By check and zone."""
        self.bounded: Floats = np.concatenate([checked, inners], axis=1)
        """The same, with the inner sensors after the zones."""
        by_effort = self.bounded[..., self.efforts]
        owners = [*range(zones), *(inner.zone for inner in system.inners)]
        self.by_own_effort: Floats = by_effort * np.tile(np.eye(zones)[owners], len(self.starts))
        self.by_neighbours: Floats = by_effort - self.by_own_effort
        """These two split the columns of `bounded` for the efforts."""
        self._zones = zones

    def response_c(self, zone: int, periods: float = math.inf) -> Floats:
        """At each check, to a unit of the zone's own effort for the first so many periods."""
        return self.by_own_effort[:, zone, zone :: self._zones] @ self.share_within(periods)

    def share_within(self, periods: float) -> Floats:
        """The share of each block that lies in the first so many periods."""
        return ((periods - self.starts) / self.lengths).clip(0, 1)
