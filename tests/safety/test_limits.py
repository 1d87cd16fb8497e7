"""Hard limits, lost sensors, wild reports and the dew point."""

import pytest

from edge.config.simulation import Fault
from edge.control.law import Comfort, Reference
from edge.hardware.sampler import Channel
from edge.messages import Command
from edge.safety.dew_point import DewPoint
from edge.safety.limits import Limits
from edge.safety.trip import Trip
from tests.rigs import make_rig, tables_of
from tests.safety.support import fault_of, hottest, view_of, warnings_of

LIMIT = {"name": "guard", "kind": "ds18b20", "id": "28-000000000009", "role": "limit"}
AIR = {"name": "air", "kind": "sht4x", "role": "ambient"}


def offset(value, **more):
    return {"kind": "offset", "at_s": 20, "value": value, **more}


@pytest.mark.parametrize(
    ("reading_c", "code"), [(-0.3, "too-cold"), (0.3, None), (59.7, None), (60.3, "too-hot")]
)
def test_a_limit_latches_as_a_reading_passes_it(start, reading_c, code):
    sensors = [AIR | {"period_s": 0.2}, *tables_of("tec")["sensors"], LIMIT]
    rig = start(
        "tec",
        22,
        sensors=sensors,
        zone={"allow_condensation": True},
        faults=[offset(reading_c - 22, target="guard")],
    )
    list(rig.play(25))
    assert fault_of(rig) == code


def test_cold_is_no_fault_on_a_rig_that_is_off_or_cannot_cool(start):
    for kind, setpoint_c in ("tec", None), ("heater", 10):
        rig = start(kind, setpoint_c, faults=[offset(-40, for_s=10)])
        list(rig.play(40))
        assert fault_of(rig) is None


@pytest.mark.parametrize(("further_c", "code"), [(1, None), (4, "too-hot")])
@pytest.mark.parametrize("start_c", [110.5, 115])
def test_a_rig_that_starts_outside_may_not_move_further_out(start, start_c, further_c, code):
    rig = start("heater", 60, plant={"ambient_c": start_c}, faults=[offset(further_c)])
    assert not any(moment.drive for moment in rig.play(30))
    assert fault_of(rig) == code


def test_a_lost_limit_sensor_stops_the_outputs_and_then_latches(start):
    sensors = [*tables_of("heater")["sensors"], LIMIT]
    faults = [{"kind": "unplug", "target": "guard", "at_s": 10}]
    rig = start("heater", 100, sensors=sensors, faults=faults)
    drives = [moment.drive for moment in rig.play(70)]
    assert (all(drives[:14]), any(drives[16:]), fault_of(rig)) == (True, False, None)
    list(rig.play(10))
    assert "guard is lost" in rig.service.state.fault.what


def test_a_sensor_that_is_back_must_stay_before_the_outputs_return(start):
    rig = start("heater", 100, faults=[{"kind": "unplug", "at_s": 5, "for_s": 15}])
    drives = [moment.drive for moment in rig.play(25)]
    assert not any(drives[11:22])
    assert drives[-1] == 1


def test_a_lost_sensor_is_no_fault_while_the_rig_is_off(start):
    rig = start("heater", faults=[{"kind": "unplug", "at_s": 5}])
    list(rig.play(200))
    assert (fault_of(rig), "is lost" in warnings_of(rig)) == (None, True)


def test_a_probe_that_is_late_at_the_start_is_waited_for(start):
    rig = start("heater", 60, faults=[{"kind": "unplug", "for_s": 8}])
    moments = list(rig.play(200))
    assert not any(moment.drive for moment in moments[:8])
    assert moments[-1].true_c == pytest.approx(60, abs=0.2)


def node_rig(start, **zone):
    sensors = [{"name": "n", "kind": "mqtt", "topic": "n"}]
    sim = {"radio": {"interval_s": 2}}
    return start("tec", 22, "pid", sensors=sensors, mqtt={}, sim=sim, zone=zone)


@pytest.mark.parametrize("wild_c", [85, 327.7, 0, -100])
@pytest.mark.parametrize("at_s", [0, 30])
def test_one_wild_report_changes_nothing(start, wild_c, at_s):
    rig = node_rig(start, min_c=5, pid={"kp": 0.05, "ki": 0.002})
    list(rig.play(at_s))
    rig.running.sampler.push("n", wild_c)
    moments = list(rig.play(200))
    assert fault_of(rig) is None
    assert moments[-1].true_c == pytest.approx(22, abs=0.2)


def test_a_node_latches_on_its_second_report_past_a_limit(start):
    rig = node_rig(start, max_c=25)
    list(rig.play(10))
    for code in None, "too-hot":
        rig.running.sampler.push("n", 26)
        rig.service.tick()
        assert fault_of(rig) == code


def test_the_dew_point_never_causes_heating(start):
    sensors = [{"name": "own", "kind": "sht4x"}]
    rig = start("tec", 20, "pid", sensors=sensors, sim={"humidity_percent": 95})
    assert not any(moment.drive for moment in rig.play(200))
    assert "dew point" in warnings_of(rig)


def test_a_humid_zone_is_still_heated_to_its_setpoint_and_no_further(start):
    changes = {"sim": {"humidity_percent": 95}, "plant": {"ambient_c": 10}}
    rig = start("tec", 20, sensors=[{"name": "own", "kind": "sht4x", "period_s": 0.2}], **changes)
    moments = list(rig.play(100))
    assert hottest(moments) < 20.5
    assert moments[-1].true_c == pytest.approx(20, abs=0.05)


@pytest.mark.parametrize(("allowed", "low_c", "high_c"), [(False, 13.9, 14.9), (True, 0, 10)])
def test_cooling_is_cut_above_the_dew_point_whatever_the_law(
    start, tmp_path, allowed, low_c, high_c
):
    (tmp_path / "mine.py").write_text(
        "from edge.control.law import Law\n"
        "class Chill(Law):\n"
        "    period_s = 0.2\n"
        "    def __init__(self, zones, bundle): pass\n"
        "    def update(self, *_): return (-0.7,), 'ok'\n"
    )
    rig = start(
        "tec",
        5,
        sensors=[*tables_of("tec")["sensors"], AIR],
        sim={"humidity_percent": 60},  # at 22 °C, a dew point of 13.9 °C by a psychrometric table
        zone={"allow_condensation": allowed},
        control={"law": f"{tmp_path}/mine.py:Chill"},
    )
    assert low_c < min(moment.true_c for moment in rig.play(90)) < high_c


def test_a_limit_sensor_that_starts_too_hot_latches_only_once_the_rig_is_on(start):
    sensors = [*tables_of("heater")["sensors"], LIMIT | {"max_c": 20}]
    rig = start("heater", sensors=sensors)
    list(rig.play(5))
    assert fault_of(rig) is None
    rig.command(Command(mode="on", setpoint_c=60))
    assert not any(moment.drive for moment in rig.play(5))
    assert fault_of(rig) == "too-hot"


def test_a_nodes_first_report_is_confirmed_like_any_other(start):
    sensors = [
        *tables_of("heater")["sensors"],
        {"name": "n", "kind": "mqtt", "topic": "n", "role": "limit"},
    ]
    rig = start("heater", 60, sensors=sensors, mqtt={}, sim={"radio": {"interval_s": 2}})
    rig.running.sampler.push("n", 327.7)
    list(rig.play(30))
    assert fault_of(rig) is None


def test_a_broken_thermostat_contact_latches_at_once(start):
    rig = start("staged-cabinet", plant={"start_c": 60})
    rig.service.commission()
    list(rig.play(2))
    rig.world.inject(Fault(kind="unplug", at_s=2))
    list(rig.play(8))
    assert fault_of(rig) == "sensor-lost"
    assert "contact" in rig.service.state.fault.check


def test_commissioning_pauses_for_a_lost_probe_and_carries_on(start):
    rig = start("heater", faults=[{"kind": "unplug", "at_s": 35, "for_s": 20}])
    rig.service.commission()
    drives = [moment.drive for moment in rig.play(90)]
    assert (all(drives[34:39]), any(drives[41:55]), any(drives[60:])) == (True, False, True)


def test_a_programs_coming_steps_stay_above_the_dew_point(start):
    programs = [{"name": "p", "steps": [{"to_c": 5, "rate_c_per_min": 60, "soak_s": 600}]}]
    sensors = [*tables_of("tec")["sensors"], AIR]
    rig = start("tec", sensors=sensors, programs=programs, sim={"humidity_percent": 60})
    rig.command(Command(program="p"))
    assert list(rig.play(60))[-1].true_c == pytest.approx(13.9 + 2, abs=0.1)


@pytest.mark.parametrize(("step_c", "for_s"), [(8, 400), (30, 100)], ids=["small", "brief"])
def test_a_limit_sensor_may_stand_still_through_a_small_or_brief_move(start, step_c, for_s):
    faults = [{"kind": "freeze", "target": "guard", "for_s": for_s}]
    sensors = [*tables_of("heater")["sensors"], LIMIT]
    rig = start("heater", 22 + step_c, sensors=sensors, faults=faults, zone={"min_c": -10})
    list(rig.play(450))
    assert fault_of(rig) is None


def test_a_limit_sensor_outlives_the_zones_lost_probe(start):
    sensors = [*tables_of("heater")["sensors"], LIMIT]
    rig = start("heater", 60, sensors=sensors, faults=[{"kind": "unplug", "at_s": 20, "for_s": 20}])
    assert list(rig.play(200))[-1].true_c == pytest.approx(60, abs=0.2)


def test_nothing_is_driven_until_a_limit_sensor_has_been_heard(start):
    sensors = [*tables_of("heater")["sensors"], LIMIT]
    rig = start("heater", 100, sensors=sensors, faults=[{"kind": "unplug", "target": "guard"}])
    assert not any(moment.drive for moment in rig.play(80))
    assert "guard has not been heard" in rig.service.state.fault.what


def trip_of(limits, **readings_c):
    try:
        limits.check(view_of(0.0, 20, **readings_c), on=True)
    except Trip as trip:
        return trip.code


def test_a_report_that_awaits_confirmation_hides_no_other_sensors():
    node = {"name": "n", "kind": "mqtt", "topic": "n", "role": "limit"}
    rig = make_rig("heater", sensors=[*tables_of("heater")["sensors"], node, LIMIT], mqtt={})
    assert trip_of(Limits(rig), n=120) is None
    assert trip_of(Limits(rig), n=120, guard=120) == "too-hot"


def test_a_heat_sink_may_be_cold_but_not_hot():
    rig = make_rig("tec")
    limits, (sink,) = Limits(rig), rig.with_role("sink")
    codes = [trip_of(limits, **{sink.name: value_c}) for value_c in (20, -20, 120)]
    assert codes == [None, None, "sink-too-hot"]


@pytest.mark.parametrize(
    ("kind", "aim", "drive"),
    [("tec", Reference(16, 0, [(10, 16), (20, 18)]), 0), ("heater", None, 0.5)],
)
def test_the_dew_point_raises_every_aim_of_a_zone_that_can_cool(kind, aim, drive):
    rig, given = make_rig(kind), Reference(5, 0, [(10, 6), (20, 18)], [Comfort(0, 4, 6)])
    guard = DewPoint(rig.zones[0], rig.law_zones()[0])
    guard.update(value_c=20, dew_point_c=14, setpoint_c=5)
    assert (guard.raised(given), guard.limit(0.5)) == (aim or given, drive)


def test_no_reading_of_a_steep_climb_is_lost_once_it_is_confirmed():
    channel = Channel(make_rig("heater").sensors[0])
    readings_c = [20, 30, 40, 50, 60, 61, 85, 62, 20]
    kept_c = [c for time_s, c in enumerate(readings_c) if channel.accept(time_s, c, None)]
    assert kept_c == [20, 40, 50, 60, 61, 62]
