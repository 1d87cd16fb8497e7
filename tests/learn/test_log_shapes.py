"""One run, as many loggers write it. Each file reads right, or asks for an option."""

import json
import re
from datetime import datetime, timedelta

import click
import numpy as np
import pytest

from edge.cli.log_options import log_options, zone_options
from edge.errors import InputError
from edge.learn.logs import read_logs

COUNT = 150
START = datetime(2026, 3, 17, 12, 56)
DRIVES = np.resize(np.repeat([0, 1, 0.4, 0, 0.8], 12), COUNT)
SIGNS = np.resize(np.repeat([1, -1], 40), COUNT)


def respond(drives):
    readings_c = [22.0]
    for drive in drives[:-1]:
        readings_c.append(readings_c[-1] + (22 + 30 * drive - readings_c[-1]) / 25)
    return np.round(readings_c, 1)


HEATED_C, SWUNG_C = respond(DRIVES), respond(DRIVES * SIGNS)
ROWS = np.arange(COUNT)
PERCENTS = (100 * DRIVES).astype(int)


def table(header, *columns, separator=","):
    rows = zip(*(np.broadcast_to(column, COUNT) for column in columns), strict=True)
    return "\n".join([header, *(separator.join(map(str, row)) for row in rows)])


def stamps(form, step_s, start=START):
    return [f"{start + timedelta(seconds=step_s * k):{form}}" for k in range(COUNT)]


def timed(header, times):
    return table(f"{header},Temp C,Heater %", times, HEATED_C, PERCENTS)


def heated(header, readings, *more):
    return table(f"time_s,Heater %,{header}", 2 * ROWS, PERCENTS, readings, *more)


def minutes(step_s, start_s=0):
    return [f"{s // 60:02}:{s % 60:02}" for s in start_s + step_s * ROWS]


@pytest.fixture
def read(tmp_path):
    """Read a text, or several by their files' names, with options as they are typed."""

    def read(texts, options=""):
        files = {"log.csv": texts} if isinstance(texts, str) else texts
        for name, text in files.items():
            (tmp_path / name).write_text(text, encoding="utf-8")

        @click.command()
        @log_options
        def command(**options):
            return read_logs([tmp_path / name for name in files], *zone_options(**options))

        return command.main(options.split(), standalone_mode=False)

    return read


def history(entity, states, rows=ROWS):
    """As Home Assistant exports it. The thermometer here reports in every minute."""
    return "\n".join([HISTORY, *(f"{entity},{states[k]},{UTC_MINUTES[k]}" for k in rows)])


def by_point(header, *points):
    """A row for each time and point. `points` are a name and its values."""
    rows = (f"{LOCAL_MINUTES[k]},{name},{values[k]}" for k in ROWS for name, values in points)
    return "\n".join([header, *rows])


def assert_is_the_run(logs, period_s, readings_c=HEATED_C, drives=DRIVES):
    (record,) = logs.records
    assert record.period_s == pytest.approx(period_s, rel=0.005)
    assert record.temperatures_c[:, 0] == pytest.approx(readings_c, abs=0.03)
    assert record.drives[:, 0] == pytest.approx(drives, abs=0.005)


HISTORY = "entity_id,state,last_changed"
UTC_MINUTES = stamps("%Y-%m-%dT%H:%M:%S.000Z", 60)
LOCAL_MINUTES = stamps("%Y-%m-%d %H:%M:%S", 60)
SWITCHINGS = np.flatnonzero(np.diff(PERCENTS, prepend=-1))
THERMOMETER = history("sensor.den_temperature", HEATED_C)
VALVE = history("sensor.den_valve", PERCENTS, SWITCHINGS)
UNIX_S = 1_773_752_160 + 2 * ROWS
NEW_YEAR = datetime(2025, 12, 31, 12)
EVENING = datetime(2026, 1, 31, 22)
LINES = list(zip(stamps("%H:%M:%S.120", 2), HEATED_C.tolist(), PERCENTS.tolist(), strict=True))
PLAIN = {
    "US dates across noon": (6, timed("Time", stamps("%m/%d/%Y %I:%M:%S %p", 6))),
    "US dates, afternoon only": (1, timed("Time", stamps("%m/%d/%y %I:%M:%S %p", 1, EVENING))),
    "a trend with a named zone": (900, timed("Timestamp", stamps("%d-%b-%y %I:%M %p EST", 900))),
    "a month by name": (900, timed("Time", stamps('"%b %d, %Y %I:%M %p"', 900, NEW_YEAR))),
    "a day, a month's name and a year": (6, timed("Time", stamps("%d %b %Y %H:%M:%S", 6))),
    "remarks with colons": (2, heated("Temp C,Remark", HEATED_C, "mode:auto fan:off")),
    "headers that are also states": (
        2,
        table("time_s,temp,heat,cool", 2 * ROWS, HEATED_C, DRIVES, 0),
    ),
    "points in the time of day": (2, timed("Time", stamps("%d.%m.%Y %H.%M.%S", 2))),
    "a date in Japanese": (900, timed("Time", stamps("%Y年%m月%d日 %H:%M", 900))),
    "days elapsed": (900, timed("Time", stamps("%j days %H:%M:%S", 900))),
    "a date and the hour": (3600, timed("Date,Hour", stamps("%Y-%m-%d,%H", 3600))),
    "a Campbell logger": (
        60,
        table(
            "TOA5,CR1000\nTIMESTAMP,RECORD,Batt,Air,Heater\nTS,RN,Volts,Deg C,%\n,,Min,Avg,Smp",
            stamps("%Y-%m-%d %H:%M:%S", 60),
            ROWS,
            12.6,
            HEATED_C,
            PERCENTS,
        ),
    ),
    "numbered rows and an empty last column": (
        2,
        table("#,time_s,Temp C,Heater %,Stopped", ROWS + 1, 2 * ROWS, HEATED_C, PERCENTS, ""),
    ),
    "a JSON array with exponents": (
        2,
        "[" + ",".join(f'{{"time":"{t}","temp":{c:.2E},"duty":{p}}}' for t, c, p in LINES) + "]",
    ),
    "names with exponents": (2, "\n".join(f"{t} temp={c:.2E} duty={p}" for t, c, p in LINES)),
    "settings above the header": (2, "Samples,1,1\nDelta_X,2.0,2.0\n" + heated("Temp C", HEATED_C)),
    "the date command": (60, timed("Time", stamps("%a %b %d %H:%M:%S UTC %Y", 60, EVENING))),
    "the time before the date": (900, timed("Time", stamps("%H:%M %d.%m.%Y", 900, EVENING))),
    "slashes and an offset": (60, timed("Time", stamps("%Y/%m/%d %H:%M:%S +0100", 60))),
    "no year": (900, timed("Date/Time", stamps(" %m/%d  %H:%M:%S", 900, EVENING))),
    "midnight as a bare date": (
        900,
        timed("Time", stamps("%m/%d/%Y %H:%M", 900, EVENING)).replace(" 00:00", ""),
    ),
    "digits alone": (6, timed("Time", stamps("%Y%m%d%H%M%S", 6))),
    "digits as in a file's name": (6, timed("Time", stamps("%Y%m%d_%H%M%S", 6))),
    "a packed time of day": (6, timed("Time", stamps("%H%M%S", 6))),
    "a twelve-hour clock": (6, timed("Time", stamps("%I:%M:%S", 6))),
    "a column for each field": (
        900,
        timed("Year,Month,Day,Hour,Minute", stamps("%Y,%m,%d,%H,%M", 900, NEW_YEAR)),
    ),
    "a date and hh:mm": (300, timed("Date,Time", stamps("%d/%m/%Y,%H:%M", 300, EVENING))),
    "hh:mm across midnight": (300, timed("Time", stamps("%H:%M", 300, EVENING))),
    "mm:ss past 23": (2, timed("Time", minutes(2, 1300))),
    "mm:ss by its header": (2, timed("Time (mm:ss)", minutes(2))),
    "mm:ss beside seconds": (
        1,
        timed("time,seconds", [f"{m},{k}" for k, m in enumerate(minutes(1))]),
    ),
    "minutes, a point and seconds": (
        5,
        timed("Time (min)", [m.replace(":", ".") for m in minutes(5)]),
    ),
    "a computer's own temperature": (2, heated("cpu_temp,bath", 50 + ROWS % 3, HEATED_C)),
    "microseconds": (2, timed("Time (µs)", 2_000_000 * ROWS)),
    "a counter beside a stamp": (
        2,
        timed("t,stamp", [f"{2000 * k},{s[0]}" for k, s in enumerate(LINES)]),
    ),
    "the hour of the day beside the time": (
        900,
        timed("hour,time_s", [f"{k // 4 % 24},{900 * k}" for k in ROWS]),
    ),
    "a serial monitor": (2, "\n".join(f"{t} -> Temp: {c} C, Duty: {p}%" for t, c, p in LINES)),
    "names and values": (
        2,
        "\n".join(f"ms={2000 * k} temp={c} duty={p}" for k, (_, c, p) in enumerate(LINES)),
    ),
    "lines of JSON": (
        2,
        "\n".join(json.dumps({"time": t, "temp": c, "duty": p}) for t, c, p in LINES),
    ),
    "a thermometer named after a cooler": (2, heated("Temp C,COOL", HEATED_C, 24 + ROWS / 50)),
    "a unit in the title": (2, "Date:01.02.2026,Unit:F\n" + heated("BT", 1.8 * HEATED_C + 32)),
    "a unit that changes": (
        2,
        heated(
            "Temp,Unit",
            np.where(ROWS < 70, HEATED_C, 1.8 * HEATED_C + 32),
            np.where(ROWS < 70, "C", "F"),
        ),
    ),
    "cells whose unit changes": (
        2,
        heated(
            "Temp", [f"{c} °C" if k < 70 else f"{1.8 * c + 32} °F" for k, c in enumerate(HEATED_C)]
        ),
    ),
    "JSON behind a topic": (
        2,
        "\n".join(
            f'{t} MQT: tele/x2/SENSOR = {{"DS18B20": {{"Temperature": {c}}}, "Duty": {p}}}'
            for t, c, p in LINES
        ),
    ),
    "a name that comes twice": (
        2,
        "\n".join(
            f"Stats {1000 + 2 * k}.0: bed: temp=22 pwm=0 extruder: temp={c} pwm={p / 100}"
            for k, (_, c, p) in enumerate(LINES)
        ),
    ),
    "a column of units": (2, heated("Temp,Unit", 1.8 * HEATED_C + 32, "°F")),
    "a type K thermocouple": (2, heated("Type K temp", HEATED_C)),
    "a row counter beside Unix time": (
        2,
        table("t,Temp C,Heater %,created", ROWS, HEATED_C, PERCENTS, 1000 * UNIX_S),
    ),
    "a thermometer called t": (
        2,
        table("millis,t,h,duty", 2000 * ROWS, HEATED_C, 40 + ROWS % 3, PERCENTS),
    ),
    "a thermostat's mode": (2, heated("Temp C,Heat Mode", HEATED_C, np.where(ROWS, "on", "off"))),
    "a zone in the header": (60, timed('"Date Time, GMT-05:00"', stamps("%m/%d/%y %T", 60))),
    "half a line before the header": (2, "1.5,40\n" + heated("Temp C", HEATED_C)),
    "a file for each entity": (60, {"history.csv": THERMOMETER, "history (1).csv": VALVE}),
    "an entity in two exports that overlap, and one that never changed": (
        60,
        {
            "a.csv": history("sensor.den_temperature", HEATED_C, ROWS[:90]),
            "b.csv": history("sensor.den_temperature", HEATED_C, ROWS[70:]),
            "c.csv": history("binary_sensor.door", ["off"], [0]),
            "d.csv": VALVE,
        },
    ),
    "files that are named after their points": (
        60,
        {
            "ZoneTemp.csv": table("Timestamp,Status,Value", LOCAL_MINUTES, "{ok}", HEATED_C),
            "Valve.csv": table("Timestamp,Status,Value", LOCAL_MINUTES, "{ok}", PERCENTS),
        },
    ),
    "files that name their point in each row": (
        60,
        {
            "1.csv": by_point("Time,Tag,Value", ("Zone Temp", HEATED_C)),
            "2.csv": by_point("Time,Tag,Value", ("Valve", PERCENTS)),
        },
    ),
    "two thermometers with one header": (
        60,
        {
            "den.csv": table("time,Temp C", UTC_MINUTES, HEATED_C),
            "outdoor.csv": table("time,Temp C", UTC_MINUTES, 5.5),
            "valve.csv": VALVE,
        },
    ),
    "a time beside each point": (
        60,
        "\n".join(
            ["Time,Zone Temp,Time,Valve %"]
            + [
                f"{LOCAL_MINUTES[k]},{HEATED_C[k]},"
                + "".join(f"{LOCAL_MINUTES[s]},{PERCENTS[s]}" for s in SWITCHINGS[k : k + 1])
                for k in ROWS
            ]
        ),
    ),
    "points with their units": (
        60,
        by_point(
            "Time,Site,Building,Plant,Point,Value,Unit",
            ("HQ,North,VAV,Tank", [f"{1.8 * c + 32},°F" for c in HEATED_C]),
            ("HQ,North,VAV,Heater", [f"{p},%" for p in PERCENTS]),
        ),
    ),
    "one field of two devices": (
        60,
        by_point(
            "time,device,field,value",
            ("den,temp", HEATED_C),
            ("outside,temp", 0 * ROWS + 5.5),
            ("plug,duty", PERCENTS),
        ),
    ),
    "topics with no header": (60, by_point("", ("den/temp", HEATED_C), ("den/duty", PERCENTS))),
    "a value to a line": (2, "\n".join(f"{t} Temp: {c}\n{t} Duty: {p}" for t, c, p in LINES)),
}


@pytest.mark.parametrize(("period_s", "text"), PLAIN.values(), ids=PLAIN)
def test_a_plain_shape_needs_no_option(read, period_s, text):
    assert_is_the_run(read(text), period_s)


TENTHS = np.round(10 * HEATED_C).astype(int)
NEXT_HOUR = START + timedelta(hours=1)
WEATHER_C = np.round(5 + 4 * np.sin(ROWS / 4), 1)
CHANGES = np.where(np.diff(PERCENTS, prepend=-1), PERCENTS.astype(str), "")
AMBIGUOUS = {
    "mm:ss": (1, timed("Time", minutes(1)), "--time-unit s"),
    "hh:mm": (60, timed("Time", minutes(1, 600)), "--time-unit min"),
    "hours elapsed": (900, timed("Time", minutes(15)), "--time-unit min"),
    "milliseconds": (0.262, timed("Time", 20_000 + 262 * ROWS), "--time-unit ms"),
    "whole minutes of milliseconds": (60, timed("Time", 60_000 * ROWS), "--time-unit ms"),
    "decimal minutes": (5, timed("Time", np.round(ROWS / 12, 4)), "--time-unit min"),
    "tenths of a second": (0.5, timed("Time (100 ms)", 5 * ROWS), "--time-unit 0.1"),
    "ticks": (0.5, timed("time_ticks", 5 * ROWS), "--time-unit 0.1"),
    "hours, by the weather's pace": (
        3600,
        table("t,Ti,Ta,Heater %", ROWS, HEATED_C, WEATHER_C, PERCENTS),
        "--time-unit h",
    ),
    "two clocks that disagree": (
        2,
        timed("time_s,time_ms", [f"{k},{2000 * k}" for k in ROWS]),
        "--time time_ms",
    ),
    "tenths of a degree": (2, heated("Temp C", TENTHS), "--temperature-scale 0.1"),
    "thousandths": (2, heated("Temp", 100 * TENTHS), "--temperature-scale 0.001"),
    "a scale in the header": (2, heated("Temp x2 (0.1 °C)", TENTHS), "--temperature-scale 0.1"),
    "millivolts": (
        2,
        heated("TMP36 temp (mV)", 500 + TENTHS),
        "--temperature-scale 0.1 --temperature-offset -50",
    ),
    "minutes of the hour": (600, timed("minute", 10 * (ROWS % 6)), "--log-period 600"),
    "a disabled output": (
        2,
        table(
            "time_s,Temp C,Duty,Enabled",
            2 * ROWS,
            HEATED_C,
            np.where(PERCENTS, PERCENTS, 55),
            np.sign(PERCENTS),
        ),
        "--enable Enabled",
    ),
    "cold weather in °F": (2, heated("Temp C,Outdoor", HEATED_C, 44.5), "--ambient-unit F"),
    "kelvin": (2, heated("Temp", HEATED_C + 273.15), "--unit K"),
    "a setpoint in °F": (2, heated("Temp,Setpoint °F", HEATED_C, 100), "--unit C"),
    "a probe called K": (2, heated("Temp K", HEATED_C), "--unit C"),
    "weather in °F": (2, heated("Temp C,Outdoor", HEATED_C, 68.0), "--ambient-unit F"),
    "an outlet called Tout": (2, heated("Temp C,Tout", HEATED_C, 75.5), "--ignore Tout"),
    "PWM that stays low": (
        2,
        table("time_s,Temp C,PwmDuty", 2 * ROWS, HEATED_C, 0.8 * PERCENTS),
        "--drive-range 0 80",
    ),
    "a date and hhmm": (900, timed("Date,Time", stamps("%Y%m%d,%H%M", 900)), "--time Time"),
    "a row counter beside milliseconds": (
        2,
        table("", ROWS, 2000 * ROWS, HEATED_C, PERCENTS),
        "--time 2 --time-unit ms --temperature 3 --drive 4",
    ),
    "a flag, and a drive in another language": (
        2,
        table("time_s,Temp C,Tür,Brenner", 2 * ROWS, HEATED_C, ROWS % 50 == 0, PERCENTS),
        "--drive Brenner",
    ),
    "a counter, and no name for the temperature": (
        2,
        heated("n,Set temp", ROWS, HEATED_C),
        "--temperature 4",
    ),
    "a value to a line, and no time": (
        2,
        "\n".join(f"Temp: {c} C\nDuty: {p}" for _, c, p in LINES),
        "--log-period 2",
    ),
    "points by number": (60, by_point("time,id,value", (2, HEATED_C), (1, PERCENTS)), "--drive 1"),
    "points under an unknown header": (
        60,
        by_point("time,meter,x", (7, HEATED_C), (9, PERCENTS)),
        "--points meter --drive 9",
    ),
    "rooms by number": (
        60,
        table("time,101,102", LOCAL_MINUTES, HEATED_C, PERCENTS),
        "--drive 102",
    ),
    "headers like dates": (
        2,
        table("time_s,1-2-3,1-2-4", 2 * ROWS, HEATED_C, PERCENTS),
        "--drive 1-2-4",
    ),
    "headers from 0": (2, table("0,1,2", 2 * ROWS, HEATED_C, PERCENTS), "--time 0 --drive 2"),
    "local time beside UTC": (
        60,
        {"den.csv": table("time,Temp C", stamps("%F %T", 60, NEXT_HOUR), HEATED_C), "v.csv": VALVE},
        "--time-zone Europe/Berlin",
    ),
    "a drive logged on change": (
        2,
        table("time_s,Temp C,Heater %", 2 * ROWS, HEATED_C, CHANGES),
        "--hold-drive",
    ),
}


@pytest.mark.parametrize(("period_s", "text", "options"), AMBIGUOUS.values(), ids=AMBIGUOUS)
def test_a_refusal_names_options_that_then_work(read, period_s, text, options):
    """An option is given only once a refusal has named it."""
    waiting, given = re.findall(r"(--\S+)(.*?)(?= --|$)", options), ""
    while waiting:
        with pytest.raises(InputError) as refusal:
            read(text, given)
        named = [
            option for option in waiting if re.search(rf"{option[0]}\b(?!-)", str(refusal.value))
        ]
        assert named, refusal.value
        waiting = [option for option in waiting if option not in named]
        given += "".join(f" {name}{value}" for name, value in named)
    assert_is_the_run(read(text, given), period_s)


@pytest.mark.parametrize(
    ("header", "heat", "cool"),
    [("Relay", "B", "A"), ("in2", 0, 1), ("Mode", "HEAT", "COOL"), ("Polarity", "", "rev")],
)
def test_a_column_that_reverses_the_drive_is_found(read, header, heat, cool):
    labels = np.where(SIGNS > 0, heat, cool)
    text = table(f"time_s,Temp C,Duty,{header}", 2 * ROWS, SWUNG_C, PERCENTS, labels)
    advice = f"--direction {header} --cool-when {cool}"
    with pytest.raises(InputError, match=advice):
        read(text, "--drive Duty")
    logs = read(text, advice)
    assert_is_the_run(logs, 2, SWUNG_C, DRIVES * SIGNS)
    assert logs.drive_ranges == [(-1, 1)]


def test_a_thermostat_that_only_cools_has_no_heater(read):
    header = "time_s,System Setting,Temp C,Cool run (sec),Heat run (sec)"
    logs = read(table(header, 2 * ROWS, "cool", HEATED_C, 3 * PERCENTS, 0), "--drive-range 0 300")
    assert_is_the_run(logs, 2, drives=-DRIVES)
    assert logs.drive_ranges == [(-1, 0)]


def test_a_relay_keeps_its_own_range_beside_a_drive_that_needs_one(read):
    text = table(
        "time_s,Temp C,Heater W,Chiller", 2 * ROWS, HEATED_C, 900 * DRIVES, 1 * (DRIVES == 0)
    )
    assert_is_the_run(read(text, "--drive-range 0 900"), 2, drives=DRIVES - (DRIVES == 0))


def test_a_drive_is_not_held_far_past_the_end_of_its_file(read):
    valve = history("sensor.den_valve", PERCENTS, SWITCHINGS[:10])
    (record,) = read({"a.csv": THERMOMETER, "b.csv": valve}).records
    assert len(record) == SWITCHINGS[9] + 1
    (record,) = read({"a.csv": THERMOMETER, "b.csv": valve}, "--hold-drive").records
    assert len(record) == COUNT


def test_a_steady_point_is_not_held_through_its_outage(read):
    lines = by_point("time,point,value", ("temp", HEATED_C), ("duty", PERCENTS)).splitlines()
    del lines[122:182:2]
    assert [*map(len, read("\n".join(lines)).records)] == [60, 60]


def test_runs_stay_apart_and_an_option_may_suit_only_one(read):
    runs = {"a.csv": heated("Temp C", HEATED_C), "b.csv": heated("Temp C,Tout", HEATED_C, 75.5)}
    with pytest.raises(InputError, match=r"b\.csv: .*--ignore Tout"):
        read(runs)
    assert [*map(len, read(runs, "--ignore Tout").records)] == [COUNT, COUNT]
    with pytest.raises(InputError, match=r"a\.csv: It has no column 'Tout'"):
        read(runs, "--inner Tout")


def test_a_direction_may_be_a_point_of_its_own(read):
    modes = np.where(SIGNS > 0, "heat", "cool")
    files = {"t.csv": history("sensor.temp", SWUNG_C), "v.csv": VALVE}
    files["m.csv"] = history("select.mode", modes, ROWS[::40])
    with pytest.raises(InputError, match=r"--direction select\.mode --cool-when cool"):
        read(files)
    assert_is_the_run(read(files, "--direction select.mode"), 60, SWUNG_C, DRIVES * SIGNS)


def test_points_of_two_boots_are_not_shuffled(read):
    rows = (f"{k % 75},{n},{v[k]}" for k in ROWS for n, v in (("temp", HEATED_C), ("u", DRIVES)))
    with pytest.raises(InputError, match="starts again at data row 151"):
        read("\n".join(["time_s,name,value", *rows]))


def test_a_level_in_unknown_words_is_not_dropped(read):
    with pytest.raises(InputError, match="'boost'"):
        read(table("time_s,Temp C,Heater", 2 * ROWS, HEATED_C, np.where(DRIVES, "BOOST", "off")))


def test_a_spoilt_first_row_is_no_header(read):
    text = by_point("time,point,value", ("temp", ["n/a", *HEATED_C[1:]]), ("duty", PERCENTS))
    assert_is_the_run(read(text), 60, HEATED_C[1:], DRIVES[1:])


def test_a_room_at_seventy_is_not_in_celsius(read):
    with pytest.raises(InputError, match="--unit"):
        read(table("time_s,Zone Temp,Valve %", 2 * ROWS, HEATED_C + 40, 10 + PERCENTS / 2))


@pytest.mark.parametrize(
    ("header", "ours", "other"), [("device_id", 1, 2), ("sensor", "oven", "room")]
)
def test_two_sources_in_one_table_are_not_merged(read, header, ours, other):
    one = heated(f"Temp C,{header}", HEATED_C, ours).splitlines()
    two = heated("", 15.0, other).splitlines()
    text = "\n".join([one[0], *(f"{a}\n{b}" for a, b in zip(one[1:], two[1:], strict=True))])
    with pytest.raises(InputError, match=f"--where {header}={ours}"):
        read(text)
    assert_is_the_run(read(text, f"--where {header}={ours}"), 2)


def test_a_register_that_wraps_below_zero(read):
    logs = read(heated("Temp C", (TENTHS - 300) % 65_536 / 10))
    assert_is_the_run(logs, 2, HEATED_C - 30)


def test_a_relay_that_is_on_when_low(read):
    text = table("time_s,Temp C,Relay", 2 * ROWS, HEATED_C, 1 - DRIVES)
    assert_is_the_run(logs := read(text, "--drive-range 1 0"), 2)
    assert logs.drive_ranges == [(0, 1)]


def test_a_frozen_reading_is_left_out(read):
    logs = read(heated("Temp C", np.where((ROWS > 60) & (ROWS < 84), HEATED_C[60], HEATED_C)))
    assert [len(record) for record in logs.records] == [61, 66]
    assert "23 with a frozen reading in column 3 ('Temp C') (62 to 84)" in logs.notes[-1]


def test_other_talk_in_a_serial_log_is_counted(read):
    lines = [f"{t} -> Temp: {c} C, Duty: {p}%" for t, c, p in LINES]
    logs = read("\n".join(["booting", *lines[:70], "WiFi lost", "", *lines[70:]]))
    assert_is_the_run(logs, 2)
    assert logs.notes[-1] == "Data rows not used in full: 2 with no named value."


def test_one_thermostat_s_history_holds_between_changes(read):
    actions = np.where(DRIVES > 0, "heating", "idle")
    header = "entity_id,state,last_changed,current_temperature,hvac_action,temperature"
    times = stamps("%Y-%m-%dT%H:%M:%SZ", 60)
    lines = table(header, "climate.den", "heat", times, HEATED_C, actions, 21 + SIGNS).splitlines()
    (record,) = read("\n".join(lines[:15] + lines[23:])).records
    assert record.drives[:, 0].tolist() == (DRIVES > 0).tolist()


def test_a_column_of_phases_is_no_direction(read):
    assert_is_the_run(read(heated("Temp C,Phase", HEATED_C, np.where(SIGNS > 0, "A", "B"))), 2)


def test_inputs_and_power_reach_the_record(read):
    sun = np.where(ROWS % 10, "", 3 * ROWS)
    text = heated("Temp C,Sun W/m2,Meter (kW),Jacket °F", HEATED_C, sun, 2 * DRIVES, 212)
    (record,) = read(text, "--input 4 --power Meter --inner 6").records
    assert record.inputs["Sun W/m2"].tolist() == (30 * (ROWS[:141] // 10)).tolist()
    assert record.powers_w == pytest.approx(2000 * DRIVES[:141])
    assert record.inners_c[0] == pytest.approx(100)


def test_a_meter_of_energy_is_no_power(read):
    with pytest.raises(InputError, match="energy"):
        read(heated("Temp C,Meter", HEATED_C, DRIVES.cumsum()), "--power Meter")


def test_a_trend_with_a_row_for_each_point(read):
    rows = [
        f"{name},{when},{value},ok"
        for name, values in (("Zone Temp", HEATED_C), ("Valve %", PERCENTS))
        for when, value in zip(stamps("%m/%d/%Y %H:%M", 300), values, strict=True)
    ]
    assert_is_the_run(read("\n".join(["Point Name,Timestamp,Value,Status", *rows])), 300)


def test_what_went_unused_is_named(read):
    percents, readings_c = PERCENTS.copy(), HEATED_C.copy()
    percents[-10:], readings_c[50:60] = -1, 1372
    lines = table("time_s,Temp C,Duty,Sun", 2 * ROWS, readings_c, percents, ROWS % 7).splitlines()
    lines[100] += lines.pop(101)
    logs = read("\n".join(lines))
    assert [len(record) for record in logs.records] == [50, 80]
    assert logs.drive_ranges == [(0, 1)]
    assert logs.notes[-2].startswith("Not used: column 4 ('Sun').")
    assert logs.notes[-1] == (
        "Data rows not used in full: 1 with too many cells; 10 with a glitch in column 2 "
        "('Temp C') (51 to 60); 10 with no value in column 3 ('Duty') (139 to 148)."
    )
