"""A file's columns, with the time of each row."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from edge.errors import InputError
from edge.learn.logs import own, points, stamps
from edge.learn.logs.account import Account
from edge.learn.logs.column import Column, find_column, listing, matching, without
from edge.learn.logs.options import LogOptions
from edge.learn.logs.table import Table
from edge.learn.logs.timeline import with_silence
from edge.learn.logs.times import Kind, Times, read_times


class Sheet(NamedTuple):
    paths: list[Path]
    columns: list[Column]
    times: Times
    of_points: bool
    """Whether each column has rows of its own, and holds its value between them."""
    zones: Sequence[LogOptions]
    account: Account


def read_sheets(table: Table, zones: Sequence[LogOptions], every: Sequence[Table]) -> list[Sheet]:
    """One sheet, or one for each point if each stands beside a time column of its own."""

    def here(name: str | None) -> str | None:
        """An option passes over a file that lacks its column, if another file has that."""
        having = [other.path for other in every if name and matching(other.columns, name)]
        return name if table.path in having or not having else None

    columns, first = table.columns, zones[0]
    name, _, value = (first.where or "").rpartition("=")
    columns = points.select_rows(columns, name, value) if here(name) else columns
    zones = [replace(first, time=here(first.time), points=here(first.points)), *zones[1:]]
    pairs = [columns[start : start + 2] for start in range(0, len(columns), 2)]
    paired = all(pair[0].is_stamp and pair[-1].has_numbers for pair in pairs)
    parts = pairs if paired and not (first.time or first.log_period_s) else [columns]
    return [_read(table, part, zones) for part in parts]


def _read(table: Table, columns: list[Column], zones: Sequence[LogOptions]) -> Sheet:
    options, account = zones[0], Account(skipped=table.skipped.copy())
    if known := own.recognise(columns):
        columns, keys, free = known.columns, known.keys, known.clocks
    else:
        free = without(columns, options.ignore)
        keys = [find_column(columns, options.points)] if options.points else points.find_keys(free)
        free = free if keys else without(free, [name for zone in zones for name in zone.named])
    if keys and options.log_period_s:
        raise InputError("Its rows are of several points, not samples. Leave out --log-period.")
    times = _read_times(columns, free, options, account)
    columns = [column for column in columns if column not in times.source]
    filled = [column.cells.notna() for column in columns if column.has_numbers]
    sparse = len(filled) > 1 and pd.Series(sum(filled)).max() == 1  # one value to a row
    if keys:
        columns = points.split(columns, keys, every_field=bool(options.points or known))
    elif sparse:
        columns = [replace(column, cells=column.cells.dropna()) for column in columns]
    if of_points := bool(keys or sparse):
        columns = [with_silence(column, times.seconds, joined=False) for column in columns]
    zones = known.options(columns, zones) if known else zones
    return Sheet([table.path], columns, times, of_points, zones, account)


def _read_times(
    columns: list[Column], free: list[Column], options: LogOptions, account: Account
) -> Times:
    if options.log_period_s:  # a row with no number, such as a repeated header, takes no time
        counted = pd.concat([c.numbers for c in columns], axis=1).notna().any(axis=1)
        account.miss("with no number", ~counted)
        return Times((), (counted[counted].cumsum() - 1.0) * options.log_period_s)
    given = find_column(columns, options.time) if options.time else None
    if not (times := read_times(free, given, options.time_unit_s)):
        ask = "Give --time COL, or --log-period SECONDS."
        raise InputError(f"No column is plainly the time. {ask}{listing(columns)}")
    if options.time_zone and times.kind is Kind.LOCAL:
        seconds = stamps.from_local(times.seconds, options.time_zone)
        times = times._replace(seconds=seconds, kind=Kind.UTC)
    account.notes.append(f"Time is {times}{times.how}.")
    account.miss("with no time", times.seconds.reindex(columns[0].cells.index).isna())
    return times
