"""The MPC's own problem, posed to do-mpc and to CasADi with IPOPT.

Each gets the same network, cost, bounds and barrier, with every move free, and the same state
estimate. Only its solver is timed.
"""

import time
import warnings

import casadi as ca
import numpy as np

from edge.control.actuator import effort_at
from edge.control.model_law import ModelLaw
from edge.control.qp import BARRIER_RATE, BARRIER_WEIGHT
from edge.learn.network import Network

warnings.filterwarnings("ignore", category=FutureWarning, module="casadi")
QUIET = {"ipopt.print_level": 0, "ipopt.sb": "yes", "print_time": 0}


class Rival(ModelLaw):
    def __init__(self, zones, model, tuning, network: Network) -> None:
        super().__init__(zones, model, tuning)
        self.times_s: list[float] = []
        self.tuning, self.zone = tuning, zones[0]
        self.bounds = [
            effort_at(self.curves[0], d) for d in (self.zone.min_drive, self.zone.max_drive)
        ]
        system, w = self.system, network.weights
        state, effort = ca.SX.sym("x", system.size), ca.SX.sym("v")
        inputs = ca.DM(system.inputs) @ ca.vertcat(state, effort)
        x = inputs - network.centre
        units = ca.tanh(ca.DM(w.hidden @ network.hidden_features) @ x + w.hidden_bias)
        change = ca.DM(w.linear @ network.linear_features) @ x + w.bias + ca.DM(w.output) @ units
        extra = network.scale_c * change - ca.DM(system.slopes) @ inputs
        following = ca.DM(system.a) @ state + ca.DM(system.b) @ effort + ca.DM(system.e) @ extra
        self.advance = ca.Function("advance", [state, effort], [following])
        self.set_up()

    def steered(self, state):
        return state[0] + self.tuning.lead * (state[0] - state[1])

    def breach(self, before, after):
        """How far a step goes across the upper barrier. A heater cannot reach the lower one."""
        return (
            self.steered(after)
            - (1 - BARRIER_RATE) * self.steered(before)
            - BARRIER_RATE * self.zone.max_c
        )

    def decide(self, time_s, last, references):
        self.setpoint_c = min(references[0].setpoint_c, self.zone.max_c)
        state, asked = self.estimator.state.copy(), self.knowns[self.horizon.asked][0]
        began_s = time.perf_counter()
        effort = self.solve(state, asked)
        self.times_s.append(time.perf_counter() - began_s)
        row = self.system.inputs @ np.append(state, effort)
        self.find_extras(np.tile(row, (self.horizon.steps, 1)))
        return [effort]


class DoMpc(Rival):
    def set_up(self) -> None:
        with warnings.catch_warnings(action="ignore"):
            import do_mpc
        model = do_mpc.model.Model("discrete")
        state = model.set_variable("_x", "x", (self.system.size, 1))
        effort, target = model.set_variable("_u", "v"), model.set_variable("_tvp", "r")
        model.set_rhs("x", self.advance(state, effort))
        model.setup()
        state, effort, target = model.x["x"], model.u["v"], model.tvp["r"]
        self._mpc = mpc = do_mpc.controller.MPC(model)
        mpc.set_param(n_horizon=self.horizon.steps, t_step=self.period_s, nlpsol_opts=QUIET)
        error = (self.steered(state) - target) ** 2
        mpc.set_objective(lterm=error, mterm=error)
        mpc.set_rterm(v=self.tuning.move_c**2)
        mpc.bounds["lower", "_u", "v"], mpc.bounds["upper", "_u", "v"] = self.bounds
        breach = self.breach(state, self.advance(state, effort))
        mpc.set_nl_cons(
            "barrier", breach, ub=0, soft_constraint=True, penalty_term_cons=BARRIER_WEIGHT**2
        )
        targets, self.setpoint_c = mpc.get_tvp_template(), 0.0

        def aim(_):
            targets.master = ca.DM.ones(targets.master.shape) * self.setpoint_c
            return targets

        mpc.set_tvp_fun(aim)
        mpc.setup()

    def solve(self, state, asked) -> float:
        if self.restarted:
            self._mpc.x0 = state
            self._mpc.set_initial_guess()
        return self._mpc.make_step(state).item()


class Ipopt(Rival):
    def set_up(self) -> None:
        count = self.tuning.horizon
        efforts, slacks = ca.SX.sym("v", count), ca.SX.sym("s", count)
        known = ca.SX.sym("p", self.system.size + 2)
        states, asked, target = [known[:-2]], known[-2], known[-1]
        for step in range(self.horizon.steps):
            states.append(self.advance(states[-1], efforts[min(step, count - 1)]))
        reached = states[self.system.layout.delay :]
        errors = ca.vertcat(*(self.steered(state) - target for state in reached[1:]))
        changes = ca.diff(ca.vertcat(asked, efforts))
        cost = ca.sumsqr(ca.vertcat(errors, self.tuning.move_c * changes, BARRIER_WEIGHT * slacks))
        breaches = ca.vertcat(*map(self.breach, reached, reached[1:])) - slacks
        problem = {"x": ca.vertcat(efforts, slacks), "p": known, "f": cost, "g": breaches}
        self._solver = ca.nlpsol("mpc", "ipopt", problem, QUIET)
        low, high = np.repeat([self.bounds, (-np.inf, np.inf)], count, axis=0).T
        self._limits, self._guess = {"lbx": low, "ubx": high, "ubg": 0}, np.zeros(2 * count)

    def solve(self, state, asked) -> float:
        known = np.append(state, [asked, self.setpoint_c])
        self._guess = self._solver(x0=self._guess, p=known, **self._limits)["x"]
        return float(self._guess[0])
