"""Notice an "ambient" sensor that follows the drive, such as one in a fridge's air.

A model takes the ambient as given, and so would answer its own output as if it were the weather.
This is Granger's test, in blocks of time k. With a the ambient and u one output's mean drive,

    Δa[k] = c + α₁ Δa[k-1] + α₂ Δa[k-2] + β₀ Δu[k] + β₁ Δu[k-1].

A law that answers the weather heats when it gets colder, which makes β₀ negative. So only a
positive β₀ + β₁ counts, and only where the drive explains much of what the ambient's past does not.
"""

from collections import deque
from collections.abc import Iterator, Sequence

import numpy as np

from edge.arrays import Floats
from edge.config.rig import Rig
from edge.safety.view import View

BLOCKS_IN_A_RESPONSE = 4
FEWEST_BLOCKS, MOST_BLOCKS = 24, 300
LEAST_CHANGES = 1.0
"""The sum of Δu², as from one step of full drive."""
EXPLAINED = 0.5
LEAST_EFFECT_C = 0.5
"""For a step of full drive. Less does no harm."""


class AmbientWatch:
    def __init__(self, rig: Rig) -> None:
        self._names = " and ".join(sensor.name for sensor in rig.with_role("ambient"))
        self._zones = rig.zone_names
        self._block_s = min(zone.respond_s for zone in rig.zones) / BLOCKS_IN_A_RESPONSE
        self._blocks: deque[list[float]] = deque(maxlen=MOST_BLOCKS)
        """The ambient at each one's end, and then each zone's mean drive."""
        self._given_s, self._span_s = [0.0] * len(rig.zones), 0.0
        self._followed: str | None = None

    def update(self, view: View, elapsed_s: float, applied: Sequence[float]) -> None:
        if view.ambient_c is None:
            self._blocks.clear()
            return
        self._given_s = [s + elapsed_s * d for s, d in zip(self._given_s, applied, strict=True)]
        self._span_s += elapsed_s
        if self._span_s >= self._block_s:
            self._blocks.append([view.ambient_c, *(s / self._span_s for s in self._given_s)])
            self._given_s, self._span_s = [0.0] * len(applied), 0.0
            if len(self._blocks) >= FEWEST_BLOCKS:
                self._judge()

    def warnings(self) -> Iterator[str]:
        if self._followed:
            yield (
                f"The ambient sensor {self._names} follows the drive of the zone {self._followed}, "
                'which misleads the model. Move it away, or give it role = "inner".'
            )

    def _judge(self) -> None:
        """The verdict stands while the drive moves too little to test it."""
        ambient_c, *drives = np.transpose(self._blocks)
        verdicts = [
            (zone, follows(np.diff(ambient_c), changes))
            for zone, drive in zip(self._zones, drives, strict=True)
            for changes in (np.diff(drive.clip(min=0)), np.diff(drive.clip(max=0)))
            if changes @ changes >= LEAST_CHANGES
        ]
        if verdicts:
            self._followed = next((zone for zone, verdict in verdicts if verdict), None)


def follows(rises_c: Floats, changes: Floats) -> bool:
    past = [np.ones(len(rises_c) - 2), rises_c[1:-1], rises_c[:-2]]
    squares = []
    for terms in past, [*past, changes[2:], changes[1:-1]]:
        weights = np.linalg.lstsq(np.transpose(terms), rises_c[2:], rcond=None)[0]
        squares.append(np.sum((rises_c[2:] - weights @ terms) ** 2))
    return bool(weights[-2:].sum() >= LEAST_EFFECT_C and squares[1] <= (1 - EXPLAINED) * squares[0])
