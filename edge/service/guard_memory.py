"""Keep the probe guards' bounds in the state, so that a restart gives no zone a fresh allowance."""

from edge.config.rig import Rig
from edge.safety import Guards
from edge.safety.probe.memory import remembered, restore
from edge.storage.state import State

RISE_SHARE = 1 / 4
"""A bound is saved once it has taken this much of the headroom that was saved last."""


class GuardMemory:
    def __init__(self, rig: Rig, state: State, guards: Guards, unsaved_s: float) -> None:
        """A rig that was left on may have run for `unsaved_s` after its state was saved."""
        self._zones, self._state, self._guards = rig.zone_names, state, guards
        self._stopped_unix_s: float | None = state.alive_unix_s + unsaved_s * (state.mode != "off")
        self._bounds = [each.bound for probe in guards.probes for each in probe.directions]
        for zone, probe in zip(self._zones, guards.probes, strict=False):
            restore(probe, state.bounds.get(zone, {}))
        self._saved_c = [bound.headroom_c for bound in self._bounds]

    @property
    def unsaved(self) -> bool:
        pairs = zip(self._bounds, self._saved_c, strict=True)
        return any(bound.headroom_c < (1 - RISE_SHARE) * saved_c for bound, saved_c in pairs)

    def count_outage(self, unix_s: float | None, driven: bool) -> None:
        """The zones cooled meanwhile. That counts once the time is known, if before any drive."""
        if driven:
            self._stopped_unix_s = None
        if self._stopped_unix_s is not None and unix_s is not None:
            for bound in self._bounds:
                bound.rest(max(unix_s - self._stopped_unix_s, 0.0))
            self._stopped_unix_s = None

    def note(self) -> None:
        """Call before the state is saved."""
        probes = zip(self._zones, self._guards.probes, strict=False)
        self._state.bounds = {zone: remembered(probe) for zone, probe in probes}
        self._saved_c = [bound.headroom_c for bound in self._bounds]
