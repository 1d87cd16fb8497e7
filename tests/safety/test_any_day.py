"""The probe test on other days than the commissioning's, judged by the true temperature."""

import pytest

from edge.config.simulation import Fault
from edge.messages import Command
from firmware_sim.compare.varied import varied_rig
from firmware_sim.scenario import open_scenario
from tests.rigs import ROOM_PID, tables_of
from tests.safety.support import EITHER, UNCOMMISSIONED, fault_of, hottest, until_off, warnings_of

HOTPLATE_PID = {"pid": {"kp": 0.05, "ki": 0.003, "kd": 0.2, "filter_s": 1}}
POT = {"power_w": 2000, "element_j_per_k": 500, "coupling_w_per_k": 40, "block_j_per_k": 30_000}
POT_RATE = {"fastest_c_per_min": 4}
SECOND = {"name": "second", "kind": "ds18b20", "id": "28-000000000002"}
FREEZE = {"kind": "freeze", "at_s": 425}
TWO_PROBES = [*tables_of("heater")["sensors"], SECOND]


def detach(at_s, **more):
    return [{"kind": "detach", "at_s": at_s, **more}]


@EITHER
@pytest.mark.parametrize(
    ("setpoint_c", "at_s", "plant"),
    [
        (37, 300, {"ambient_c": 30}),
        (37, 0, {"ambient_c": 36.5}),
        (31, 100, {"ambient_c": 30.6, "start_c": 4, "block_j_per_k": 150}),
        (106, 400, {"ambient_c": 35, "block_j_per_k": 12}),
        (106, 20, {"block_j_per_k": 12, "supply_factor": 1.2}),
        (60, 200, {"ambient_c": 0, "block_j_per_k": 180}),
        (80, 0, {"ambient_c": 30, "start_c": 5}),
    ],
    ids=[
        "warm",
        "at-ambient",
        "up-to-ambient",
        "light",
        "light-rising",
        "cold-heavy",
        "colder-than-room",
    ],
)
def test_a_loose_probe_latches_inside_the_limit(start, state, setpoint_c, at_s, plant):
    rig = start("heater", setpoint_c, faults=detach(at_s), plant=plant, **state)
    assert hottest(until_off(rig, 8000)) < 110
    assert fault_of(rig) == "no-heating"


@EITHER
def test_a_pot_that_keeps_every_pulse_passes_its_limit_by_little(start, state):
    rig = start("heater", 100, faults=detach(1500), plant=POT, **state)
    assert hottest(until_off(rig, 8000)) < 110 + 5
    assert fault_of(rig) == "no-heating"


def test_a_heavy_pot_on_gains_alone_soon_gets_its_full_drive(start):
    zone, plant = UNCOMMISSIONED["zone"] | POT_RATE, POT | {"block_j_per_k": 200_000}
    rig = start("heater", 80, plant=plant, zone=zone, sim={"bundle": None})
    moments = list(rig.play(2000))
    assert fault_of(rig) is None
    assert all(moment.drive == 1 for moment in moments[1200:])


@pytest.mark.parametrize(("ambient_c", "setpoint_c"), [(15, 10), (5, 2), (35, 55)])
def test_a_loose_probe_on_a_peltier_latches_inside_the_limits(start, ambient_c, setpoint_c):
    rig = start("tec", setpoint_c, faults=detach(60), plant={"ambient_c": ambient_c})
    assert all(0 < moment.true_c < 60 for moment in until_off(rig, 1200))
    assert fault_of(rig) == ("no-cooling" if setpoint_c < ambient_c else "no-heating")


@pytest.mark.parametrize("at_s", [0, 50, 300])
def test_a_hotplate_on_gains_alone_stays_inside_its_limit(start, at_s):
    rig = start("hotplate", 280, faults=detach(at_s), zone=HOTPLATE_PID)
    assert hottest(until_off(rig, 2500)) < 290
    assert fault_of(rig) == "no-heating"


@pytest.mark.parametrize("kind", ["detach", "freeze"])
@pytest.mark.parametrize("at_s", [150, 350])
def test_a_probe_that_fails_in_commissioning_installs_nothing(start, paths, kind, at_s):
    rig = start("hotplate", faults=[{"kind": kind, "at_s": at_s}])
    rig.service.commission()
    assert hottest(until_off(rig, 4000)) < 290
    assert fault_of(rig)
    assert not paths.bundle.exists()


def test_a_dead_node_on_a_hotplate_stays_inside_the_limit(start):
    sensors = [{"name": "n", "kind": "mqtt", "topic": "n"}]
    sim = {"radio": {"interval_s": 2, "battery_s": 60}}
    rig = start("hotplate", 250, sensors=sensors, mqtt={}, sim=sim, zone=HOTPLATE_PID)
    assert hottest(until_off(rig, 2500)) < 290
    assert fault_of(rig) == "sensor-lost"


@pytest.mark.parametrize("state", [{}, {"zone": {"pid": ROOM_PID}, "sim": {"bundle": None}}])
def test_a_loose_probe_in_a_room_latches_near_the_limit(start, state):
    """A room keeps its heat until that has long been futile, and so has no bound."""
    rig = start("room", 30, faults=detach(20_000), plant={"ambient_c": 18}, tick_s=30, **state)
    assert hottest(until_off(rig, 150_000)) < 32 + 2
    assert fault_of(rig) == "no-heating"


def test_a_dead_valve_warns_and_latches(start):
    rig = start("room", 21, faults=[{"kind": "dead"}], tick_s=30)
    list(rig.play(10_000))
    assert "until its probe answers" in warnings_of(rig)
    until_off(rig, 60_000)
    assert fault_of(rig) == "no-heating"


@pytest.mark.parametrize("outdoor_sensor", ["kept", "lost"])
def test_a_room_is_kept_from_frost_in_a_cold_snap(start, outdoor_sensor):
    faults = [{"kind": "ambient", "at_s": 10_000, "value": -15}]
    faults += [{"kind": "unplug", "target": "outdoors", "at_s": 600}] * (outdoor_sensor == "lost")
    rig = start("room", 7, faults=faults, tick_s=30)
    moments = list(rig.play(2 * 86_400))
    assert fault_of(rig) is None
    assert min(moment.true_c for moment in moments) > 5
    assert all(abs(moment.true_c - 7) < 0.1 for moment in moments[-2000:])


@EITHER
@pytest.mark.parametrize(
    "changes",
    [
        {"plant": {"block_j_per_k": 11}},
        {"plant": {"block_j_per_k": 500}},
        {"plant": {"ambient_c": -5, "start_c": 90}},
        {"plant": {"exponent": 2, "delay_s": 5}},
        {"faults": [{"kind": "window", "at_s": 500, "for_s": 600, "value": 20}]},
        {"faults": [{"kind": "load", "at_s": 500, "for_s": 100, "value": -60}]},
        {"faults": [{"kind": "load", "at_s": 500, "for_s": 600, "value": 25}]},
    ],
    ids=["light", "heavy", "hot-in-the-cold", "square-law", "fan", "cold-sample", "lamp"],
)
def test_a_healthy_heater_comes_through(start, state, changes):
    rig = start("heater", 60, "pid", **changes, **state)
    moments = list(rig.play(2000))
    assert fault_of(rig) is None
    assert moments[-1].true_c == pytest.approx(60, abs=0.7)
    assert "limited" not in warnings_of(rig)


@pytest.mark.parametrize(
    ("kind", "setpoint_c", "duration_s"),
    [("heater", 60, 900), ("heater", 95, 900), ("tec", 12, 200)],
)
def test_an_ordinary_day_is_left_alone(start, kind, setpoint_c, duration_s):
    rig = start(kind, setpoint_c)
    assert not any(rig.service.guards.in_doubt for _ in rig.play(duration_s))


@EITHER
@pytest.mark.parametrize("kind", ["detach", "freeze"])
def test_one_bad_probe_of_two_is_named(start, state, kind):
    faults = [{"kind": kind, "target": "second", "at_s": 300 if kind == "detach" else 20}]
    rig = start("heater", 60, sensors=TWO_PROBES, faults=faults, **state)
    moments = list(rig.play(330))
    assert "disagree" in warnings_of(rig) or fault_of(rig)
    assert not rig.service.setpoints.stable(0)
    assert hottest([*moments, *until_off(rig, 2500)]) < 75
    assert "second" in rig.service.state.fault.what


def test_two_probes_that_truly_differ_only_warn(start):
    faults = [{"kind": "offset", "target": "second", "at_s": 300, "value": 8}]
    rig = start("heater", 60, sensors=TWO_PROBES, faults=faults)
    assert list(rig.play(1200))[-1].true_c == pytest.approx(56, abs=0.1)
    assert "disagree" in warnings_of(rig)
    assert not rig.service.guards.in_doubt


@pytest.mark.parametrize(("noise_c", "setpoint_c"), [(0.1, 60), (0, 75)], ids=["noisy", "moved"])
def test_a_frozen_limit_sensor_latches(start, noise_c, setpoint_c):
    sensors = [TWO_PROBES[0], SECOND | {"role": "limit"}]
    rig = start("heater", 60, sensors=sensors, sim={"noise_c": noise_c})
    list(rig.play(900))
    assert fault_of(rig) is None
    rig.world.inject(Fault(kind="freeze", target="second", at_s=900))
    rig.command(Command(setpoint_c=setpoint_c))
    list(rig.play(200))
    assert fault_of(rig) == "sensor-frozen"
    assert "second" in rig.service.state.fault.what


def test_a_frozen_sink_sensor_warns(start):
    rig = start("tec", 10, faults=[{"kind": "freeze", "target": "sink"}])
    list(rig.play(60))
    assert (fault_of(rig), "sink reads" in warnings_of(rig)) == (None, True)


def test_a_quiet_probe_that_freezes_on_the_setpoint_latches_before_the_room_warms(start):
    faults = [{"kind": "freeze", "at_s": 500}, {"kind": "ambient", "at_s": 1500, "value": 40}]
    rig = start("heater", 105, faults=faults, plant={"ambient_c": 5}, sim={"noise_c": 0})
    assert hottest(until_off(rig, 3000)) < 110
    assert fault_of(rig) == "sensor-frozen"


@pytest.mark.parametrize("law", ["mpc", "pid"])
def test_a_quiet_probe_that_is_live_stays_within_two_steps(start, law):
    rig = start("heater", 60, law, sim={"noise_c": 0})
    assert all(abs(moment.true_c - 60) < 2 / 16 for moment in list(rig.play(3000))[400:])
    assert not rig.service.guards.in_doubt


def test_a_noisy_probe_that_freezes_on_the_setpoint_latches(start):
    rig = start("tec", 30, faults=[{"kind": "freeze", "at_s": 60}], sim={"noise_c": 0.02})
    until_off(rig, 300)
    assert fault_of(rig) == "sensor-frozen"


@pytest.mark.parametrize(("offset_c", "warned"), [(0, False), (-5, False), (-25, True)])
def test_a_probe_that_reads_low_shows_in_the_holding_drive(start, offset_c, warned):
    rig = start("heater", 60, faults=[{"kind": "offset", "at_s": 200, "value": offset_c}])
    list(rig.play(1000))
    assert fault_of(rig) is None
    assert ("to hold, where it learned" in warnings_of(rig)) == warned


def test_a_stuck_heater_with_no_enable_line_warns_and_latches_at_its_limit(start):
    outputs = tables_of("heater")["outputs"][:1]
    rig = start(
        "heater", 50, outputs=outputs, faults=[{"kind": "stuck-on", "at_s": 300}], **UNCOMMISSIONED
    )
    list(rig.play(400))
    assert "stuck on" in warnings_of(rig)
    until_off(rig, 900)
    assert fault_of(rig) == "too-hot"


@pytest.mark.parametrize("at_s", [0, 100])
def test_a_thermocouple_with_swapped_leads_latches_near_a_low_limit(start, at_s):
    faults = [{"kind": "reversed", "at_s": at_s}]
    rig = start("kiln", 80, faults=faults, zone={"max_c": 100}, programs=[])
    assert hottest(until_off(rig, 3000)) < 100
    assert "swapped" in rig.service.state.fault.check


def test_a_stuck_heater_is_found_in_commissioning(start):
    rig = start("heater", faults=[{"kind": "stuck-on"}])
    rig.service.commission()
    assert hottest(until_off(rig, 900)) < 110
    assert fault_of(rig) == "runaway-heating"


RELAY = {"name": "heat", "kind": "relay", "pin": 17, "active": "high", "window_s": 1800}
SLAB = {"radiator_lag_s": 7200, "rangeability": 1, "heating_w": 1200, "air_j_per_k": 2e6}


@pytest.mark.parametrize(
    ("setpoint_c", "respond_s", "plant"),
    [(17, 10_800, SLAB), (27, 1500, {"rangeability": 1, "air_j_per_k": 4e6, "heating_w": 4500})],
    ids=["cycles for hours", "climbs slowly"],
)
def test_a_healthy_room_on_a_relay_is_left_alone_once_warm(start, setpoint_c, respond_s, plant):
    sensor = {"name": "room", "kind": "sht4x", "period_s": 60, "stale_s": 240}
    rig = start(
        "room",
        setpoint_c,
        tick_s=60,
        zone={"respond_s": respond_s, "max_c": setpoint_c + 4},
        sensors=[sensor],
        outputs=[RELAY | {"min_on_s": 300, "min_off_s": 300}],
        programs=[],
        schedules=[],
        sim={"bundle": None, "parameters": plant},
    )
    moments = list(rig.play(2 * 86_400))
    warm = next(i for i, moment in enumerate(moments) if moment.true_c > setpoint_c)
    assert min(moment.true_c for moment in moments[warm:]) > setpoint_c - 0.6


def test_a_noisy_thermocouple_that_is_loose_from_the_start_does_not_pass_for_one_that_answers(
    start,
):
    sensors = [tables_of("kiln")["sensors"][0] | {"period_s": 4, "stale_s": 16}]
    rig = start("kiln", 400, tick_s=4, sensors=sensors, faults=detach(0), sim={"noise_c": 0.6})
    assert hottest(until_off(rig, 6000)) < 200
    assert fault_of(rig) == "no-heating"


@pytest.mark.parametrize(
    ("faults", "noise_c", "warned", "code"),
    [([], 0, False, None), ([FREEZE], 0, True, None), ([FREEZE], 0.2, False, "sensor-frozen")],
    ids=["live", "quiet", "noisy"],
)
def test_a_probe_that_freezes_with_no_drive_is_noticed(start, faults, noise_c, warned, code):
    rig = start("heater", 80, faults=faults, sim={"noise_c": noise_c})
    list(rig.play(400))
    rig.command(Command(setpoint_c=10))
    list(rig.play(700))
    assert ("frozen" in warnings_of(rig), fault_of(rig)) == (warned, code)


@pytest.mark.parametrize("seed", [9, 219, 261], ids=["weak", "slow", "long dead time"])
def test_a_first_heat_up_behind_a_valve_arrives_and_stays(paths, seed):
    _, rig, case = varied_rig(seed)
    with open_scenario(rig, paths, case.sample_s) as scenario:
        scenario.command(Command(mode="on", setpoint_c=case.setpoints_c[0]))
        true_c = [moment.true_c for moment in scenario.play(0.7 * case.hold_s)]
    assert true_c[-1] == pytest.approx(case.setpoints_c[0], abs=0.03 * (true_c[-1] - true_c[0]))


@pytest.mark.parametrize("zone", [{}, HOTPLATE_PID], ids=["adaptive", "pid"])
def test_a_rig_that_is_restarted_hot_and_near_its_limit_comes_back(start, zone):
    moments = list(start("hotplate", 270, plant={"start_c": 280}, zone=zone).play(400))
    assert min(moment.true_c for moment in moments) > 150
    assert moments[-1].true_c == pytest.approx(270, abs=2)


def test_a_probe_in_a_heavy_sheath_is_not_cleared_for_cooling_slowly(start):
    rig = start("hotplate", 250, faults=detach(400, value=300), zone=HOTPLATE_PID)
    assert hottest(until_off(rig, 2000)) < 280
    assert fault_of(rig) == "no-heating"


@pytest.mark.parametrize("setpoint_c", [15, 45])
def test_a_healthy_peltier_holds_with_the_drive_that_it_learned(start, setpoint_c):
    rig = start("tec", setpoint_c)
    list(rig.play(240))
    assert not warnings_of(rig)


def test_a_lagged_boiler_does_not_creep_up_on_a_small_drive_with_its_probe_loose(start):
    gentle = {"pid": {"kp": 0.04, "ki": 1e-6}}
    boiler = {"block_j_per_k": 20, "convection_w_per_k": 0.03, "radiating_m2": 0}
    rig = start("heater", 27, zone=gentle, plant=boiler, sim={"bundle": None}, faults=detach(0))
    assert hottest(until_off(rig, 2000)) < 110 + 5
    assert fault_of(rig) == "no-heating"
