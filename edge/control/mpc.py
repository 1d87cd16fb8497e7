"""Model predictive control: one call to the predictor and one to the QP at each step.

See "MPC" in docs/theory.md.
"""

import math
import time
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from edge.control.actuator import drive_for
from edge.control.adaptive.prior import NEW_JOB, range_of
from edge.control.approach import Approach
from edge.control.economic.planner import Planner
from edge.control.economic.signal import Patterns
from edge.control.law import Law, Reference, Zone
from edge.control.model_law import ModelLaw
from edge.control.plan import Plan
from edge.control.qp import Qp
from edge.control.switching import PulseCompensator, Timing
from edge.control.trajectory import Trajectory
from edge.model.manifest import Response, Tuning
from edge.model.model import Model
from edge.model.power import Power


class Mpc(ModelLaw):
    def __init__(
        self,
        zones: Sequence[Zone],
        model: Model,
        tuning: Tuning | None = None,
        power: Power | None = None,
        responses: Sequence[Response] = (),
        patterns: Patterns | None = None,
    ) -> None:
        super().__init__(zones, model, tuning, responses, patterns)
        self._power = power
        horizon = self.horizon
        self._moves = self.parameters.claim("moves")
        self._targets_c = self.parameters.claim("targets").reshape(-1, len(zones))
        self._aims_c = np.zeros_like(self._targets_c)
        """What the references ask for, from which the targets are made."""
        efforts = self.effort_limits
        slews = [
            zone.slew_per_s * self.period_s * (high - low) / (zone.max_drive - zone.min_drive)
            for zone, (low, high) in zip(zones, efforts, strict=True)
        ]
        self._slew_limited = math.isfinite(min(slews))
        self.qp = Qp(horizon, self.system, efforts, [(z.min_c, z.max_c) for z in zones], slews)
        self._trajectory = Trajectory(horizon, self._spans, uniform=self._slew_limited)
        delay = self.system.layout.delay
        lags = [each.lag_s / self.period_s - delay for each in responses] or [0.0] * len(zones)
        self._approaches = [Approach(lag, horizon.tuning.horizon) for lag in lags]
        self._headed = horizon.controlled[0]
        self._jobs_c = [math.inf] * len(zones)
        """The setpoints at which the rate was last put in doubt."""
        lead_s = horizon.tuning.lead * self.period_s
        self._guessed_leads_s = [max(lead_s - (zone.probe_lag_s or 0.0), 0.0) for zone in zones]
        """The lead that is no stated probe's. Targets are given it too, or ramps would lag."""
        self._ahead_s = self.period_s * (np.arange(len(self._targets_c)) + 1.0)
        self._ahead_s += self.period_s * self.system.layout.delay
        self._cached_references: Sequence[Reference] = ()
        """Those for which the aims need not be computed again."""
        self.economic = False
        """Whether the last decision was the planner's."""
        self._solve_s = 0.0
        self._compensators: list[PulseCompensator] = []
        self._timings: dict[int, Timing] = {}
        for index, zone in enumerate(zones):
            modulated = {*zone.switches}
            if responses and zone.switches:
                timing = Timing(
                    zone, index, responses[index], efforts[index], horizon, self.period_s
                )
                modulated -= {*timing.switches}
                if timing.switches:
                    self._timings[index] = timing
            self._compensators += [
                PulseCompensator(s, index, horizon, self.period_s) for s in modulated
            ]

    @cached_property
    def planner(self) -> Planner:
        """The economic MPC, which is built when there are first comfort bounds."""
        return Planner(self, self._power)

    def inherit(self, predecessor: Law) -> None:
        if isinstance(predecessor, Mpc) and predecessor.economic:
            self.measured.inherit(predecessor.measured)
            if self._structure == predecessor._structure:
                self.planner.inherit(predecessor.planner)
            else:
                self.planner.forget_loads()

    @property
    def _structure(self) -> tuple[object, ...]:
        """What gives the state its meaning."""
        return self.period_s, self.system.layout, self.system.size

    def reset_plan(self, efforts: Sequence[float]) -> None:
        self._moves[:] = np.tile(efforts, len(self.horizon.starts))
        self._jobs_c = [math.inf] * len(efforts)
        for approach in self._approaches:
            approach.restart()
        np.nan_to_num(self._targets_c, copy=False, posinf=0, neginf=0)

    def decide(
        self, time_s: float, last_drives: Sequence[float], references: Sequence[Reference]
    ) -> Sequence[float] | None:
        changed = references != self._cached_references
        if changed and any(reference.comfort for reference in references):
            self._cached_references = ()
            self.rate.reset()  # a day's plan is for the building as it was learned
            for solver in self.planner.solvers:
                solver.iterations = 0
            began_s = time.perf_counter()
            efforts = self.planner.decide(time_s, references, self.restarted or not self.economic)
            self._solve_s = time.perf_counter() - began_s
            self.economic = efforts is not None
            if efforts is not None:
                self.estimator.other_gain = self.planner.gain
                self.reset_plan(efforts)
                return efforts
        # If the planner has failed, the setpoint keeps within the bounds.
        self.economic, self.estimator.other_gain = False, None
        trajectory, parameters = self._trajectory, self.parameters.vector
        residuals = self.follow_plan(trajectory.regressors(parameters), trajectory.steps)
        if changed or self.restarted:
            self._set_aims(time_s, references)
            self._watch_for_a_new_job(references)
        if changed or self.restarted or any(each.under_way for each in self._approaches):
            self._set_targets()
        if self._slew_limited:
            self.qp.bound_first_move(self.efforts_after(last_drives))
        for compensator in self._compensators:
            parameters = compensator.compensate(parameters)
        excess = trajectory.excess(residuals)
        self.qp.solver.iterations, began_s = 0, time.perf_counter()
        moves = self.qp.solve(parameters, excess, trajectory.last_plan)
        self._solve_s = time.perf_counter() - began_s
        if moves is None:
            return None
        self.amend_residuals(trajectory.added_c(excess, moves))
        self._moves[:] = moves
        efforts = moves[: len(last_drives)].tolist()
        for index, timing in self._timings.items():
            aims_c, rate = self._aims_c[:, index], self.rate.rates.item(index)
            efforts[index] = timing.effort(self.parameters.vector, aims_c, rate)
        return efforts

    def forecast(self) -> Sequence[Sequence[float]]:
        if self.economic:
            return self.planner.forecast()
        return (self.horizon.temperatures @ self.parameters.vector).T.tolist()

    def plan(self) -> Plan | None:
        if not self.deciding:
            return None
        if self.economic:
            planner = self.planner
            steps, efforts, solvers = planner.day.starts.tolist(), planner.efforts, planner.solvers
        else:
            steps, efforts, solvers = self.horizon.starts, self._moves, [self.qp.solver]
        by_zone = zip(self.curves, efforts.reshape(len(steps), -1).T.tolist(), strict=True)
        return Plan(
            period_s=self.period_s,
            forecast_c=self.forecast(),
            move_steps=list(steps),
            moves=[[drive_for(curve, effort) for effort in each] for curve, each in by_zone],
            active=[] if self.economic else self.qp.active,
            guesses=0 if self.economic else self.qp.active_set.guesses,
            iterations=sum(solver.iterations for solver in solvers),
            solve_s=self._solve_s,
        )

    def _watch_for_a_new_job(self, references: Sequence[Reference]) -> None:
        """Another setpoint may come with another load, and the move to it shows the rate."""
        jobs = zip(self.zones, references, self._jobs_c, strict=True)
        if any(abs(aim.setpoint_c - c) > NEW_JOB * range_of(zone) for zone, aim, c in jobs):
            self._jobs_c = [aim.setpoint_c for aim in references]
            self.expect_change()

    def _set_aims(self, time_s: float, references: Sequence[Reference]) -> None:
        """Within a band, the aim is the point nearest to the undriven steady temperature."""
        for index, (zone, reference) in enumerate(zip(self.zones, references, strict=True)):
            aims_c = self._aims_c[:, index]
            aims_c[:] = reference.setpoints_at(time_s, self._ahead_s, self._guessed_leads_s[index])
            if band_c := reference.band_c:
                undriven_c = self.horizon.undriven[index].dot(self.parameters.vector)
                aims_c += (undriven_c - aims_c).clip(-band_c, band_c)
            aims_c.clip(*zone.target_range_c, out=aims_c)
        changing = any(r.ahead or r.band_c or r.comfort or r.outlook for r in references)
        self._cached_references = () if changing or len(references) > 1 else list(references)

    def _set_targets(self) -> None:
        self._targets_c[:] = self._aims_c
        headed_c = self._headed.dot(self.parameters.vector).tolist()
        for index, approach in enumerate(self._approaches):
            approach.shape(self._targets_c[:, index], headed_c[index])
        if len(headed_c) > 1:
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
