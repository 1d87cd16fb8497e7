"""What a rig has learned in use, short of a bundle. See "What is kept" in docs/learning.md."""

import logging
from pathlib import Path

import msgspec
from msgspec import Struct

from edge.control.adaptive.prior import Belief
from edge.storage.state import read_versioned

FORMAT = 1

log = logging.getLogger(__name__)


class Travel(Struct):
    """The distance that a reading has covered through a backlash, and the range it visited."""

    at_c: float
    low_c: float
    high_c: float
    distance_c: float = 0.0


class Gathered(Struct):
    """Progress towards a first bundle. Times other than the first count only time under control."""

    since_unix_s: float
    waited_s: float = 0.0
    """Since the last fit was tried."""
    tries: int = 0
    travels: dict[str, Travel] = {}


class Window(Struct):
    """Progress towards an adapted bundle."""

    since_unix_s: float
    age_s: float = 0.0
    travel_c: float = 0.0
    """Of the setpoints."""
    misfit_s: float = 0.0


class Lessons(Struct, kw_only=True):
    format: int = FORMAT
    wiring: list[str]
    """What they were learned with."""
    used_unix_s: float = 0.0
    """When the rig was last under control."""
    beliefs: dict[str, Belief] = {}
    gathered: Gathered | None = None
    window: Window | None = None
    days: dict[str, list[tuple[float, float]]] = {}
    """By signal, the Unix time and the mean of each slot of the recent days."""
    from_use: str | None = None
    """The identity of the rig's bundle, if ordinary use gave it."""
    proven_s: float = 0.0
    """The time under control since a model was last learned in use."""


def load_lessons(path: Path) -> Lessons | None:
    """Raises InputError for a newer release's. Damaged ones are simply learned again."""
    try:
        return read_versioned(path, Lessons, FORMAT)
    except FileNotFoundError:
        return None
    except (OSError, RecursionError, msgspec.DecodeError) as error:
        log.warning("%s cannot be read (%s), so learning starts afresh.", path, error)
        return None
