"""A house of rooms in a row, each with a radiator or a heater of its own, under its weather."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from firmware_sim.plants.house import Outdoors, occupied

RATED_EXCESS_C, EXPONENT = 40.0, 1.3
"""A radiator gives its rating this far above the room, and otherwise goes with this power."""
RATED_DROP_C = 15.0
"""From the flow to the water in a radiator, at its rating. It sets the flow of an open valve."""


class Room(NamedTuple):
    size: float
    """Its masses and conductances, over the usual room's."""
    exposure: float
    """Its losses and its radiator, over those of the usual room of its size."""
    window_m2: float


@dataclass(kw_only=True)
class Radiators(Outdoors):
    """Each room has air and furniture, walls, and a radiator. The values are for 20 m² of floor.

    A drive is the opening of a room's valve while the boiler runs. With `electric`, it is the share
    of a heater's power. The rooms after the first differ by `house_seed`.
    """

    rooms: int = 3
    house_seed: int = 0
    electric: bool = False
    rated_w: float = 1800.0
    flow_c: float = 75.0
    seated: float = 0.07
    """The opening at which a valve begins to pass water."""
    radiator_j_per_k: float = 45e3
    air_j_per_k: float = 0.6e6
    wall_j_per_k: float = 6e6
    air_to_wall_w_per_k: float = 220.0
    draught_w_per_k: float = 22.0
    wall_loss_w_per_k: float = 18.0
    door_w_per_k: float = 20.0
    """Between the air of each room and that of the next."""
    window_m2: float = 1.2
    occupants_w: float = 60.0
    start_c: float | None = 19.0
    sensor_lag_s: float = 240.0
    max_step_s: float = 60.0

    def __post_init__(self) -> None:
        self.zones = self.rooms  # type: ignore[misc]
        super().__post_init__()
        draw = random.Random(self.house_seed).uniform
        others = [Room(draw(0.5, 1), draw(0.8, 1.2), draw(0.2, 1.5)) for _ in range(self.rooms - 1)]
        self.layout = [Room(1, 1, 1), *others]
        self.walls_c = [air_c - 1 for air_c in self.temperatures_c]
        self.radiators_c = self.temperatures_c[:]
        self.taken_j = 0.0
        """By all the radiators so far, from the boiler or from the mains."""

    def rating_w(self, room: int) -> float:
        return self.rated_w * self.layout[room].size * self.layout[room].exposure

    def evolve(self, dt_s: float, drives: Sequence[float]) -> None:
        time_s = self.pass_weather(dt_s)
        sun_w = self.window_m2 * self.weather.sun_w_m2(time_s)
        people_w, airs_c = self.occupants_w * occupied(time_s), self.temperatures_c[:]
        for index, (size, exposure, window) in enumerate(self.layout):
            air_c, wall_c, water_c = airs_c[index], self.walls_c[index], self.radiators_c[index]
            rated_w, share = self.rating_w(index), self.supply_factor * max(drives[index], 0)
            if not self.electric:
                flow = max(drives[index] - self.seated, 0) / (1 - self.seated)
                share = self.supply_factor * flow * (self.flow_c - water_c) / RATED_DROP_C
            self.taken_j += dt_s * rated_w * share
            given_w = rated_w * (max(water_c - air_c, 0) / RATED_EXCESS_C) ** EXPONENT
            stored_w = size * self.air_to_wall_w_per_k * (air_c - wall_c)
            beside_c = airs_c[max(index - 1, 0) : index + 2]
            air_w = 0.8 * given_w - stored_w + size * (0.3 * window * sun_w + people_w)
            air_w += self.door_w_per_k * (sum(beside_c) - len(beside_c) * air_c)
            draught_w_per_k = self.loss_factor * size * exposure * self.draught_w_per_k
            air_w += self.load_w - draught_w_per_k * (air_c - self.ambient_c)
            wall_w = 0.2 * given_w + stored_w + size * 0.7 * window * sun_w
            wall_w -= size * exposure * self.wall_loss_w_per_k * (wall_c - self.ambient_c)
            mass_j_per_k = size * exposure * self.radiator_j_per_k
            self.radiators_c[index] += dt_s * (rated_w * share - given_w) / mass_j_per_k
            self.temperatures_c[index] += dt_s * air_w / (size * self.air_j_per_k)
            self.walls_c[index] += dt_s * wall_w / (size * self.wall_j_per_k)
