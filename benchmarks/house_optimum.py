"""The least cost in a trial's house, planned with the true plant and the whole future known.

At full speed or off the house is linear: x(k+1) = A·x(k) + f(k) + b(k)·u(k), with u 0 or 1.
"""

from copy import deepcopy
from dataclasses import replace

import numpy as np
from scipy import optimize, sparse

from benchmarks.house_trial import FIRST, HIGHS_C, LAST, LOWS_C, MINIMUM_S, STEP_S, Account, Trial
from edge.arrays import Floats
from edge.durations import HOUR_S
from firmware_sim.plants.house import House

HOURS = STEP_S / HOUR_S
DISCOMFORT_PRICE = 10.0
"""Of a kelvin-hour. It is hundreds of times what the warmth costs."""
CELL_C, BEAM = 0.02, 1500
"""The search keeps the best plan in each cell of air and floor temperature, and so many cells."""
FIRST_START_PRICE, START_PRICES = 0.03, 4


class Optimum:
    def __init__(self, trial: Trial) -> None:
        self._trial, house = trial, deepcopy(trial.house)
        self._start = np.array([house.temperatures_c[0], house.floor_c, house.wall_c, 0.0])
        forcing, outputs_w, powers_w = [], [], []
        for _ in range(LAST):
            forcing.append(_state_after(house, np.zeros(4), 0.0))
            outputs_w.append(house.output_w(1.0))
            powers_w.append(house.power_w(1.0))
        quiet = replace(trial.house, output_per_c=0.0)
        base, *free = (_state_after(deepcopy(quiet), x, 0.0) for x in np.eye(5, 4, k=-1))
        by_watt = (_state_after(deepcopy(quiet), np.zeros(4), 1.0) - base) / quiet.heating_w
        self._a, self._b = (free - base).T, np.outer(outputs_w, by_watt)
        self._forcing = np.array(forcing)
        self._costs = np.array(powers_w) / 1000 * HOURS * trial.prices[:LAST]
        self._lows_c, self._highs_c = LOWS_C[1 : LAST + 1], HIGHS_C[1 : LAST + 1]
        duties, self._costates = self._relax()
        self.bound = float(duties[FIRST:] @ self._costs[FIRST:])
        """The cost if the plant could start and stop without limit."""

    def with_starts(self, starts: int) -> Account:
        """The best plan found within the minimum times, as run on the house.

        The price of a start is adjusted until it has about so many, and if possible no fewer.
        """
        price, accounts = FIRST_START_PRICE, []
        for _ in range(START_PRICES):
            drives = self._search(price)
            accounts.append(self._trial.run(lambda step, _, drives=drives: drives[step]))
            if 0 <= accounts[-1].starts - starts <= 0.05 * starts:
                break
            price *= (accounts[-1].starts / starts / 1.025) ** 2
        return min(accounts, key=lambda each: (each.starts < starts, abs(each.starts - starts)))

    def _relax(self) -> tuple[Floats, Floats]:
        """A linear program with u from 0 to 1: its u, and the cost-to-go's gradient in each x."""
        one, none = sparse.eye(LAST), sparse.csr_matrix((LAST, LAST))
        dynamics = sparse.eye(4 * LAST) - sparse.kron(sparse.eye(LAST, k=-1), self._a)
        air, by_duty = sparse.kron(one, [[1, 0, 0, 0]]), sparse.block_diag(self._b[..., None])
        forcing = self._forcing.copy()
        forcing[0] += self._a @ self._start
        result = optimize.linprog(  # over the states, the duties and the degrees out of bounds
            np.r_[np.zeros(4 * LAST), self._costs, np.full(LAST, DISCOMFORT_PRICE * HOURS)],
            sparse.bmat([[-air, none, -one], [air, None, -one]]),
            np.r_[-self._lows_c, self._highs_c],
            sparse.hstack([dynamics, -by_duty, sparse.csr_matrix((4 * LAST, LAST))]),
            forcing.ravel(),
            [(None, None)] * 4 * LAST + [(0, 1)] * LAST + [(0, None)] * LAST,
        )
        if not result.success:
            raise RuntimeError(result.message)
        costates = result.eqlin.marginals.reshape(LAST, 4)[1:] @ self._a
        return result.x[4 * LAST : 5 * LAST], np.vstack([costates, np.zeros(4)])

    def _search(self, start_price: float) -> list[float]:
        """Forward dynamic programming, which ranks plans by the linear program's cost-to-go."""
        least, trail = MINIMUM_S // STEP_S, []
        states, costs, on, held = self._start[None], np.zeros(1), np.zeros(1), np.full(1, least)
        for step in range(LAST):
            parents = np.append(np.arange(len(on)), np.flatnonzero(held == least))
            switched = np.arange(len(parents)) >= len(on)
            on = np.abs(on[parents] - switched)
            held = np.where(switched, 1, np.minimum(held[parents] + 1, least))
            states = states[parents] @ self._a.T + self._forcing[step] + np.outer(on, self._b[step])
            air_c = states[:, 0]
            outside_c = np.abs(air_c - air_c.clip(self._lows_c[step], self._highs_c[step]))
            costs = costs[parents] + on * (self._costs[step] + start_price * switched)
            costs += DISCOMFORT_PRICE * HOURS * outside_c
            order = np.argsort(costs + states @ self._costates[step])
            cells = (states[:, :2] // CELL_C @ [1e4, 1] * 2 + on) * least + held
            kept = order[np.sort(np.unique(cells[order], return_index=True)[1])[:BEAM]]
            states, costs, on, held = states[kept], costs[kept], on[kept], held[kept]
            trail.append((parents[kept].astype(np.int16), on.astype(bool)))
        drives, best = [], 0
        for parents, on in reversed(trail):
            drives.append(float(on[best]))
            best = parents[best]
        return drives[::-1]


def _state_after(house: House, state: Floats, drive: float) -> Floats:
    """Air, floor and walls in °C, and the water's heat in kW."""
    house.temperatures_c[0], house.floor_c, house.wall_c, house.delivered_w = state * [1, 1, 1, 1e3]
    house.advance(STEP_S, [drive])
    return np.array([*house.temperatures_c, house.floor_c, house.wall_c, house.delivered_w / 1e3])
