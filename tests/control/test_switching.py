from dataclasses import replace

import numpy as np
import pytest

from edge.hardware.outputs import Compressor, Relay, Ssr
from edge.laws import build_law
from edge.model.bundle import load_bundle, shipped
from firmware_sim.bench import Bench
from firmware_sim.compare.rivals import OnOff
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


@pytest.mark.parametrize(
    ("heater_min_s", "setpoint_c", "drives"),
    [(0.04, 16, {0, -1}), (1, 16, {0, -1}), (1, 40, {0, 1})],
)
def test_one_switchs_ripple_never_starts_the_other(heater_min_s, setpoint_c, drives):
    switches = (
        Ssr(**WIRE | {"pin": 27}, window_s=1, min_on_s=heater_min_s),
        Compressor(**WIRE, window_s=5, min_on_s=1, min_off_s=1.5, changeover_s=1),
    )
    trace = hold(replace(SUITE["tec"], switches=switches), "tec", setpoint_c, 150)
    assert set(trace.asked[300:, 0]) == drives
    assert trace.true_c[300:].mean() == pytest.approx(setpoint_c, abs=0.2)


@pytest.mark.parametrize("law", ["mpc", "adaptive"])
def test_each_law_spares_a_relay_as_far_as_stable_c_allows(law):
    relay = Relay(**WIRE, window_s=4, min_on_s=1.5, min_off_s=1.5)

    def ripple_and_starts(law, stable_c):
        case = replace(SUITE["square-law"], switches=(relay,), stable_c=stable_c)
        bundle = load_bundle(shipped("heater"))
        law = build_law(law, case.zones(), bundle) if law else OnOff(case)
        trace = Bench(case).run(law, [70], 900)
        return np.ptp(trace.true_c[300:]) / 2, len(run_lengths(trace.applied[300:, 0] > 0)) / 2

    (loose_c, few), (tight_c, many) = (ripple_and_starts(law, c) for c in (10, 0.8))
    thermostats_c, thermostats = ripple_and_starts(None, 10)
    assert loose_c < thermostats_c
    assert few < 1.6 * thermostats < many
    assert tight_c < 0.8


def test_the_plan_does_not_fight_a_quick_switchs_pulses():
    case = replace(SUITE["square-law"], switches=(Ssr(**WIRE),))
    knowing, blind = (hold(case, "heater", 60, 500, each) for each in (True, False))
    assert (
        np.abs(np.diff(knowing.asked[200:, 0])).sum()
        < np.abs(np.diff(blind.asked[200:, 0])).sum() / 2
    )
    assert knowing.true_c[200:] == pytest.approx(60, abs=1 / 16)
