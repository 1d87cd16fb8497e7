"""The guards that set one sensor against another, each fed readings by hand."""

import pytest

from edge.safety.frozen_sensor import frozen_sensor_guards
from edge.safety.inner_sensor import InnerSensor
from edge.safety.probe_comparison import ProbeComparison
from edge.safety.trip import Trip
from tests.rigs import make_rig, tables_of
from tests.safety.support import view_of

SECOND = {"name": "second", "kind": "ds18b20", "id": "28-000000000009"}
BOTH_WAYS = pytest.mark.parametrize("sign", [1, -1], ids=["heating", "cooling"])


def rig_with(role):
    """A heater with a range of 110 °C, which responds in 90 s."""
    return make_rig("heater", sensors=[*tables_of("heater")["sensors"], SECOND | {"role": role}])


def inner_warnings(sign, readings_c, drive=0.5):
    guard, warnings = InnerSensor(rig_with("limit").sensors[-1], 0, sign), []
    for time_s, (zone_c, inner_c) in enumerate(readings_c):
        guard.update(view_of(time_s, sign * zone_c, second=sign * inner_c), sign * drive)
        warnings.append(guard.warning or "")
    return warnings


@BOTH_WAYS
def test_an_inner_sensor_is_frozen_once_its_zone_gains_three_degrees_and_until_it_moves(sign):
    zone_c = [20 + 0.5 * n for n in range(7)] + [21, 15, 15]
    warnings = inner_warnings(sign, zip(zone_c, [40] * 9 + [39], strict=True))
    assert ["second stands still" in each for each in warnings] == [0] * 6 + [1] * 3 + [0]


@BOTH_WAYS
def test_an_inner_sensor_is_loose_once_its_zone_gains_three_degrees_ahead_of_it(sign):
    zone_c = [26, 25, 24, 25, 26, 27, 25, 22.9]
    warnings = inner_warnings(sign, [(c, 20 + n % 2 / 8) for n, c in enumerate(zone_c)])
    assert ["second lags behind" in each for each in warnings] == [0] * 5 + [1] * 2 + [0]


@BOTH_WAYS
@pytest.mark.parametrize(
    ("readings_c", "drive"),
    [
        ([(20 + n, 25 + n) for n in range(20)], 1),
        ([(20 + min(n, 9), 25 + min(n, 9)) for n in range(20)], 1),
        ([(20 + n, 17 + n) for n in range(20)], 1),
        ([(30 + n, 20 + n / 8) for n in range(20)], 0),
        ([(30 + n, 20 + n / 8) for n in range(20)], -1),
        ([(20 + 4 * n, 60) for n in range(4)], 1),
        ([(40 - n, 60) for n in range(20)], 1),
    ],
    ids=[
        "leads",
        "settles",
        "close behind",
        "undriven",
        "driven back",
        "few reports",
        "zone falls",
    ],
)
def test_an_inner_sensor_is_otherwise_believed(sign, readings_c, drive):
    assert not any(inner_warnings(sign, readings_c, drive))


def left_behind(role, on, move_c, period_s=1):
    """The guard of a sensor that stands still as its zone moves at 10 s, and when it latched."""
    (guard,) = frozen_sensor_guards(rig_with(role))
    for time_s in range(0, 600, period_s):
        try:
            guard.check(view_of(time_s, 50 + move_c * (time_s >= 10), second=30), on)
        except Trip as trip:
            assert trip.code == "sensor-frozen" and "second" in trip.what
            return guard, time_s
    return guard, None


@pytest.mark.parametrize(
    ("move_c", "period_s", "latched_s"),
    [(11.1, 1, 100), (-11.1, 1, 100), (11.0, 1, None), (11.1, 60, 300)],
)
def test_a_limit_sensor_is_frozen_when_left_behind_for_long_enough(move_c, period_s, latched_s):
    assert left_behind("limit", True, move_c, period_s)[1] == latched_s


@pytest.mark.parametrize(("role", "on"), [("sink", True), ("limit", False)])
def test_a_frozen_sink_sensor_or_an_idle_rigs_only_warns_until_it_moves(role, on):
    guard, latched_s = left_behind(role, on, 20)
    assert latched_s is None and "second" in guard.warning
    guard.check(view_of(600, 70, second=31), on)
    assert guard.warning is None


def test_a_sensor_is_set_against_the_mean_of_the_other_probes_if_there_are_any():
    assert not frozen_sensor_guards(make_rig("heater"))
    (guard,) = frozen_sensor_guards(rig_with("limit"))
    for time_s in range(400):
        probes_c = {"a": 50 + 20 * (time_s > 10), "b": 50} if time_s < 300 else {}
        guard.check(view_of(time_s, 50, second=30)._replace(probes_c=[probes_c]), on=False)
        assert guard.warning is None


def test_a_spread_that_has_been_tested_is_accepted_until_it_shrinks():
    comparison, verdicts = ProbeComparison(rig_with("limit").zones[0]), []
    for spread_c in 3.2, 3.4, None, 6.6, 6.8, 1, 4.4:  # the tolerance is 3.3 °C
        if spread_c is None:
            comparison.accept()
        else:
            comparison.update({"a": 50 + spread_c, "b": 50})
            verdicts.append((comparison.unexplained, bool(comparison.warning)))
    assert verdicts == [(0, 0), (1, 1), (0, 1), (1, 1), (0, 0), (1, 1)]
    comparison.update({})
    assert (comparison.lowest(1), comparison.lowest(-1)) == ("b", "a")
    assert "a 54.4 °C, b 50.0 °C" in comparison.warning
