"""Option types for numbers. Click's own ranges let NaN through."""

import math
from typing import Any

import click


class Between(click.FloatRange):
    name = "number"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if "," in str(value):
            self.fail(f"write {value} with a point for decimals, and no commas.", param, ctx)
        number = super().convert(value, param, ctx)
        if math.isnan(number):
            self.fail("nan is not a number.", param, ctx)
        return number

    def _describe_range(self) -> str:
        return f"{self.min:g} to {self.max:g}"


CELSIUS = Between(-273, 3000)
DRIVE = Between(-1, 1)
SECONDS = Between(1e-3, 1e9)
SPEED = Between(1e-3, math.inf)
