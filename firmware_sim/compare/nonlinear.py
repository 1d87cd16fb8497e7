"""Random rigs whose gain depends on their state, for benchmarks of models and of controllers.

Seeds below 1000 were developed on.
"""

import math
import random
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from firmware_sim.bench import Case
from firmware_sim.plants import build_plant

Draw = Callable[[float, float], float]
"""A log-uniform number between two bounds."""

SETPOINTS = 0.25, 0.6, 0.8, 0.4
"""As shares of the way from rest to where full drive would settle."""
LOAD_DRIVE = 0.1
"""The load takes about this share of the actuator's power."""


class Rig(NamedTuple):
    plant: str
    parameters: dict[str, Any]
    power_w: float
    """About what full drive moves."""
    step_c: float = 1 / 128
    sample_s: float = 1.0
    drives: tuple[float, float] = 0.0, 1.0


def _coil(draw: Draw, rangeability: float = 1.0) -> Rig:
    loss_w_per_k = draw(10, 30)
    parameters = {
        "supply_c": draw(50, 80),
        "water_w_per_k": draw(50, 160),
        "rangeability": rangeability,
        "stem_lag_s": draw(2, 12),
        "coil_j_per_k": draw(800, 3000),
        "coil_to_air_w_per_k": draw(20, 50),
        "air_j_per_k": draw(800, 4000),
        "air_loss_w_per_k": loss_w_per_k,
        "air_to_casing_w_per_k": draw(0.5, 10),
        "delay_s": draw(2, 20),
        "sensor_lag_s": draw(2, 12),
    }
    return Rig("coil", parameters, 20 * loss_w_per_k)


def _valve(draw: Draw) -> Rig:
    return _coil(draw, rangeability=draw(15, 50))


def _radiation(draw: Draw) -> Rig:
    parameters = {
        "power_w": draw(200, 600),
        "element_j_per_k": draw(6, 25),
        "coupling_w_per_k": draw(2.5, 8),
        "block_j_per_k": draw(50, 200),
        "radiating_m2": draw(0.012, 0.04),
        "delay_s": draw(0.5, 5),
        "sensor_lag_s": draw(2, 8),
    }
    return Rig("heater", parameters, parameters["power_w"], step_c=1 / 32)


def _peltier(draw: Draw) -> Rig:
    parameters = {
        "supply_v": draw(5, 9),
        "block_j_per_k": draw(20, 120),
        "sink_j_per_k": draw(120, 500),
        "sink_k_per_w": draw(0.25, 0.8),
        "sensor_lag_s": draw(1, 5),
    }
    return Rig("tec", parameters, 4 * parameters["supply_v"], sample_s=0.5, drives=(-1.0, 1.0))


def _fan(draw: Draw) -> Rig:
    parameters = {
        "source_w": draw(20, 45),
        "block_j_per_k": draw(20, 80),
        "block_to_sink_w_per_k": draw(3, 10),
        "sink_j_per_k": draw(60, 250),
        "still_w_per_k": draw(0.5, 1),
        "blown_w_per_k": draw(1.5, 4),
        "spin_lag_s": draw(1, 4),
        "sensor_lag_s": draw(1.5, 8),
    }
    return Rig("fan-cooled", parameters, -parameters["source_w"], drives=(-1.0, 0.0))


KINDS: dict[str, Callable[[Draw], Rig]] = {
    "coil": _coil,
    "valve": _valve,
    "radiation": _radiation,
    "peltier": _peltier,
    "fan": _fan,
}


def nonlinear_case(seed: int) -> tuple[str, Case]:
    """The kinds come in turn. The limits lie a little inside what the drive can reach."""
    chance = random.Random(seed)

    def draw(low: float, high: float) -> float:
        return math.exp(chance.uniform(math.log(low), math.log(high)))

    kind = list(KINDS)[seed % len(KINDS)]
    rig = KINDS[kind](draw)
    rig.parameters["ambient_c"] = chance.uniform(12, 26)
    low, high = rig.drives
    path_c = _step_response_c(rig, high or low)
    rest_c, rise_c = float(path_c[0]), float(path_c[-1] - path_c[0])
    respond_s, rise_s = (
        rig.sample_s * int(np.argmax(np.abs(path_c - rest_c) > moved_c))
        for moved_c in (0.5, 0.9 * abs(rise_c))
    )
    back_c = _step_response_c(rig, low).min() if low and high else rest_c - math.copysign(8, rise_c)
    min_c, max_c = sorted([float(back_c), rest_c + draw(0.9, 1) * rise_c])
    return kind, Case(
        plant=rig.plant,
        parameters=rig.parameters,
        sample_s=rig.sample_s,
        step_c=rig.step_c,
        noise_c=rig.step_c * draw(0.5, 4),
        min_drive=low,
        max_drive=high,
        min_c=min_c,
        max_c=max_c,
        respond_s=max(respond_s * draw(2, 6), 10),
        setpoints_c=tuple(rest_c + share * rise_c for share in SETPOINTS),
        hold_s=3 * rise_s,
        load_w=-LOAD_DRIVE * rig.power_w,
    )


def _step_response_c(rig: Rig, drive: float, samples: int = 3000) -> np.ndarray:
    plant, path_c = build_plant(rig.plant, rig.parameters), []
    for _ in range(samples):
        path_c.append(plant.probes_c[0])
        plant.advance(rig.sample_s, [drive])
    return np.array(path_c)
