"""A Peltier's current, worked out here from the datasheet and the plant's true temperatures."""

import pytest

from edge.messages import Command
from tests.rigs import tables_of

SEEBECK_V_PER_K, OHMS, SUPPLY_V, ALLOWED_A = 2.1 / 300, 2.1 / 1.5 * (300 - 71) / 300, 3.3, 1.05


def currents_a(rig, setpoint_c):
    rig.command(Command(mode="on", setpoint_c=setpoint_c))
    plant = rig.world.plant
    return [
        (moment.drive * SUPPLY_V - SEEBECK_V_PER_K * (moment.true_c - plant.sink_c)) / OHMS
        for moment in rig.play(70)
    ]


@pytest.mark.parametrize("law", ["ensemble-pid", "adaptive"])
def test_the_current_is_held_and_used_when_hot_and_when_reversing(start, law):
    rig = start("pcr", control={"law": law})
    heating_a, cooling_a = currents_a(rig, 95), currents_a(rig, 30)
    assert max(heating_a) == pytest.approx(ALLOWED_A, rel=0.02)
    assert min(cooling_a) == pytest.approx(-ALLOWED_A, rel=0.02)
    assert max(currents_a(rig, 80)[-100:] + currents_a(rig, 100)) > 0.97 * ALLOWED_A


@pytest.mark.parametrize("room_c", [6, 40])
def test_with_no_sink_sensor_it_is_held_in_any_room(start, room_c):
    rig = start("pcr", sensors=tables_of("pcr")["sensors"][:1], plant={"ambient_c": room_c})
    both_a = currents_a(rig, 95) + currents_a(rig, 30)
    assert 0.8 * ALLOWED_A < max(map(abs, both_a)) <= ALLOWED_A
