"""Tell the user how a log was read, and which of its columns and rows went unused."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from edge.learn.logs.column import Column

MAX_NAMED = 12
MAX_RANGES = 3


@dataclass
class Account:
    notes: list[str] = field(default_factory=list)
    skipped: Counter[str] = field(default_factory=Counter)
    """How many lines were left out of the table, for each reason."""
    missed: list[tuple[str, pd.Index]] = field(default_factory=list)
    """Rows that are not used in full, under each reason."""

    def miss(self, reason: str, rows: pd.Series) -> pd.Index:
        self.missed.append((reason, missed := rows.index[rows]))
        return missed

    def note_unused(self, columns: Sequence[Column]) -> None:
        more = f", and {len(columns) - MAX_NAMED} more" * (len(columns) > MAX_NAMED)
        measured = any(not c.is_text and c.varies for c in columns)
        hint = " If one matters, give it as --ambient, --inner, --input or --power." * measured
        if columns:
            self.notes.append(f"Not used: {', '.join(map(str, columns[:MAX_NAMED]))}{more}.{hint}")

    def describe_rows(self) -> list[str]:
        """Each row is listed under the first reason that has it."""
        parts = [f"{count:,} {reason}" for reason, count in self.skipped.items() if count]
        told = pd.Index([], int)
        for reason, rows in self.missed:
            if len(rows := rows.difference(told)):
                parts.append(f"{len(rows):,} {reason} ({_ranges(rows)})")
                told = told.union(rows)
        return [f"Data rows not used in full: {'; '.join(parts)}."] if parts else []


def _ranges(rows: pd.Index) -> str:
    runs = np.split(numbers := np.sort(rows), np.flatnonzero(np.diff(numbers) > 1)[:MAX_RANGES] + 1)
    named = [f"{run[0]}" + f" to {run[-1]}" * (len(run) > 1) for run in runs[:MAX_RANGES]]
    return ", ".join(named + ["..."] * (len(runs) > MAX_RANGES))
