"""The plants and steps on which laws are compared. They are fixed before any law is tuned."""

import math
import random
from dataclasses import replace

from edge.config.rig import Rig
from edge.errors import InputError
from edge.hardware.outputs import Compressor, Relay, Switched, actuators_of
from firmware_sim.bench import Case
from firmware_sim.plants import build_plant

_HEATER = Case(plant="heater", max_c=120, setpoints_c=(70, 80), hold_s=400, load_w=-5)
_ROOM = Case(
    plant="room",
    sample_s=30,
    max_c=30,
    respond_s=2700,
    setpoints_c=(19, 21),
    hold_s=6 * 3600,
    load_w=-250,
)

SUITE = {
    "radiation": replace(
        _HEATER,
        parameters={
            "power_w": 250,
            "element_j_per_k": 12,
            "coupling_w_per_k": 4,
            "block_j_per_k": 90,
        },
        step_c=0.034,
        max_c=350,
        setpoints_c=(250, 150),
        hold_s=600,
        load_w=-20,
    ),
    "square-law": replace(_HEATER, parameters={"exponent": 2}),
    "valve": _ROOM,
    "dead-time": replace(
        _HEATER,
        parameters={"block_j_per_k": 12, "element_j_per_k": 2, "power_w": 25, "delay_s": 40},
        respond_s=120,
        setpoints_c=(60, 70),
        hold_s=700,
        load_w=-2,
    ),
    "coarse-sensor": replace(_HEATER, step_c=0.5, noise_c=0.03),
    "noisy-sensor": replace(_HEATER, step_c=0.25, noise_c=0.2),
    "tec": Case(
        plant="tec",
        sample_s=0.2,
        step_c=1 / 128,
        noise_c=0.005,
        min_drive=-1,
        max_c=60,
        respond_s=30,
        setpoints_c=(40, 15),
        hold_s=120,
        load_w=4,
    ),
    "relay-compressor": replace(
        _ROOM,
        parameters={
            "rangeability": 1,
            "cooling_w": 1500,
            "ambient_c": 24,
            "delay_s": 30,
            "radiator_lag_s": 240,
        },
        min_drive=-1,
        min_c=12,
        max_c=36,
        switches=(
            Relay(name="heater", pin=17, active="high"),
            Compressor(name="compressor", pin=27, active="high"),
        ),
        setpoints_c=(29, 19),
        load_w=250,
    ),
    "tclab": Case(
        plant="tclab",
        step_c=0.3223,
        noise_c=0.043,
        max_c=80,
        setpoints_c=(50, 40),
        hold_s=700,
        load_w=-0.3,
    ),
}

PAPER = Case(
    plant="heater",
    parameters={
        "ambient_c": 25,
        "power_w": 20,
        "exponent": 2,
        "block_j_per_k": 10,
        "element_j_per_k": 1,
        "sensor_lag_s": 1,
    },
    step_c=0.01,
    noise_c=0.02,
    max_c=60,
    respond_s=30,
    setpoints_c=(35,),
    hold_s=50,
    load_w=-2,
)
"""The paper gives no plant. This one has its speed, its 25 to 35 °C step and its loss at 50 s."""

_VARIED = {
    "heater": ("power_w", "block_j_per_k", "element_j_per_k", "sensor_lag_s", "delay_s"),
    "room": ("heating_w", "air_j_per_k", "radiator_lag_s", "sensor_lag_s", "delay_s"),
    "tec": ("block_j_per_k", "sink_j_per_k", "sink_k_per_w", "sensor_lag_s"),
    "tclab": ("supply_factor",),
}


def random_case(seed: int) -> Case:
    """A plant of the suite with each size and lag changed by up to a half, and power by a fifth."""
    chance = random.Random(seed)
    case = list(SUITE.values())[seed % len(SUITE)]
    plant = build_plant(case.plant, case.parameters)
    changed = {}
    for name in _VARIED[case.plant]:
        spread = math.log(1.2 if name.endswith(("_w", "_factor")) else 1.5)
        changed[name] = getattr(plant, name) * math.exp(chance.uniform(-spread, spread))
    return replace(case, parameters=case.parameters | changed, hold_s=1.5 * case.hold_s)


def case_of(rig: Rig) -> Case:
    """A rig's simulated plant, with two steps into its range and then a draught."""
    if len(rig.zones) > 1 or rig.symbolic:
        raise InputError("This takes a rig with one zone and a thermometer.")
    (zone,), (table,) = rig.law_zones(), rig.zones
    start_c = build_plant(rig.sim.plant, rig.sim.parameters).temperatures_c[0]
    room_c = (zone.max_c if zone.max_drive else zone.min_c) - start_c
    actuators = actuators_of(rig.outputs, zone.name)
    switches = tuple(each for each in actuators if isinstance(each, Switched))
    return Case(
        plant=rig.sim.plant,
        parameters=rig.sim.parameters,
        sample_s=rig.tick_s * max(round(table.respond_s / 90 / rig.tick_s), 1),
        step_c=rig.step_c(zone.name),
        noise_c=rig.sim.noise_c,
        min_drive=zone.min_drive,
        max_drive=zone.max_drive,
        min_c=table.min_c,
        max_c=table.max_c,
        respond_s=table.respond_s,
        stable_c=table.stable_c,
        switches=switches if len(switches) == len(actuators) else (),
        setpoints_c=(start_c + 0.4 * room_c, start_c + 0.5 * room_c),
        hold_s=8 * table.respond_s,
        loss_factor=1.5,
    )
