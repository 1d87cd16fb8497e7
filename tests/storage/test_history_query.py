import shutil
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from edge.messages import Event, HistoryQuery
from edge.storage.history import History, Row, read_events, read_history

STORED = Path(__file__).parent.parent / "stored"
START_S, STEP_S = 1.8e9, 10.0
TIMES_S = START_S + STEP_S * np.r_[0:5000, 6000:12_000]
VALUES_C = np.random.default_rng(1).normal(20, 1, len(TIMES_S)).round(3)


def ask(history, from_s=0, to_s=2e9, **options):
    return history.query(HistoryQuery(zone="main", from_unix_s=from_s, to_unix_s=to_s, **options))


@pytest.fixture(scope="module")
def kept(tmp_path_factory):
    """Two zones, an outage, and a last few rows that are not yet on disk."""
    with closing(History(tmp_path_factory.mktemp("h") / "h.sqlite", keep_days=30)) as history:
        for part in np.split(np.arange(len(TIMES_S)), [1234, 7777, 10_990]):
            history.flush_soon().result()
            for time_s, c in zip(TIMES_S[part].tolist(), VALUES_C[part].tolist(), strict=True):
                row = Row(
                    time_s, "main", c, 21, 0.5, None, "on", STEP_S, sensors={"input:sun": 10 * c}
                )
                history.add(0, [row, row._replace(zone="other", temperature_c=99)])
        history.note(Event(TIMES_S[-1], "fault", "Too hot."))
        yield history


@pytest.mark.parametrize(("hours", "most"), [(40, 20), (40, 900), (40, 5000), (1, 100), (40, 1)])
def test_buckets_have_the_extremes_and_means_of_their_rows(kept, hours, most):
    past = ask(kept, to_s=START_S + 3600 * hours, most=most)
    within = START_S + 3600 * hours > TIMES_S
    buckets = TIMES_S[within] // past.bucket_s
    groups = np.split(VALUES_C[within], np.flatnonzero(np.diff(buckets)) + 1)
    assert most / 3 < len(past.unix_s) <= max(most, 2)
    for name, expected in ("min_c", np.min), ("max_c", np.max), ("temperature_c", np.mean):
        assert past.columns[name] == pytest.approx([*map(expected, groups)], abs=1e-5)
    assert past.columns["sensor:sun"] == pytest.approx([10 * g.mean() for g in groups], abs=1e-5)
    assert past.rms_c == pytest.approx(np.sqrt(np.mean((VALUES_C[within] - 21) ** 2)))
    assert "ambient_c" not in past.columns
    assert {*past.modes} == {"on"}


def test_an_outage_is_a_gap_and_nothing_else_is(kept):
    outage = [(TIMES_S[4999], TIMES_S[5000])]
    assert ask(kept).gaps == ask(kept, TIMES_S[4900], TIMES_S[5100]).gaps == outage


def test_pages_of_samples_give_every_row_once_even_before_it_is_written(kept):
    values_c, from_s = [], 0
    while from_s is not None:
        past = ask(kept, from_s, most=4000, samples=True)
        values_c, from_s = values_c + past.columns["temperature_c"], past.next_unix_s
    assert values_c == VALUES_C.tolist()
    assert past.events == [Event(TIMES_S[-1], "fault", "Too hot.")]


def test_a_history_of_format_1_is_migrated_with_every_row(tmp_path):
    path = Path(shutil.copy(STORED / "format-1/block.state/sim/history.sqlite", tmp_path))
    before = [row[:7] for row in read_history(path)]
    with closing(History(path, keep_days=30)) as history:
        rows, bucket = ask(history), ask(history, most=1)
    assert [row[:7] for row in read_history(path)] == before
    assert (rows.unix_s, rows.gaps) == ([row[0] for row in before], [])
    assert max(bucket.columns["max_c"]) == pytest.approx(max(row[2] or 0 for row in before))


def test_the_law_in_use_outlives_the_rows_of_its_day(tmp_path):
    with closing(History(path := tmp_path / "h.sqlite", keep_days=1)) as history:
        history.note(Event(0, "law", "pid"))
        history.note(Event(1, "law", "mpc"))
        for hour in range(50):
            history.add(0, [Row(3600.0 * hour, "main", 20, 20, 0, None, "on")])
            history.flush_soon().result()
        assert min(ask(history, most=5).unix_s) >= 3600 * 25
    assert read_events(path) == [Event(1, "law", "mpc")]
