"""Option types for numbers, which may have units. Click's own ranges let NaN through."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import click

from edge.durations import DAY_S, HOUR_S
from edge.errors import InputError
from edge.quantities import celsius, kelvins, seconds


class Between(click.FloatRange):
    name = "number"

    def __init__(self, low: float, high: float, read: Callable[[str], float] | None = None) -> None:
        """`read` takes the text with its unit."""
        super().__init__(low, high)
        self._read = read

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        try:
            value = self._read(value) if self._read and isinstance(value, str) else value
        except InputError as error:
            self.fail(f"{error}.", param, ctx)
        if "," in str(value):
            self.fail(f"write {value} with a point for decimals, and no commas.", param, ctx)
        number = super().convert(value, param, ctx)
        if math.isnan(number):
            self.fail("nan is not a number.", param, ctx)
        return number

    def _describe_range(self) -> str:
        return f"{self.min:g} to {self.max:g}"


CELSIUS = Between(-273, 3000, celsius)
KELVINS = Between(-3000, 3000, kelvins)
DRIVE = Between(-1, 1)
SECONDS = Between(1e-3, 1e9, seconds)
HOURS = Between(1e-3, 1e6, partial(seconds, bare_s=HOUR_S))
DAYS = Between(0.01, 366, partial(seconds, bare_s=DAY_S))
SPEED = Between(1e-3, math.inf)
