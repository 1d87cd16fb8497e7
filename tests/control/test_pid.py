import math

import pytest

from edge.control.law import Handover, Reading, Reference, Status, Zone
from edge.control.pid import ApproachingPid, Pid
from edge.model.manifest import PidGains
from firmware_sim.plants import Heater

GAINS = PidGains(kp=0.1, ki=0.01, kd=0.5, filter_s=1.0)


def step(pid, time_s, temperature_c, setpoint_c, applied):
    readings = [Reading("main", time_s, temperature_c)]
    return pid.update(time_s, readings, [applied], [Reference(setpoint_c)])


def test_terms_match_the_textbook_sum():
    pid = Pid(Zone(), PidGains(kp=0.1, ki=0.01, kd=0.5), period_s=2.0)
    first = step(pid, 0.0, 20.0, 25.0, 0.0).drives[0]
    second = step(pid, 2.0, 21.0, 25.0, first).drives[0]
    assert first == pytest.approx(0.1 * 5)
    assert second == pytest.approx(0.1 * 4 + 0.01 * 4 * 2 - 0.5 * 0.5)


def test_a_setpoint_step_does_not_kick_the_derivative():
    pid = Pid(Zone(), GAINS, period_s=1.0)
    pid.take_over(0.0, [Handover(40.0, 0.3, 40.0)])
    assert step(pid, 1.0, 40.0, 41.0, 0.3).drives[0] == pytest.approx(0.3 + 0.1 + 0.01)


def test_saturation_does_not_wind_up():
    pid, drive = Pid(Zone(), PidGains(kp=0.1, ki=0.01), period_s=1.0), 0.0
    for time_s in range(1000):
        drive = step(pid, time_s, 20.0, 60.0, drive).drives[0]
    assert drive == 1
    assert step(pid, 1000, 60.0, 60.0, drive).drives[0] == 0


def test_new_gains_make_no_bump():
    pid = Pid(Zone(), PidGains(kp=0.1), period_s=1.0)
    before = step(pid, 0.0, 38.0, 40.0, 0.0).drives[0]
    pid.retune(PidGains(kp=0.4))
    assert step(pid, 1.0, 38.0, 40.0, before).drives[0] == pytest.approx(before)


def test_lost_readings_end_in_zero_drive():
    pid = Pid(Zone(), GAINS, period_s=1.0)
    drive = step(pid, 0.0, 38.0, 40.0, 0.0).drives[0]
    assert step(pid, 1.0, math.nan, 40.0, drive).status == Status.COASTING
    assert step(pid, 6.0, math.nan, 40.0, drive) == ((0.0,), Status.BLIND)


def test_a_long_saturation_ends_without_overshoot():
    def peak_c(kind):
        pid, drive, true_c = kind(Zone(), PidGains(0.025, 0.025 / 40, 0.175, 2), 2.0), 0.0, []
        oven = Heater(power_w=900, element_j_per_k=60, coupling_w_per_k=6, block_j_per_k=250)
        while oven.time_s < 600:
            drive = step(pid, oven.time_s, oven.probes_c[0], 300.0, drive).drives[0]
            oven.advance(2.0, [drive])
            true_c.append(oven.temperatures_c[0])
        assert true_c[-1] == pytest.approx(300, abs=0.1)
        return max(true_c)

    assert peak_c(Pid) > 305
    assert peak_c(ApproachingPid) < 301
