from dataclasses import replace

import numpy as np
import pytest

from edge.hardware.outputs import Compressor, Relay, Ssr
from edge.laws import build_law
from edge.model.bundle import load_bundle, shipped
from firmware_sim.bench import Bench
from firmware_sim.compare.suite import SUITE

WIRE = {"name": "load", "pin": 17, "active": "high"}


def hold(case, bundle, setpoint_c, duration_s, knowing=True):
    zones = [zone if knowing else replace(zone, switches=()) for zone in case.zones()]
    law = build_law("mpc", zones, load_bundle(shipped(bundle)))
    return Bench(case).run(law, [setpoint_c], duration_s)


def run_lengths(values):
    return np.diff(np.flatnonzero(np.diff(values)))


@pytest.mark.parametrize("setpoint_c", [40, 60, 90])
def test_a_slow_switch_is_asked_only_for_what_it_can_do_and_ripples_about_the_setpoint(setpoint_c):
    relay = Relay(**WIRE, window_s=20, min_on_s=4, min_off_s=6)
    case = replace(SUITE["square-law"], switches=(relay,))
    trace = hold(case, "heater", setpoint_c, 900)
    errors_c, asked, applied = (
        trace.true_c[500:] - setpoint_c,
        trace.asked[500:],
        trace.applied[500:],
    )
    assert set(asked.flat) == {0, 1}
    assert np.mean(asked == applied) > 0.85
    assert abs(errors_c.mean()) < 0.1 * np.ptp(errors_c)


def test_a_switch_cycles_no_faster_than_its_window_allows():
    relay = Relay(**WIRE, window_s=60, min_on_s=2, min_off_s=2)
    applied = hold(replace(SUITE["square-law"], switches=(relay,)), "heater", 70, 900).applied
    assert 2 * run_lengths(applied[300:, 0]).mean() == pytest.approx(0.4 * 60, rel=0.15)


def test_a_compressors_ripple_never_starts_the_heater():
    switches = (
        Ssr(**WIRE | {"pin": 27}, window_s=0.2),
        Compressor(**WIRE, window_s=5, min_on_s=1, min_off_s=1.5, changeover_s=1),
    )
    trace = hold(replace(SUITE["tec"], switches=switches), "tec", 16, 150)
    assert trace.asked[300:].max() == 0
    assert trace.true_c[300:].mean() == pytest.approx(16, abs=0.15)


def test_the_plan_does_not_fight_a_quick_switchs_pulses():
    case = replace(SUITE["square-law"], switches=(Ssr(**WIRE),))
    knowing, blind = (hold(case, "heater", 60, 500, each) for each in (True, False))
    assert (
        np.abs(np.diff(knowing.asked[200:, 0])).sum()
        < np.abs(np.diff(blind.asked[200:, 0])).sum() / 2
    )
    assert knowing.true_c[200:] == pytest.approx(60, abs=1 / 16)
