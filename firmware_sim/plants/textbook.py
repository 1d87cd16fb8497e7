"""The plants of the structured-network and symbolic examples. The constants are our own."""

import math
import random
from collections.abc import Sequence
from dataclasses import dataclass

from edge.learn.symbolic import Labels
from edge.units import KELVIN
from firmware_sim.plants.plant import Plant


@dataclass(kw_only=True)
class Servo(Plant):
    """A DC motor's speed behind a driver with a soft dead zone and saturation."""

    ambient_c: float = 0.0
    max_step_s: float = 0.05

    def __post_init__(self) -> None:
        super().__post_init__()
        self.current = 0.0

    @staticmethod
    def driver(drive: float) -> float:
        return math.tanh(2.5 * (drive - 0.2 * math.tanh(drive / 0.25)))

    def evolve(self, dt_s: float, drives: Sequence[float]) -> None:
        self.current += dt_s * (self.driver(drives[0]) - self.current) / 2
        self.temperatures_c[0] += dt_s * (50 * self.current - self.temperatures_c[0]) / 15


@dataclass(kw_only=True)
class TwoByTwo(Plant):
    """Two coupled states with losses that grow with their square."""

    zones = 2

    def evolve(self, dt_s: float, drives: Sequence[float]) -> None:
        a, b = (value_c - self.ambient_c for value_c in self.temperatures_c)
        first, second = (self.supply_factor * drive for drive in drives)
        self.temperatures_c[0] += dt_s * (60 * first + 20 * second + 0.3 * b - a - a * a / 80) / 20
        self.temperatures_c[1] += dt_s * (15 * first + 50 * second + 0.2 * a - b - b * b / 60) / 30


@dataclass(kw_only=True)
class StirredTank(Plant):
    """A first-order exothermic reaction in a tank, whose jacket the drive sets from 0 to 100 °C."""

    def __post_init__(self) -> None:
        super().__post_init__()
        self.concentration = 1.0

    def evolve(self, dt_s: float, drives: Sequence[float]) -> None:
        tank_c, jacket_c = self.temperatures_c[0], 100 * self.supply_factor * drives[0]
        reacting = 0.02 * math.exp(4000 * (1 / 323 - 1 / (tank_c + KELVIN))) * self.concentration
        self.concentration += dt_s * ((1 - self.concentration) / 20 - reacting)
        exchanged = (self.ambient_c - tank_c) / 20 + (jacket_c - tank_c) / 10
        self.temperatures_c[0] += dt_s * (exchanged + 25 * reacting)


class Cells:
    """x1' = x1/(1 + x1²) + u and x2' = x1, seen only as the nearest of four sites."""

    INPUTS = {"a": -0.7, "b": 0.0, "c": 0.7}
    SITES = {"1": (-1.2, -1.2), "2": (0.0, 0.0), "3": (1.2, 1.2), "4": (0.0, 1.2)}

    def __init__(self, state: tuple[float, float] = (0.0, 0.0)) -> None:
        self.state = state

    @property
    def output(self) -> str:
        return min(self.SITES, key=lambda label: math.dist(self.SITES[label], self.state))

    def step(self, label: str) -> None:
        x = self.state[0]
        self.state = x / (1 + x * x) + self.INPUTS[label], x

    def excite(self, samples: int, seed: int) -> Labels:
        chance, inputs, outputs = random.Random(seed), [], []
        for _ in range(samples):
            outputs.append(self.output)
            inputs.append(chance.choice(list(self.INPUTS)))
            self.step(inputs[-1])
        return Labels(inputs, outputs)
