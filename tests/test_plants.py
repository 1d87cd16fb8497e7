import pytest
from tclab import TCLabModel

from firmware_sim.plants import TwoHeaters


def test_the_tclab_plant_is_the_tclab_packages_simulator():
    theirs, ours = TCLabModel(synced=False), TwoHeaters()
    theirs.update(0)
    for first, second in (1, 0), (0.3, 1), (0, 0.5):
        theirs.Q1(100 * first)
        theirs.Q2(100 * second)
        ours.advance(200, [first, second])
        theirs.update(ours.time_s)
        assert ours.temperatures_c == pytest.approx([theirs._T1, theirs._T2], abs=0.02)
