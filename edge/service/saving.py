"""What a restart should find, and how often it is saved."""

from collections.abc import Collection, Sequence

from msgspec import structs

from edge.storage.state import State

SAVE_EVERY_S = 60.0
"""While a restart could use what is saved. It bounds the wear on the card."""
SAVE_ACCOUNTS_S = 900.0
"""What a power cut can take from the accounts."""
RETRY_SAVE_S = 5.0


def with_zones_off(state: State, zones: Sequence[str], more: Collection[str]) -> list[str]:
    return [name for name in zones if name in (*state.zones_off, *more)]


def state_to_save(state: State, zones: list[str], held: Collection[str]) -> State:
    """What a script or a hand has `held` is saved as off: a restart must not resume it."""
    on, zones_off = state.mode == "on", with_zones_off(state, zones, held)
    cut_short = [name for name in zones_off if on and name not in state.zones_off]
    mode = "off" if on and zones_off == zones else state.mode
    return structs.replace(state, mode=mode, zones_off=zones_off, cut_short=cut_short)
