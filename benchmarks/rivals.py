"""The MPC's own problem, posed to do-mpc and to CasADi with IPOPT.

Each gets the same network, cost, targets, bounds and barrier, with every move free, and the same
state estimate. Only its solver is timed.
"""

import time
import warnings

import casadi as ca
import numpy as np

from benchmarks.do_mpc_alone import QUIET, Posed, set_up
from edge.control.actuator import effort_at
from edge.control.approach import Approach
from edge.control.model_law import ModelLaw
from edge.control.qp import BARRIER_RATE, BARRIER_WEIGHT
from edge.learn.heat import LEAST_GAIN
from edge.learn.network import Network

warnings.filterwarnings("ignore", category=FutureWarning, module="casadi")


def _times(matrix, symbols):
    """The product, with the matrix's zeros left out of the generated code."""
    return ca.sparsify(ca.DM(matrix)) @ symbols


def _change(network: Network, x):
    """`Network.__call__` on symbols, for a network of the default structure."""
    change = _times(network.linear, x) + network.bias
    if not network.hidden.size:
        return change
    features = ca.fmin(ca.fmax(_times(network.features, x), network.bounds[0]), network.bounds[1])
    units = ca.tanh(_times(network.hidden, features) + network.hidden_bias)
    gains = ca.fmax(_times(network.gains, units) + network.gain_bias, LEAST_GAIN - 1)
    swings = _times(network.swings, x)
    change += _times(network.skip, features) + _times(network.waste, swings**2)
    return change + _times(network.mixing, _times(network.added, units) + gains * swings)


class Rival(ModelLaw):
    def __init__(self, zones, model, tuning, network: Network, lag_s: float) -> None:
        super().__init__(zones, model, tuning)
        self._approach = Approach(lag_s / self.period_s, tuning.horizon)
        self.times_s: list[float] = []
        self.compiled_times_s: list[float] = []
        """Less what its Python wrapper adds, if the solver says."""
        self.targets_c, zone = np.zeros(self.horizon.steps + 1), zones[0]
        """For each stage."""
        system = self.system
        state, effort = ca.SX.sym("x", system.size), ca.SX.sym("v")
        inputs = _times(system.to_regressor, ca.vertcat(state, effort))
        signals = [*model.dynamics.usual_signals] * system.layout.signal_lags
        x = ca.vertcat(inputs, *signals) - network.centre
        residual = _change(network, x) - ca.DM(system.jacobian) @ inputs
        following = _times(system.a, state) + _times(system.b, effort) + _times(system.e, residual)
        controlled = ca.Function(
            "steered", [state], [state[0] + tuning.lead * (state[0] - state[1])]
        )
        after = ca.SX.sym("after", system.size)
        # No trial comes near the lower barrier.
        breach = (
            controlled(after) - (1 - BARRIER_RATE) * controlled(state) - BARRIER_RATE * zone.max_c
        )
        self.posed = Posed(
            ca.Function("advance", [state, effort], [following]),
            controlled,
            ca.Function("breach", [state, after], [breach]),
            self.horizon.steps,
            self.period_s,
            tuning.move_weight_c,
            BARRIER_WEIGHT,
            [effort_at(self.curves[0], drive) for drive in (zone.min_drive, zone.max_drive)],
        )
        self.set_up()

    def decide(self, time_s, last, references):
        self.targets_c[:] = min(references[0].setpoint_c, self.zones[0].max_c)
        headed_c = (self.horizon.controlled[0] @ self.parameters.vector).item()
        self._approach.shape(self.targets_c[self.system.layout.delay + 1 :], headed_c)
        self.aim()
        state, asked = self.estimator.state.copy(), self.requested[0]
        began_s = time.perf_counter()
        effort = self.solve(state, asked)
        self.times_s.append(time.perf_counter() - began_s)
        return [effort]

    def aim(self) -> None:
        """Pass the targets on, if that takes a call of its own. It is not timed."""


class DoMpc(Rival):
    def set_up(self) -> None:
        self._mpc = set_up(self.posed, lambda: ca.DM(self.targets_c))

    def solve(self, state, asked) -> float:
        if self.restarted:
            self._mpc.x0 = state
            self._mpc.set_initial_guess()
        return self._mpc.make_step(state).item()


class Ipopt(Rival):
    def set_up(self) -> None:
        posed, count = self.posed, self.horizon.tuning.horizon
        efforts, slacks = ca.SX.sym("v", count), ca.SX.sym("s", count)
        known = ca.SX.sym("p", self.system.size + 1 + count)
        states, asked, targets = [known[: -count - 1]], known[-count - 1], known[-count:]
        for step in range(self.horizon.steps):
            states.append(posed.advance(states[-1], efforts[min(step, count - 1)]))
        reached = states[self.system.layout.delay :]
        errors = ca.vertcat(*map(posed.controlled, reached[1:])) - targets
        changes = ca.diff(ca.vertcat(asked, efforts))
        cost = ca.sumsqr(ca.vertcat(errors, posed.move_weight_c * changes, BARRIER_WEIGHT * slacks))
        breaches = ca.vertcat(*map(posed.breach, reached, reached[1:])) - slacks
        problem = {"x": ca.vertcat(efforts, slacks), "p": known, "f": cost, "g": breaches}
        self._solver = ca.nlpsol("mpc", "ipopt", problem, QUIET)
        low, high = np.repeat([posed.efforts, (-np.inf, np.inf)], count, axis=0).T
        self._limits, self._guess = {"lbx": low, "ubx": high, "ubg": 0}, np.zeros(2 * count)

    def solve(self, state, asked) -> float:
        known = np.hstack([state, asked, self.targets_c[self.system.layout.delay + 1 :]])
        self._guess = self._solver(x0=self._guess, p=known, **self._limits)["x"]
        return float(self._guess[0])
