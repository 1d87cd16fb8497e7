"""Carry a zone's bounds over a restart."""

from edge.safety.probe.guard import ProbeGuard
from edge.storage.state import BoundState


def remembered(guard: ProbeGuard) -> dict[str, BoundState]:
    return {
        _key(each.side.sign): BoundState(
            bound.upper_c,
            bound.anchor_c,
            bound.holding,
            bound.seen,
            each.side.table.fastest_c_per_min,
        )
        for each in guard.directions
        if (bound := each.bound).started
    }


def restore(guard: ProbeGuard, states: dict[str, BoundState]) -> None:
    """A rate that was seen is dropped once the user has stated another."""
    for each in guard.directions:
        if state := states.get(_key(each.side.sign)):
            bound = each.bound
            bound.upper_c, bound.anchor_c, bound.holding = (
                state.upper_c,
                state.anchor_c,
                state.holding,
            )
            bound.seen = state.seen * (state.stated_c_per_min == each.side.table.fastest_c_per_min)


def _key(sign: float) -> str:
    return "heating" if sign > 0 else "cooling"
