"""What a restart should find, and how often it is saved."""

import math
from collections.abc import Collection
from typing import TYPE_CHECKING

from msgspec import structs

from edge.storage.state import State

if TYPE_CHECKING:
    from edge.service.service import Service

SAVE_EVERY_S = 60.0
"""While a restart could use what is saved. It bounds the wear on the card."""
SAVE_ACCOUNTS_S = 900.0
"""What a power cut can take from the accounts."""
RETRY_SAVE_S = 5.0


def with_zones_off(service: "Service", more: Collection[str]) -> list[str]:
    return [name for name in service.rig.zone_names if name in (*service.state.zones_off, *more)]


def state_to_save(service: "Service") -> State:
    """What a script holds, or a hand drives, is saved as off: a restart must not resume it."""
    state, on = service.state, service.state.mode == "on"
    zones_off = with_zones_off(service, [*service.manual.patterns, *service.leases.holders])
    cut_short = [name for name in zones_off if on and name not in state.zones_off]
    mode = "off" if on and zones_off == service.rig.zone_names else state.mode
    return structs.replace(state, mode=mode, zones_off=zones_off, cut_short=cut_short)


def save_interval_s(service: "Service") -> float:
    if service.saver.problem or (service.guard_memory.unsaved and any(service.applied)):
        return RETRY_SAVE_S
    under_way = service.setpoints.run or service.commissioning
    timed = 0 < (service.rig.control.resume_within_s or 0) < math.inf
    if (under_way or timed) and service.machine.mode != "off":
        return SAVE_EVERY_S
    return SAVE_ACCOUNTS_S if service.accounts.unsaved else math.inf
