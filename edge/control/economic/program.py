"""One zone's quadratic program. See "Least cost" in docs/theory.md.

Its variables are each supply's share of full effort in each block, and a slack at each check. The
forecast plus the slack keeps within the bounds, and the slack's square is penalised.

Each zone has its own, so the time grows only as their number does. A joint plan would also overheat
one room to warm the next, wherever the model overrates the heat that passes between them.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from edge.arrays import Floats
from edge.control.economic.day import Day
from edge.control.economic.supply import Supply
from edge.control.qp import Solver

DISCOMFORT = 100.0
"""A degree out of bounds costs this many times the power that would make it up within an hour.

It rises as the square, so the plan gives way by a few hundredths of a degree.
"""
SPREADING = 0.02
"""A cost on the square of each share, which makes the optimum unique."""
MOVE_PERIODS = 1.0
"""For a supply that modulates, a step over its whole range costs as much as running this long."""
SETTINGS: dict[str, Any] = {
    "whiten": True,
    "eps_abs": 1e-3,
    "rho": 15.0,
    "check_termination": 10,
    "adaptive_rho_interval": 200,
    "adaptive_rho_tolerance": 5,
    "max_iter": 20000,
}
"""For OSQP, on a nearly linear problem. Costs then come out within a thousandth of a start's."""


class NoSolution(Exception):
    """OSQP did not converge."""


class Plan(NamedTuple):
    shares: Floats
    """By block and supply."""
    cost: float


class Program:
    def __init__(self, day: Day, supplies: Sequence[Supply]) -> None:
        """`supplies` are those of one zone."""
        self.full_efforts = np.array([supply.full_effort for supply in supplies])
        by_effort = day.by_own_effort[day.owners == supplies[0].zone]
        blocks = by_effort.shape[-1]
        self._responses_c = np.kron(by_effort.reshape(-1, blocks), self.full_efforts)
        rises_c = np.ones(len(by_effort))
        rises_c[0] = min(supply.rise_c for supply in supplies)
        self._discomfort = np.outer(DISCOMFORT / rises_c, day.weights).ravel()
        self._count = count = blocks * len(supplies)

        modulating = np.diag([float(supply.modulates) for supply in supplies])
        changes = (np.eye(blocks) - np.eye(blocks, k=-1)) / np.sqrt(day.lengths)[:, None]
        moves = np.sqrt(MOVE_PERIODS * day.weights[0]) * np.kron(changes, modulating)
        self._first_move = moves[: len(supplies), : len(supplies)].diagonal() ** 2
        self._effort_hessian = 2 * moves.T @ moves
        self._effort_hessian += np.diag(np.repeat(SPREADING * day.weights, len(supplies)))
        hessian = np.diag(np.append(np.zeros(count), 2 * self._discomfort))
        hessian[:count, :count] = self._effort_hessian
        rows = np.eye(len(hessian))
        rows[count:, :count] = self._responses_c
        self.solver = Solver(hessian, rows, np.outer([0.0, 1.0], np.ones(len(rows))), **SETTINGS)

    def pose(self, last_shares: Floats, room_c: Floats) -> None:
        """`room_c` is the lower and upper bound less the forecast with no effort, by output and
        check."""
        self._last_move = 2 * self._first_move * last_shares
        self._room_c = room_c.reshape(2, -1)

    def solve(self, costs: Floats, limits: Floats) -> Plan:
        """`costs` is by block and supply, as are the least and the greatest shares in `limits`."""
        gradient, limits = costs.ravel().copy(), limits.reshape(2, -1)
        gradient[: len(self._last_move)] -= self._last_move
        self.solver.set_bounds(np.hstack([limits, self._room_c]))
        solution = self.solver.solve(self.solver.scale_gradient[:, : self._count] @ gradient)
        if solution is None:
            raise NoSolution
        shares = (self.solver.unscale[: self._count] @ solution).clip(*limits)
        rises_c = self._responses_c @ shares
        misses_c = rises_c - rises_c.clip(*self._room_c)
        cost = shares @ (gradient + self._effort_hessian @ shares / 2)
        return Plan(shares.reshape(costs.shape), cost + self._discomfort @ misses_c**2)
