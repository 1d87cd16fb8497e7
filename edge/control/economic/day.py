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
    """Efforts are held over each block, and are indexed by block and zone.

    The outputs are the zones' temperatures, and then those of the inner sensors.
    """

    def __init__(self, system: WithInners, period_s: float, lead: float) -> None:
        """`lead` is the probe's lag in periods, which is undone as in the tracking MPC."""
        self.period_s, self._system = period_s, system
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
        self.owners = np.array([*range(zones), *(inner.zone for inner in system.inners)])
        """The zone that each output belongs to."""

        self.steps = np.arange(self.checks[-1])
        """The periods that the checks depend on."""
        self._blocks = np.searchsorted(self.starts, self.steps, side="right") - 1

        now, before = np.eye(2 * zones, system.size).reshape(2, zones, -1)
        rows = np.vstack([now + lead * (now - before), system.c_inner])
        by_state, by_effort, by_residual, checks = [], [0 * rows @ system.b], [], {*self.checks}
        for step in self.steps + 1:
            by_effort.append(by_effort[-1] + rows @ system.b)
            by_residual.append(rows @ system.e)
            rows = rows @ system.a
            if step in checks:
                by_state.append(rows)
        self._by_state, steps_c = np.array(by_state), np.array(by_effort)
        self._by_residual = np.hstack(by_residual[::-1])
        """For each output, the pulse responses to the residuals, with the oldest first."""
        # A block is a step up at its start, and a step down at its end. The last does not end.
        ages = (self.checks[:, None] - np.append(self.starts, self.checks[-1])).clip(0)
        by_block = -np.diff(steps_c[ages], axis=1).swapaxes(1, 2)
        self._by_effort = by_block.reshape(*by_block.shape[:2], -1)
        self.by_own_effort: Floats = by_block[:, np.arange(len(rows)), :, self.owners]
        """By output, check and block."""

        gains_c = np.linalg.solve(system.loss, system.input_gain).diagonal()
        within_c = steps_c[(self.checks[-1] - self.middles).astype(int)].diagonal(0, 1, 2)
        self.left_over: Floats = (1 - within_c / gains_c).clip(0, 1)
        """By block and zone, the share of an effort's degree-hours that come after the horizon."""

        known, wanted = (
            np.append(np.arange(1 - layout.lags, 1), self.checks),
            np.arange(1 - layout.lags, len(self.steps)),
        )
        self._between = np.column_stack(
            [np.interp(wanted, known, row) for row in np.eye(len(known))]
        )

    def undriven_c(self, state: Floats, residuals: Floats) -> Floats:
        """The outputs at each check, with no effort.

        The residuals are by period and zone. They cannot be held over a block as the efforts are,
        since each holds differences of a signal, which nearly cancel and which the slow lags sum.
        """
        flat, ends = residuals.ravel(), self.checks * residuals.shape[1]
        forced_c = [self._by_residual[:, -end:].dot(flat[:end]) for end in ends.tolist()]
        return self._by_state @ state + forced_c

    def driven_c(self, efforts: Floats) -> Floats:
        """What the efforts add to the outputs."""
        return self._by_effort @ efforts.ravel()

    def own_part_c(self, efforts: Floats) -> Floats:
        """What each zone's efforts add to its own outputs."""
        return (self.by_own_effort @ efforts.T[self.owners, :, None])[..., 0].T

    def regressors(self, state: Floats, efforts: Floats, outputs_c: Floats) -> Floats:
        """The predictor's input in each period, less the signals.

        Its temperatures are interpolated between the checks.
        """
        system, layout = self._system, self._system.layout
        past_c, past = (
            state[p].reshape(-1, layout.zones)[::-1] for p in (layout.temperatures, system.past)
        )
        path_c = self._between @ np.vstack([past_c, outputs_c[:, : layout.zones]])
        path, count = np.vstack([past, efforts[self._blocks]]), len(self.steps)
        lags_c = [path_c[lag:][:count] for lag in reversed(range(layout.lags))]
        return np.hstack(
            lags_c + [path[lag:][:count] for lag in reversed(range(layout.drive_lags))]
        )

    def response_c(self, zone: int, periods: float = math.inf) -> Floats:
        """At each check, to a unit of the zone's own effort for the first so many periods."""
        return self.by_own_effort[zone] @ self.share_within(periods)

    def share_within(self, periods: float) -> Floats:
        """The share of each block that lies in the first so many periods."""
        return ((periods - self.starts) / self.lengths).clip(0, 1)
