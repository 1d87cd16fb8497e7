"""The guards' arithmetic, against closed forms."""

import math
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge.safety.bend import Bend
from edge.safety.current_limit import CurrentLimit
from edge.safety.noise import Noise
from edge.safety.probe import directions_of
from edge.safety.side import sides_of
from edge.safety.signal import Signal
from edge.safety.still_reading import StillReading
from tests.rigs import make_rig
from tests.safety.support import view_of

LAG_S, RATE, STEADY_RISE_C = 15, 1.5, 2200
"""The heater template's respond_s / 6, its stated rate, and twenty times its range."""


class Feed:
    """The heater template's side and bound, given a reading and a drive each second."""

    def __init__(self, **zone):
        rig = make_rig("heater", zone=zone)
        (direction,) = directions_of(rig, sides_of(rig, 0, CurrentLimit(rig, 0)))
        self.side, self.bound, self.time_s = direction.side, direction.bound, 0.0

    def run(self, duration_s, reading, drive, at_knot=lambda: None):
        for _ in range(duration_s):
            view = view_of(self.time_s, reading(self.time_s))
            self.side.update(view, float(self.time_s > 0), drive, None)
            self.bound.advance()
            if self.side.knot_s:
                at_knot()
            self.time_s += 1
        return self


@given(st.floats(-5, 5), st.integers(1, 20), st.integers(0, 20))
def test_a_ramps_mean_and_slope(slope, half_s, ago_s):
    signal = Signal(100)
    for time_s in range(81):
        signal.add(1.0, 7 + slope * (time_s - 0.5))
        signal.add_knot(time_s)
    assert signal.mean(2 * half_s, ago_s) == pytest.approx(
        7 + slope * (80 - ago_s - half_s), abs=1e-6
    )
    assert signal.slope(2 * half_s, ago_s) == pytest.approx(slope, abs=1e-6)


def test_the_noise_is_estimated_on_a_ramp():
    noise, chance, estimates = Noise(step_c=0.01), random.Random(0), []
    for count in range(3000):
        noise.add(chance.gauss(0.3 * count, 0.1))
        estimates.append(noise.sigma_c)
    assert sum(estimates[500:]) / 2500 == pytest.approx(0.1, rel=0.05)


@pytest.mark.parametrize(("zone", "gain_c"), [({}, STEADY_RISE_C), ({"full_drive_c": 180}, 200)])
def test_the_bound_is_a_first_order_lag_while_the_probe_does_not_answer(zone, gain_c):
    feed = Feed(**zone).run(61, lambda _: 20, 0.5)
    rise_c = 0.5 * gain_c * -math.expm1(-60 * RATE / gain_c)
    assert feed.bound.upper_c - 20 == pytest.approx(rise_c, rel=0.01)


def test_the_bound_cools_over_an_outage():
    feed = Feed().run(41, lambda _: 20, 1.0)
    rise_c = feed.bound.upper_c - 20
    feed.bound.rest(1000)
    feed.run(1, lambda _: 20, 0.0)
    left_c = rise_c * math.exp(-1001 * RATE / STEADY_RISE_C)
    assert feed.bound.upper_c - 20 == pytest.approx(left_c, rel=0.01)


def test_the_allowed_effort_brings_the_bound_to_its_ceiling():
    feed = Feed().run(10, lambda _: 20, 1.0)
    feed.run(80, lambda _: 20, feed.bound.most(110, 80))
    assert 110 - 3 < feed.bound.upper_c < 110


def test_effort_counts_for_three_lags():
    feed = Feed().run(60, lambda _: 20, 0.8).run(2 * LAG_S - 4, lambda _: 20, 0.0)
    assert feed.side.most_effort == pytest.approx(0.8)
    assert feed.run(LAG_S + 12, lambda _: 20, 0.0).side.most_effort == 0


def test_a_heat_up_bounds_the_holding_effort_from_below():
    def reading(time_s):  # 1 °C/s at first, and 100 °C in the end, ten seconds behind the drive
        return 20 + 100 * -math.expm1(-max(time_s - 10, 0) / 100)

    feed = Feed()
    feed.run(200, reading, 1.0, lambda: feed.bound.follow(pace=1.0, in_place=True))
    true_holding = (reading(200) - 20) / 100
    assert 0.6 * true_holding < feed.bound.holding < true_holding


@pytest.mark.parametrize(
    ("reading", "bend_c"),
    [
        (lambda t: 20 + 0.1 * t, 0),
        (lambda t: 60 - 40 * math.exp(-t / 60), 0),
        (lambda t: 20 + 0.1 * min(t, 90), -0.1 * 35),  # the latest quarter's middle is 35 s on
    ],
    ids=["straight", "levelling", "cut"],
)
def test_only_a_change_of_course_is_a_bend(reading, bend_c):
    feed, bends_c = Feed().run(91, reading, 1.0), []
    bend = Bend(feed.side, 21)
    feed.run(41, reading, 0.0, lambda: bends_c.append(bend.advance()))
    assert bends_c[-1] == pytest.approx(bend_c, abs=0.6)


def stand_still(drive, active=True, testing=False, drive_before=None):
    """By time in lags: the share of the drive, and whether it is frozen, and the warning."""
    feed, seen = Feed(), {}
    still = StillReading(feed.side)

    def at_knot():
        frozen = still.is_frozen(1.0, active, testing)
        seen[feed.time_s / LAG_S - 10] = still.limit(1.0), frozen, still.warning or ""

    feed.run(10 * LAG_S, lambda time_s: 20 + time_s / 4, drive_before or drive)
    feed.run(41 * LAG_S, lambda _: 60, drive, at_knot)
    return seen


def test_a_still_reading_fades_the_drive_out_from_ten_lags_to_forty():
    seen = stand_still(0.8)
    for lags, (share, frozen, warning) in seen.items():
        if 0 < lags < 39:
            assert share == pytest.approx(1 - (max(lags - 10, 0) / 30) ** 2, abs=0.02)
            assert (frozen, "limited" in warning) == (False, share < 0.9)
    assert min(lags for lags, each in seen.items() if each[1]) == pytest.approx(40, abs=0.5)


@pytest.mark.parametrize(
    ("case", "warns"),
    [
        ({"drive": 0.01}, False),
        ({"drive": 0.0, "drive_before": 0.8}, True),
        ({"drive": 0.8, "active": False}, False),
        ({"drive": 0.8, "testing": True}, False),
    ],
    ids=["too small a drive", "drive cut", "off", "under a probe test"],
)
def test_a_still_reading_that_no_fade_can_test_at_most_warns(case, warns):
    seen = stand_still(**case)
    assert {each for lags, each in seen.items() if lags < 40} == {(1, False, "")}
    share, frozen, warning = seen[max(seen)]
    assert (share, frozen, "frozen" in warning) == (1, False, warns)
