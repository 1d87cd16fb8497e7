"""Comfort bounds by the clock, overrides, prices and accounts, through the whole service."""

import math
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge.config.week import Period, Week
from edge.control.law import AMBIENT, PRICE
from edge.errors import InputError
from edge.messages import Command, Forecast
from edge.service import resumption
from tests.rigs import ROOM_PID, make_rig

BERLIN, HOUR_S = ZoneInfo("Europe/Berlin"), 3600
WEEK = [
    {"low_c": 16, "high_c": 26},
    {"days": "mon-fri", "from": "07:00", "to": "22:00", "low_c": 20},
    {"away": True, "low_c": 10},
]
TARIFF = {"price": 0.3, "periods": [{"from": "22:00", "to": "06:00", "price": 0.1}]}


def at(text):
    return datetime.fromisoformat(text).replace(tzinfo=BERLIN).timestamp()


@pytest.fixture
def room(start):
    def room(when, law=None, **changes):
        tables = {"schedules": WEEK, "tariff": TARIFF, "timezone": "Europe/Berlin"} | changes
        rig = start("room", tick_s=60, start_unix_s=at(when), **tables)
        if law:
            rig.command(Command(mode="on", law=law))
        return rig

    return room


def zone_after(rig, hours):
    list(rig.play(hours * HOUR_S + 1))
    return rig.service.snapshot().zones[0]


@pytest.mark.parametrize(
    ("day", "start", "utc"),
    [
        ("2026-03-28", "07:00", "2026-03-28 06:00"),
        ("2026-03-29", "07:00", "2026-03-29 05:00"),
        ("2026-03-29", "02:30", "2026-03-29 01:00"),  # skipped, at 01:00 UTC
        ("2026-10-25", "02:30", "2026-10-25 00:30"),  # it comes twice
        ("2026-10-25", "07:00", "2026-10-25 06:00"),
    ],
)
def test_a_period_starts_by_the_local_clock_as_the_clocks_change(day, start, utc):
    steps = Week([Period(start=start, end="12:00")], bool).from_now(at(day), 20 * HOUR_S, BERLIN)
    starts_s = datetime.fromisoformat(utc).replace(tzinfo=UTC).timestamp()
    assert steps == [(at(day), False), (starts_s, True), (at(f"{day} 12:00"), False)]


@given(
    st.sets(st.integers(0, 6), min_size=1),
    st.integers(0, 23),
    st.integers(1, 23),
    st.integers(0, 9000),
)
def test_a_period_covers_the_hours_after_its_start_on_its_days(days, hour, hours, now):
    names = tuple(datetime(2024, 1, 1 + day).strftime("%a") for day in days)
    period = Period(days=names, start=f"{hour}:00", end=f"{(hour + hours) % 24}:00")
    now_s = 1.7e9 + now * HOUR_S
    earlier = [datetime.fromtimestamp(now_s - n * HOUR_S, UTC) for n in range(hours)]
    covered = any(t.hour == hour and t.weekday() in days for t in earlier)
    assert Week([period], bool).from_now(now_s, 0, UTC) == [(now_s, covered)]


@pytest.mark.parametrize(
    ("schedules", "words"),
    [
        (WEEK[1:], "no low_c on Monday at 00:00"),
        (WEEK[::-1], "#2: later entries overrule it"),
        ([{"low_c": 68}], "not °F"),
        ([WEEK[0], {"days": "sun", "low_c": 27}], r"above high_c \(26\) on Sunday"),
        ([{"low_c": 16, "days": "moon"}], "'moon' is not a day"),
        ([{"low_c": 16, "from": "25:00"}], "not a time of day"),
        ([{"low_c": 16, "zone": "attic"}], "one of: main"),
    ],
)
def test_a_schedule_that_cannot_be_meant_is_refused(schedules, words):
    with pytest.raises(InputError, match=words):
        make_rig("room", schedules=schedules)


@pytest.mark.parametrize("law", ["pid", "mpc"])
def test_every_law_has_the_room_warm_on_time_and_saves_at_night(room, law):
    morning = [WEEK[0], WEEK[1] | {"to": "11:00"}]
    rig = room("2026-01-05 23:00", law, plant={"start_c": 20}, schedules=morning)
    true_c = {round(m.time_s) / HOUR_S: m.true_c for m in rig.play(12 * HOUR_S)}
    assert min(c for hour, c in true_c.items() if hour >= 8) > 19.7
    assert 15.7 < min(true_c.values()) < 19
    assert (rig.service.state.fault, rig.service.snapshot().warnings) == (None, ())


def test_an_override_lasts_until_the_next_change_even_through_a_restart(room, mocker):
    mocker.patch.object(resumption, "clock_is_set", return_value=True)
    rig = room("2026-01-05 21:00", "pid")
    rig.command(Command(setpoint_c=23))
    rig = room("2026-01-05 21:30", control={"resume_within_s": HOUR_S})
    zone = zone_after(rig, 0)
    assert (zone.following, zone.setpoint_c) == ("override", 23)
    assert zone.until_unix_s == at("2026-01-05 22:00")
    zone = zone_after(rig, 0.5)
    assert (zone.following, zone.bounds[0].low_c) == ("schedule", 16)
    assert zone.bounds[1].unix_s == at("2026-01-06 07:00")


def test_a_setpoint_given_with_switching_on_is_held_until_the_schedule_is_asked_for(room):
    rig = room("2026-01-05 21:50")
    rig.command(Command(mode="on", setpoint_c=23, law="pid"))
    assert zone_after(rig, 0.5).setpoint_c == 23
    rig.command(Command(preset="schedule"))
    assert zone_after(rig, 0).setpoint_c < 17


def test_the_room_is_warm_again_when_a_stay_away_ends(room):
    rig = room("2026-01-05 12:00", "pid", plant={"start_c": 14})
    rig.command(Command(preset="away", for_s=30 * HOUR_S))
    zone = zone_after(rig, 6)
    assert (zone.following, zone.account.energy_kwh) == ("away", 0)
    zone = zone_after(rig, 24)
    assert (zone.following, zone.temperature_c) == ("schedule", pytest.approx(20.3, abs=0.5))


def test_an_unset_clock_gives_the_tightest_bounds_until_it_is_set(room, mocker):
    is_set = mocker.patch.object(resumption, "clock_is_set", return_value=False)
    rig = room("2026-01-05 23:00", "pid")
    rig.service.clock.is_set = False
    rig.command(Command(preset="schedule"))
    assert zone_after(rig, 0).bounds[0].low_c == 20
    assert "clock is not set" in rig.service.snapshot().warnings[0]
    is_set.return_value = True
    assert zone_after(rig, 0).bounds[0].low_c == 16


def test_the_accounts_add_up_and_outlast_a_restart(room):
    rig = room("2026-01-05 21:00", output={"watts": 2000})
    rig.command(Command(drive=(0.5, 0.5, 0.0, 0.25), for_s=4 * HOUR_S))
    account = zone_after(rig, 4).account
    assert (account.energy_kwh, account.starts) == (pytest.approx(2.5), 2)
    assert account.cost == pytest.approx(1 * 0.3 + 1.5 * 0.1, abs=0.005)
    rig = room("2026-01-06 08:00", "pid", plant={"heating_w": 0})
    later = zone_after(rig, 0.5).account
    assert later.discomfort_k_h == pytest.approx((20 - 10) * 0.5, rel=0.01)
    assert later.energy_kwh > account.energy_kwh


def test_listed_watts_count_the_heat_that_a_valve_really_gives(room):
    rig = room("2026-01-05 12:00")
    rig.command(Command(drive=0.7, for_s=2 * HOUR_S))
    assert zone_after(rig, 1).power_w == pytest.approx(rig.world.plant.emitted_w, rel=0.04)


def prices_at(rig, *hours):
    times_s, prices = rig.service.forecasts.outlook[PRICE]
    now_s = rig.service.clock.time_s
    return [prices[sum(t <= now_s + h * HOUR_S for t in times_s) - 1] for h in hours]


def test_prices_that_are_sent_go_before_the_tariff_while_they_last(room):
    rig, noon_s = room("2026-01-05 12:00"), at("2026-01-05 12:00")
    forecast = Forecast((noon_s + HOUR_S, noon_s + 2 * HOUR_S), {PRICE: (0.5, -0.1)})
    assert rig.service.foresee(forecast).accepted
    assert prices_at(rig, 0.5, 1.5, 2.5, 3.5, 11) == [0.3, 0.5, -0.1, 0.3, 0.1]
    list(rig.play(5 * HOUR_S))
    rig.service.foresee(Forecast((noon_s + 7 * HOUR_S,), {PRICE: (0.7,)}))
    assert prices_at(rig, 1, 2.5) == [0.3, 0.7]


def test_the_tariff_fills_a_gap_between_messages_and_a_time_in_milliseconds_is_refused(room):
    rig, noon_s = room("2026-01-05 12:00", tariff=TARIFF), at("2026-01-05 12:00")
    for hours in (0, 1), (24, 25), (5, 6):
        times_s = tuple(noon_s + hour * HOUR_S for hour in hours)
        assert rig.service.foresee(Forecast(times_s, {"price": (1, 2)})).accepted
    slip = Forecast((noon_s, 1000 * (noon_s + HOUR_S)), {"price": (9, 9)})
    assert "in seconds" in rig.service.foresee(slip).reason
    assert prices_at(rig, 0.5, 1.5, 3, 5.5, 8, 12, 25.5, 27) == [1, 2, 0.3, 1, 0.3, 0.1, 2, 0.3]


def test_with_no_tariff_the_last_days_prices_come_round_again_and_old_weather_is_dropped(room):
    rig, noon_s = room("2026-01-05 12:00", tariff={}), at("2026-01-05 12:00")
    times_s = tuple(noon_s + HOUR_S * hour for hour in range(48))
    rig.service.foresee(Forecast(times_s[:24], {PRICE: tuple(range(24))}))
    rig.service.foresee(Forecast(times_s, {AMBIENT: (5.0,) * 48}))
    assert rig.service.snapshot().forecasts == {PRICE: "forecast", AMBIENT: "forecast"}
    list(rig.play(25 * HOUR_S))
    assert prices_at(rig, 0.5, 10.5, 30.5) == [1, 11, 7]
    assert [*rig.service.forecasts.outlook] == [PRICE]


@pytest.mark.parametrize(
    ("scale", "series"),
    [
        (1, {AMBIENT: (278, 280)}),
        (1, {"wind": (1, 2)}),
        (1, {PRICE: (1, math.nan)}),
        (1000, {PRICE: (1, 2)}),
    ],
)
def test_a_bad_forecast_is_refused_whole(room, scale, series):
    rig, noon_s = room("2026-01-05 12:00", tariff={}), scale * at("2026-01-05 12:00")
    forecast = Forecast((noon_s, noon_s + HOUR_S), {PRICE: (1, 1)} | series)
    assert not rig.service.foresee(forecast).accepted
    assert not rig.service.forecasts.outlook


@pytest.mark.parametrize(("ambient_c", "bound_c"), [(8, 20), (22, None), (34, 24)])
def test_a_zone_that_heats_and_cools_keeps_to_the_nearer_bound_and_no_guard_objects(
    start, ambient_c, bound_c
):
    changes = {"plant": {"ambient_c": ambient_c, "start_c": 22}, "zone": {"pid": ROOM_PID}}
    rig = start("climate-room", tick_s=30, schedules=[{"low_c": 20, "high_c": 24}], **changes)
    rig.command(Command(mode="on", law="pid"))
    late_c = [moment.true_c for moment in rig.play(12 * HOUR_S)][-480:]
    snapshot = rig.service.snapshot()
    assert sum(late_c) / 480 == pytest.approx(bound_c or 22, abs=0.6)
    assert (snapshot.fault, snapshot.warnings) == (None, ())
    assert bool(snapshot.account.starts) == bool(bound_c)
