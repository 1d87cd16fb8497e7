"""What an MPC's step decided, for those who study it. See `controller.plan` in docs/api.md."""

from collections.abc import Sequence
from typing import Literal

from msgspec import Struct


class Active(Struct, frozen=True):
    """A constraint that the optimum rests on."""

    side: Literal["low", "high"]
    kind: Literal["drive", "barrier", "inner", "slew"]
    zone: int
    step: int
    """The period, from now, at which its move block begins."""


class Plan(Struct, frozen=True, kw_only=True):
    period_s: float
    forecast_c: Sequence[Sequence[float]]
    """By zone, the readings that are expected, a period apart from the next one on."""
    move_steps: list[int]
    """The period, from now, at which each move begins. It is held until the next."""
    moves: list[list[float]]
    """By zone, the drive of each move."""
    active: list[Active]
    """A day's plan, for comfort bounds, lists none."""
    guesses: int
    """Of the active set. OSQP runs only if none was proved optimal."""
    iterations: int
    """OSQP's."""
    solve_s: float
