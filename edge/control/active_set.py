"""Guess which of a QP's bounds are active, and prove it, so that most periods need no iteration.

With the active set known, the optimum is linear in the unconstrained one. It is the solution if it
keeps the other bounds, and each multiplier has the right sign. The last period's set usually is, or
is a correction or two away (Hintermüller, Ito and Kunisch's primal-dual rule).
"""

from functools import lru_cache

import numpy as np

from edge.arrays import Floats

GUESSES = 12
"""The rule can cycle, and OSQP takes about as long as this many."""
KEPT_BYTES = 2**20
DEPENDENT = 1e9
"""A row counts as dependent once the others explain all but one part in this many of it."""
ROUNDING = 1e-9
"""What an inactive row may have for a multiplier."""
NUDGE = 1e-6
"""Of a multiplier, by which an active row is put beyond its bound, where its sign can be read."""


class ActiveSet:
    def __init__(self, gram: Floats) -> None:
        """`gram` is R·H⁻¹·Rᵀ, for the rows R and the Hessian H."""
        self._gram = gram
        self._signs = np.array([[-1.0], [1.0]])
        self._last = bytes(2 * len(gram))
        """Whether each row is at its lower bound, and then whether at its upper one."""
        self.guesses = 0
        """Made by the last solve."""
        self._correction = lru_cache(max(KEPT_BYTES // gram.nbytes, GUESSES))(self._correction_for)

    def solve(self, free: Floats, bounds: Floats) -> Floats | None:
        """The rows' optimal values from the unconstrained ones, or None if no guess was right.

        Active rows lie a hair beyond their bounds.
        """
        guess, slacks = self._last, (bounds - free).ravel()
        outward = self._signs * bounds
        self.guesses = 0
        while self.guesses < GUESSES:
            self.guesses += 1
            if (correction := self._correction(guess)) is None:
                break
            values = free + correction.dot(slacks)
            found = (self._signs * values > outward).tobytes()
            if found == guess:
                self._last = guess
                return values
            guess = found
        return None

    def start_from(self, multipliers: Floats) -> None:
        """Take another solver's active set for the next first guess."""
        self._last = (self._signs * multipliers > ROUNDING).tobytes()

    def _correction_for(self, guess: bytes) -> Floats | None:
        """From the slacks to the rows' changes. None if the active rows are dependent."""
        count = len(self._gram)
        sides = np.flatnonzero(np.frombuffer(guess, bool))
        rows = sides % count
        columns = self._gram[:, rows]
        gram = columns[rows]
        try:
            multipliers = np.linalg.inv(gram)
        except np.linalg.LinAlgError:
            return None
        if np.abs(gram.diagonal() * multipliers.diagonal()).max(initial=0) > DEPENDENT:
            return None
        changes = columns @ multipliers
        changes[rows] -= NUDGE * gram.diagonal()[:, None] * multipliers
        correction = np.zeros((count, 2 * count))
        correction[:, sides] = changes
        return correction
