"""CSV for a spreadsheet, made a piece at a time.

Spreadsheets read a time with an offset as text, so times are local and have none. No one
spelling suits all: Gnumeric needs a space before the hour, and LibreOffice, as it comes, a T.
`unix_s` settles the hour that a change of the clocks repeats.
"""

import csv
import io
import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime, tzinfo

from msgspec import structs

from edge.messages import HistoryQuery, Past
from edge.spreadsheets import as_text
from edge.telemetry.dashboard.minutes import Minute

TIMES = "time", "time_iso"
EXTREMES = "min_c", "max_c"
ROWS_IN_A_PIECE = 1000
BYTE_ORDER_MARK = "\ufeff"
"""Without it, Excel misreads a name that is not ASCII. With it, LibreOffice may show it."""


def samples_csv(
    ask: Callable[[HistoryQuery], Past], query: HistoryQuery, zone: tzinfo
) -> Iterator[str]:
    """The rig's real rows, page by page. If it cannot be asked at all, this raises at once."""
    overview = ask(structs.replace(query, most=ROWS_IN_A_PIECE))  # which columns the span has
    names = [name for name in overview.columns if name not in EXTREMES]
    query = structs.replace(query, samples=True)
    first = ask(query)
    fine = any(later - earlier < 0.99 for earlier, later in itertools.pairwise(first.unix_s))

    def rows(past: Past) -> Iterator[Sequence[object]]:
        while True:
            columns = [past.columns.get(name, [None] * len(past.unix_s)) for name in names]
            texts = [map(as_text, past.modes), *(map(as_text, c) for c in past.labels.values())]
            for unix_s, *values in zip(past.unix_s, *columns, *texts, strict=True):
                yield *_local(unix_s, zone, fine), *values, round(unix_s, 3)
            if past.next_unix_s is None or not past.unix_s:
                return
            past = ask(structs.replace(query, from_unix_s=past.next_unix_s))

    header = [*TIMES, *names, "mode", *first.labels, "unix_s"]
    return _pieces([*map(as_text, header)], rows(first))


def minutes_csv(minutes: Iterable[Minute], zone: tzinfo) -> Iterator[str]:
    rows = (
        (*_local(m.unix_s, zone), *m._replace(rig=as_text(m.rig), zone=as_text(m.zone)))
        for m in minutes
    )
    return _pieces([*TIMES, *Minute._fields], rows)


def _pieces(header: Sequence[str], rows: Iterator[Sequence[object]]) -> Iterator[str]:
    rows, mark = itertools.chain([header], rows), BYTE_ORDER_MARK
    while piece := list(itertools.islice(rows, ROWS_IN_A_PIECE)):
        csv.writer(text := io.StringIO()).writerows(piece)
        yield text.getvalue() if text.getvalue().isascii() else mark + text.getvalue()
        mark = ""


def _local(unix_s: float, zone: tzinfo, fine: bool = False) -> list[str]:
    """Excel hides the date and hour of a time with a fraction, so only fast rows get one."""
    moment = datetime.fromtimestamp(unix_s, zone).replace(tzinfo=None)
    return [moment.isoformat(between, "milliseconds" if fine else "seconds") for between in " T"]
