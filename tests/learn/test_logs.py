import csv
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from edge.cli.simulate import command as simulate
from edge.client.rig import RunningRig
from edge.errors import InputError
from edge.learn.logs import LogOptions, read_logs
from edge.learn.logs.labels import read_labels
from edge.messages import HistoryQuery
from edge.storage.export import write_csv
from edge.telemetry.dashboard.downloads import minutes_csv, samples_csv
from edge.telemetry.dashboard.minutes import Minute
from tests.client.test_running_rig import VirtualLink
from tests.rigs import write_rig

BERLIN = ZoneInfo("Europe/Berlin")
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
        (CLEAN.replace("drive %", "Brenner_ä").encode("latin-1"), "not UTF-8"),
        (CLEAN.replace("0,2", "e-320,2").replace("0,3", "e-320,3"), "--time"),
    ],
    ids=range(7),
)
def test_an_ambiguous_log_names_the_option(read, text, option):
    with pytest.raises(InputError, match=option):
        read(text)


def test_a_history_needs_no_option_however_it_was_saved(start, paths, read, closed_later):
    """A command in every row fills the events, and Berlin's clocks go back on the way."""
    link = VirtualLink(scenario := start("heater", start_unix_s=1_761_440_370))
    link.following()
    drives = np.resize([0.2, 0, 0.3, 0.1], 60)
    rig = closed_later(RunningRig(link, leave_on=False, lease_s=3600))
    (recording := rig.play(drives.tolist(), 60)).to_csv(log := paths.folder / "log.csv")
    texts = [log.read_text()]
    scenario.service.history.flush_soon().result()
    with log.open("w") as out:
        write_csv(out, paths.history, None, None)
    query = HistoryQuery(zone="main", from_unix_s=0, to_unix_s=2e9)
    texts += [log.read_text(), "".join(samples_csv(link.history, query, BERLIN))]
    for text in texts:
        (record,) = read(text)
        assert record.period_s == 1
        assert record.drives[-50:, 0] == pytest.approx(recording.columns["drive"][-50:], abs=1e-4)
        assert record.temperatures_c[-50:, 0] == pytest.approx(
            recording.columns["temperature_c"][-50:]
        )


def test_a_simulation_of_two_zones_needs_no_option(tmp_path):
    run = ["--setpoint", "35", "--duration", "30", "--csv", str(log := tmp_path / "log.csv")]
    simulate.main([str(write_rig(tmp_path, "two-zones")), *run], standalone_mode=False)
    (record,) = read_logs([log]).records
    rows = [*csv.DictReader(log.read_text().splitlines())]
    assert record.temperatures_c.ravel() == pytest.approx([float(r["reading_c"]) for r in rows])
    assert record.drives.ravel() == pytest.approx([float(r["drive"]) for r in rows])


def test_the_dashboard_s_minutes_need_only_a_choice_of_rig(read):
    def minutes(*rigs):
        rows = (
            Minute(rig, zone, 1.8e9 + 60 * k, 20 + k, 21 + k, None, k % 3 / 2)
            for rig in rigs
            for zone in ("left", "right")
            for k in range(COUNT)
        )
        return "".join(minutes_csv(rows, BERLIN))

    (record,) = read(minutes("oven"))
    assert record.temperatures_c.tolist() == [[20 + k] * 2 for k in range(1, COUNT)]
    assert record.drives[:3, 1].tolist() == [0.5, 1, 0]
    with pytest.raises(InputError, match="--where rig=oven"):
        read(minutes("oven", "pot"))
    assert len(read(minutes("oven", "pot"), where="rig=oven")[0]) == len(record)


def test_the_simulator_s_truth_has_a_pair_of_columns_for_each_zone(read):
    rows = [f"{k / 10},{c},{k % 2},{c + 1},0.5" for k, c in enumerate(TEMPERATURES_C)]
    (record,) = read("\n".join(["time_s,temperature_c,drive,lid_temperature_c,lid_drive", *rows]))
    assert record.temperatures_c[:, 1] == pytest.approx(TEMPERATURES_C + 1)
    assert record.drives[1].tolist() == [1, 0.5]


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
