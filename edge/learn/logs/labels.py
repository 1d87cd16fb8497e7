"""Read a log whose inputs and outputs are labels."""

import csv
import itertools
import unicodedata
from pathlib import Path

from edge.errors import InputError
from edge.learn.logs.table import read_text
from edge.learn.symbolic import Labels

_USUAL = ("input", "u", "drive", "stage"), ("output", "y", "temperature_c", "band")


def read_labels(path: Path, drive: str | None, temperature: str | None) -> list[Labels]:
    """A row for each period, under a header. A row that lacks a label ends a run."""
    try:
        text = unicodedata.normalize("NFKC", read_text(path)).casefold()
        lines = [line for line in text.splitlines() if line.strip(" ,;\t")]
        reader = csv.reader(lines, delimiter=max(",;\t|", key="".join(lines[-20:]).count))
        rows = [dict(enumerate(map(str.strip, row), 1)) for row in reader if len(row) > 1]
    except (InputError, csv.Error) as error:
        raise InputError(f"{path}: {error}") from error
    wanted = [[n.casefold()] if n else u for n, u in zip((drive, temperature), _USUAL, strict=True)]
    for start, row in enumerate(rows[:20]):
        places = [next((k for k in row if {row[k], str(k)} & {*names}), 0) for names in wanted]
        if len({*places} - {0}) == 2:
            pairs = ([row.get(place, "") for place in places] for row in rows[start + 1 :])
            runs = (run for whole, run in itertools.groupby(pairs, all) if whole)
            return [Labels(*zip(*run, strict=True)) for run in runs]
    raise InputError(f"{path}: Its headers are not known. Give --drive COL and --temperature COL.")
