"""One log, from its sheet to its records."""

import math
from collections.abc import Sequence
from itertools import chain

import numpy as np
import pandas as pd

from edge.durations import HOUR_S
from edge.errors import InputError
from edge.learn.logs import cross_checks, points, stamps, temperatures, timeline
from edge.learn.logs.column import Column, without
from edge.learn.logs.drives import Drives, Ranges
from edge.learn.logs.options import SHORTEST_PERIOD_S
from edge.learn.logs.roles import assign_roles
from edge.learn.logs.sheet import Sheet
from edge.learn.logs.timeline import GAP_PERIODS, MIN_SAMPLES, Signal, Timeline
from edge.learn.logs.times import Kind
from edge.learn.record import Record

WEATHER_GAP_S = 3 * HOUR_S
"""Surroundings move slowly, and a weather service reports about once an hour."""
SILENT_PERIODS = 30
LONGEST_SILENCE_S = 2 * HOUR_S
"""With `SILENT_PERIODS`, how long a thermometer that reports only changes may stay silent."""


class Log:
    def __init__(self, sheet: Sheet) -> None:
        """The first zone's options and roles also say what the zones share."""
        self.account, options = sheet.account, sheet.zones[0]
        self._roles = [assign_roles(sheet.columns, zone) for zone in sheet.zones]
        shared, used = self._roles[0], {c for zone in self._roles for c in zone.columns}
        self.ambient, self._power = shared.ambient, shared.power
        self.inputs = {c.name or f"column_{c.position}": c for c in shared.inputs}
        self._unused = [column for column in sheet.columns if column not in used]
        suspects, seconds = without(self._unused, options.ignore), sheet.times.seconds
        if sheet.of_points:
            self._timeline = Timeline(seconds, of_points=True)
        else:
            points.check_one_source(shared.temperature, suspects)
            if sheet.times.kind is Kind.LOCAL:
                seconds = stamps.undo_clock_changes(seconds, self.account.notes)
            self._timeline = Timeline(seconds, of_points=False)
            self.account.miss("with a repeated time", self._timeline.seconds.duplicated("last"))

        self.drives, self._celsius = list[Drives](), dict[Column, pd.Series]()
        for roles, given in zip(self._roles, sheet.zones, strict=True):
            self.drives.append(drives := Drives(roles, given, self._timeline))
            scale = temperatures.zone_scale(roles, given, sheet.columns, drives.rests)
            readings_c = self._read_celsius("Temperature", roles.temperature, scale)
            if roles.inner:
                unit = temperatures.stated_unit(roles.inner) or scale.unit
                self._read_celsius("Inner", roles.inner, scale._replace(unit=unit))
            if self.ambient and roles is shared:
                scale = temperatures.ambient_scale(self.ambient, given, scale)
                ambients_c = self._read_celsius("Ambient", self.ambient, scale)
                if drives.only_heats and not options.ambient_unit:
                    cross_checks.check_heated(readings_c, self.ambient, ambients_c)
                if sheet.times.kind is Kind.ASSUMED:
                    cross_checks.check_pace(self._timeline.seconds, self.ambient, ambients_c)
            cross_checks.check_drives(drives, readings_c, suspects, self._timeline)
        self.period_s = self._find_period_s(shared.temperature)

    def records(
        self, period_s: float, ranges: Sequence[Ranges], names: Sequence[str], with_ambient: bool
    ) -> list[Record]:
        """The inputs go by these `names`, which are the same for every log."""
        notes = self.account.notes
        zones = [self._thermometer(roles.temperature) for roles in self._roles]
        inners = {k: self._thermometer(r.inner) for k, r in enumerate(self._roles) if r.inner}
        drives = [
            [self._signal(*part) for part in zone.fractions(spans, notes).items()]
            for zone, spans in zip(self.drives, ranges, strict=True)
        ]
        inputs = [self._weather(column, column.numbers) for column in self.inputs.values()]
        notes += [f"An input is {column.describe()}." for column in self.inputs.values()]
        ambient = power = None
        if self.ambient and with_ambient:
            ambient = self._weather(self.ambient, self._celsius[self.ambient])
        if self._power:
            power = self._signal(self._power, cross_checks.read_watts(self._power, notes))

        every = [*zones, *inners.values(), *inputs, *filter(None, [ambient, power])]
        if not (grids := timeline.common_grids([*every, *chain(*drives)], period_s)):
            used = ", ".join(str(column) for zone in self._roles for column in zone.columns)
            raise InputError(
                f"It has no {MIN_SAMPLES} samples in a row, {period_s:g} s apart, with a value in "
                f"each of {used}. They must cover the same time. If the drive is logged only when "
                "it changes, give --hold-drive. --ignore COL leaves out an ambient."
            )
        grid_s = np.concatenate(grids)
        whole = Record(
            period_s,
            np.column_stack([signal.at(grid_s) for signal in zones]),
            np.column_stack([sum(p.mean(grid_s, period_s) for p in z) for z in drives]).clip(-1, 1),
            ambient.at(grid_s) if ambient else None,
            {name: one.mean(grid_s, period_s) for name, one in zip(names, inputs, strict=True)},
            power.mean(grid_s, period_s) if power else None,
            {zone: signal.at(grid_s) for zone, signal in inners.items()},
        )

        cuts = f", in {len(grids)} stretches with gaps between" * (len(grids) > 1)
        notes.append(f"{len(whole):,} samples, {period_s:g} s apart{cuts}.")
        self.account.miss("between gaps", self._timeline.outside(grids, period_s))
        self.account.note_unused(self._unused)
        notes += self.account.describe_rows()
        ends = np.cumsum([*map(len, grids)])
        return [whole[end - len(grid) : end] for end, grid in zip(ends, grids, strict=True)]

    def _read_celsius(self, role: str, column: Column, scale: temperatures.Scale) -> pd.Series:
        readings_c = self._timeline.order(scale.celsius(column))
        glitches = temperatures.find_glitches(column, readings_c)
        readings_c.loc[self.account.miss(f"with a glitch in {column}", glitches)] = np.nan
        if column is not self.ambient:  # which moves so slowly that an old value will do
            frozen = temperatures.find_frozen(readings_c)
            readings_c.loc[self.account.miss(f"with a frozen reading in {column}", frozen)] = np.nan
        found = f"{readings_c.min():.1f} to {readings_c.max():.1f} °C"
        self.account.notes.append(f"{role} is {column}, {scale}: {found}.")
        self._celsius[column] = readings_c
        return readings_c

    def _find_period_s(self, column: Column) -> float:
        read_at_s = self._timeline.seconds[self._celsius[column].dropna().index]
        period_s = timeline.usual_period_s(read_at_s)
        if read_at_s.nunique() < MIN_SAMPLES or not period_s >= SHORTEST_PERIOD_S:
            raise InputError(
                f"It has under {MIN_SAMPLES} temperatures at different times in {column}. Give "
                "another --temperature or --time COL, or --log-period SECONDS, or log for longer."
            )
        return period_s

    def _thermometer(self, column: Column) -> Signal:
        silence_s = min(SILENT_PERIODS * self.period_s, LONGEST_SILENCE_S)
        return self._signal(column, self._celsius[column], silence_s)

    def _signal(self, column: Column, values: pd.Series, silence_s: float = math.inf) -> Signal:
        self.account.miss(f"with no value in {column}", values.isna())
        gap_s = GAP_PERIODS * self.period_s
        return self._timeline.signal(values, gap_s, min(silence_s, column.silence_s))

    def _weather(self, column: Column, values: pd.Series) -> Signal:
        gap_s = max(WEATHER_GAP_S, GAP_PERIODS * self.period_s)
        return self._timeline.signal(values, gap_s, column.silence_s)
