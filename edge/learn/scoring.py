"""The one score of a model: the error of its forecasts, on samples that it was not trained on."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from edge.arrays import Floats
from edge.learn.samples import Samples
from edge.model.manifest import Dynamics
from edge.model.rollout import MEMORY, Predict, filter_gains, roll_out

FOLDS = 4
FORECASTS = 200
HISTORY = 10
"""The least number of readings that a scored forecast starts from."""
ENOUGH_HORIZONS = 12
"""Data shorter than this many forecasts shows too little of what may happen to a rig."""


@dataclass(frozen=True)
class Trial:
    """Forecasts from evenly spread samples.

    The samples lie in blocks, which the folds take in turn. A forecast is scored within its block.
    """

    samples: Samples
    horizon: int

    @cached_property
    def blocks(self) -> np.ndarray:
        """Each sample's. A fold has two, if each can hold a forecast and as much again."""
        count = FOLDS * (1 + (len(self.samples) >= 4 * FOLDS * self.horizon))
        return np.arange(len(self.samples)) * count // len(self.samples)

    @cached_property
    def starts(self) -> np.ndarray:
        """The last sample that each forecast knows."""
        usable = np.flatnonzero((self.samples.ages >= HISTORY - 1) & (self.samples.remaining > 0))
        return usable[np.linspace(0, len(usable) - 1, min(len(usable), FORECASTS)).astype(int)]

    @property
    def folds(self) -> np.ndarray:
        """Each forecast's."""
        return self.blocks[self.starts + 1] % FOLDS

    @cached_property
    def targets_c(self) -> Floats:
        """By step, forecast and zone, and NaN where it is not scored."""
        steps = 1 + np.arange(self.horizon)[:, None]
        rows = (self.starts + steps).clip(max=len(self.samples) - 1)
        scored = steps <= self.samples.remaining[self.starts]
        scored &= self.blocks[rows] == self.blocks[rows[0]]
        return np.where(scored[..., None], self.samples.temperatures_c[rows], np.nan)

    @property
    def unchanged(self) -> "Forecasts":
        """Those of expecting no change."""
        return Forecasts(self, self.samples.temperatures_c[self.starts] + 0 * self.targets_c)

    def training(self, fold: int) -> np.ndarray:
        return self.blocks % FOLDS != fold

    def forecast(self, by_fold: Sequence[tuple[Dynamics, Predict]]) -> "Forecasts":
        """Each by the model of its fold, or all by one."""
        forecasts_c = np.full_like(self.targets_c, np.nan)
        for fold, model in enumerate(by_fold):
            if (own := self.folds % len(by_fold) == fold).any():
                forecasts_c[:, own] = self._forecast(*model, self.starts[own])
        return Forecasts(self, forecasts_c)

    @np.errstate(all="ignore")  # a model that diverges gets an infinite error
    def _forecast(self, dynamics: Dynamics, predict: Predict, starts: np.ndarray) -> Floats:
        samples, layout = self.samples, dynamics.layout
        known = np.minimum(samples.ages[starts], MEMORY)
        firsts, steps = starts - known, np.arange(self.horizon)[:, None]

        def since(before: int, values: Floats) -> Floats:
            offsets = np.arange(-before, known.max() + self.horizon)[:, None]
            return values[firsts + offsets.clip(-samples.ages[firsts], samples.remaining[firsts])]

        readings_c = since(0, samples.temperatures_c)[: known.max() + 1]
        readings_c[np.arange(len(readings_c))[:, None] > known] = np.nan
        expected_c = roll_out(
            dynamics,
            predict,
            filter_gains(dynamics, known.max()),
            readings_c,
            since(layout.past_drives, samples.efforts(dynamics.curves)),
            since(layout.signal_lags - 1, samples.signals),
        )
        return np.nan_to_num(expected_c[known + steps, np.arange(len(starts))], nan=np.inf)


@dataclass(frozen=True)
class Forecasts:
    trial: Trial
    values_c: Floats
    """As `Trial.targets_c`."""

    @cached_property
    @np.errstate(over="ignore")
    def squares(self) -> np.ma.MaskedArray:
        """The squared errors by step and forecast, as the mean of the zones."""
        targets_c = self.trial.targets_c
        return np.ma.array((self.values_c - targets_c) ** 2, mask=np.isnan(targets_c)).mean(axis=2)

    @property
    def error_c(self) -> float:
        return self.error_over(slice(None))

    def error_over(self, forecasts: slice | np.ndarray) -> float:
        """The RMS. Each step of the horizon counts alike, though fewer forecasts reach the last."""
        return float(np.sqrt(self.squares[:, forecasts].mean(axis=1).mean()))

    @property
    def worst_c(self) -> float:
        """The error to allow for on fresh data: the worst block's, and more if they are short."""
        trial = self.trial
        blocks = trial.blocks[trial.starts + 1]
        worst_c = max(self.error_over(blocks == block) for block in np.unique(blocks))
        return worst_c * (1 + ENOUGH_HORIZONS * trial.horizon / len(trial.samples))
