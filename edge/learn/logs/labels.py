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
        text = unicodedata.normalize("NFKC", read_text(path))
        lines = [line for line in text.splitlines() if line.strip(" ,;\t")]
        separator = max(",;\t|", key="".join(lines[-20:]).count)
        rows = [[cell.strip() for cell in row] for row in csv.reader(lines, delimiter=separator)]
    except (InputError, csv.Error) as error:
        raise InputError(f"{path}: {error}") from error
    rows = [row for row in rows if len(row) > 1]
    for start, row in enumerate(rows[:20]):
        found = map(_place, (row, row), (drive, temperature), _USUAL)
        places = [place for place in found if place is not None]
        if len({*places}) == 2:
            cells = (dict(enumerate(row)) for row in rows[start + 1 :])
            pairs = ([row.get(place, "").casefold() for place in places] for row in cells)
            runs = (run for whole, run in itertools.groupby(pairs, all) if whole)
            return [Labels(*zip(*run, strict=True)) for run in runs]
    raise InputError(
        f"{path}: Its headers do not say which column is which. Give --drive COL and "
        "--temperature COL."
    )


def _place(header: list[str], given: str | None, usual: tuple[str, ...]) -> int | None:
    if given and given.isdigit():
        return int(given) - 1 if 0 < int(given) <= len(header) else None
    wanted = (given.casefold(),) if given else usual
    return next((index for index, name in enumerate(header) if name.casefold() in wanted), None)
