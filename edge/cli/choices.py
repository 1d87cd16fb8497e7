"""The options by which a user overrules what `fit` and `commission` would choose."""

import functools
from collections.abc import Callable
from typing import Any

import click

from edge.cli.numbers import Between
from edge.model.manifest import MAX_HIDDEN, MAX_HORIZON, Choices

HIDDEN, HORIZON = click.IntRange(0, MAX_HIDDEN), click.IntRange(2, MAX_HORIZON)
MOVE_WEIGHT = Between(1e-6, 1e5)


def choice_options(command: Callable[..., None]) -> Callable[..., None]:
    """They reach the command as `choices`."""

    @click.option("--hidden", type=HIDDEN, metavar="N", help="The network's units; 0 is none.")
    @click.option("--float", "as_float", is_flag=True, help="Do not round the weights to int8.")
    @click.option("--horizon", type=HORIZON, metavar="N", help="The MPC's, in periods.")
    @click.option(
        "--move-weight",
        type=MOVE_WEIGHT,
        metavar="W",
        help="The error, in °C, that costs the MPC as much as a move across the whole drive.",
    )
    @functools.wraps(command)
    def wrapped(
        *arguments: Any,
        hidden: int | None,
        as_float: bool,
        horizon: int | None,
        move_weight: float | None,
        **options: Any,
    ) -> None:
        choices = Choices(
            hidden=hidden, int8=not as_float, horizon=horizon, move_weight_c=move_weight
        )
        command(*arguments, choices=choices, **options)

    return wrapped
