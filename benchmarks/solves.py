"""Count the economic MPC's failed steps, and time its slowest."""

import time
from dataclasses import dataclass

from edge.api import Controller
from edge.control.law import Status


@dataclass
class Solves:
    steps: int = 0
    failures: int = 0
    slowest: float = 0.0
    """In CPU time, as a share of the period."""

    def note(self, controller: Controller, began_s: float) -> None:
        """Call it after a step that began at that `time.process_time`."""
        self.slowest = max(self.slowest, (time.process_time() - began_s) / controller.period_s)
        self.failures += controller.status is not Status.OK or not controller.law.primary.economic
        self.steps += 1

    def __str__(self) -> str:
        return (
            f"{self.failures} of {self.steps} steps had no usable plan. "
            f"The slowest took {self.slowest:.5f} of its period."
        )
