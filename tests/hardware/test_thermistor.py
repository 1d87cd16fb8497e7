"""Curves against the published table of a 10 kΩ thermistor, and averaging on the simulated chip."""

import numpy as np
import pytest

from edge.errors import InputError
from edge.hardware.sensors import Ntc
from edge.service.inspection import inspect
from firmware_sim.board import SimulatedBoard
from tests.rigs import make_rig

TABLE_OHM = {0: 32650, 15: 15710, 25: 10000, 35: 6531, 45: 4369, 55: 2986, 70: 1752}
POINTS = [{"at_c": value_c, "ohm": TABLE_OHM[value_c]} for value_c in (15, 35, 55)]
COEFFICIENTS = [1.129241e-3, 2.341077e-4, 8.775468e-8]


def rig_with(start_c=25.0, noise_c=0.0, zone=None, **keys):
    sensors = [{"name": "t", "kind": "ntc"} | keys]
    return make_rig(
        "heater", sensors=sensors, plant={"start_c": start_c}, sim={"noise_c": noise_c}, zone=zone
    )


@pytest.mark.parametrize("curve", [{"steinhart_hart": COEFFICIENTS}, {"calibration": POINTS}])
def test_a_curve_follows_the_table_where_beta_does_not(mocker, curve):
    def worst_c(sensor):
        counts = [n for ohm in TABLE_OHM.values() for n in (26400 * ohm / (ohm + 10_000), 26400)]
        mocker.patch.object(Ntc, "_convert", side_effect=counts)
        return max(abs(sensor.measure(None)[0] - value_c) for value_c in TABLE_OHM)

    rig = rig_with(61.7, **curve)
    assert rig.sensors[0].measure(SimulatedBoard(rig))[0] == pytest.approx(61.7, abs=0.005)
    assert worst_c(rig.sensors[0]) < 0.02 and worst_c(Ntc(name="t")) > 0.3


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"steinhart_hart": [1.129, 2.341, 0.878]}, "powers of ten"),
        ({"steinhart_hart": [0, 0, float("nan")]}, "No thermistor"),
        ({"calibration": [p | {"at_c": 70 - p["at_c"]} for p in POINTS]}, "No thermistor"),
        ({"calibration": POINTS[:1] * 3}, "three different"),
        ({"calibration": POINTS, "beta_k": 3435}, "one curve"),
        ({"average": 64}, "period_s of at least 0.384"),
    ],
)
def test_a_wrong_curve_or_average_is_refused(keys, cause):
    with pytest.raises(InputError, match=cause):
        rig_with(**keys)


def test_an_average_resolves_a_millikelvin_only_with_noise():
    def errors_c(noise_c, average):
        rig = rig_with(noise_c=noise_c, average=average)
        board, errors_c = SimulatedBoard(rig), []
        for true_c in np.linspace(25, 25.01, 200):
            board.world.plant.probes_c[0] = true_c
            errors_c.append(rig.sensors[0].measure(board)[0] - true_c)
        return np.std(errors_c)

    assert errors_c(0.002, 16) < 0.0007 < 0.002 < errors_c(0.002, 1)
    assert errors_c(0, 16) == pytest.approx(0.0034 / 12**0.5, rel=0.1)


def test_check_names_the_average_that_stable_c_needs(paths):
    def mends(**keys):
        zone = {"min_c": 15, "max_c": 120, "stable_c": 0.008}
        rig = rig_with(zone=zone, **keys)
        findings = inspect(rig, paths, SimulatedBoard(rig), 0)
        return [finding.mend for finding in findings if finding.subject == "stable_c"]

    assert "average = 21" in mends()[0]  # at 117 °C it has 441 Ω, and a count is 36 mK
    assert mends(average=20, period_s=0.2) and not mends(average=21, period_s=0.2)
