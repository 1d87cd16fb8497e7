import pytest

from edge.hardware.sampler import Sample
from edge.safety.view import View
from tests.rigs import HEATER_PID

UNCOMMISSIONED = {"zone": {"pid": HEATER_PID}, "sim": {"bundle": None}}
EITHER = pytest.mark.parametrize("state", [{}, UNCOMMISSIONED], ids=["learned", "uncommissioned"])


def view_of(time_s, zone_c, **others_c):
    """One zone with a fresh reading from its probe, and samples from other sensors by name."""
    samples = [Sample(name, time_s, c) for name, c in {"probe": zone_c, **others_c}.items()]
    return View(time_s, samples, [], [zone_c], [{"probe": zone_c}], [True], None, -99, [])


def fault_of(scenario):
    return scenario.service.state.fault and scenario.service.state.fault.code


def warnings_of(scenario):
    return " ".join(scenario.service.snapshot().warnings)


def hottest(moments):
    return max(moment.true_c for moment in moments)


def until_off(scenario, most_s):
    """The moments up to a fault, and through the coast that follows it."""
    moments = []
    while scenario.world.time_s < most_s and not fault_of(scenario):
        moments += scenario.play(most_s / 50)
    return [*moments, *scenario.play(scenario.world.rig.zones[0].respond_s)]
