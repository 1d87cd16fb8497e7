import math

import pytest

from edge.control.economic.comfort import reference_within
from edge.control.law import INPUT, Comfort, Reading, Zone, usable

NIGHT_THEN_DAY = [Comfort(0, 16, 30), Comfort(36000, 21, 24), Comfort(72000, 16, 30)]


@pytest.mark.parametrize(
    ("drives", "aim"), [((0, 1), (21.3, 0)), ((-1, 0), (23.7, 0)), ((-1, 1), (22.5, 1.2))]
)
def test_a_law_that_ignores_bounds_aims_at_the_cheap_side(drives, aim):
    reference = reference_within(Zone("main", *drives), 0, [Comfort(0, 21, 24)])
    assert (reference.setpoint_c, reference.band_c) == pytest.approx(aim)


def test_the_aim_meets_a_bound_when_it_starts_and_keeps_it_until_it_ends():
    zone = Zone(respond_s=1800)
    aims_c = [reference_within(zone, t, NIGHT_THEN_DAY).setpoint_c for t in (0, 28800, 35999)]
    assert aims_c == pytest.approx([16.3, 19.3, 21.3], abs=1e-3)
    last = reference_within(zone, 71999, NIGHT_THEN_DAY[1:])
    assert last.setpoint_c == last.ahead[-1][1] == pytest.approx(21.3)


def test_an_input_is_not_held_to_the_range_of_temperatures():
    assert usable(Reading(INPUT + "lux", 0, 40000))
    assert not usable(Reading(INPUT + "lux", 0, math.inf))
    assert not usable(Reading("main", 0, 40000))
