import math
from functools import cache
from itertools import count, groupby

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from scipy import optimize

from edge import load_controller
from edge.control.economic.errors import Margins
from edge.control.economic.signal import RecentDays, Signal
from edge.control.law import INPUT, Handover, Series, Source, Status, Switch, Zone
from edge.control.mpc import Mpc
from edge.errors import InputError
from edge.model.bundle import shipped
from edge.model.power import Draw, Power
from tests.control.building import DAY, HOUR, PERIOD_S, Rooms, controller

STEPS = np.arange(5 * DAY)
HOURS = STEPS / HOUR % 24
LOWS_C = np.where((HOURS >= 7) & (HOURS < 22), 21.0, 16.0)
PRICES = np.where((HOURS >= 16) & (HOURS < 21), 0.4, 0.15)
AMBIENTS_C = 3 - 4 * np.cos((HOURS - 3) / 24 * 2 * np.pi)
SUNS = 300 * np.sin((HOURS - 8) / 8 * np.pi).clip(0) * (HOURS > 8) * (HOURS < 16)
HEAT_PUMP = Power(draws=(Draw(fixed_w=500, drive_w=800),))


def live(control, rooms, steps=2 * DAY, spoil=lambda ahead: ahead):
    """The temperature after each step, and its drive."""
    rows = []
    for step in range(steps):
        coming = slice(step, step + DAY + 4)
        ahead = {
            "time_s": PERIOD_S * STEPS[: DAY + 4],
            "low_c": LOWS_C[coming],
            "price": PRICES[coming],
            "ambient": AMBIENTS_C[coming],
            "sun": SUNS[coming],
        }
        bounds_c, inputs = (LOWS_C[step], 24), {"sun": SUNS[step]}
        drive = control.step(rooms.air_c, bounds_c, AMBIENTS_C[step], inputs, spoil(ahead))
        assert control.status is Status.OK
        rooms.advance(drive, AMBIENTS_C[step], SUNS[step])
        rows.append((rooms.air_c, drive))
    return np.transpose(rows)


def shortfall_c(air_c):
    return (np.maximum(LOWS_C[: len(air_c)], LOWS_C[1 : len(air_c) + 1]) - air_c).max()


def least_cost(steps):
    """Of the first `steps`, by a linear program on the true rooms that sees a day further."""

    def path_c(drives):
        rooms = Rooms()
        return np.array(
            [
                rooms.advance(drive, ambient_c, sun) or rooms.air_c
                for drive, ambient_c, sun in zip(drives, AMBIENTS_C, SUNS, strict=False)
            ]
        )

    total = steps + DAY
    free_c = path_c(np.zeros(total))
    pulse_c = path_c(np.eye(total)[0]) - free_c
    rises_c = np.transpose([np.append(np.zeros(k), pulse_c[: total - k]) for k in range(total)])
    lows_c = np.maximum(LOWS_C[:total], LOWS_C[1 : total + 1])
    rows, limits = np.vstack([-rises_c, rises_c]), np.append(free_c - lows_c, 24 - free_c)
    return optimize.linprog(PRICES[:total], rows, limits, bounds=(0, 1)).x[:steps] @ PRICES[:steps]


def test_bounds_are_met_from_start_to_end_at_nearly_the_least_cost():
    air_c, drives = live(controller(), Rooms(), 3 * DAY)
    assert shortfall_c(air_c) < 0.02 and air_c.max() < 24.1
    assert drives @ PRICES[: len(drives)] == pytest.approx(least_cost(len(drives)), rel=0.05)


@pytest.mark.parametrize("watts", [3300, 6000])
def test_a_plant_that_is_not_the_models_still_keeps_the_room_warm(watts):
    assert shortfall_c(live(controller(), Rooms(watts=watts))[0]) < 0.4


@pytest.mark.parametrize(
    "spoiled",
    [
        lambda ahead: {"ambient": 32 + 1.8 * ahead["ambient"]},
        lambda ahead: {"ambient": np.where(ahead["time_s"] > 0, 30, ahead["ambient"])},
        lambda ahead: {"sun": 5000.0 * (ahead["time_s"] > 3600)},
        lambda ahead: {"price": np.where(ahead["time_s"] < 20000, 1e9, -5)},
        lambda ahead: {key: ahead[key] * math.nan for key in ("price", "ambient", "sun")},
    ],
    ids=["fahrenheit", "always about to be warm", "always about to be sunny", "dear", "nan"],
)
def test_a_bad_forecast_does_not_leave_the_room_cold(spoiled):
    air_c, _ = live(controller(), Rooms(), DAY + 16, lambda ahead: ahead | spoiled(ahead))
    assert shortfall_c(air_c) < 0.3 and air_c.max() < 24.3


def test_with_nothing_ahead_it_preheats_for_yesterdays_bounds():
    air_c, drives = live(controller(), Rooms(), spoil=lambda _: None)
    assert air_c[DAY + 7 * HOUR - 1] > 20.95
    assert drives[23 * HOUR : DAY].max() < 0.05


def runs(drives):
    return [(on, len(list(run))) for on, run in groupby(drives > 0)][1:-1]


def test_a_fixed_draw_is_run_in_blocks_and_costs_less_than_modulating():
    def cost(drives):
        return HEAT_PUMP.watts(drives[:, None], 0) @ PRICES[: len(drives)]

    air_c, drives = live(controller(power=HEAT_PUMP), Rooms(watts=4000))
    assert drives[drives > 0].min() > 0.45
    assert shortfall_c(air_c) < 0.1
    assert cost(drives) < 0.95 * cost(live(controller(), Rooms())[1])


def test_the_plan_keeps_to_minimum_times():
    control = controller(Zone(switches=(Switch(1, 9000, 5400, 3600),)))
    control._timed = False  # the law must not need the API's own lock
    air_c, drives = live(control, Rooms())
    assert set(drives) == {0, 1}
    assert all(periods >= (3 if on else 2) for on, periods in runs(drives))
    assert shortfall_c(air_c) < 0.1


@pytest.mark.parametrize("law", ["mpc", "pid"])
def test_the_api_holds_any_law_to_minimum_times_but_stops_when_blind(law):
    control = load_controller(shipped("room"), law, min_on_s=600, min_off_s=420, least_drive=1)
    drives = [control.step(reading_c, (16, 17), 10) for reading_c in ([10] * 4 + [25] * 5) * 12]
    assert all(n * control.period_s >= (600 if on else 420) for on, n in runs(np.array(drives)))
    assert len(runs(np.array(drives))) > 3
    assert [control.step(None, (25, 26)) for _ in range(6)][-1] == 0


def test_minimum_times_leave_a_boiler_modulating_and_it_still_stops():
    boiler = Zone(sources=(Source("boiler", 1, 900, 900, least_drive=0.02),))
    air_c, drives = live(control := controller(boiler), Rooms())
    assert shortfall_c(air_c) < 0.3
    assert len(runs(drives)) < 10
    assert ((drives > 0.05) & (drives < 0.95)).mean() > 0.4
    assert [control.step(24, (16, 25), 20) for _ in range(3 * HOUR)][-1] == 0


def test_zones_heat_and_cool_each_to_its_own_bounds():
    control = controller(Zone("a", -1), Zone("b", -1), Zone("c", -1, 0))
    rooms = Rooms(3, start_c=22.0)
    for _ in range(DAY):
        drives = control.step(rooms.air_c, [(25, 28), 22, (None, 20)], 22, {"sun": 0})
        rooms.advance(drives, 22)
    assert rooms.air_c == pytest.approx([25.1, 22, 19.9], abs=0.1)
    assert drives[0] > 0 > drives[2]


def test_a_zone_is_not_heated_for_its_neighbour_however_cheap_it_is_to_run():
    control, rooms = controller(Zone("a", heating_w=400), Zone("b", heating_w=4000)), Rooms(2)
    for _ in range(DAY):
        rooms.advance(control.step(rooms.air_c, [(21, 26)] * 2, 0, {"sun": 0}), 0)
    assert rooms.air_c == pytest.approx([21.25, 21.25], abs=0.25)


def test_it_rests_between_bounds_and_precools_for_a_dear_afternoon():
    def drive(**ahead):
        return controller(Zone(min_drive=-1)).step(23.5, (20, 24), 30, {"sun": 0}, ahead)

    assert controller(Zone(min_drive=-1)).step(22, (20, 24), 22, {"sun": 0}) == 0
    assert drive(time_s=[0, 3600], price=[0.1, 0.5]) < drive() - 0.15


def test_a_setpoint_is_held_through_a_measured_input():
    def error_c(measured):
        control, rooms, errors_c = controller(), Rooms(), []
        for step in range(DAY + 10):
            sun = 300.0 * (step >= DAY)
            rooms.advance(control.step(rooms.air_c, 21, 0, {"sun": sun * measured}), 0, sun)
            errors_c.append(abs(rooms.air_c - 21))
        return max(errors_c[DAY:])

    assert error_c(True) < 0.2 * error_c(False)


def test_an_input_is_believed_up_to_five_times_what_the_whole_drive_does():
    control = controller()
    control.step(21, 21, 0, {"sun": 1e9})
    assert control.law.measured.by_channel[INPUT + "sun"].latest == pytest.approx(50 + 5 * 4000 / 4)


@cache
def drives_without_forecasts(handover=None, watts=4000.0):
    """At the step `handover`, a law with a model of so many `watts` takes over."""
    control, rooms = controller(), Rooms()

    def only_bounds(ahead):
        if next(steps) == handover:
            old, control.law = control.law, Mpc([Zone()], Rooms(watts=watts).model())
            control.law.take_over(control._time_s, [Handover(rooms.air_c, *control._drives, 21)])
            control.law.inherit(old)
        return {key: ahead[key] for key in ("time_s", "low_c")}

    steps = count()
    return live(control, rooms, DAY + 20 * HOUR, only_bounds)[1]


@pytest.mark.parametrize(("watts", "tolerance"), [(4000.0, 0.01), (4400.0, 0.1)])
def test_a_new_model_goes_on_from_a_preheat_with_the_recent_days(watts, tolerance):
    drives = drives_without_forecasts(DAY + 6 * HOUR, watts)
    assert drives == pytest.approx(drives_without_forecasts(), abs=tolerance)


def test_a_new_law_on_stored_days_heats_before_it_has_read_the_ambient():
    control, rooms = controller(), Rooms()
    live(control, rooms, DAY + HOUR)
    control.law = Mpc([Zone()], rooms.model(), patterns=control.law.patterns)
    assert control.step(18, (21, 24), None, {"sun": 0}) > 0.5


def test_a_stored_day_is_the_forecast_until_the_first_reading():
    days = RecentDays()
    days.restore([(hour * 3600.0, math.nan if hour == 5 else hour % 24) for hour in range(30)])
    expected = Signal(days, 0.0, 7200).expected(30 * 3600, np.array([31, 40, 52.5]) * 3600)
    assert expected == pytest.approx([7, 16, 4.5])


def test_a_law_that_takes_over_in_a_rest_does_not_take_no_drive_to_be_enough():
    control = controller()
    control.law.take_over(0, [Handover(21.0, 0.0, 21.3)])
    drive, afresh = (each.step(21, (21, 24), 0, {"sun": 0}) for each in (control, controller()))
    assert drive == pytest.approx(afresh, abs=0.01) and drive > 0.03


def test_a_margin_grows_by_an_excursions_area_up_to_a_tenth_of_a_degree():
    def growth_c(periods):
        margins = Margins(controller().law.system, 1, horizon=288)  # 12 periods to an hour
        before_c = margins.inside_c[0, 0]
        for _ in range(periods):
            margins.learn(np.array([[0.24], [-3.0]]))
        return margins.inside_c[0, 0] - before_c

    assert [growth_c(1), growth_c(3), growth_c(12)] == pytest.approx([0.02, 0.06, 0.1], rel=0.02)


def test_a_setpoint_ahead_is_preheated_for():
    ahead = {"time_s": [0, 2 * PERIOD_S], "setpoint_c": [18, 23]}
    assert controller().step(18, 18, 18, {"sun": 0}, ahead) > 0.5
    assert controller().step(18, 18, 18, {"sun": 0}) == 0


def test_a_signal_repeats_its_recent_days_and_learns_the_scale_of_a_forecast():
    signal, times_s = Signal(RecentDays(), 0.0, 7200, 1000), PERIOD_S * STEPS
    for time_s, sun in zip(times_s[: 3 * DAY], SUNS, strict=False):
        signal.observe(time_s, sun)
    coming = slice(3 * DAY, 4 * DAY)
    assert signal.expected(time_s, times_s[coming]) == pytest.approx(SUNS[coming], abs=15)
    for time_s, sun in zip(times_s[coming], SUNS[coming], strict=True):
        signal.observe(time_s, sun)
        signal.expected(time_s, times_s[coming], Series(times_s, 3 * SUNS))
    assert signal.trust < 0.05


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"setpoint": (24, 21)}, "above the upper"),
        ({"setpoint": (1, 2, 3)}, r"\(low, high\)"),
        ({"inputs": {"son": 1}}, "no input 'son'. Its inputs: sun"),
        ({"inputs": {"sun": "bright"}}, "sun must be a number"),
        ({"ahead": [1]}, "dict of lists"),
        ({"ahead": {"price": [1]}}, "needs time_s"),
        ({"ahead": {"time_s": [0], "prices": [1]}}, "no key 'prices'"),
        ({"ahead": {"time_s": [0, 1], "price": [1]}}, "each of the 2 times"),
        ({"ahead": {"time_s": [1, 0]}}, "rising"),
        ({"ahead": {"time_s": [1.8e9]}}, "seconds from now"),
        ({"ahead": {"time_s": [9], "low_c": [25], "high_c": [22]}}, "above high_c"),
    ],
)
def test_a_call_of_the_wrong_shape_is_refused_by_name(change, words):
    with pytest.raises(InputError, match=words):
        controller().step(**{"temperature": 21, "setpoint": (21, 24)} | change)


WILD = st.none() | st.floats() | st.floats(-50, 900)


@settings(max_examples=25)
@given(st.lists(st.tuples(WILD, st.lists(WILD, min_size=9, max_size=9)), max_size=4))
@example([(-1e9, [None] * 9)] * 4)
def test_whatever_is_forecast_a_cold_room_is_heated(calls):
    """After a wild input the filter takes the missing heat for a load, for up to five periods."""
    control = controller(power=HEAT_PUMP)
    for sun, values in calls:
        ahead = dict(zip(("price", "ambient", "sun"), np.reshape(values, (3, 3)), strict=True))
        control.step(21, (21, 24), 0, {"sun": sun}, ahead | {"time_s": [0, 3600, 7200]})
        assert control.status is Status.OK
    drives = [control.step(15, (21, 24), 0, {"sun": 0}) for _ in range(6)]
    assert drives[-1] == pytest.approx(1, abs=1e-3)  # within the solver's tolerance
