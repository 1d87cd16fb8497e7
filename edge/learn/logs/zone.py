"""One zone's columns of one log, as temperatures in °C and drives from -1 to 1."""

import pandas as pd

from edge.learn.logs import direction, drives, temperatures
from edge.learn.logs.column import Column
from edge.learn.logs.drives import Range
from edge.learn.logs.options import LogOptions
from edge.learn.logs.roles import Roles, in_degrees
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
        ambient_unit = temperatures.stated_unit(roles.ambient) if roles.ambient else None
        self.scale = temperatures.zone_scale(
            roles.temperature,
            options,
            temperatures.unit_of_file(table.title, table.columns) or ambient_unit,
            [column for column in table.columns if in_degrees(column)],
            rests=bool(idle.iloc[0] or idle.mean() > _RESTING_SHARE),
        )

    def fractions(
        self, heater: Range | None, cooler: Range | None, notes: list[str]
    ) -> dict[Column, pd.Series]:
        """The parts of its drive, given what each actuator can do. Positive heats."""
        parts = {}
        for column, span, sign in (self.heater, heater, 1), (self.cooler, cooler, -1):
            if column and span:
                fraction = sign * drives.to_fraction(column.numbers, *span)
                effect = "it heats" if sign > 0 else "it cools"
                if self.signs is not None:
                    fraction = (fraction.abs() * self.signs).mask(fraction == 0, 0.0)
                    effect = f"{self.roles.direction} says whether it heats or cools"
                if enable := self.roles.enable:
                    fraction = fraction.mask(enable.numbers.reindex(fraction.index) == 0, 0.0)
                    effect += f", unless {enable} is off"
                parts[column] = fraction
                notes.append(f"Drive is {column}, from {span[0]:g} to {span[1]:g}; {effect}.")
        return parts
