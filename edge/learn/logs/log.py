"""One log file, from its text to its records."""

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from edge.arrays import Floats
from edge.durations import HOUR_S
from edge.errors import InputError
from edge.learn.logs import cross_checks, direction, sources, temperatures, unused
from edge.learn.logs.column import Column
from edge.learn.logs.drives import Range
from edge.learn.logs.entities import split_entities
from edge.learn.logs.options import SHORTEST_PERIOD_S, LogOptions
from edge.learn.logs.resample import MIN_SAMPLES, Signal, Signals
from edge.learn.logs.roles import assign_roles, without
from edge.learn.logs.table import read_table
from edge.learn.logs.temperatures import Scale
from edge.learn.logs.timeline import GAP_PERIODS, straighten, usual_period_s
from edge.learn.logs.times import read_times
from edge.learn.logs.zone import ZoneColumns
from edge.learn.record import Record

WEATHER_GAP_S = 3 * HOUR_S
"""Surroundings move slowly, and a weather service reports about once an hour."""
SILENT_PERIODS = 30
LONGEST_SILENCE_S = 2 * HOUR_S
"""With `SILENT_PERIODS`, how long a thermometer that reports only changes may stay silent."""


class Log:
    def __init__(self, path: Path, zones: Sequence[LogOptions]) -> None:
        """The first zone's options also say what the zones share, such as the time."""
        self.path = path
        self.notes: list[str] = []
        self._missed: list[tuple[str, pd.Index]] = []
        """Rows that are not used in full, under each reason."""
        options, table = zones[0], read_table(path)
        if options.where:
            table = replace(table, columns=sources.select_rows(table.columns, options.where))
        entities = split_entities(table.columns)
        self._changes_only, self._skipped = entities is not None, table.skipped
        if entities and (options.direction or options.enable):
            raise InputError("Its rows are changes. Leave out --direction and --enable.")
        columns = without(entities or table.columns, options.ignore)
        roles = [assign_roles(columns, zone) for zone in zones]
        self.shared = shared = roles[0]
        used = [column for zone in roles for column in zone.columns]
        if not entities:
            sources.check_one_source(shared.temperature, [c for c in columns if c not in used])
        assumed = self._read_times(entities or table.columns, options, used)
        self._unused = [column for column in columns if column not in used]
        self.zones = [
            ZoneColumns(table, zone, given, self._times_s.index)
            for zone, given in zip(roles, zones, strict=True)
        ]
        self._temperatures_c = [
            self._read_celsius("Temperature", zone.roles.temperature, zone.scale)
            for zone in self.zones
        ]
        self.period_s = self._find_period_s(shared.temperature, self._temperatures_c[0])
        self._inners_c = {
            index: self._read_celsius("Inner", inner, temperatures.inner_scale(inner, zone.scale))
            for index, zone in enumerate(self.zones)
            if (inner := zone.roles.inner)
        }
        if shared.ambient:
            scale = temperatures.ambient_scale(shared.ambient, options, self.zones[0].scale)
            self._ambients_c = self._read_celsius("Ambient", shared.ambient, scale)
            unstated = not (options.ambient_unit or temperatures.stated_unit(shared.ambient))
            if unstated and self.zones[0].only_heats:
                temperatures.check_heated(self._temperatures_c[0], shared.ambient, self._ambients_c)
            if assumed:
                cross_checks.check_pace(self._times_s, shared.ambient, self._ambients_c)
        self._check_drives()

    def records(
        self,
        period_s: float,
        ranges: Sequence[tuple[Range | None, Range | None]],
        first: "Log",
        with_ambient: bool,
    ) -> list[Record]:
        """`ranges` has each zone's heater and cooler. Inputs are named as in the `first` log."""
        signals = self._signals(ranges, first, with_ambient)
        spans = signals.spans(period_s)
        if not len(spans):
            raise InputError(self._explain_emptiness(period_s))
        records = signals.records(spans, period_s)
        cuts = f", in {len(records)} stretches with gaps between" if len(records) > 1 else ""
        self._missed.append(("between gaps", self._rows_outside(spans)))
        self.notes += [
            f"{sum(map(len, records)):,} samples, {period_s:g} s apart{cuts}.",
            *unused.describe_columns(self._unused),
            *unused.describe_rows(self._missed, self._skipped),
        ]
        return records

    def _check_drives(self) -> None:
        """No unused column may reverse or disable a drive."""
        for zone, readings_c in zip(self.zones, self._temperatures_c, strict=True):
            for drive in filter(None, [zone.heater, zone.cooler]):
                cross_checks.check_applied(drive, self._unused)
            if zone.heater and zone.only_heats and not self._changes_only:
                in_order_c = readings_c.reindex(self._times_s.index)
                direction.check_one_way(in_order_c, zone.heater, self._unused)

    def _signals(
        self, ranges: Sequence[tuple[Range | None, Range | None]], first: "Log", with_ambient: bool
    ) -> Signals:
        shared, slow_s = self.shared, max(WEATHER_GAP_S, GAP_PERIODS * self.period_s)
        silence_s = min(SILENT_PERIODS * self.period_s, LONGEST_SILENCE_S)
        zones = zip(self.zones, ranges, strict=True)
        drives = [zone.fractions(*spans, self.notes) for zone, spans in zones]
        self.notes += [f"An input is {column.describe()}." for column in shared.inputs]
        power = None
        if shared.power:
            watts = cross_checks.read_watts(shared.power, self.notes)
            power = self._signal(shared.power, watts)
        return Signals(
            [
                self._signal(zone.roles.temperature, readings_c, silence_s)
                for zone, readings_c in zip(self.zones, self._temperatures_c, strict=True)
            ],
            [[self._signal(*part) for part in parts.items()] for parts in drives],
            self._signal(None, self._ambients_c, gap_s=slow_s) if with_ambient else None,
            {
                index: self._signal(self.zones[index].roles.inner, readings_c, silence_s)
                for index, readings_c in self._inners_c.items()
            },
            {
                named.key: self._signal(None, column.numbers, gap_s=slow_s)
                for named, column in zip(first.shared.inputs, shared.inputs, strict=True)
            },
            power,
        )

    def _signal(
        self,
        needed: Column | None,
        values: pd.Series,
        silence_s: float = math.inf,
        gap_s: float = 0,
    ) -> Signal:
        """Rows are noted where the column `needed`, which should be in every one, has no value."""
        gap_s = gap_s or GAP_PERIODS * self.period_s
        if needed:
            self._missed.append((f"with no value in {needed}", values.index[values.isna()]))
        if self._changes_only:
            return Signal.on_change(self._times_s, values, gap_s, max(silence_s, gap_s))
        return Signal.sampled(self._times_s, values, gap_s)

    def _read_times(self, columns: list[Column], options: LogOptions, used: list[Column]) -> bool:
        """Return whether their unit is only assumed, and add their columns to `used`."""
        rows = columns[0].cells.index
        if options.log_period_s:
            if self._changes_only:
                raise InputError("Its rows are changes, not samples. Leave out --log-period.")
            self._times_s = _count_rows(columns) * options.log_period_s
            self._missed.append(("with no number", rows.difference(self._times_s.index)))
            return False
        times = read_times(self.shared.clocks, options.time is not None, options.time_unit_s)
        used += times.source
        self.notes += times.notes
        if self._changes_only:
            self._times_s = times.seconds.sort_values(kind="stable") - times.seconds.min()
        else:
            self._times_s = straighten(times.seconds)
        self._missed.append(("with no time", rows.difference(times.seconds.index)))
        self._missed.append(("with a repeated time", rows.difference(self._times_s.index)))
        return times.assumed

    def _read_celsius(self, role: str, column: Column, scale: Scale) -> pd.Series:
        readings_c = scale.celsius(column)
        glitches = temperatures.find_glitches(column, readings_c)
        self._missed.append((f"with a glitch in {column}", glitches.index[glitches]))
        readings_c = readings_c.mask(glitches)
        if role != "Ambient":  # which moves so slowly that an old value will do
            frozen = temperatures.find_frozen(readings_c)
            self._missed.append((f"with a frozen reading in {column}", frozen.index[frozen]))
            readings_c = readings_c.mask(frozen)
        found = f"{readings_c.min():.1f} to {readings_c.max():.1f} °C"
        self.notes.append(f"{role} is {column}, {scale}: {found}.")
        return readings_c

    def _find_period_s(self, column: Column, readings_c: pd.Series) -> float:
        read_at_s = self._times_s[self._times_s.index.isin(readings_c.dropna().index)]
        if read_at_s.nunique() < MIN_SAMPLES:
            raise InputError(
                f"It has under {MIN_SAMPLES} temperatures in {column}. Give another "
                "--temperature COL, or log for longer."
            )
        period_s = usual_period_s(read_at_s)
        if not period_s >= SHORTEST_PERIOD_S:
            raise InputError(f"Its rows are {period_s:g} s apart. Give --time COL or --time-unit.")
        return period_s

    def _rows_outside(self, spans: Floats) -> pd.Index:
        edges_s = (spans + np.array([-1e-6, 1e-6])).ravel()
        return self._times_s.index[np.searchsorted(edges_s, self._times_s) % 2 == 0]

    def _explain_emptiness(self, period_s: float) -> str:
        lacking = " ".join(unused.describe_rows(self._missed, self._skipped))
        return (
            f"It has no {MIN_SAMPLES} samples in a row, {period_s:g} s apart, in which every "
            f"column in use has a value. {lacking} If the drive is logged only when it changes, "
            "give --hold-drive. Otherwise --ignore COL leaves a column out."
        )


def _count_rows(columns: list[Column]) -> pd.Series:
    """A row with no number in it, such as a repeated header, takes no time."""
    numbers = [column.numbers for column in columns if not column.is_stamp]
    is_sample = pd.concat(numbers, axis=1).notna().any(axis=1)
    return is_sample[is_sample].cumsum() - 1.0
