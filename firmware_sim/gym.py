"""A rig file's plant, sensor and relays as a Gymnasium environment. No guard acts in it."""

import math
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from edge.config.rig_file import load_rig
from edge.config.zone import refuse_setpoint
from edge.control.policy import REACH, USUAL_HISTORY, Observer
from edge.errors import InputError
from edge.extras import import_extra
from firmware_sim.bench import Bench
from firmware_sim.compare.suite import case_of
from firmware_sim.plants import Plant

if TYPE_CHECKING:
    import gymnasium
else:
    gymnasium = import_extra("gymnasium", "gym")

PERIODS_IN_A_RESPONSE = 30


class RigEnv(gymnasium.Env):
    """The action is the drive, and `Observer` describes the observation.

    The reward is 1 less the true error as a share of the zone's range. It is never negative within
    the limits, so nothing is gained by ending an episode early, which passing a limit does.
    """

    def __init__(
        self,
        rig: str | PathLike[str],
        setpoint_c: float | None = None,
        period_s: float | None = None,
        episode_s: float | None = None,
        history: int = USUAL_HISTORY,
    ) -> None:
        """With no `setpoint_c`, each episode draws one on a side to which the rig can drive."""
        loaded = load_rig(Path(rig))
        case = case_of(loaded)
        (self._table,), (self._zone,) = loaded.zones, loaded.law_zones()
        ticks = max(round(case.respond_s / PERIODS_IN_A_RESPONSE / loaded.tick_s), 1)
        self.period_s = ticks * loaded.tick_s if period_s is None else period_s
        episode_s = case.hold_s if episode_s is None else episode_s
        if not 0 < self.period_s <= episode_s < math.inf:
            raise InputError("period_s must be above 0, and no longer than episode_s.")
        averaged = all(
            not each.wears and each.window_s <= self.period_s for each in self._zone.switches
        )
        switches = () if averaged and self._zone.switches else case.switches
        self._case = replace(case, sample_s=self.period_s, switches=switches)
        self._steps, self._left = round(episode_s / self.period_s), 0
        self._fixed_c, self._range_c = setpoint_c, self._table.range_c
        self._observer = Observer(self._zone, history)
        self._bench = Bench(self._case)
        self.setpoint_c = math.nan
        drives = np.array([[case.min_drive], [case.max_drive]], np.float32)
        self.action_space = gymnasium.spaces.Box(*drives)
        self.observation_space = gymnasium.spaces.Box(-REACH, REACH, (self._observer.size,))

    @property
    def plant(self) -> Plant:
        """Each reset makes a new one. Its fields may be changed, as for a step of load."""
        return self._bench.plant

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        """`options` may have a `setpoint_c`."""
        super().reset(seed=seed)
        self._bench = Bench(self._case, int(self.np_random.integers(2**63)))
        setpoint_c = (options or {}).get("setpoint_c", self._fixed_c)
        self.setpoint_c = self._drawn_setpoint_c() if setpoint_c is None else float(setpoint_c)
        if refusal := refuse_setpoint(self._table, self.setpoint_c):
            raise InputError(refusal)
        self._left = self._steps
        self._observer.forget()
        observation = self._observer.observe(self.setpoint_c, self._bench.read()[0], 0.0)
        return observation, {"true_c": self.plant.temperatures_c[0]}

    def step(self, action: np.ndarray) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        bench, case, drive = self._bench, self._case, float(np.asarray(action).item())
        if not case.min_drive <= drive <= case.max_drive:
            if math.isnan(drive):
                raise InputError("The action is NaN.")
            drive = min(max(drive, case.min_drive), case.max_drive)
        if self._left <= 0:
            raise gymnasium.error.ResetNeeded("No episode is under way. Call reset().")
        (applied,) = bench.apply((drive,))
        true_c = bench.plant.temperatures_c[0]
        self._left -= 1
        return (
            self._observer.observe(self.setpoint_c, bench.read()[0], applied),
            1 - abs(true_c - self.setpoint_c) / self._range_c,
            not case.min_c <= true_c <= case.max_c,
            self._left == 0,
            {"true_c": true_c},
        )

    def _drawn_setpoint_c(self) -> float:
        low_c, high_c = self._table.setpoints_c
        start_c = self._table.nearest_setpoint_c(self.plant.temperatures_c[0])
        return self.np_random.uniform(
            low_c if self._zone.min_drive else start_c, high_c if self._zone.max_drive else start_c
        )


gymnasium.register("thermedge/Rig-v0", "firmware_sim.gym:RigEnv")
