import io
import sqlite3
from contextlib import closing

import pytest

from edge.errors import InputError
from edge.storage import history
from edge.storage.export import write_csv
from edge.storage.history import History, Row, read_history


def add(path, first, last):
    with closing(History(path, keep_days=30)) as kept:
        kept.add(0, [Row(float(n), "main", 20, 20, 0, None, "on") for n in range(first, last)])
    return kept


def times(path):
    return [row.unix_s for row in read_history(path)]


@pytest.mark.parametrize("size", [50, 100_000, 102_400])
def test_a_truncated_history_keeps_what_it_can_and_records_again(tmp_path, size):
    add(path := tmp_path / "history.sqlite", 0, 10_000)
    path.write_bytes(damaged := path.read_bytes()[:size])
    kept = add(path, 10_000, 10_003)
    *old, _, _, last = times(path)
    assert (kept.problem, last) == (None, 10_002)
    assert old == sorted({*old} & {*range(10_002)})
    assert len(old) >= size // 100
    assert "damaged" in kept.loss
    assert damaged in [each.read_bytes() for each in tmp_path.glob("*.damaged-*")]


def test_a_history_that_has_become_read_only_is_carried_over_whole(tmp_path, mocker):
    add(path := tmp_path / "history.sqlite", 0, 1000)
    inode, connect = path.stat().st_ino, sqlite3.connect

    def deny(where, **options):  # permissions do not bind root, who may run the tests
        if where.stat().st_ino == inode:
            return connect(f"{where.as_uri()}?mode=ro", uri=True, **options)
        return connect(where, **options)

    mocker.patch.object(history.sqlite3, "connect", deny)
    kept = add(path, 1000, 1003)
    assert (kept.problem, kept.loss) == (None, None)
    assert times(path) == list(range(1003))
    assert not list(tmp_path.glob("*.damaged-*"))


def test_a_newer_format_is_left_alone(tmp_path):
    with closing(sqlite3.connect(path := tmp_path / "history.sqlite")) as database:
        database.execute("PRAGMA user_version = 99")
    before = path.read_bytes()
    assert "upgrade" in add(path, 0, 3).problem
    assert path.read_bytes() == before


def test_history_has_the_drive_that_was_applied(start, paths):
    rig = start("heater", 100, output={"slew_per_s": 0.05, "max_drive": 0.6})
    list(rig.play(30))
    rig.service.history.flush_soon().result()
    drives = [row.drive for row in read_history(paths.history)]
    assert drives[3] == pytest.approx(0.05 * 3.5, abs=0.03)
    assert max(drives) == pytest.approx(0.6)


def test_history_keeps_only_its_days(tmp_path):
    kept = History(tmp_path / "h.sqlite", keep_days=1)
    for hour in range(100):
        kept.add(0, [Row(3600.0 * hour, "main", 20, 20, 0, None, "on")])
        kept.flush_soon().result()
    kept.close()
    assert [row.unix_s / 3600 for row in read_history(tmp_path / "h.sqlite")] == list(
        range(75, 100)
    )


@pytest.mark.parametrize(("zone", "rows"), [(None, 2), ("renamed", 2), ("added", 2), ("main", 500)])
def test_export_finds_a_zone_that_was_renamed_or_added(tmp_path, zone, rows):
    add(path := tmp_path / "history.sqlite", 0, 500)
    with closing(History(path, keep_days=30)) as kept:
        later = [(time_s, name) for time_s in (600, 601) for name in ("renamed", "added")]
        kept.add(0, [Row(*each, 20, 20, 0, None, "on") for each in later])
    write_csv(out := io.StringIO(), path, zone, None)
    assert len(out.getvalue().splitlines()) == 1 + rows
    with pytest.raises(InputError, match="renamed, added, main"):
        write_csv(out, path, "attic", None)
