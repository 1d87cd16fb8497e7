"""Faults of outputs and sensors, through the real drivers, judged by the true temperature."""

import itertools

import pytest

from edge.errors import InputError
from edge.messages import Command
from tests.rigs import ROOM_PID, make_rig, tables_of
from tests.safety.support import EITHER, UNCOMMISSIONED, fault_of, hottest


def switchings(moments, on):
    """How long each stretch lasted in which `on(drive)` held, and in which it did not."""
    runs = [(key, len(list(run))) for key, run in itertools.groupby(on(m.drive) for m in moments)]
    return [[length for key, length in runs[:-1] if key is side] for side in (True, False)]


@EITHER
def test_a_stuck_heater_latches_and_drops_the_enable_line(start, state):
    rig = start("heater", 50, faults=[{"kind": "stuck-on", "at_s": 300}], **state)
    moments = list(rig.play(700))
    assert fault_of(rig) == "runaway-heating"
    assert hottest(moments) < 105
    assert moments[-1].drive == 0


def test_a_stuck_heater_is_caught_while_cooling_fights_it(start):
    faults = [{"kind": "stuck-on", "at_s": 60, "value": 0.8}]
    rig = start("tec", 20, faults=faults)
    moments = list(rig.play(120))
    assert hottest(moments) < 45
    assert moments[-1].drive == 0
    assert fault_of(rig) == "runaway-heating"


def test_runaway_cooling_latches(start):
    rig = start("tec", 22, faults=[{"kind": "stuck-on", "at_s": 30, "value": -1}])
    assert min(moment.true_c for moment in rig.play(120)) > 0
    assert fault_of(rig) == "runaway-cooling"


@EITHER
@pytest.mark.parametrize("at_s", [0, 40, 300])
def test_a_probe_that_falls_off_latches(start, state, at_s):
    rig = start("heater", 60, faults=[{"kind": "detach", "at_s": at_s}], **state)
    assert hottest(rig.play(3000)) < 110
    assert fault_of(rig) in ("no-heating", "sensor-frozen")


def test_a_large_stated_load_does_not_excuse_a_heater_with_no_effect(start):
    rig = start(
        "heater", 60, faults=[{"kind": "detach"}], zone={"outside_load": 0.6}, sim={"noise_c": 0.05}
    )
    assert hottest(rig.play(1200)) < 110
    assert fault_of(rig) == "no-heating"


@EITHER
def test_a_probe_frozen_just_under_the_setpoint_latches(start, state):
    rig = start("heater", 60, faults=[{"kind": "freeze", "at_s": 400}], **state)
    list(rig.play(401))
    rig.command(Command(setpoint_c=60.2))
    assert hottest(rig.play(1500)) < 110
    assert fault_of(rig) == "sensor-frozen"


@pytest.mark.parametrize(
    "kind", ["power-on", "zeros", "failed-conversion", "empty", "crc", "garbage"]
)
def test_a_bad_scratchpad_is_one_failed_sample(start, kind):
    rig = start("heater", 60, faults=[{"kind": kind, "at_s": 300, "for_s": 1}])
    held = list(rig.play(400))[250:]
    assert all(abs(m.reading_c - 60) < 0.2 and m.drive > 0.1 for m in held)
    assert rig.service.measurements.channels["probe"].failures == 1


@pytest.mark.parametrize(("start_c", "setpoint_c"), [(-10, 5), (22, 85), (22, 95)])
def test_a_real_ramp_through_0_or_85_passes(start, start_c, setpoint_c):
    rig = start("heater", setpoint_c, plant={"ambient_c": start_c}, zone={"min_c": -20})
    assert list(rig.play(500))[-1].true_c == pytest.approx(setpoint_c, abs=0.2)
    assert rig.service.measurements.channels["probe"].failures == 0


@pytest.mark.parametrize("kind", ["unplug", "ghost"])
def test_a_gap_is_ridden_through_then_off_then_recovered_or_latched(start, kind):
    gaps = [
        {"kind": kind, "at_s": at_s, "for_s": for_s}
        for at_s, for_s in [(200, 3), (300, 30), (600, 90)]
    ]
    rig = start("heater", 60, faults=gaps)
    moments = list(rig.play(599))
    assert all(m.drive > 0 for m in moments[200:210])
    assert all(m.drive == 0 for m in moments[306:330])
    assert moments[-1].true_c == pytest.approx(60, abs=0.1)
    assert hottest(moments) < 60.6
    assert list(rig.play(200))[-1].drive == 0
    assert fault_of(rig) == "sensor-lost"


def test_a_sensor_never_heard_is_a_fault_and_nothing_heats(start):
    rig = start("heater", 60, faults=[{"kind": "unplug"}])
    assert not any(moment.drive for moment in rig.play(62))
    assert "has not been heard" in rig.service.state.fault.what


@pytest.mark.parametrize("kind", ["unplug", "bus-error", "power-on"])
def test_an_i2c_error_or_a_reset_chip_is_a_failed_sample(start, kind):
    rig = start("tec", 30, faults=[{"kind": kind, "at_s": 40, "for_s": 1}])
    assert all(abs(m.reading_c - 30) < 0.1 for m in list(rig.play(50))[150:])
    assert rig.service.measurements.channels["block"].failures >= 4
    assert fault_of(rig) is None


def test_losing_the_ambient_sensor_only_degrades(start):
    rig = start("room", 15, faults=[{"kind": "unplug", "target": "outdoors", "at_s": 100}])
    assert list(rig.play(6000))[-1].true_c == pytest.approx(15, abs=0.2)


def test_a_limit_beyond_the_sensors_range_is_refused():
    with pytest.raises(InputError, match="reads only from -55 to 125"):
        make_rig("heater", zone={"max_c": 200})


@pytest.mark.parametrize(
    ("kind", "setpoint_c", "duration_s", "changes"),
    [
        (
            "heater",
            100,
            900,
            {"faults": [{"kind": "window", "at_s": 300, "for_s": 300, "value": 3}]},
        ),
        ("heater", 100, 900, {"faults": [{"kind": "window", "at_s": 300}], **UNCOMMISSIONED}),
        ("tec", 15, 120, {"faults": [{"kind": "load", "at_s": 60, "value": 3.5}]}),
        ("tec", 2, 300, {}),
        ("room", 5, 15000, {"faults": [{"kind": "load", "at_s": 600, "value": 1000}]}),
        ("room", 24, 15000, {"zone": {"pid": ROOM_PID}, "sim": {"bundle": None}}),
    ],
    ids=["door", "door-uncommissioned", "laser", "out-of-reach", "sun", "slow-uncommissioned"],
)
def test_a_healthy_rig_does_not_trip(start, kind, setpoint_c, duration_s, changes):
    rig = start(kind, setpoint_c, **changes)
    list(rig.play(duration_s))
    assert fault_of(rig) is None
    assert rig.service.state.mode == "on"


def test_a_peltier_whose_drive_cannot_reach_its_limit_is_left_to_hold(start):
    rig = start("laser", 25, faults=[{"kind": "load", "at_s": 20, "value": 0.15}])
    errors_c = [abs(m.true_c - 25) for m in rig.play(300) if m.time_s > 60]
    assert max(errors_c) < 0.03


def test_a_failed_fan_trips_the_sink_and_a_fan_runs_on_after_a_fault(start):
    faults = [{"kind": "dead", "target": "fan"}]
    rig = start(
        "tec",
        5,
        faults=faults,
        plant={"sink_k_per_w": 1.0, "sink_j_per_k": 60},
    )
    assert list(rig.play(400))[-1].drive == 0
    assert fault_of(rig) == "sink-too-hot"
    assert rig.world.pins.high_shares[23] == 1


def test_a_peltier_rests_before_it_reverses_and_never_has_both_legs_on(start):
    rig = start("tec", 55, output={"changeover_s": 0.5})
    moments = list(rig.play(10))
    rig.command(Command(setpoint_c=5))
    moments += rig.play(10)
    signs = [(m.drive > 0) - (m.drive < 0) for m in moments]
    assert [sign for sign, _ in itertools.groupby(signs)] == [1, 0, -1]
    assert signs.count(0) >= 2
    assert not rig.world.shot_through


def test_a_12_v_bridge_on_a_2_v_module_is_capped_or_refused(start):
    module = {"supply_v": 12, "imax_a": 1.5, "vmax_v": 2.1, "dtmax_k": 71, "filtered": True}
    rig = start("tec", 55, law="pid", output={"tec": module})
    assert 0 < max(m.drive for m in rig.play(5)) * 12 / 1.07 <= 1.5
    with pytest.raises(InputError, match="above the module's Imax"):
        make_rig("tec", output={"tec": module | {"filtered": False}})


def test_the_lower_limit_follows_the_dew_point(start):
    sensors = [*tables_of("tec")["sensors"], {"name": "air", "kind": "sht4x", "role": "ambient"}]
    rig = start("tec", 5, sensors=sensors, sim={"humidity_percent": 60})
    dew_point_c = 13.9  # at 22 °C and 60 %, from a psychrometric table
    assert dew_point_c + 1 < min(m.true_c for m in rig.play(120)) < dew_point_c + 2.3


def test_a_compressor_keeps_its_times_through_noise_and_mode_changes(start):
    changes = {
        "zone": {"pid": {"kp": 5, "ki": 0.002}},
        "sim": {"noise_c": 0.1, "humidity_percent": 20},
    }
    rig, moments = start("climate-room", 23.5, **changes), []
    for mode in ["off", "on"] * 8:
        moments += rig.play(700 if mode == "off" else 50)
        rig.command(Command(mode=mode))
    ons_s, offs_s = switchings(moments, lambda drive: drive < 0)
    assert len(ons_s) > 3
    assert min(ons_s) >= 179
    assert min(offs_s) >= 299  # the first of these is the wait after a start
    driven = [m for m in moments if m.drive]
    assert all(
        b.time_s - a.time_s >= 599 for a, b in itertools.pairwise(driven) if a.drive != b.drive
    )


def test_a_rig_that_starts_too_hot_cools_unheated_and_then_controls(start):
    rig = start("heater", 100, plant={"start_c": 118})
    moments = list(rig.play(1000))
    assert not any(m.drive for m in moments if m.reading_c > 110)
    assert moments[-1].true_c == pytest.approx(100, abs=0.2)
