"""The MPC's quadratic program. Its matrices never change. OSQP solves it unless `ActiveSet` can.

Its variables are the moves, each times its local gain, and, where a zone has temperature limits,
one auxiliary value for each move block. With h the distance to a limit, the control barrier is
h(k+1) ≥ (1 - γ)·h(k). The auxiliary value obeys the barrier exactly, and its distance from the
forecast's value is penalised. So the constraint is soft, and the state enters no matrix. An inner
sensor's bounds are kept in the same way, at the end of each block. See "MPC" in docs/theory.md.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import osqp
from scipy import sparse

from edge.arrays import Floats
from edge.control.active_set import ActiveSet
from edge.control.horizon import Horizon
from edge.control.inner import WithInners
from edge.control.law import Bounds
from edge.control.plan import Active

BARRIER_RATE = 0.3
"""γ: the share of the distance to a limit that may be closed in a period."""
BARRIER_WEIGHT = 10.0
"""A degree across the barrier costs as much as this many degrees of error."""
MAX_ITERATIONS = 10000
TOLERANCE = 1e-5
REACHED = 1e-4
"""A row this near its bound, for a unit of its length, is shown as active."""

_USABLE = osqp.SolverStatus.OSQP_SOLVED, osqp.SolverStatus.OSQP_SOLVED_INACCURATE


class Solver:
    """Minimises ½·xᵀ·H·x + gᵀ·x with each row of R·x within bounds. H and R never change.

    It works on ξ, where x = `unscale`·ξ. The Hessian then has a unit diagonal, and the rows are
    given unit length, so one tolerance suits any rig.
    """

    def __init__(
        self, hessian: Floats, rows: Floats, bounds: Floats, whiten: bool = False, **settings: Any
    ) -> None:
        """`bounds` has a row of lower and a row of upper bounds. `settings` are OSQP's.

        `whiten` makes the Hessian the identity. Where it is ill-conditioned, that leaves the rows
        nearly parallel, and OSQP stalls once many of them are active.
        """
        metric = hessian if whiten else np.diag(hessian.diagonal())
        unit = 1 / np.sqrt(np.linalg.inv(metric)[0, 0])
        self.unscale = unit * np.linalg.inv(np.linalg.cholesky(metric)).T
        self.scale_gradient = self.unscale.T / unit**2
        """From g to ξ's linear term."""
        scaled = (self.scale_gradient @ hessian @ self.unscale).round(12)
        self.lengths = np.linalg.norm(rows @ self.unscale, axis=1)
        self.iterations = 0
        """Since its owner last zeroed it."""
        self.multipliers: Floats = np.zeros(len(rows))
        """Of the last solve. Each is negative at a lower bound, and positive at an upper one."""
        self._osqp = osqp.OSQP(algebra="builtin")
        self._osqp.setup(
            sparse.csc_matrix(np.triu(scaled)),
            np.zeros(len(hessian)),
            sparse.csc_matrix(rows @ self.unscale / self.lengths[:, None]),
            *(bounds / self.lengths),
            **{
                "verbose": False,
                "scaling": 0,
                "alpha": 1.6,
                "eps_abs": TOLERANCE,
                "eps_rel": 0,
                "check_dualgap": False,
                "check_termination": 2,
                "adaptive_rho_interval": 50,  # at 16, rho now and then cycles and never settles
                "adaptive_rho_tolerance": 3,
                "max_iter": MAX_ITERATIONS,
            }
            | settings,
        )

    def set_bounds(self, bounds: Floats) -> None:
        low, high = bounds / self.lengths
        self._osqp.update(l=low, u=high)

    def solve(self, linear: Floats) -> Floats | None:
        """ξ, for its linear term, or None if OSQP did not converge."""
        self._osqp.update(q=linear)
        result = self._osqp.solve(raise_error=False)
        self.iterations += result.info.iter
        self.multipliers = result.y
        if result.info.status_val in _USABLE:
            return result.x
        self._osqp.warm_start(np.zeros_like(result.x), np.zeros_like(result.y))
        return None


class Qp:
    def __init__(
        self,
        horizon: Horizon,
        system: WithInners,
        efforts: Bounds,
        limits_c: Bounds,
        slews: Sequence[float],
    ) -> None:
        """Each of the last three has an entry for each zone. `slews` are in effort per period."""
        moves, zones = horizon.parts.moves, len(efforts)
        self._count = count = moves.stop - moves.start
        self._zones = zones
        barrier, barrier_bounds = _barrier(horizon, np.array(limits_c))
        inners = horizon.inners[[*horizon.starts[1:], -1]]
        barrier = np.vstack([barrier, *inners])
        barrier_bounds = np.vstack([barrier_bounds, *[system.inner_bounds_c] * len(inners)])
        costs = np.vstack([horizon.cost_rows(), BARRIER_WEIGHT * barrier])
        slack = -BARRIER_WEIGHT * np.eye(len(costs))[:, len(costs) - len(barrier) :]
        by_variable = np.hstack([costs[:, moves], slack])
        # With u the last plan, forecasts take v - (Γ - 1)·u, and the first change is from Γ·u(-1).
        requested = horizon.parts.requested
        by_excess = np.hstack([-costs[:, moves], costs[:, requested]])
        by_excess[horizon.tuning.horizon * zones :][:count, :count] = 0
        costs[:, moves] = 0
        costs = np.hstack([costs, by_excess])
        hessian = by_variable.T @ by_variable

        rows, bounds = np.eye(len(hessian)), [np.tile(efforts, (count // zones, 1)), barrier_bounds]
        gain_of_row = [*range(count), *[-1] * len(barrier)]
        if np.isfinite(slews).any():
            gain_of_row += range(zones, count)
            max_change = np.outer(np.diff(horizon.starts), slews).ravel()
            rows = np.vstack([rows, rows[zones:count] - rows[: count - zones]])
            bounds.append(np.column_stack([-max_change, max_change]))
        self._bounds = np.vstack(bounds).T.clip(-1e30, 1e30).copy()
        self._excess_of_row = np.eye(count + zones + 1)[gain_of_row, :-1]
        """From each move's Γ - 1 to each row's, which for the barrier's is zero."""
        self._least, self._most = self._bounds[:, :count]
        self.solver = solver = Solver(hessian, rows, self._bounds)
        self.active_set = ActiveSet(rows @ np.linalg.solve(hessian, rows.T))
        gradient = by_variable.T @ costs
        self._linear = solver.scale_gradient @ gradient
        self._to_rows = rows @ solver.unscale
        self._unconstrained = -rows @ np.linalg.solve(hessian, gradient)
        """The rows' values at the unconstrained optimum. The first rows are the moves."""
        self._names = _row_names(horizon.starts, system, limits_c)
        self._solved: tuple[Floats, Floats] = np.zeros(len(rows)), self._bounds
        """The rows' last values, and their bounds."""

    @property
    def active(self) -> list[Active]:
        values, bounds = self._solved
        reached = np.abs(bounds - values.clip(*bounds)) <= REACHED * self.solver.lengths
        return [
            Active("high" if side else "low", *self._names[row])
            for row, side in np.argwhere(reached.T)
        ]

    def bound_first_move(self, efforts: Bounds) -> None:
        self._bounds[:, : self._zones] = np.transpose(efforts)

    def solve(self, parameters: Floats, excess: Floats, last_plan: Floats) -> Floats | None:
        """The moves, or None if OSQP did not converge. The last two are a `Trajectory`'s."""
        parameters = np.concatenate([parameters, excess * last_plan])
        gains = self._excess_of_row.dot(excess) + 1.0
        bounds = self._bounds * gains
        values = self.active_set.solve(self._unconstrained.dot(parameters), bounds)
        if values is None:
            self.solver.set_bounds(bounds)
            if (solution := self.solver.solve(self._linear.dot(parameters))) is None:
                return None
            values = self._to_rows.dot(solution)
            self.active_set.start_from(self.solver.multipliers)
        self._solved = values, bounds
        return np.minimum(np.maximum((values / gains)[: self._count], self._least), self._most)


def _row_names(
    starts: Sequence[int], system: WithInners, limits_c: Bounds
) -> list[tuple[Any, int, int]]:
    """The kind, zone and step of each row that a `Qp` can have, in its order."""
    zones = range(len(limits_c))
    groups = [
        ("drive", starts, zones),
        ("barrier", starts, [zone for zone in zones if np.isfinite(limits_c[zone]).any()]),
        ("inner", starts, [inner.zone for inner in system.inners]),
        ("slew", starts[1:], zones),
    ]
    return [(kind, zone, step) for kind, steps, among in groups for step in steps for zone in among]


def _barrier(horizon: Horizon, limits_c: Floats) -> tuple[Floats, Floats]:
    """The rows w(j') - (1 - γ)^(j' - j)·w(j) and their bounds, for each move block j to j'."""
    checks = np.array([*horizon.starts, horizon.tuning.horizon])
    decay = (1 - BARRIER_RATE) ** np.diff(checks)[:, None, None]
    limited = np.isfinite(limits_c).any(axis=1)
    controlled = horizon.controlled[checks][:, limited]
    rows = controlled[1:] - decay * controlled[:-1]
    return rows.reshape(-1, horizon.size), ((1 - decay) * limits_c[limited]).reshape(-1, 2)
