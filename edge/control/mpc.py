"""Model predictive control: one call to the predictor and one to the QP at each step.

See "MPC" in docs/theory.md.
"""

import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from edge.arrays import Floats
from edge.control.economic.planner import Planner
from edge.control.law import Law, Reference, Zone
from edge.control.model_law import ModelLaw
from edge.control.qp import Qp
from edge.control.switching import CycleTimer, PulseCompensator, ZonePlan
from edge.model.manifest import Tuning
from edge.model.model import Model
from edge.model.power import Power


class Mpc(ModelLaw):
    def __init__(
        self,
        zones: Sequence[Zone],
        model: Model,
        tuning: Tuning | None = None,
        power: Power | None = None,
    ) -> None:
        super().__init__(zones, model, tuning)
        self._power = power
        horizon = self.horizon
        self._moves = self.parameters.claim("moves")
        self._targets_c = self.parameters.claim("targets").reshape(-1, len(zones))
        efforts = self.effort_limits
        slews = [
            zone.slew_per_s * self.period_s * (high - low) / (zone.max_drive - zone.min_drive)
            for zone, (low, high) in zip(zones, efforts, strict=True)
        ]
        self._slew_limited = math.isfinite(min(slews))
        self.qp = Qp(horizon, self.system, efforts, [(z.min_c, z.max_c) for z in zones], slews)
        plan = slice(horizon.parts.moves.stop)  # no regressor depends on the rest of z
        self._plan = self.parameters.vector[plan]
        self._shifted_regressors = np.concatenate(horizon.regressors @ horizon.shift[:, plan])
        self._path: Floats | None = None
        self._ahead_s = self.period_s * (np.arange(len(self._targets_c)) + 1.0)
        self._ahead_s += self.period_s * self.system.layout.delay
        self._cached_references: Sequence[Reference] = ()
        """Those for which the targets need not be computed again."""
        self.economic = False
        """Whether the last decision was the planner's."""
        self._compensators: list[PulseCompensator] = []
        self._timers: list[tuple[int, CycleTimer]] = []
        rises_c = np.diff(self.system.step_response(horizon.steps), axis=0).max(axis=0)
        for index, zone in enumerate(zones):
            for switch in zone.switches:
                on_effort = efforts[index][switch.sign > 0]
                rise_c = abs(on_effort) * rises_c[index, index]
                timer = CycleTimer(switch, horizon.starts, self.period_s, on_effort, rise_c)
                if timer.needed:
                    self._timers.append((index, timer))
                else:
                    self._compensators.append(
                        PulseCompensator(switch, index, horizon, self.period_s)
                    )

    @cached_property
    def planner(self) -> Planner:
        """The economic MPC, which is built when there are first comfort bounds."""
        return Planner(self, self._power)

    def inherit(self, predecessor: Law) -> None:
        if isinstance(predecessor, Mpc) and predecessor.economic:
            self.measured.inherit(predecessor.measured)
            if self._structure == predecessor._structure:
                self.planner.inherit(predecessor.planner)

    @property
    def _structure(self) -> tuple[object, ...]:
        """What gives the state its meaning."""
        return self.period_s, self.system.layout, self.system.size

    def reset_plan(self, efforts: Sequence[float]) -> None:
        self._moves[:] = np.tile(efforts, len(self.horizon.starts))
        self._path = None
        np.nan_to_num(self._targets_c, copy=False, posinf=0, neginf=0)

    def decide(
        self, time_s: float, last_drives: Sequence[float], references: Sequence[Reference]
    ) -> Sequence[float] | None:
        changed = references != self._cached_references
        if changed and any(reference.comfort for reference in references):
            self._cached_references = ()
            efforts = self.planner.decide(time_s, references, self.restarted or not self.economic)
            self.economic = efforts is not None
            if efforts is not None:
                self.estimator.other_gain = self.planner.gain
                self.reset_plan(efforts)
                return efforts
        # If the planner has failed, the setpoint keeps within the bounds.
        self.economic, self.estimator.other_gain = False, None
        self.follow_plan(self._path_to_follow())
        if changed:
            self._set_targets(time_s, references)
        if self._slew_limited:
            self.qp.bound_first_move(self.efforts_after(last_drives))
        parameters = self.parameters.vector
        for compensator in self._compensators:
            parameters = compensator.compensate(parameters)
        moves = self.qp.solve(parameters)
        if moves is None:
            return None
        self._moves[:] = moves
        efforts = moves[: len(last_drives)].tolist()
        for index, timer in self._timers:
            plan = ZonePlan(
                moves[index :: len(efforts)],
                self._targets_c[0, index],
                self.estimator.state[index],
                self.requested[index],
            )
            efforts[index] = timer.effort(plan, efforts[index])
        return efforts

    def forecast(self) -> Sequence[Sequence[float]]:
        if self.economic:
            return self.planner.forecast()
        return (self.horizon.temperatures @ self.parameters.vector).T.tolist()

    def _path_to_follow(self) -> Floats:
        """The regressors along which the network is evaluated: those of the last plan, a step on.

        Replanning is a fixed-point iteration, with the gradient of the mean gain. It would diverge
        where the gain is twice that, and the drive would chatter. So the part of the path that a
        move can change is averaged with the last path, which settles up to nearly three times.
        """
        path = self._shifted_regressors.dot(self._plan).reshape(self.horizon.steps, -1)
        if self._bilinear and self._path is not None:
            delay = self.system.layout.delay
            movable = path[delay:-1]
            movable += self._path[delay + 1 :]
            movable *= 0.5
        self._path = path
        return path

    def _set_targets(self, time_s: float, references: Sequence[Reference]) -> None:
        """Within a band, the target is the point nearest to the undriven steady temperature."""
        for index, (zone, reference) in enumerate(zip(self.zones, references, strict=True)):
            targets_c = self._targets_c[:, index]
            targets_c[:] = reference.setpoints_at(time_s, self._ahead_s)
            if band_c := reference.band_c:
                undriven_c = self.horizon.undriven[index].dot(self.parameters.vector)
                targets_c += (undriven_c - targets_c).clip(-band_c, band_c)
            targets_c.clip(*zone.target_range_c, out=targets_c)
        changing = any(r.ahead or r.band_c or r.comfort or r.outlook for r in references)
        self._cached_references = () if changing or len(references) > 1 else list(references)
        if len(references) > 1:
            self._clip_targets_to_reachable()

    def _clip_targets_to_reachable(self) -> None:
        """Clip each zone's targets to its forecasts at its least and its greatest effort.

        Otherwise the QP would pull the neighbours off their targets to help a saturated zone.
        """
        horizon = self.horizon
        for index, limits in enumerate(self.effort_limits):
            trials = np.tile(self.parameters.vector[:, None], 2)
            trials[horizon.parts.moves][index :: len(self.effort_limits)] = limits
            reachable_c = horizon.controlled[1:, index] @ trials
            self._targets_c[:, index].clip(*reachable_c.T, out=self._targets_c[:, index])
