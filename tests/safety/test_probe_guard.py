"""What the rig file tells the probe guard, and what the guard keeps, through the whole service."""

import pytest

from edge.config.simulation import Fault
from edge.messages import Command
from firmware_sim.outcome import describe, judge
from tests.rigs import tables_of
from tests.safety.support import fault_of, hottest, until_off, warnings_of

KETTLE = {
    "power_w": 2000,
    "element_j_per_k": 250,
    "coupling_w_per_k": 60,
    "block_j_per_k": 4200,
    "convection_w_per_k": 1.5,
}
HOTEND = {"element_j_per_k": 1, "coupling_w_per_k": 1, "block_j_per_k": 12, "radiating_m2": 0}
LIMIT = {"name": "limit", "kind": "ds18b20", "id": "28-000000000002", "role": "limit"}
LOOSE = [{"kind": "detach"}]
GAINS = {"pid": {"kp": 0.1, "ki": 1e-4}}
NO_BUNDLE = {"bundle": None}


def pot(start, setpoint_c, litres=1, zone=None, plant=None, **changes):
    """A kettle that is stated to hold a litre or more."""
    zone = {"fastest_c_per_min": 29} | (zone or {})
    plant = KETTLE | {"block_j_per_k": 4200 * litres} | (plant or {})
    return start("heater", setpoint_c, zone=zone, plant=plant, sim=NO_BUNDLE, **changes)


@pytest.mark.parametrize(
    ("plant", "max_c"), [(KETTLE, 110), (HOTEND, 280)], ids=["kettle", "hotend"]
)
def test_a_file_that_states_only_its_limits_is_safe_for_a_quick_rig(start, plant, max_c):
    zones, sensors = [{"min_c": 0, "max_c": max_c}], [{"name": "probe", "kind": "max31865"}]
    sensors[0] |= {"period_s": 2, "stale_s": 8}
    changes = {"plant": plant, "sim": NO_BUNDLE, "faults": LOOSE, "programs": []}
    rig = start("heater", 0.8 * max_c, tick_s=2, zones=zones, sensors=sensors, **changes)
    assert hottest(until_off(rig, 15_000)) < max_c
    assert fault_of(rig) == "no-heating"


def test_a_heavy_job_does_not_relax_the_guard_for_a_light_one(start):
    rig = pot(start, 40, litres=10, zone=GAINS)
    list(rig.play(900))
    rig.command(Command(mode="off"))
    rig.world.plant.block_j_per_k = 4200
    rig.world.inject(Fault(kind="detach", at_s=900))
    list(rig.play(60))
    rig.command(Command(mode="on", setpoint_c=60))
    assert hottest(until_off(rig, 6000)) < 110
    assert fault_of(rig) == "no-heating"


def test_a_contact_that_flickers_neither_renews_the_bound_nor_puts_off_the_fault(start):
    gaps = [{"kind": "unplug", "at_s": at_s, "for_s": 8} for at_s in range(90, 6000, 90)]
    rig = pot(start, 80, zone=GAINS, faults=LOOSE + gaps)
    assert hottest(until_off(rig, 6000)) < 110
    assert fault_of(rig) == "no-heating"


def test_switching_off_and_on_gives_no_fresh_allowance(start):
    rig, moments = pot(start, 80, faults=LOOSE), []
    for mode in ["off", "on"] * 6:
        moments += rig.play(100 if mode == "off" else 5)
        rig.command(Command(mode=mode))
    assert hottest(moments) < 110


def test_a_restart_gives_no_fresh_allowance(start):
    true_c = 22
    for _ in range(6):
        rig = pot(start, 80, plant={"start_c": true_c})
        rig.world.plant.sensor_c = lambda _, rig=rig: 22 + rig.world.time_s % 2 / 16
        true_c = list(rig.play(100))[-1].true_c
    assert 60 < true_c < 110


def test_a_loose_probe_that_feels_the_next_zone_is_not_taken_in(start):
    rig = start("two-zones", 55)
    plant, name = rig.world.plant, tables_of("two-zones")["sensors"][0]["name"]
    plant.sensor_c = lambda asked: 22 + 0.7 * (plant.probes_c[1] - 22) if asked == name else None
    assert hottest(until_off(rig, 6000)) < rig.service.rig.zones[0].max_c
    assert fault_of(rig) == "no-heating"


def test_a_zone_that_is_off_and_warmed_by_the_next_is_not_thought_stuck(start):
    rig = start("two-zones")
    rig.command(Command(zone="right", zone_mode="on", setpoint_c=55))
    assert not any(
        "stuck" in warnings_of(rig) or "no drive" in warnings_of(rig) for _ in rig.play(900)
    )


def test_a_zone_that_is_switched_off_in_a_test_gets_no_more_bursts(start):
    rig = start("two-zones", 55, faults=LOOSE)
    next(moment for moment in rig.play(900) if rig.service.guards.probes[0].testing)
    rig.command(Command(zone="left", zone_mode="off"))
    assert not any(moment.drive for moment in rig.play(300) if moment.zone == "left")


def test_a_law_that_stops_asking_ends_a_test(start):
    rig = pot(start, 80, litres=10, faults=LOOSE, zone=GAINS)
    next(moment for moment in rig.play(900) if rig.service.guards.in_doubt)
    rig.command(Command(setpoint_c=5))
    assert not any(moment.drive for moment in list(rig.play(200))[12:])


@pytest.mark.parametrize(("litres", "start_c"), [(1, 20), (20, 20), (20, 50)])
def test_a_healthy_pot_heats_nearly_as_fast_as_its_element_allows(start, litres, start_c):
    rig = pot(start, 80, litres, plant={"start_c": start_c})
    least_s = (4200 * litres + 250) * (75 - start_c) / 2000
    assert hottest(rig.play(1.2 * least_s + 60)) > 75


def test_withheld_drive_shows_at_once_and_in_the_outcome(start):
    rig, moments = pot(start, 80, faults=LOOSE), []
    for moment in rig.play(400):
        moments.append(moment)
        if rig.service.allowed[0] < 0.9 * rig.service.asked[0]:
            assert "limited until its probe answers" in warnings_of(rig)
            assert "full drive" not in warnings_of(rig)
    outcome = judge(moments, rig.service)
    assert outcome.withheld_s > 100
    assert f"withheld drive for {outcome.withheld_s:.0f} s" in describe(outcome)


@pytest.mark.parametrize(
    "cover",
    [{"sensors": [*tables_of("heater")["sensors"], LIMIT]}, {"zone": {"full_drive_c": 100}}],
    ids=["limit sensor", "weak"],
)
def test_a_covered_zone_keeps_its_drive_until_that_is_futile_and_then_latches(start, cover):
    rig = start("heater", 80, plant={"power_w": 15}, sim=NO_BUNDLE, faults=LOOSE, **cover)
    list(rig.play(200))
    assert rig.service.guards.withheld_s == 0
    assert hottest(until_off(rig, 3000)) < 110
    assert fault_of(rig) == "no-heating"


def test_a_cold_room_keeps_its_heat(start):
    rig = start("room", 21, plant={"start_c": 8, "ambient_c": 0}, sim=NO_BUNDLE, tick_s=30)
    moments = list(rig.play(6 * 3600))
    assert rig.service.guards.withheld_s < 0.05 * 6 * 3600
    assert moments[-1].true_c > 17


def test_a_fermenter_with_a_loose_probe_does_not_freeze(start):
    rig = start("fermenter", 4, faults=[{"kind": "detach", "at_s": 30_000}], tick_s=120)
    moments = until_off(rig, 400_000)
    assert min(moment.true_c for moment in moments) > rig.service.rig.zones[0].min_c
    assert fault_of(rig) == "no-cooling"


def test_a_rig_that_is_faster_than_stated_is_believed_remembered_and_warned_of(start):
    zone = {"fastest_c_per_min": 5}
    rig = pot(start, 90, zone=zone)
    list(rig.play(300))
    assert "Give that or more as its fastest_c_per_min" in warnings_of(rig)
    rig.command(Command(mode="off"))
    rig = pot(start, 90, zone=zone, faults=LOOSE)
    assert hottest(until_off(rig, 5000)) < 110


@pytest.mark.parametrize(("plateaus_c", "latches"), [([36], False), ([], True)])
def test_melting_is_healthy_where_the_rig_file_says_so(start, plateaus_c, latches):
    rig = pot(start, 75, zone={"plateaus_c": plateaus_c} | GAINS)
    for moment in rig.play(2600):
        melting = moment.true_c > 35.5 and moment.time_s < 2200
        rig.world.plant.block_j_per_k = 1e9 if melting else 4200
    assert bool(fault_of(rig)) == latches
    assert latches or moment.true_c == pytest.approx(75, abs=1)


def test_a_loose_probe_that_passes_a_plateau_is_still_caught(start):
    faults = [{"kind": "detach", "at_s": 400}]
    rig = pot(start, 80, zone={"plateaus_c": [22]} | GAINS, plant={"start_c": 40}, faults=faults)
    assert hottest(until_off(rig, 6000)) < 110
    assert fault_of(rig)


def one_mass(start, setpoint_c, zone, watts, j_per_k, start_c=22, faults=()):
    """A lagged pot with no lag, whose default law asks for a small drive in fits and starts."""
    parameters = {"power_w": watts, "masses_j_per_k": [j_per_k], "zone_loss_w_per_k": 0.8}
    sim = {"plant": "network", "parameters": parameters | {"start_c": start_c}, "noise_c": 0.02}
    sim, zone = sim | NO_BUNDLE | {"faults": list(faults)}, zone | {"respond_s": 60}
    return start("heater", setpoint_c, tick_s=1, zone=zone, sim=sim, programs=[])


def test_a_law_that_pauses_often_does_not_spend_the_headroom_untested(start):
    rig = one_mass(start, 32, {"max_c": 50, "fastest_c_per_min": 10}, 100, 4000, start_c=33)
    assert min(moment.true_c for moment in rig.play(4000)) > 31.7
    assert not fault_of(rig)


def test_a_reading_that_stands_while_the_drive_dwindles_is_warned_of(start):
    lid = {"kind": "window", "at_s": 600, "for_s": 600, "value": 3.5}
    faults = lid, {"kind": "freeze", "at_s": 1260}
    rig = one_mass(start, 72, {"max_c": 80, "fastest_c_per_min": 7.2}, 150, 1256, faults=faults)
    list(rig.play(2200))
    assert fault_of(rig) == "sensor-frozen" or "frozen" in warnings_of(rig)
