import math

import numpy as np
import pytest
from msgspec import structs

from edge.control.economic.comfort import reference_within
from edge.control.law import INNER, Comfort, Reading, Reference, Zone
from edge.control.mpc import Mpc
from edge.model.manifest import Inner
from edge.model.model import Model
from tests.control.exact import answer, exact_model

JACKET = Inner(
    zone=0, own=(0.5, 0), efforts=([6.0], [0.0]), zones=[0.5], ambient=0, bias=0, error_c=0
)


@pytest.mark.parametrize("bounded", [False, True], ids=["setpoint", "comfort bounds"])
def test_the_plan_keeps_a_jacket_under_its_bound_though_it_runs_hotter_than_modelled(bounded):
    def peaks_c(inner_c):
        zone = Zone(inner_c=inner_c)
        mpc = Mpc([zone], Model(1.0, structs.replace(exact_model().dynamics, inners=(JACKET,))))
        drives, jacket_c = [0.0], [0.0]
        for time_s in range(120):
            zone_c = answer(drives[1:])[-1]
            readings = [
                Reading("main", time_s, zone_c),
                Reading(INNER + "main", time_s, jacket_c[-1]),
            ]
            comfort = reference_within(zone, time_s, [Comfort(0, 8, 9)])
            reference = comfort if bounded else Reference(8.1)
            drives += mpc.update(time_s, readings, drives[-1:], [reference]).drives
            jacket_c.append(0.5 * (jacket_c[-1] + zone_c) + 6 * drives[-1] + 0.2)
        assert zone_c == pytest.approx(8.1, abs=0.1)
        return np.max(jacket_c)

    assert peaks_c(None) > 16
    assert peaks_c((-math.inf, 14)) == pytest.approx(14, abs=0.5)
