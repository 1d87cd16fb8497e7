"""Model predictive control: one call to the predictor and one to the QP at each step."""

import math
from collections.abc import Sequence

import numpy as np

from edge.control.actuator import effort_at
from edge.control.law import Reference, Zone
from edge.control.model_law import ModelLaw
from edge.control.qp import Bounds, Qp
from edge.control.switching import Cycler, Window
from edge.model.manifest import Tuning
from edge.model.model import Model


class Mpc(ModelLaw):
    def __init__(self, zones: Sequence[Zone], model: Model, tuning: Tuning | None = None) -> None:
        super().__init__(zones, model, tuning)
        horizon = self.horizon
        self._limits = efforts = self._efforts([(zone.min_drive, zone.max_drive) for zone in zones])
        slews = [
            zone.slew_per_s * self.period_s * (high - low) / (zone.max_drive - zone.min_drive)
            for zone, (low, high) in zip(zones, efforts, strict=True)
        ]
        self._slewed = math.isfinite(min(slews))
        self.qp = Qp(horizon, efforts, [(zone.min_c, zone.max_c) for zone in zones], slews)
        self._planned_inputs = (horizon.inputs @ horizon.shift).reshape(-1, horizon.size)
        self._targets_c = self.knowns[horizon.targets].reshape(-1, len(zones))
        self._ahead_s = self.period_s * (np.arange(len(self._targets_c)) + 1.0)
        self._ahead_s += self.period_s * self.system.layout.delay
        self._standing: Sequence[Reference] = ()
        self._windows: list[Window] = []
        self._cyclers: list[Cycler] = []
        for index, zone in enumerate(zones):
            for switch in zone.switches:
                place = switch, index, horizon, self.period_s
                if max(switch.min_on_s, switch.min_off_s) > self.period_s:
                    self._cyclers.append(Cycler(*place, full=efforts[index][switch.sign > 0]))
                else:
                    self._windows.append(Window(*place))

    def decide(
        self, time_s: float, last: Sequence[float], references: Sequence[Reference]
    ) -> Sequence[float] | None:
        knowns, horizon = self.knowns, self.horizon
        self.find_extras(self._planned_inputs.dot(knowns).reshape(horizon.steps, -1))
        if references != self._standing:
            self._aim(time_s, references)
        if self._slewed:
            pairs = zip(self.zones, last, strict=True)
            self.qp.bound_first_move(self._efforts([z.reach(d, self.period_s) for z, d in pairs]))
        paid = knowns
        for window in self._windows:
            paid = window.paid(paid)
        moves = self.qp.solve(paid)
        if moves is None:
            return None
        knowns[horizon.moves] = moves
        efforts = moves[: len(last)].tolist()
        for cycler in self._cyclers:
            efforts[cycler.zone] = cycler.effort(knowns, efforts[cycler.zone])
        return efforts

    def forecast(self) -> Sequence[Sequence[float]]:
        return (self.horizon.temperatures @ self.knowns).T.tolist()

    def _aim(self, time_s: float, references: Sequence[Reference]) -> None:
        """Within a band, aim at the point nearest to where the zone would go by itself."""
        for index, (zone, reference) in enumerate(zip(self.zones, references, strict=True)):
            setpoint_c, band_c, ahead = reference
            targets_c = self._targets_c[:, index]
            targets_c[:] = setpoint_c
            if ahead:
                corners = np.transpose([(time_s, setpoint_c), *ahead])
                targets_c[:] = np.interp(time_s + self._ahead_s, corners[0], corners[1])
            if band_c:
                undriven_c = self.horizon.undriven[index].dot(self.knowns)
                targets_c += (undriven_c - targets_c).clip(-band_c, band_c)
            targets_c.clip(*zone.aims_c, out=targets_c)
        changing = any(reference.ahead or reference.band_c for reference in references)
        self._standing = () if changing or len(references) > 1 else list(references)
        if len(references) > 1:
            self._keep_within_reach()

    def _keep_within_reach(self) -> None:
        """A zone that cannot keep up would otherwise have its neighbours pulled off to help it."""
        horizon = self.horizon
        for index, limits in enumerate(self._limits):
            trials = np.tile(self.knowns[:, None], 2)
            trials[horizon.moves][index :: len(self._limits)] = limits
            reach_c = horizon.steered[1:, index] @ trials
            self._targets_c[:, index].clip(*reach_c.T, out=self._targets_c[:, index])

    def _efforts(self, drives: Bounds) -> Bounds:
        pairs = zip(self.curves, drives, strict=True)
        return [(effort_at(curve, low), effort_at(curve, high)) for curve, (low, high) in pairs]
