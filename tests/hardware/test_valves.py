"""Valves and a shared source, in the keeper, on a virtual clock."""

import json
import random

import pytest

from edge.config.rig_file import parse_rig
from edge.config.simulation import Fault
from edge.errors import InputError
from edge.hardware.link import LocalKeeper
from edge.hardware.valves.direct import shut
from edge.messages import Command
from edge.service.plug_inspection import inspect_valves
from firmware_sim.board import SimulatedBoard
from tests.rigs import changed

ROOMS = "living", "office", "bed"
WAX = [
    {"name": z, "zone": z, "kind": "ssr", "pin": 22 + n, "active": "high"}
    for n, z in enumerate(ROOMS)
]


def tables(boiler=None, valve=None, valves=None):
    house = changed("radiators")
    source, first, *others = house["outputs"]
    own = valves or [first | (valve or {}), *others]
    return house | {"outputs": own if boiler is False else [source | (boiler or {}), *own]}


class House:
    def __init__(self, **changes):
        self.rig = parse_rig(tables(**changes))
        self.board = SimulatedBoard(self.rig)
        self.world = self.board.world
        self.keeper = LocalKeeper(self.rig.outputs, ROOMS, self.board)
        self.keeper.expiry_s = 12
        self.sent, self.running = [], []
        self.network = self.keeper._keeper._network
        if self.network:
            publish = self.network.publish
            self.network.publish = lambda *message: self.sent.append(message) or publish(*message)

    def run(self, drives, duration_s):
        """With no drives, the service has stopped giving orders."""
        for _ in range(duration_s // 10):
            if drives:
                self.keeper.command(drives)
            self.keeper.advance(10)
            self.running.append(bool(self.world.outputs().get("boiler")))
        self.keeper.applied()
        return self.running[-1]

    def opening(self, room):
        return self.world.outputs()[f"{room} radiator"]

    def strike(self, kind, room, **more):
        self.world.inject(Fault(kind=kind, target=f"{room} radiator", **more))


@pytest.mark.parametrize(
    ("make", "half", "closed"),
    [
        (
            "sonoff",
            {"valve_opening_degree": 31, "valve_closing_degree": 69},
            {"valve_opening_degree": 0, "valve_closing_degree": 100},
        ),
        ("bosch", {"pi_heating_demand": 31}, {"pi_heating_demand": 0}),
        ("eurotronic", {"trv_mode": 1, "valve_position": 78}, {"trv_mode": 1, "valve_position": 0}),
        (
            "shelly",
            {"manual_mode": True, "valve_position": 31},
            {"manual_mode": True, "valve_position": 0},
        ),
        ("plugwise", {"valve_position": 31}, {"valve_position": 0}),
    ],
)
def test_each_make_is_told_in_its_converters_words_and_stays_so(make, half, closed):
    """Half the heat takes 23 % of the flow, from the least opening of 10 % up."""
    house = House(boiler=False, valve={"format": make})
    house.run((0.5, 0, 0), 3600)
    assert house.opening("living") == pytest.approx(0.31, abs=0.005)
    assert house.keeper.drives[0] == 0.5 and house.world.heads["living radiator"][0].moves == 1
    house.run(None, 20)
    told = [json.loads(body) for topic, body in house.sent if topic.endswith("living radiator/set")]
    assert (half in told, told[-1]) == (True, closed)


@pytest.mark.parametrize(
    ("full", "text"), [(100, b"40"), (255, b"102"), (1, b"0.40"), (10, b"4.0")]
)
def test_a_plain_number_is_a_straight_share_of_its_scale(full, text):
    house = House(valve={"format": "number", "topic": "dimmer", "full": full})
    assert house.run((0.4, 0, 0), 700)
    assert ("dimmer", text) in house.sent and house.keeper.drives == (0.4, 0, 0)


def test_a_rooms_radiators_move_together_and_one_is_enough():
    house = House(valve={"topic": ["zigbee2mqtt/bay", "zigbee2mqtt/wall"]})
    bay, wall = house.world.heads["living radiator"]
    wall.topics = ()
    assert house.run((1, 0, 0), 700)
    assert (bay.opening, house.keeper.drives[0]) == (1, 0.5)


def test_a_valve_is_not_moved_for_a_ripple_or_while_the_boiler_rests():
    house, chance = House(), random.Random(0)
    for _ in range(5):
        for _ in range(60):
            house.run((0.5 + chance.uniform(-0.07, 0.07), 0, 0), 30)
        assert not house.run((0, 0, 0), 1200)
    assert house.world.heads["living radiator"][0].moves == 1


@pytest.mark.parametrize("valves", [None, WAX], ids=["motors", "wax"])
def test_whatever_is_asked_the_boiler_keeps_its_times_and_never_meets_shut_valves(valves):
    house, chance = House(valves=valves), random.Random(1)
    for _ in range(150):
        drives = [chance.choice([0, 0, 0, 0.02, 0.3, 1]) for _ in ROOMS]
        house.run(drives, chance.choice([10, 60, 300, 900]))
    spells = "".join(str(int(on)) for on in house.running).replace("01", "0 1").replace("10", "1 0")
    lengths_s = [10 * len(spell) for spell in spells.split()[:-1]]
    assert len(lengths_s) > 20 and min(lengths_s) >= 590
    assert house.world.dead_headed_s == 0


def test_the_boiler_runs_on_as_one_room_hands_over_to_the_next():
    house = House()
    house.run((1, 0, 0), 1800)
    house.run((0, 1, 0), 300)
    assert all(house.running[-100:]) and house.world.drives() == [0, 1, 0]


@pytest.mark.parametrize(("fault", "words"), [("link-lost", "not answer"), ("jammed", "not move")])
def test_a_valve_that_fails_to_open_starts_no_boiler_and_stops_no_other_room(fault, words):
    house = House()
    house.strike(fault, "office", for_s=3000)
    house.run((0, 1, 0), 1200)
    assert not any(house.running) and words in house.keeper.valves[1].problem
    assert house.run((1, 1, 0), 1200) and house.keeper.drives == (1, 0, 0)
    house.run((1, 1, 0), 1300)
    assert house.keeper.drives == (1, 1, 0) and not house.keeper.valves[1].problem


def test_the_boiler_stops_within_twelve_minutes_of_losing_its_only_open_valve():
    house = House()
    assert house.run((1, 0, 0), 700)
    house.strike("link-lost", "living")
    assert not house.run((1, 0, 0), 730)


def test_a_lost_broker_or_service_stops_the_boiler_at_once_and_leaves_the_valves():
    house = House()
    assert house.run((1, 0, 0), 700)
    house.network.problem = "is away"
    assert not house.run((1, 0, 0), 10)
    house.network.problem = None
    assert house.run((1, 0, 0), 700)
    assert not house.run(None, 20) and house.opening("living") == 1


def test_check_asks_each_valve_and_off_shuts_those_with_no_source():
    house = House(boiler=False)
    house.run((1, 1, 1), 60)
    house.strike("link-lost", "bed")
    found = [(f.level, f.subject) for f in inspect_valves(house.rig, house.board)]
    assert found[1:4] == [
        ("ok", "office radiator"),
        ("error", "bed radiator"),
        ("warning", "living radiator"),
    ]
    (problem,) = shut(house.rig.valves, house.board.connect, house.board)
    assert "bed radiator" in problem and [*map(house.opening, ROOMS)] == [0, 0, 1]


def test_a_switch_in_a_served_zone_gets_a_wax_actuators_times_unless_it_has_its_own():
    _, wax, own, _ = parse_rig(tables(valves=[WAX[0], WAX[1] | {"window_s": 900}, WAX[2]])).outputs
    assert (wax.window_s, wax.travel_s, own.window_s) == (1800, 180, 900)
    assert parse_rig(tables(boiler=False, valves=WAX)).outputs[0].window_s == 2


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"boiler": {"serves": ["attic"]}}, "'attic', which the rig does not have"),
        ({"boiler": {"serves": ["bed", "bed"]}}, "served twice"),
        ({"boiler": {"action": "cool"}}, "no valve to cool"),
        ({"boiler": {"zone": "bed"}}, "has no `zone`"),
        ({"valve": {"topic": "zigbee2mqtt/bed radiator"}}, "used twice"),
        ({"valve": {"topic": "zigbee2mqtt/x/set"}}, "own topic: 'zigbee2mqtt/x'"),
        ({"valve": {"state_topic": "x"}}, "Only format"),
    ],
)
def test_a_wrong_table_is_refused_by_name(changes, words):
    with pytest.raises(InputError, match=words):
        parse_rig(tables(**changes))


def test_the_accounts_count_the_boilers_starts_and_draw_once(start):
    scenario = start("radiators", tick_s=30, sim={"radio": {"interval_s": 60}})
    scenario.command(Command(drive=1.0, for_s=3000))
    list(scenario.play(1200))
    totals = scenario.service.accounts.totals
    assert sum(each.starts for each in totals) == 1
    assert sum(scenario.service.accounts.powers_w) == pytest.approx(250 + 1800 + 1830 + 1140)
