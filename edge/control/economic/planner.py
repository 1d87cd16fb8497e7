"""The economic MPC: keep within the comfort bounds for the least cost over about a day.

It works on the tracking MPC's model and estimate. See docs/buildings.md.
"""

from collections.abc import Sequence

import numpy as np

from edge.arrays import Floats
from edge.control.economic.blocks import Blocks
from edge.control.economic.bounds import Reach, planning_bounds
from edge.control.economic.day import Day
from edge.control.economic.errors import Loads, Margins, forecasting_gain
from edge.control.economic.prices import Prices
from edge.control.economic.program import NoSolution
from edge.control.economic.shared import SharedSource
from edge.control.economic.supply import Supply
from edge.control.law import COLDEST_C, HOTTEST_C, PRICE, Reference
from edge.control.model_law import ModelLaw
from edge.control.qp import Solver
from edge.model.power import Power

LONGEST_TRIAL = 1.0
"""The margins come from forecasts over the time that a supply needs to take full effect.

That is at most the dead time and this many parts of the horizon.
"""
SHOWN_PERIODS = 240


class Planner:
    def __init__(self, law: ModelLaw, power: Power | None) -> None:
        self._law, system, period_s = law, law.system, law.period_s
        self.day = day = Day(system, period_s, law.horizon.tuning.lead)
        self.supplies = [
            Supply(index, sign, zone, law.curves[index], power, day)
            for index, zone in enumerate(law.zones)
            for sign, full_drive in ((1, zone.max_drive), (-1, zone.min_drive))
            if full_drive
        ]
        self._own = [
            [place for place, supply in enumerate(self.supplies) if supply.zone == index]
            for index in range(len(law.zones))
        ]
        self._zones = [Blocks(day, [self.supplies[place] for place in own]) for own in self._own]
        sources = {(each.name, each.sign): each for zone in law.zones for each in zone.sources}
        self._sources = [SharedSource(each, day, self.supplies) for each in sources.values()]
        longest = system.layout.delay + round(LONGEST_TRIAL / day.weights[0])
        reaction = max(supply.reaction for supply in self.supplies)
        self.margins = Margins(system, min(reaction, longest), day.checks[-1])
        self.gain = forecasting_gain(system, reaction)
        self._loads = Loads([law.patterns[f"load:{zone.name}"] for zone in law.zones])
        self._prices = Prices(law.patterns[PRICE])
        self.efforts: Floats = np.zeros((len(day.starts), len(law.zones)))
        self._expected_efforts: Floats = np.zeros_like(self.efforts)
        """What each zone's neighbours take it to plan: a moving average of its last plans."""
        self._relaxation = 2 / (len(law.zones) + 1)
        """That average's gain. Jacobi's iteration then converges, however close the coupling."""
        self._residuals: Floats = np.zeros((len(day.steps), len(law.zones)))
        self._undriven_c: Floats = np.zeros((len(day.checks), len(day.owners)))
        self._regressors: Floats = np.zeros((len(day.steps), system.layout.width))

    def decide(
        self, time_s: float, references: Sequence[Reference], restarted: bool
    ) -> list[float] | None:
        """Each zone's effort, or None if no plan was found."""
        law = self._law
        if restarted:
            self._restart()
        self.margins.update(law.estimator.state, *law.last_period)
        self.margins.learn(self._outside_c(references))
        free_c = self._free_response(time_s)
        if not np.abs(free_c).max() < 1e6:
            return None
        costs = self._costs(time_s)
        room_c = (self._bounds_c(time_s, references, free_c) - free_c).swapaxes(1, 2)
        efforts = self.efforts.copy()
        for index, (zone, last) in enumerate(zip(self._zones, law.requested, strict=True)):
            own_c = room_c[:, self.day.owners == index]
            zone.pose(costs[:, self._own[index]], self._expected_efforts[:, index], last, own_c)
            for source in self._sources:
                source.charge(zone, efforts)
            try:
                efforts[:, index] = zone.plan()
            except NoSolution:
                return None
        self.efforts = efforts
        for source in self._sources:
            source.count(efforts[0])
        self._expected_efforts += self._relaxation * (self.efforts - self._expected_efforts)
        return self.efforts[0].tolist()

    @property
    def solvers(self) -> list[Solver]:
        return [zone.program.solver for zone in self._zones]

    def forecast(self) -> Sequence[Sequence[float]]:
        checks, now_c = self.day.checks, self._law.estimator.state[: len(self._law.zones)]
        steps = np.arange(min(checks[-1], SHOWN_PERIODS)) + 1
        planned_c = self._undriven_c + self.day.driven_c(self.efforts)
        paths_c = np.vstack([now_c, planned_c[:, : len(now_c)]]).T
        return [np.interp(steps, [0, *checks], path_c).tolist() for path_c in paths_c]

    def inherit(self, predecessor: "Planner") -> None:
        """Go on from a planner whose model has the same layout, as an adapted one has.

        The disturbance is shifted so that both models expect the same along the last plan.
        """
        law, old, rows = self._law, predecessor._law, predecessor._regressors
        differences_c = old.model.predict(rows) - law.model.predict(rows)
        shifts_c = differences_c.mean(axis=0)
        state = old.estimator.state.copy()
        state[law.system.disturbance] += shifts_c
        law.resume(state)
        self.margins.inherit(predecessor.margins)
        self._loads = predecessor._loads
        self._loads.shift(shifts_c)

    def forget_loads(self) -> None:
        """For a model of another structure, in whose terms the recent days' cannot be restated."""
        self._loads.forget()

    def _restart(self) -> None:
        """A bumpless transfer takes the present drive for the steady one, which in a preheat or
        a rest it is not. So the disturbance starts at its usual value."""
        law = self._law
        if law.restarted:
            law.estimator.overwrite(law.system.disturbance, self._loads.means_c)
        self.margins.restart()
        self.efforts[:] = self._expected_efforts[:] = law.requested
        self._residuals[:] = law.residuals_now(law.requested.tolist())
        for zone, effort in zip(self._zones, law.requested, strict=True):
            zone.restart(effort)
        for source in self._sources:
            source.restart(law.requested)

    def _outside_c(self, references: Sequence[Reference]) -> Floats:
        """How far each zone is below its lower bound, and above its upper one."""
        bounds_c = [r.comfort[0][1:] if r.comfort else (COLDEST_C, HOTTEST_C) for r in references]
        return np.array([[1], [-1]]) * (
            np.transpose(bounds_c) - self._law.estimator.state[: len(references)]
        )

    def _free_response(self, time_s: float) -> Floats:
        """Each zone's forecast with no effort of its own. The network follows the last plan."""
        law, day = self._law, self.day
        state, efforts = law.estimator.state, self.efforts
        planned_c = day.undriven_c(state, self._residuals) + day.driven_c(efforts)
        along_plan = day.regressors(state, efforts, planned_c)
        self._regressors = np.hstack([along_plan, law.measured.ahead(len(day.steps))])
        self._residuals = law.residuals(self._regressors)
        times_s = time_s + law.period_s * day.steps
        self._residuals += self._loads.changes_c(time_s, state[law.system.disturbance], times_s)
        self._undriven_c = day.undriven_c(state, self._residuals)
        expected = self._expected_efforts
        return self._undriven_c + day.driven_c(expected) - day.own_part_c(expected)

    def _costs(self, time_s: float) -> Floats:
        """Of each supply at full effort in each block, where the dearest one's mean rate is 1."""
        day, measured = self.day, self._law.measured
        edges_s = time_s + self._law.period_s * np.append(day.starts, day.lengths.sum())
        prices = self._prices.relative(time_s, edges_s, measured.outlook.get(PRICE))
        prices /= max(prices[0], 1)  # so a dear hour does not make discomfort cheap
        ambients_c = measured.ambients_c(day.middles)
        watts = np.column_stack([supply.watts(ambients_c) for supply in self.supplies])
        return (prices * day.weights)[:, None] * watts / watts.mean(axis=0).max()

    def _bounds_c(self, time_s: float, references: Sequence[Reference], free_c: Floats) -> Floats:
        """The lower and the upper bounds, by check, for the zones and the inner sensors."""
        law, day, columns = self._law, self.day, []
        times_s = time_s + law.period_s * np.array([0, law.system.layout.delay, *day.checks])
        for index, (zone, reference) in enumerate(zip(law.zones, references, strict=True)):
            least, most = law.effort_limits[index]
            reach = Reach(*(free_c[:, index] + np.outer([least, 0, most], day.response_c(index))))
            margins_c = self.margins.inside_c[:, index]
            supplies = self._zones[index].supplies
            columns.append(planning_bounds(zone, reference, times_s, reach, margins_c, supplies))
        inners_c = law.system.inner_bounds_c.clip(COLDEST_C, HOTTEST_C)[..., None]
        return np.transpose([*columns, *inners_c.repeat(len(day.checks), axis=2)], (1, 2, 0))
