"""The options that describe a log."""

from collections.abc import Callable
from typing import Any

import click

_OPTIONS = [
    click.option("--time", metavar="COL", help="The time column: a header, or a position from 1."),
    click.option(
        "--log-period",
        "log_period_s",
        type=float,
        metavar="SECONDS",
        help="The time between rows, for a log with no time column.",
    ),
    click.option("--temperature", metavar="COL", multiple=True, help="The controlled temperature."),
    click.option("--drive", metavar="COL", multiple=True, help="What the actuator did."),
    click.option("--cool-drive", metavar="COL", help="A separate cooler, beside --drive."),
    click.option("--ambient", metavar="COL", help="The temperature of the surroundings."),
    click.option(
        "--drive-range",
        type=(float, float),
        metavar="LOW HIGH",
        help="What the actuator can do, in the log's units.",
    ),
    click.option(
        "--unit",
        type=click.Choice(["C", "F", "K"], case_sensitive=False),
        metavar="C|F|K",
        help="The unit of the log's temperatures.",
    ),
    click.option("--cooling", is_flag=True, help="Positive drive in the log cools."),
]


def log_options(command: Callable[..., Any]) -> Callable[..., Any]:
    for option in reversed(_OPTIONS):
        command = option(command)
    return command
