"""The guards' arithmetic, against closed forms."""

import math
import random
from itertools import pairwise
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge.safety.bend import Bend
from edge.safety.bound import Bound
from edge.safety.bursts import Bursts
from edge.safety.noise import Noise
from edge.safety.rates import Rates
from edge.safety.side import sides_of
from edge.safety.signal import Signal
from edge.safety.still_reading import StillReading
from edge.safety.stuck_output import StuckOutput
from tests.rigs import make_rig
from tests.safety.support import view_of

LAG_S, GAIN_C = 15, 220  # the heater template's respond_s / 6, and twice its range


class Feed:
    """An uncommissioned heater's side and bound, given a reading and a drive each second."""

    def __init__(self):
        ((self.side,),) = sides_of(make_rig("heater"), [None])
        self.bound, self.time_s = Bound(self.side), 0.0

    def run(self, duration_s, reading, drive, at_knot=lambda: None):
        for _ in range(duration_s):
            view = view_of(self.time_s, reading(self.time_s))
            self.side.update(view, float(self.time_s > 0), drive, None)
            self.bound.advance(suspected=False)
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


def test_the_bound_is_a_first_order_lag_while_the_probe_does_not_answer():
    feed = Feed().run(61, lambda _: 20, 0.5)
    time_constant_s = 90 * math.sqrt(90 / 200)
    rise_c = 0.5 * GAIN_C * (1 - math.exp(-60 / time_constant_s))
    assert feed.bound.upper_c - 20 == pytest.approx(rise_c, rel=0.01)


def test_the_allowed_effort_brings_the_bound_to_its_ceiling():
    feed = Feed().run(10, lambda _: 20, 1.0)
    feed.run(40, lambda _: 20, feed.bound.allowed_effort(110, 40, suspected=False))
    assert feed.bound.upper_c == pytest.approx(110, abs=0.5)


def test_effort_counts_for_three_lags():
    feed = Feed().run(60, lambda _: 20, 0.8).run(2 * LAG_S - 1, lambda _: 20, 0.0)
    assert (feed.side.most_effort, feed.side.eased_effort) == pytest.approx((0.8, 0.8))
    assert feed.run(LAG_S + 4, lambda _: 20, 0.0).side.most_effort == 0


def test_a_heat_up_bounds_the_rate_from_above_and_the_holding_effort_from_below():
    def reading(time_s):  # 1 °C/s at first, and 100 °C in the end, ten seconds behind the drive
        return 20 + 100 * -math.expm1(-max(time_s - 10, 0) / 100)

    feed = Feed()
    feed.run(200, reading, 1.0, lambda: feed.bound.has_risen(testing=False))
    true_holding = (reading(200) - 20) / 100
    assert feed.bound.rates.seen == pytest.approx(1, rel=0.4)
    assert 1 < feed.bound.rates.upper < 3
    assert 0.6 * true_holding < feed.bound.holding < true_holding


@pytest.mark.parametrize(("certain", "holding"), [(True, 0.6), (False, 0.3)])
def test_an_answer_that_is_not_sure_moves_the_holding_effort_half_way(certain, holding):
    bound = Feed().run(60, lambda _: 20, 0.6).bound
    bound.trust_after_dip(effort=0.6, slope=0.0, fall_c=1.0, age_s=10.0, certain=certain)
    assert bound.holding == pytest.approx(holding)
    bound.distrust(plainly=False)
    assert (bound.holding, bound.upper_c) == (0, 110)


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


@pytest.mark.parametrize(("holding", "most", "asked"), [(0, 0.35, 1), (0.2, 0.3, 0.7)])
def test_bursts_keep_the_allowed_mean_and_come_once_in_a_lag(holding, most, asked):
    side = SimpleNamespace(effort=most, elapsed_s=0.1, lag_s=20)
    bursts, bound, efforts = Bursts(), SimpleNamespace(side=side, losing=holding), []
    for _ in range(10_000):
        side.effort = bursts.limit(bound, asked, most)
        efforts.append(side.effort)
    assert set(efforts) == {holding, asked}
    assert not any(effort == asked for effort in efforts[:30])
    assert sum(efforts) / 10_000 == pytest.approx(most, abs=0.005)
    assert sum(old < new for old, new in pairwise(efforts)) == pytest.approx(50, abs=2)


@pytest.mark.parametrize("most", [0.1, 0.2, 0.7, 0.9])
def test_a_limit_that_is_not_between_holding_and_the_law_gives_no_burst(most):
    assert Bursts().limit(SimpleNamespace(side=None, losing=0.2), 0.7, most) == most


def test_answers_replace_the_priors_rates():
    """By the equations in docs/guards.md, with a range of 110 °C."""
    rates = Rates(Feed().side)
    fastest, slowest = GAIN_C / (90 * math.sqrt(90 / 200)), 0.5 / 90 / 5
    assert (rates.upper, rates.slowest) == pytest.approx((fastest, slowest))
    assert rates.likely == pytest.approx(math.sqrt(fastest * slowest))
    rates.learn(0.001, 2.75)
    assert (rates.upper, rates.slowest) == pytest.approx((fastest / 2, 0.001 / 2))
    rates.learn(0.08, 5.5, whole=True)
    assert (rates.upper, rates.slowest) == pytest.approx((fastest / 3 / 4, 0.08 / 16))
    rates.learn(0.01, 100)
    assert (rates.upper, rates.likely) == pytest.approx((2 * 0.08, 0.08))


def stand_still(drive, active=True, testing=False, drive_before=None):
    """By time in lags: the share of the drive, and whether it is frozen or unexplained."""
    feed, still, seen = Feed(), StillReading(), {}

    def at_knot():
        frozen = still.is_frozen(feed.bound, active, testing)
        seen[round(feed.time_s / LAG_S - 10, 1)] = still.share, frozen, still.unexplained

    feed.bound.rates.learn(1.0, 50)
    feed.run(10 * LAG_S, lambda time_s: 20 + time_s / 4, drive_before or drive)
    feed.run(41 * LAG_S, lambda _: 60, drive, at_knot)
    return seen


def test_a_still_reading_fades_the_drive_out_from_ten_lags_to_forty():
    seen = stand_still(0.8)
    shares = [seen[lags][0] for lags in (9, 25, 37)]
    assert shares == pytest.approx([1, 1 - 0.5**2, 1 - 0.9**2], abs=0.02)
    assert min(lags for lags, each in seen.items() if each[1]) == pytest.approx(40, abs=0.5)


@pytest.mark.parametrize(
    ("case", "warns"),
    [
        ({"drive": 0.01}, False),
        ({"drive": 0.0, "drive_before": 0.8}, True),
        ({"drive": 0.8, "active": False}, True),
        ({"drive": 0.8, "testing": True}, True),
    ],
    ids=["too small a drive", "drive cut", "off", "under a probe test"],
)
def test_a_still_reading_that_no_fade_can_test_at_most_warns(case, warns):
    seen = stand_still(**case)
    assert {each for lags, each in seen.items() if lags < 40} == {(1, False, False)}
    assert seen[40.8] == (1, False, warns)


@pytest.mark.parametrize(("dip_s", "tested"), [(0, True), (40, False)])
def test_a_rise_that_a_probe_tests_dip_left_behind_starts_no_output_test(dip_s, tested):
    """The reading climbs past its setpoint until just under a lag after the dip has ended."""
    feed = Feed()
    stuck = StuckOutput(feed.side, can_cut=True)

    def at_knot():
        stuck.check(True, driven=True, asked=None if feed.time_s < dip_s else 0.0)

    feed.run(90, lambda time_s: 20 + min(time_s, 40 + LAG_S - 3), 0.0, at_knot)
    assert stuck.testing == tested
