"""What the sensors say at one tick, which the guards see first."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import NamedTuple

from edge.control.law import Reading
from edge.hardware.sampler import Channel, Sample


class View(NamedTuple):
    time_s: float
    samples: list[Sample]
    """New since the last tick."""
    readings: list[Reading]
    """The same, as a law takes them."""
    temperatures_c: list[float]
    """The mean of each zone's live sensors; NaN if it has none."""
    probes_c: list[dict[str, float]]
    """Each zone's live controlled sensors, by name."""
    fresh: list[bool]
    ambient_c: float | None
    dew_point_c: float
    lost: list[Channel]
    """Sensors without which nothing may be driven."""
    others: Mapping[str, float] = MappingProxyType({})
    """The last value of each inner sensor, input and power meter that is not lost, by channel."""
