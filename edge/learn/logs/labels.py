"""Read a log whose inputs and outputs are labels."""

import csv
from pathlib import Path

import pandas as pd

from edge.errors import InputError
from edge.learn.logs.table import read_text
from edge.learn.symbolic import Labels

_USUAL = ("input", "u", "drive", "stage"), ("output", "y", "temperature_c", "band")


def read_labels(path: Path, drive: str | None, temperature: str | None) -> list[Labels]:
    """A row for each period, under a header. A row that lacks a label ends a run."""
    try:
        lines = [line for line in read_text(path).splitlines() if line.strip(" ,;\t")]
        separator = max(",;\t|", key="".join(lines[-20:]).count)
        rows = [[cell.strip() for cell in row] for row in csv.reader(lines, delimiter=separator)]
    except (InputError, csv.Error) as error:
        raise InputError(f"{path}: {error}") from error
    rows = [row for row in rows if len(row) > 1]
    for start, row in enumerate(rows[:20]):
        places = [
            _place(row, given, usual)
            for given, usual in zip((drive, temperature), _USUAL, strict=True)
        ]
        if None not in places and places[0] != places[1]:
            table = pd.DataFrame(rows[start + 1 :]).reindex(columns=places).fillna("")
            table = table.apply(lambda column: column.str.casefold())
            blank = (table == "").any(axis=1)
            runs = table[~blank].groupby(blank.cumsum())
            return [Labels(*run.to_numpy().T.tolist()) for _, run in runs]
    raise InputError(f"{path}: Its columns are not plain. Give --drive COL and --temperature COL.")


def _place(header: list[str], given: str | None, usual: tuple[str, ...]) -> int | None:
    if given and given.isdigit():
        return int(given) - 1 if 0 < int(given) <= len(header) else None
    wanted = (given.casefold(),) if given else usual
    return next((index for index, name in enumerate(header) if name.casefold() in wanted), None)
