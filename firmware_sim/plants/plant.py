"""What every simulated plant shares: surroundings, dead time and a lagging probe."""

import math
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar


@dataclass(kw_only=True)
class Plant(ABC):
    """Subclass it and write `evolve`. A scenario may change any field while it runs."""

    ambient_c: float = 22.0
    start_c: float | None = None
    """None starts at ambient."""
    load_w: float = 0.0
    """Heat from outside: the sun, a laser, a cold sample."""
    loss_factor: float = 1.0
    """Above 1 while a door or window is open."""
    supply_factor: float = 1.0
    """What the actuator's supply gives, as a share of its rating."""
    delay_s: float = 0.0
    sensor_lag_s: float = 0.0
    max_step_s: float = 0.25

    zones: ClassVar[int] = 1

    def __post_init__(self) -> None:
        start_c = self.ambient_c if self.start_c is None else self.start_c
        self.time_s = 0.0
        self.start_of_week_s = 0.0
        """The rig's local time at `time_s` = 0, from Monday's midnight, for weather and habits."""
        self.temperatures_c = [start_c] * self.zones
        """The truth, one for each zone."""
        self.probes_c = [start_c] * self.zones
        """What a perfect sensor inside each zone's probe would read."""
        self._acting: Sequence[float] = (0.0,) * self.zones
        self._on_the_way: deque[tuple[float, Sequence[float]]] = deque()

    @abstractmethod
    def evolve(self, dt_s: float, drives: Sequence[float]) -> None:
        """Move `temperatures_c` on by a short time, under drives that are past the dead time."""

    def sensor_c(self, name: str) -> float | None:
        """What a sensor of this name feels, in its own unit. None is as its role suggests."""
        return None

    def metered_w(self, zone: int) -> float | None:
        """The electric power that a zone's outputs draw now. None is as their `watts` say."""
        return None

    def advance(self, dt_s: float, drives: Sequence[float]) -> None:
        """Hold `drives` (-1 to 1, positive heats) for `dt_s`."""
        end_s = self.time_s + dt_s
        self._on_the_way.append((self.time_s + self.delay_s, tuple(drives)))
        while self._on_the_way and self._on_the_way[0][0] < end_s:
            arrival_s, arriving = self._on_the_way.popleft()
            self._run_until(arrival_s)
            self._acting = arriving
        self._run_until(end_s)

    def _run_until(self, end_s: float) -> None:
        steps = math.ceil((end_s - self.time_s) / self.max_step_s - 1e-9)
        if steps <= 0:
            return
        dt_s = (end_s - self.time_s) / steps
        share = -math.expm1(-dt_s / self.sensor_lag_s) if self.sensor_lag_s else 1.0
        for _ in range(steps):
            self.evolve(dt_s, self._acting)
            for zone, temperature_c in enumerate(self.temperatures_c):
                self.probes_c[zone] += share * (temperature_c - self.probes_c[zone])
        self.time_s = end_s
