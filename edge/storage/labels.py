"""Label rows with the law, the model and the events that explain them."""

import itertools
from collections import deque
from collections.abc import Iterable, Iterator
from typing import NamedTuple, TypeVar

from edge.messages import Event
from edge.spreadsheets import as_text
from edge.storage.history_format import Row

LABELS = "law", "model", "events"


class Moment(NamedTuple):
    """All that labels need of a row."""

    unix_s: float
    mode: str


R = TypeVar("R", Row, Moment)


def with_events(
    rows: Iterable[R], events: Iterable[Event], since_unix_s: float
) -> Iterator[tuple[R, tuple[str | None, ...]]]:
    """Each row with the law and the model then, and what happened since the row before.

    The last row also takes what happened after it.
    """
    waiting = deque(sorted(events, key=lambda event: event.unix_s))
    latest: dict[str, str] = {}
    for row, following in itertools.pairwise(itertools.chain(rows, [None])):
        assert row
        happened = []
        while waiting and (following is None or waiting[0].unix_s <= row.unix_s):
            event = waiting.popleft()
            latest[event.kind] = event.text
            if event.kind not in ("law", "model", "mode") and event.unix_s >= since_unix_s:
                happened.append(f"{event.kind}: {event.text}")
        law, model = (as_text(latest.get(kind)) or None for kind in ("law", "model"))
        yield row, (law if row.mode == "on" else None, model, " | ".join(happened))
