"""Say which columns and rows of a log went unused."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from edge.learn.logs.column import Column

MAX_NAMED = 12
MAX_RANGES = 3


def describe_columns(unused: Sequence[Column]) -> list[str]:
    if not unused:
        return []
    more = f", and {len(unused) - MAX_NAMED} more" * (len(unused) > MAX_NAMED)
    measured = any(not c.is_text and c.numbers.nunique() > 1 for c in unused)
    hint = " If one matters, give it as --ambient, --inner, --input or --power." * measured
    return [f"Not used: {', '.join(map(str, unused[:MAX_NAMED]))}{more}.{hint}"]


def describe_rows(reasons: Iterable[tuple[str, pd.Index]], skipped: dict[str, int]) -> list[str]:
    """Each row is listed under the first reason that has it."""
    parts = [f"{count:,} {reason}" for reason, count in skipped.items() if count]
    told = pd.Index([])
    for reason, rows in reasons:
        if len(rows := rows.difference(told)):
            parts.append(f"{len(rows):,} {reason} ({_ranges(rows)})")
            told = told.union(rows)
    return [f"Data rows not used in full: {'; '.join(parts)}."] if parts else []


def _ranges(rows: pd.Index) -> str:
    numbers = np.sort(rows.to_numpy())
    runs = np.split(numbers, np.flatnonzero(np.diff(numbers) > 1)[:MAX_RANGES] + 1)
    named = [f"{run[0]}" + f" to {run[-1]}" * (len(run) > 1) for run in runs[:MAX_RANGES]]
    return ", ".join(named + ["..."] * (len(runs) > MAX_RANGES))
