"""One log file, from its text to its records."""

import math
from dataclasses import replace
from pathlib import Path

import pandas as pd

from edge.errors import InputError
from edge.learn.logs import home_assistant, quantities
from edge.learn.logs.column import Column, is_stamp
from edge.learn.logs.options import SHORTEST_PERIOD_S, LogOptions
from edge.learn.logs.resample import MIN_SAMPLES, Signal, cut_records
from edge.learn.logs.roles import assign_roles
from edge.learn.logs.table import read_table
from edge.learn.logs.timeline import GAP_PERIODS, straighten, usual_period_s
from edge.learn.logs.times import HOUR_S, read_times
from edge.learn.record import Record
from edge.units import to_celsius

AMBIENT_GAP_S = 3 * HOUR_S
"""Surroundings move slowly, and a weather service reports about once an hour."""
SILENT_PERIODS = 30
LONGEST_SILENCE_S = 2 * HOUR_S
"""With `SILENT_PERIODS`, how long a thermometer that reports only changes may stay silent."""

Range = tuple[float, float]


class Log:
    def __init__(self, path: Path, options: LogOptions) -> None:
        self.path = path
        self.notes: list[str] = []
        columns = read_table(path)
        self._changes_only = home_assistant.is_history(columns)
        if self._changes_only:
            columns = home_assistant.split_entities(columns)
        self.roles = assign_roles(columns, options)
        self._times_s = self._read_times(columns, options)
        heater, cooler = map(self._timed, (self.roles.heater, self.roles.cooler))
        self.roles = replace(self.roles, heater=heater, cooler=cooler)
        self._temperatures_c = self._read_celsius("Temperature", self.roles.temperature, options)
        ambient = self.roles.ambient
        self._ambients_c = ambient and self._read_celsius("Ambient", ambient, options)
        read_at_s = self._times_s[self._times_s.index.isin(self._temperatures_c.dropna().index)]
        if read_at_s.nunique() < MIN_SAMPLES:
            raise InputError(f"It has under {MIN_SAMPLES} temperatures. Log for longer.")
        self.period_s = usual_period_s(read_at_s)
        if not self.period_s >= SHORTEST_PERIOD_S:
            raise InputError(f"Its rows are {self.period_s:g} s apart. Give another --time COL.")

    def records(
        self, period_s: float, heater: Range | None, cooler: Range | None, with_ambient: bool
    ) -> list[Record]:
        drives = []
        for column, span, sign in (self.roles.heater, heater, 1), (self.roles.cooler, cooler, -1):
            if column and span:
                drives.append(self._signal(sign * quantities.to_fraction(column.numbers, *span)))
                effect = "heats" if sign > 0 else "cools"
                self.notes.append(
                    f"Drive is {column}, from {span[0]:g} to {span[1]:g}; it {effect}."
                )
        silence_s = min(SILENT_PERIODS * self.period_s, LONGEST_SILENCE_S)
        temperature = self._signal(self._temperatures_c, silence_s)
        ambient = None
        if with_ambient:
            gap_s = max(AMBIENT_GAP_S, GAP_PERIODS * self.period_s)
            ambient = self._signal(self._ambients_c, gap_s=gap_s)
        records = cut_records(period_s, temperature, drives, ambient)
        if not records:
            raise InputError(
                f"It has no {MIN_SAMPLES} samples in a row, {period_s:g} s apart, in which every "
                "column in use has a value. Check the columns, or log for longer."
            )
        cuts = f", in {len(records)} stretches with gaps between" if len(records) > 1 else ""
        self.notes.append(f"{sum(map(len, records)):,} samples, {period_s:g} s apart{cuts}.")
        return records

    def _timed(self, column: Column | None) -> Column | None:
        """A row with no time, such as a spreadsheet's totals, says nothing of the drive's range."""
        if column is None:
            return None
        timed = replace(column, cells=column.cells[column.cells.index.isin(self._times_s.index)])
        if not timed.has_numbers:
            raise InputError(f"No row has both a time and a number in {column}.")
        return timed

    def _signal(self, values: pd.Series, silence_s: float = math.inf, gap_s: float = 0) -> Signal:
        gap_s = gap_s or GAP_PERIODS * self.period_s
        if self._changes_only:
            return Signal.on_change(self._times_s, values, gap_s, max(silence_s, gap_s))
        return Signal.sampled(self._times_s, values, gap_s)

    def _read_times(self, columns: list[Column], options: LogOptions) -> pd.Series:
        if options.log_period_s:
            if self._changes_only:
                raise InputError("Its rows are changes, not samples. Leave out --log-period.")
            return self._count_rows(columns) * options.log_period_s
        times_s = read_times(self.roles.time, given=options.time is not None, notes=self.notes)
        if self._changes_only:
            return times_s.sort_values(kind="stable") - times_s.min()
        return straighten(times_s)

    def _count_rows(self, columns: list[Column]) -> pd.Series:
        """A row with no number in it, such as a repeated header, takes no time."""
        numbers = [column.numbers for column in columns if not is_stamp(column.sample[0])]
        is_sample = pd.concat(numbers, axis=1).notna().any(axis=1)
        return is_sample[is_sample].cumsum() - 1.0

    def _read_celsius(self, role: str, column: Column, options: LogOptions) -> pd.Series:
        roles = self.roles
        stated = [
            quantities.stated_unit(c) for c in (column, roles.temperature, roles.ambient) if c
        ]
        # --unit is that of the temperature; an ambient column's own header outranks it.
        units = [stated[0] if column is roles.ambient else None, options.unit, *stated]
        unit = next(filter(None, units), None)
        if unit is None and (drive := roles.heater or roles.cooler):
            quantities.check_celsius(roles.temperature, roles.ambient, drive)
        readings_c = to_celsius(column.numbers, unit or "C")
        glitches = quantities.find_glitches(readings_c)
        said = {None: "taken as °C", "K": "in kelvin"}.get(unit, f"in °{unit}")
        dropped = f"; glitches left out: {glitches.sum():,}" if glitches.any() else ""
        self.notes.append(f"{role} is {column}, {said}{dropped}.")
        return readings_c.mask(glitches)
