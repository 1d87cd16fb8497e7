from datetime import datetime, timedelta

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from edge.errors import InputError
from edge.learn.logs import LogOptions, read_logs
from edge.learn.logs.labels import read_labels

COUNT = 60
TEMPERATURES_C = np.round(20 + 5 * np.sin(np.arange(COUNT) / 9) + np.arange(COUNT) / 4, 2)
PERCENTS = np.resize(np.repeat([0, 100, 40], 7), COUNT)
ROWS = [f"{10 * k},{c},{p}" for k, (c, p) in enumerate(zip(TEMPERATURES_C, PERCENTS, strict=True))]
CLEAN = "\n".join(["time_s,temperature_c,drive %", *ROWS])


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        (tmp_path / "log.csv").write_bytes(text.encode() if isinstance(text, str) else text)
        return read_logs([tmp_path / "log.csv"], LogOptions(**options)).records

    return read


def stamped(form, start, step=timedelta(seconds=10), shift=lambda moment: moment):
    rows = [
        f"{shift(start + k * step):{form}},{row.partition(',')[2]}" for k, row in enumerate(ROWS)
    ]
    return "\n".join(["time,temperature_c,drive %", *rows])


def fahrenheit():
    rows = [f"{10 * k},{1.8 * c + 32:.3f},{PERCENTS[k]}" for k, c in enumerate(TEMPERATURES_C)]
    return "\n".join(["Time (s),Temp (°F),Heater (%)", *rows])


SAVED = {
    "clean": CLEAN,
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "tabs, capitals and a mark": "\ufeff" + CLEAN.replace(",", "\t").upper().replace("\n", "\r\n"),
    "title and empty rows": "Oven run 3\n\n" + CLEAN.replace("\n100,", "\n\n,,\n100,"),
    "totals": f"{CLEAN}\nTotal,1700,2800",
    "duplicate row": CLEAN.replace(ROWS[9], f"{ROWS[9]}\n{ROWS[9]}"),
    "newest first": "\n".join(["time_s,temperature_c,drive %", *ROWS[::-1]]),
    "day first": stamped("%d.%m.%Y %H:%M:%S", datetime(2026, 3, 1, 23, 55)),
    "a name beside each stamp": stamped("%Y-%m-%d %H:%M:%S,oven", datetime(2026, 1, 5)).replace(
        "time,", "time,rig,"
    ),
    "fahrenheit": fahrenheit(),
}


@pytest.mark.parametrize("text", SAVED.values(), ids=SAVED)
def test_a_log_as_people_save_it_reads_like_a_clean_one(read, text):
    (record,) = read(text)
    assert record.period_s == 10
    assert record.temperatures_c[:, 0] == pytest.approx(TEMPERATURES_C, abs=1e-3)
    assert record.drives[:, 0] == pytest.approx(PERCENTS / 100)


@pytest.mark.parametrize(
    ("start", "hours"), [(datetime(2026, 3, 29), 1), (datetime(2026, 10, 25), -1)]
)
def test_a_clock_change_is_undone(read, start, hours):
    def shift(moment):
        return moment + timedelta(hours=hours * (moment >= start + timedelta(hours=2)))

    (record,) = read(stamped("%Y-%m-%d %H:%M", start, timedelta(minutes=5), shift))
    assert record.temperatures_c[:, 0] == pytest.approx(TEMPERATURES_C)


@pytest.mark.parametrize("glitch", ["85", "-127", "nan", ""])
def test_a_glitch_is_bridged(read, glitch):
    (record,) = read(CLEAN.replace(ROWS[30], f"300,{glitch},{PERCENTS[30]}"))
    assert record.temperatures_c[:, 0] == pytest.approx(TEMPERATURES_C, abs=0.05)


def test_a_mistyped_year_costs_only_its_row(read):
    text = stamped("%Y-%m-%d %H:%M:%S", datetime(2026, 1, 5))
    (record,) = read(text.replace("2026-01-05 00:09:50", "2926-01-05 00:09:50"))
    assert record.temperatures_c[:, 0] == pytest.approx(TEMPERATURES_C[:-1])


def test_a_row_that_lacks_a_label_ends_a_run(tmp_path):
    (tmp_path / "log.csv").write_text("k,Input,Output\n1,a,X\n2,b,y,note\n3,a\n4,b,x\n")
    assert read_labels(tmp_path / "log.csv", None, None) == [
        (("a", "b"), ("x", "y")),
        (("b",), ("x",)),
    ]


def test_nothing_is_interpolated_across_a_long_gap(read):
    records = read("\n".join(["time_s,temperature_c,drive %", *ROWS[:20], *ROWS[35:]]))
    assert list(map(len, records)) == [20, 25]


@pytest.mark.parametrize(
    ("header", "form"),
    [
        ("entity_id,state,last_changed", "%Y-%m-%dT%H:%M:%S.000Z"),
        ("Entity Id,State,Last Changed", "%Y-%m-%d %H:%M:%S"),
    ],
)
def test_home_assistants_export_with_a_switch(read, header, form):
    def when(k):
        return f"{datetime(2026, 1, 5) + timedelta(minutes=k):{form}}"

    rows = [f"sensor.lab_temperature,{c},{when(k)}" for k, c in enumerate(TEMPERATURES_C)]
    rows += [
        f"switch.heater,{state},{when(k)}" for k, state in [(0, "off"), (10, "on"), (25, "off")]
    ]
    (record,) = read("\n".join([header, *rows]))
    assert record.period_s == 60
    assert np.flatnonzero(record.drives).tolist() == list(range(10, 25))


@pytest.mark.parametrize(
    ("text", "option"),
    [
        (CLEAN.replace("drive %", "power_w"), "--drive-range"),
        ("\n".join(row.partition(",")[2] for row in CLEAN.splitlines()), "--log-period"),
        ("\n".join(ROWS), "--drive"),
        (fahrenheit().replace(" (°F)", ""), "--unit"),
        (CLEAN.encode("utf-16"), "UTF-8"),
        (CLEAN.replace("0,2", "e-320,2").replace("0,3", "e-320,3"), "--time"),
    ],
    ids=range(6),
)
def test_an_ambiguous_log_names_the_option(read, text, option):
    with pytest.raises(InputError, match=option):
        read(text)


@settings(max_examples=150, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.sampled_from(list(SAVED.values())),
    st.integers(0, 900),
    st.integers(0, 400),
    st.text(',;."\n\t -e9:', max_size=6),
)
def test_a_damaged_log_is_read_soundly_or_refused(read, text, place, cut, noise):
    try:
        records = read(text[:place] + noise + text[place + cut :])
    except InputError:
        return
    assert all(np.isfinite(r.temperatures_c).all() and np.abs(r.drives).max() <= 1 for r in records)
