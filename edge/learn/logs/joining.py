"""Join sheets that cover the same time with different points."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from edge.errors import InputError
from edge.learn.logs.account import Account
from edge.learn.logs.column import Column, numbered
from edge.learn.logs.points import VALUE_WORDS
from edge.learn.logs.roles import assign_roles
from edge.learn.logs.sheet import Sheet
from edge.learn.logs.timeline import with_silence
from edge.learn.logs.times import Kind, Times


def are_runs(sheets: Sequence[Sheet]) -> bool:
    """Whether each is a log by itself, or one has several measurements and all have its headers."""
    least = min(sheets, key=lambda sheet: len(sheet.columns)).columns
    alike = all({c.name for c in least} <= {c.name for c in sheet.columns} for sheet in sheets)
    if len(sheets) == 1 or (alike and sum(column.varies for column in least) > 1):
        return True
    try:
        return all(assign_roles(sheet.columns, zone) for sheet in sheets for zone in sheet.zones)
    except InputError:
        return False


def join(sheets: Sequence[Sheet]) -> Sheet:
    """Their rows one after another. Columns of one name are one point, exported in parts."""
    parts, seconds, account, start = defaultdict(list), [], Account(), 0
    for sheet in sheets:
        uses = Counter[str]()  # a header that comes twice in one file is two points
        for column in sheet.columns:
            cells = column.cells if sheet.of_points else column.cells.dropna()
            point = with_silence(replace(column, cells=cells), sheet.times.seconds, joined=True)
            rows = cells.set_axis(cells.index + start)
            uses[name := column.name if sheet.of_points else _name(column, sheet, sheets)] += 1
            parts[name, uses[name]].append(replace(point, name=name, cells=rows))
        seconds.append(sheet.times.seconds.set_axis(sheet.times.seconds.index + start))
        joined = f"{sheet.paths[0].name} is joined on time, from data row {start + 1}."
        account.notes.append(" ".join([joined, *sheet.account.notes]))
        account.skipped += sheet.account.skipped
        account.missed += [(reason, rows + start) for reason, rows in sheet.account.missed]
        start += max(column.cells.index.max() for column in (*sheet.times.source, *sheet.columns))
    columns = [replace(same[0], cells=pd.concat(c.cells for c in same)) for same in parts.values()]
    times = Times((), pd.concat(seconds), _shared_kind(sheets))
    zones = max((sheet.zones for sheet in sheets), key=lambda zones: bool(zones[0].drive))
    return Sheet([s.paths[0] for s in sheets], numbered(columns, 2), times, True, zones, account)


def _shared_kind(sheets: Sequence[Sheet]) -> Kind:
    """Their clocks must count from the same moment."""
    kinds = {max(sheet.times.kind, Kind.ELAPSED): sheet.paths[0] for sheet in sheets}
    if len(kinds) > 1 and (undated := kinds.get(Kind.ELAPSED)):
        raise InputError(f"{undated} has no dates by which to join it. Add them, or leave it out.")
    if len(kinds) > 1:
        raise InputError(
            f"The times in {kinds[Kind.LOCAL]} have no zone, and those in {kinds[Kind.UTC]} have "
            "one. Give the first's with --time-zone, such as Europe/Berlin or UTC."
        )
    return min(sheet.times.kind for sheet in sheets)


def _name(column: Column, sheet: Sheet, sheets: Sequence[Sheet]) -> str:
    """A header such as `Value`, or one that is used twice at one time, takes its file's name."""
    path, ours, others = sheet.paths[0], sheet.times.seconds, [s for s in sheets if s is not sheet]
    namesakes = [s.times.seconds for s in others if any(c.name == column.name for c in s.columns)]
    clash = any(theirs.min() < ours.max() and ours.min() < theirs.max() for theirs in namesakes)
    if column.name and not clash and column.name.lower().split()[0] not in VALUE_WORDS:
        return column.name
    if any(other.paths[0] == path for other in others):  # they stood side by side
        return f"{column.name}.{column.position}"
    stem = path if any(other.paths[0].stem == path.stem for other in others) else path.stem
    return f"{stem}.{column.name}".removesuffix(".")
