"""A fermenter's air, which an unbounded cold crash takes below -2 °C within five hours."""

import numpy as np
import pytest

from tests.rigs import tables_of
from tests.safety.support import fault_of, warnings_of

TICK_S = 60
COLD_CRASH = {"start_c": 10, "ferment_j": 0}


def fermenter(start, setpoint_c, air, **changes):
    slow = {"period_s": TICK_S, "stale_s": 4 * TICK_S}
    beer, inner = (sensor | slow for sensor in tables_of("fermenter")["sensors"])
    return start("fermenter", setpoint_c, tick_s=TICK_S, sensors=[beer, inner | air], **changes)


def air_c(rig, hours):
    return np.array([rig.world.plant.air_c for _ in rig.play(hours * 3600)])


@pytest.mark.parametrize("zone", [{}, {"pid": {"kp": 2, "ki": 1e-4}}], ids=["adaptive", "pid"])
@pytest.mark.parametrize("min_c", [-20, 0])
def test_the_air_is_kept_above_its_bound_under_any_law(start, zone, min_c):
    rig = fermenter(start, 2, {"min_c": min_c}, plant=COLD_CRASH, zone=zone)
    coldest_c = air_c(rig, 7).min()
    assert -0.1 < coldest_c < 1.5 if min_c == 0 else coldest_c < -2
    assert rig.world.plant.temperatures_c[0] < 6
    assert not fault_of(rig)


def test_a_lost_inner_sensor_withholds_the_drive_that_it_bounds(start):
    faults = [{"kind": "unplug", "target": "air", "at_s": 5400, "for_s": 2400}]
    rig = fermenter(start, 2, {"min_c": -20}, plant=COLD_CRASH, faults=faults)
    spans_s = 5400, 600, 1800, 3000  # before, until it is stale, lost, and back
    most = [min(moment.drive for moment in rig.play(span_s)) for span_s in spans_s]
    assert most == [-1, -1, 0, -1]


@pytest.mark.parametrize(("kind", "word"), [("freeze", "frozen"), ("detach", "loose")])
def test_an_inner_sensor_that_does_not_lead_its_zone_stops_the_drive(start, kind, word):
    faults = [{"kind": kind, "target": "air", "at_s": 3600}]
    rig = fermenter(start, 2, {"min_c": 0}, plant=COLD_CRASH | {"start_c": 18}, faults=faults)
    drives = [moment.drive for moment in rig.play(6 * 3600)]
    assert rig.world.plant.temperatures_c[0] > 12
    assert not any(drives[-60:])
    assert word in warnings_of(rig)
    assert not fault_of(rig)


def test_the_belt_does_not_fight_the_compressor(start):
    drives = [moment.drive for moment in fermenter(start, 18, {}).play(16 * 3600)]
    assert (min(drives), max(drives)) == (-1, 0)
