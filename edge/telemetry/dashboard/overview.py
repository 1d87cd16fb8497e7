"""What the page is told twice a second: a line for each rig, and all of the one that it shows."""

import time
from typing import Literal

from msgspec import Struct

from edge.messages import Mode
from edge.telemetry.remote import Followed, Remote
from edge.telemetry.wire import Telemetry

Condition = Mode | Literal["offline", "silent", "fault", "sensor lost"]


class Line(Struct):
    key: str
    name: str
    condition: Condition
    temperature_c: float | None
    unseen_s: float
    """An age, as the browser's clock need not agree with this machine's."""


class Overview(Struct):
    broker: str | None
    """What is wrong with it."""
    rigs: list[Line]
    state: Telemetry | None
    pranks: list[str]
    has_minutes: bool


def overview(remote: Remote, shown: str, pranks: list[str], has_minutes: bool) -> Overview:
    rigs, problem = remote.rigs.copy(), remote.connection.problem
    lines = [
        Line(
            key,
            rig.snapshot.rig + " (simulated)" * rig.snapshot.simulated,
            "silent" if problem else _condition(rig),
            rig.snapshot.zones[0].temperature_c,
            round(max(time.time() - rig.seen_unix_s, 0), 1),
        )
        for key, rig in sorted(rigs.items())
    ]
    state = rigs[shown].snapshot if shown in rigs else None
    return Overview(problem, lines, state, pranks, has_minutes)


def _condition(rig: Followed) -> Condition:
    """The worst that is true of it."""
    if rig.stale:
        return "offline" if rig.age_s is None else "silent"
    if rig.snapshot.fault:
        return "fault"
    in_use = (zone for zone in rig.snapshot.zones if not zone.switched_off)
    if rig.snapshot.blind or any(zone.temperature_c is None for zone in in_use):
        return "sensor lost"
    return rig.snapshot.mode
