"""The options that describe a log."""

from collections.abc import Callable
from itertools import zip_longest
from typing import Any
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import click

from edge.cli.numbers import Between
from edge.errors import InputError
from edge.learn.logs import LogOptions
from edge.learn.logs.times import SECONDS_IN
from edge.model.manifest import MAX_ZONES


class TimeUnit(Between):
    """A unit's name, or the seconds in it."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if str(value).isalpha() and value.lower() not in SECONDS_IN:
            self.fail("give us, ms, s, min, h or d, or a number of seconds.", param, ctx)
        return super().convert(SECONDS_IN.get(str(value).lower(), value), param, ctx)

    def _describe_range(self) -> str:
        return ""


def _time_zone(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise click.BadParameter("give a name such as Europe/Berlin or UTC.") from None


def _column(*names: str, help: str, multiple: bool = False) -> Any:
    return click.option(*names, metavar="COL", multiple=multiple, help=help)


def _number(*names: str, help: str) -> Any:
    return click.option(*names, type=Between(-1e6, 1e6), metavar="X", help=help)


def _unit(name: str, help: str) -> Any:
    units = click.Choice(["C", "F", "K"], case_sensitive=False)
    return click.option(name, type=units, metavar="C|F|K", help=help)


_OPTIONS = [
    _column("--time", help="The time column: a header, or a position from 1."),
    click.option(
        "--time-unit",
        "time_unit_s",
        type=TimeUnit(1e-9, 1e6),
        metavar="UNIT",
        help="us, ms, s, min, h, d, or so many seconds. For 04:30, that of the 30.",
    ),
    click.option("--time-zone", type=_time_zone, metavar="NAME", help="That of times with none."),
    click.option(
        "--log-period",
        "log_period_s",
        type=float,
        metavar="SECONDS",
        help="The time between rows, for a log with no time column.",
    ),
    _column("--temperature", multiple=True, help="The controlled temperature."),
    _unit("--unit", help="The unit of the log's temperatures."),
    _number("--temperature-scale", "scale", help="The degrees in one count, such as 0.001."),
    _number("--temperature-offset", "offset", help="The degrees at zero counts."),
    _column("--drive", multiple=True, help="What the actuator did."),
    click.option(
        "--drive-range",
        type=(float, float),
        metavar="LOW HIGH",
        help="What the actuator can do, in the log's units. 1 0 is on when low.",
    ),
    click.option("--hold-drive", is_flag=True, help="A blank drive means no change."),
    click.option("--cooling", is_flag=True, help="Positive drive in the log cools."),
    _column("--cool-drive", help="A separate cooler, beside --drive."),
    _column("--direction", help="What says whether --drive heats or cools."),
    click.option("--cool-when", metavar="VALUE", help="The value of --direction that cools."),
    _column("--enable", help="Where this is 0 or off, the drive was not applied."),
    _column("--ambient", help="The temperature of the surroundings."),
    _unit("--ambient-unit", help="If it differs from --unit."),
    _number("--ambient-scale", help="If it differs from --temperature-scale."),
    _column("--input", "inputs", multiple=True, help="A measured disturbance, such as the sun."),
    _column("--inner", multiple=True, help="A temperature between actuator and zone."),
    _column("--power", help="Metered electric power, in W unless its header says kW."),
    click.option("--where", metavar="COL=VALUE", help="Read only these rows."),
    _column("--points", help="What says which point each row is of."),
    _column("--ignore", multiple=True, help="Infer nothing from this column."),
]


def log_options(command: Callable[..., Any]) -> Callable[..., Any]:
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


def zone_options(
    temperature: tuple[str, ...], drive: tuple[str, ...], inner: tuple[str, ...], **shared: Any
) -> list[LogOptions]:
    """From what `log_options` gives a command, the options of each zone."""
    count = max(len(temperature), len(drive), 1)
    if count > 1 and not len(temperature) == len(drive) <= MAX_ZONES:
        raise InputError(f"Give one --drive for each --temperature, for up to {MAX_ZONES} zones.")
    if len(inner) > count:
        raise InputError("Give at most one --inner for each --temperature, in the same order.")
    zones = zip_longest(temperature or [None], drive, inner)
    return [LogOptions(temperature=t, drive=d, inner=i, **shared) for t, d, i in zones]
