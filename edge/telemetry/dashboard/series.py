"""What the dashboard remembers of each zone: the last hour in memory, and each minute on disk."""

import itertools
import math
import sqlite3
import threading
from collections import defaultdict, deque
from typing import NamedTuple

from edge.errors import InputError

FORMAT = 1
RECENT_POINTS = 3600
MINUTE_S = 60
KEEP_S = 35 * 86_400
MAX_UNWRITTEN = 200_000

_SCHEMA = f"""
CREATE TABLE IF NOT EXISTS minutes (
    rig TEXT, zone TEXT, unix_s REAL, low_c REAL, high_c REAL, setpoint_c REAL, drive REAL,
    PRIMARY KEY (rig, zone, unix_s)
) WITHOUT ROWID;
PRAGMA user_version = {FORMAT};
"""
_SELECT = "SELECT * FROM minutes WHERE rig = ? AND zone = ? AND unix_s >= ? AND unix_s < ?"

Key = tuple[str, str]
"""A rig's level in the topic tree, and a zone's name."""


class Point(NamedTuple):
    unix_s: float
    low_c: float
    high_c: float
    setpoint_c: float | None
    drive: float


class Series:
    def __init__(self, path: str) -> None:
        try:
            self._database = sqlite3.connect(path, check_same_thread=False)
            if self._database.execute("PRAGMA user_version").fetchone()[0] > FORMAT:
                raise sqlite3.DatabaseError("a later release wrote it")
            self._database.executescript(_SCHEMA)
        except sqlite3.Error as error:
            raise InputError(f"Cannot open {path}: {error}. Give another --store.") from error
        self._recent: dict[Key, deque[Point]] = defaultdict(lambda: deque(maxlen=RECENT_POINTS))
        self._minute: dict[Key, list[Point]] = defaultdict(list)
        self._unwritten: deque[tuple[Key, Point]] = deque(maxlen=MAX_UNWRITTEN)
        self._memory_lock, self._disk_lock = threading.Lock(), threading.Lock()

    def add(self, key: Key, point: Point) -> None:
        with self._memory_lock:
            recent, minute = self._recent[key], self._minute[key]
            if recent and point.unix_s < recent[-1].unix_s:  # its clock was set back
                recent.clear()
            recent.append(point)
            turned = minute and minute[0].unix_s // MINUTE_S != point.unix_s // MINUTE_S
            if turned or len(minute) >= RECENT_POINTS:
                self._unwritten.append((key, _merge(minute)))
                minute.clear()
            minute.append(point)

    def flush(self) -> None:
        with self._disk_lock, self._database as database:
            rows = [self._unwritten.popleft() for _ in range(len(self._unwritten))]
            insert = "INSERT OR REPLACE INTO minutes VALUES (?, ?, ?, ?, ?, ?, ?)"
            database.executemany(insert, [(*key, *point) for key, point in rows])
            # One old row for each new one, so that a wild timestamp cannot wipe a history.
            database.executemany(
                "DELETE FROM minutes WHERE rig = :r AND zone = :z AND unix_s < :old AND unix_s = "
                "(SELECT min(unix_s) FROM minutes WHERE rig = :r AND zone = :z)",
                [{"r": key[0], "z": key[1], "old": point.unix_s - KEEP_S} for key, point in rows],
            )

    def between(
        self, key: Key, start_s: float, end_s: float, most: int | None = None
    ) -> list[Point]:
        """With `most`, neighbours are merged, and their extremes kept."""
        with self._memory_lock:
            recent = list(self._recent.get(key, ()))
        before_s = min(recent[0].unix_s if recent else math.inf, end_s)
        points = []
        if start_s < before_s:
            self.flush()
            with self._disk_lock:
                rows = self._database.execute(
                    f"{_SELECT} ORDER BY unix_s", (*key, start_s, before_s)
                )
                points = [Point(*row[2:]) for row in rows]
        points += [point for point in recent if start_s <= point.unix_s <= end_s]
        if most is None or len(points) <= most:
            return points
        width_s = (points[-1].unix_s - points[0].unix_s) / most or 1.0
        return [
            _merge(list(run)) for _, run in itertools.groupby(points, lambda p: p.unix_s // width_s)
        ]

    def close(self) -> None:
        self.flush()
        self._database.close()


def _merge(points: list[Point]) -> Point:
    times_s, lows_c, highs_c, setpoints_c, drives = zip(*points, strict=True)
    return Point(times_s[0], min(lows_c), max(highs_c), setpoints_c[-1], sum(drives) / len(drives))
