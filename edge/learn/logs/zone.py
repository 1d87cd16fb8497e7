"""One zone's columns of one log, as temperatures in °C and drives from -1 to 1."""

import pandas as pd

from edge.learn.logs import direction, drives, temperatures
from edge.learn.logs.column import Column
from edge.learn.logs.drives import Range
from edge.learn.logs.options import LogOptions
from edge.learn.logs.roles import Roles
from edge.learn.logs.table import Table

_RESTING_SHARE = 0.05


class ZoneColumns:
    def __init__(self, table: Table, roles: Roles, options: LogOptions, rows: pd.Index) -> None:
        """`rows` are those with a time, in its order."""
        self.roles = roles
        self.heater, self.cooler = (
            column and drives.clean_drive(column, rows, options.hold_drive)
            for column in (roles.heater, roles.cooler)
        )
        self.signs = None
        if roles.direction:
            signs = direction.read_signs(roles.direction, options.cool_when).reindex(rows)
            self.signs = signs.ffill() if options.hold_drive else signs
        drive = self.heater or self.cooler
        assert drive
        idle = drive.numbers.dropna() == 0
        rests = bool(idle.iloc[0] or idle.mean() > _RESTING_SHARE)
        self.scale = temperatures.zone_scale(
            roles.temperature, options, table, roles.ambient, rests
        )
        self._range_given = options.drive_range is not None

    @property
    def only_heats(self) -> bool:
        one_way = self.cooler is None and self.signs is None
        return bool(one_way and self.heater and self.heater.numbers.min() >= 0)

    def fractions(
        self, heater: Range | None, cooler: Range | None, notes: list[str]
    ) -> dict[Column, pd.Series]:
        """The parts of its drive, given what each actuator can do. Positive heats."""
        parts = {}
        for column, span, sign in (self.heater, heater, 1), (self.cooler, cooler, -1):
            if column and span:
                fraction = sign * drives.to_fraction(column.numbers, *span)
                effect = ("positive " if span[0] < 0 else "it ") + (
                    "heats" if sign > 0 else "cools"
                )
                if self.signs is not None:
                    fraction = (fraction.abs() * self.signs).mask(fraction == 0, 0.0)
                    effect = f"{self.roles.direction} says whether it heats or cools"
                if enable := self.roles.enable:
                    fraction = fraction.mask(enable.numbers.reindex(fraction.index) == 0, 0.0)
                    effect += f", unless {enable} is off"
                parts[column] = fraction
                stated = self._range_given or drives.states_range(column)
                scale = f"from {span[0]:g} to {span[1]:g}" + " (if not, give --drive-range)" * (
                    not stated
                )
                notes.append(f"Drive is {column}, {scale}; {effect}.")
        return parts
