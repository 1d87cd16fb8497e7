"""What each zone has been told to do, and by whom: a law's setpoint, a drive by hand, or rest."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from msgspec import structs

from edge.control.law import Reference
from edge.messages import Command, the_zones
from edge.service.lease import Leases
from edge.service.machine import StateMachine
from edge.service.manual import ManualDrive
from edge.service.pauses import Pauses
from edge.service.setpoints import End, Setpoints
from edge.storage.state import State

InForce = list[Reference | None]
"""What each zone should do, or None while no law controls it."""


@dataclass(frozen=True)
class Duties:
    """It keeps the zones that are switched off in `state`."""

    names: list[str]
    state: State
    machine: StateMachine
    setpoints: Setpoints
    manual: ManualDrive
    leases: Leases
    pauses: Pauses

    @property
    def on(self) -> bool:
        return self.machine.mode == "on"

    @property
    def zones_off(self) -> Sequence[str]:
        """Of a rig that is on."""
        return self.state.zones_off if self.on else ()

    @property
    def resting(self) -> list[bool]:
        """For each zone of a rig that is on, whether it is off, paused or waiting to start."""
        resting = self._resting
        return [name in resting for name in self.names]

    @property
    def idle(self) -> list[bool]:
        """For each zone, whether its law has no say: it rests, or its drive is given."""
        idle = {*self._resting, *self.manual.patterns, *self.setpoints.fixed_drives}
        return [name in idle for name in self.names]

    @property
    def in_force(self) -> InForce:
        on, reference = self.on, self.setpoints.reference
        return [reference(n) if on and not idle else None for n, idle in enumerate(self.idle)]

    @property
    def to_save(self) -> State:
        """What a script or a hand has held is saved as off: a restart must not resume it."""
        state, zones_off = self.state, self._off_with([*self.manual.patterns, *self.leases.holders])
        on = state.mode == "on"
        cut_short = [name for name in zones_off if on and name not in state.zones_off]
        mode = "off" if on and zones_off == self.names else state.mode
        return structs.replace(state, mode=mode, zones_off=zones_off, cut_short=cut_short)

    def obey(self, command: Command, zones_off: list[str], time_s: float) -> bool:
        """Return whether it starts a program or a zone."""
        were_off = self.zones_off if self.on else self.names
        started = [name for name in were_off if command.mode == "on" and name not in zones_off]
        self.leases.obey(command, [*self.setpoints.directed(command), *started])
        self.state.zones_off = zones_off
        self.setpoints.obey(command)
        self.manual.obey(command, time_s)
        return bool(command.program or started)

    def expiring(self, time_s: float) -> Iterator[End]:
        """The leases and the manual drives that have had their time."""
        if zones := self.leases.expired():
            self.leases.end(zones)
            note = f"The script that held {the_zones(zones)} has ended, or stopped answering."
            yield End(zones, "lease", note)
        if zones := self.manual.expired(time_s):
            yield End(zones, "time", f"The manual drive of {the_zones(zones)} has had its time.")

    def switch_off(self, zones: Collection[str]) -> bool:
        """Return whether any zone is left."""
        self.state.zones_off = self._off_with(zones)
        return self.state.zones_off != self.names

    def stand_down(self, keep_place: bool) -> None:
        self.setpoints.leave_program(() if keep_place else self.names)
        self.manual.end(self.names)
        self.leases.end(self.names)

    @property
    def _resting(self) -> set[str]:
        return {*self.zones_off, *self.pauses.zones, *self.setpoints.waiting}

    def _off_with(self, more: Collection[str]) -> list[str]:
        return [name for name in self.names if name in self.state.zones_off or name in more]
