"""The probe guard's invariant on drawn days, and its test against signals that ignore the drive."""

import math
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.guards.draw import KINDS, draw
from benchmarks.guards.play import Alone, play
from edge.safety.current_limit import CurrentLimit
from edge.safety.probe.challenge import Challenge
from edge.safety.probe.guard import ODDS, SLOTS
from edge.safety.side import sides_of
from tests.rigs import make_rig
from tests.safety.support import view_of

BOUNDED = "hotend", "hotplate", "heater", "boiler", "pot", "incubator", "coil", "twins", "peltier"
RIG, SLOT_S = make_rig("heater"), 9


def days(name, faulty):
    seeds = st.integers(0, 10_000).map(lambda n: n * len(KINDS) + [*KINDS].index(name))
    return seeds.map(lambda seed: draw(seed, faulty)).filter(lambda day: day.stated)


@pytest.mark.parametrize("name", BOUNDED)
@settings(max_examples=6)
@given(st.data())
def test_no_drive_is_given_past_the_limit_and_the_truth_stays_near_it(name, data):
    """The days have draughts, a neighbour, dropouts, other loads, and off and on."""
    day = data.draw(days(name, True).filter(lambda day: day.fault.kind == "loose"))
    day = day._replace(mishaps=[each for each in day.mishaps if each.kind != "sun"])

    def watch(rig, plant, aims_c):
        for each in rig.guards.probes[0].directions:
            if each.bound.upper_c > each.side.limit_c + 1:
                assert each.side.effort_of(rig.applied[0]) <= each.bound.loss(each.bound.upper_c)

    assert play(day, Alone, True, watch).past_c < 5


@pytest.mark.parametrize("name", KINDS)
@settings(max_examples=2)
@given(st.data())
def test_a_healthy_day_ends_in_no_fault_of_the_probe(name, data):
    code = play(data.draw(days(name, False)), Alone, True).code
    assert code in (None, "too-hot", "too-cold", "sink-too-hot")


def round_of(seed, reading):
    """The odds after a round, and what was read. `reading` takes the time and the last effort."""
    (side,) = sides_of(RIG, 0, CurrentLimit(RIG, 0))
    challenge, readings_c = None, []
    for time_s in range(20 + SLOT_S * (SLOTS + 1)):
        effort = challenge.effort if challenge else 0.0
        readings_c.append(reading(time_s, effort))
        side.update(view_of(time_s, readings_c[-1]), float(time_s > 0), effort, None)
        if time_s >= 20:
            challenge = challenge or Challenge(side, SLOT_S, random.Random(seed))
            challenge.advance(0.5)
    return challenge.odds, readings_c


def attached(seed):
    chance, state = random.Random(-seed), [0.0, 20.0]

    def reading(_, effort):
        state[0] += (effort - state[0]) / 6
        state[1] += 0.5 * state[0] - (state[1] - 20) / 150
        return chance.gauss(state[1], 0.03)

    return reading


def another_test(seed):
    _, readings_c = round_of(seed + 1000, attached(seed))
    return lambda time_s, _: readings_c[time_s]


def replayed_heat_up(seed):
    reading, eased_s = attached(seed), random.Random(seed).uniform(30, 120)
    return lambda time_s, _: reading(time_s, 1.0 if time_s < eased_s else 0.3)


def draughty(seed):
    chance, air_c = random.Random(-seed), [20.0]

    def reading(*_):
        air_c[0] += chance.gauss((20 - air_c[0]) / 60, 0.2)
        return air_c[0]

    return reading


def sunlit(seed):
    from_s = random.Random(-seed).uniform(20, 120)
    return lambda time_s, _: 20 - 15 * math.expm1(-max(time_s - from_s, 0) / 20)


def test_an_attached_probe_answers_within_a_round():
    assert sum(round_of(seed, attached(seed))[0] > ODDS for seed in range(40)) >= 38


@pytest.mark.parametrize(
    ("signal", "most"), [(replayed_heat_up, 2), (draughty, 2), (sunlit, 2), (another_test, 25)]
)
def test_a_reading_that_ignores_the_drive_seldom_answers(signal, most):
    """Of a hundred. A round's bursts have few patterns, so another test's may be much the same."""
    assert sum(round_of(seed, signal(seed))[0] > ODDS for seed in range(100)) <= most
