"""A running rig, as a script sees it."""

import atexit
import contextlib
import logging
import math
import numbers
from collections.abc import Callable, Iterator, Sequence
from os import PathLike
from typing import Any, Self

import msgspec

from edge.client import signals
from edge.client.errors import Interrupted, Refused, TimedOut, Unreachable
from edge.client.lease import LEASE_S, Lease
from edge.client.link import Link, order
from edge.client.opening import open_link
from edge.client.recording import Recording, fetch
from edge.client.snapshots import (
    Sample,
    describe_zone,
    explain_ending,
    find_zone,
    take_sample,
    under_way,
    went_off_as_planned,
)
from edge.errors import InputError
from edge.messages import Command, Snapshot

WAIT_RESPONDS = 80
"""The default timeout, in a zone's `respond_s`: as long as commissioning is given."""

log = logging.getLogger(__name__)


def connect(
    rig: str | PathLike[str],
    *,
    sim: bool = False,
    broker: bool | str = False,
    leave_on: bool = False,
    lease_s: float = LEASE_S,
    **mqtt: Any,
) -> "RunningRig":
    """Reach the service that `thermedge run` started.

    `rig` is its rig file. With `broker=True` the way leads through the file's broker, and with
    `broker=HOST` the rig's name will do. Further keywords are those of the `[mqtt]` table.

    What the script sets, it holds: those zones go off when the script ends, or `lease_s` after it
    is killed or cut off. With `leave_on`, they carry on alone.
    """
    if not 1 <= lease_s <= 3600:
        raise InputError(f"lease_s must be from 1 to 3600, not {lease_s}.")
    with contextlib.ExitStack() as on_error:
        link = on_error.enter_context(contextlib.closing(open_link(rig, sim, broker, mqtt)))
        link.latest()
        on_error.pop_all()
    return RunningRig(link, leave_on, lease_s)


class RunningRig:
    """Durations are in the rig's own time, so a local script runs alike at any `--speed`.

    `zone` may be left out where there is one. For a command or a wait, it then means every zone.
    """

    def __init__(self, link: Link, leave_on: bool, lease_s: float = LEASE_S) -> None:
        self._link = link
        self._lease = None if leave_on else Lease(link, lease_s)
        self._begun = set[str | None]()
        """The zones in which it has begun a drive or a program. None is all."""
        atexit.register(self._abandon)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def status(self) -> Snapshot:
        """Everything that `thermedge status --json` shows."""
        return self._link.latest()

    def read(self, zone: str | None = None) -> Sample:
        return take_sample(self.status(), zone)

    def samples(self, for_s: float = math.inf, zone: str | None = None) -> Iterator[Sample]:
        """Each as it comes. Those that come while the script is busy are only in `history`."""
        end_s = self.status().time_s + for_s
        while (snapshot := self._link.following()).time_s <= end_s:
            self._check_hold(snapshot)
            yield take_sample(snapshot, zone)

    def history(self, since_unix_s: float = 0.0, zone: str | None = None) -> Recording:
        """What the rig has recorded, from then until now."""
        now = self.status()
        return fetch(self._link, find_zone(now, zone).name, since_unix_s, now.unix_s)

    def set(self, setpoint_c: float, zone: str | None = None, law: str | None = None) -> None:
        """Switch on, and hold this temperature."""
        if setpoint_c is None:  # as from a lost sensor; a command would keep the old setpoint
            raise Refused("None is no setpoint.")
        switch = {"zone_mode" if zone else "mode": "on"}
        self.command(setpoint_c=setpoint_c, zone=zone, law=law, preset="hold", **switch)

    def drive(self, drive: float, for_s: float, zone: str | None = None) -> None:
        """Drive by hand, under the guards, and then switch off. It returns at once."""
        self.command(drive=drive, for_s=for_s, zone=zone)

    def off(self) -> None:
        """Switch the whole rig off, whoever switched it on."""
        self.command(mode="off")

    def command(self, **changes: Any) -> None:
        """Any mix of the fields of `edge.messages.Command`, taken or refused as a whole."""
        command = _as_command(changes)
        if self._lease is None:
            order(self._link, command)
        elif command.mode == "off":
            self._lease.give_up(command)
        else:
            self._check_hold(now := self.status())
            if self._lease.taken or _takes_charge(command, now):
                self._lease.take(command)
            else:
                order(self._link, command)
        if command.drive is not None or command.program:
            self._begun.add(command.zone)

    def wait_until_stable(self, timeout_s: float | None = None, zone: str | None = None) -> Sample:
        """Until the zone has been within `stable_c` of its setpoint for `respond_s`.

        Returns its sample, or that of the first zone that is on.
        """
        first = self.status()
        if timeout_s is None:
            timeout_s = WAIT_RESPONDS * max(each.respond_s for each in first.zones)
        for snapshot in self._while_on(first):
            on = [each for each in snapshot.zones if not each.switched_off]
            zones = [find_zone(snapshot, zone)] if zone else on
            if any(each.switched_off or each.following == "manual" for each in zones):
                raise Interrupted("The zone holds no setpoint, so it cannot become stable.")
            late = [each for each in zones if not each.stable]
            if not late:
                return take_sample(snapshot, zones[0].name)
            if not snapshot.time_s - first.time_s < timeout_s:
                raise TimedOut(
                    f"Not stable after {timeout_s:g} s. {describe_zone(late[0], snapshot)}"
                )
        raise explain_ending(self.status())

    def wait(self, for_s: float, watch: Callable[[Snapshot], object] = lambda _: None) -> None:
        """Let the rig run for so long. Unlike a sleep, it ends if the rig goes off."""
        first = self.status()
        for snapshot in self._while_on(first):
            watch(snapshot)
            if not snapshot.time_s < first.time_s + for_s:
                return
        raise explain_ending(self.status())

    def wait_until_done(self, timeout_s: float = math.inf, zone: str | None = None) -> None:
        """Until the zone's program has finished, or the time of its manual drive is up.

        With no `zone`, it is for those in which this script has begun either, or else for all.
        """
        first = self.status()
        names = {find_zone(first, zone).name} if zone else self._begun or {None}
        in_program = any(each.following == "program" for each in under_way(first, names))
        for snapshot in self._while_on(first):
            if in_program and snapshot.ended == "stalled" != first.ended:  # while others go on
                raise Interrupted(snapshot.progress)
            if not (zones := under_way(snapshot, names)):
                return
            if all(each.switched_off for each in zones):
                raise Interrupted(f"The zone {zones[0].name} is off, so its program waits.")
            if not snapshot.time_s - first.time_s < timeout_s:
                raise TimedOut(f"Not done after {timeout_s:g} s. {snapshot.progress or ''}".strip())

    def run_program(self, name: str, timeout_s: float = math.inf) -> None:
        """Run one of the rig's programs to its end."""
        self.command(program=name)
        self.wait_until_done(timeout_s)

    def play(self, drives: Sequence[float], for_s: float, zone: str | None = None) -> Recording:
        """Apply each drive for an equal share of the time, and switch off."""
        first = self.status()
        name = find_zone(first, zone).name
        self.command(drive=[*drives], for_s=for_s, zone=zone)
        for snapshot in self._while_on(self.status()):
            if find_zone(snapshot, name).following != "manual":
                break
        return self.history(first.unix_s, name)

    def step_test(
        self, drive: float, for_s: float, before: float = 0.0, zone: str | None = None
    ) -> Recording:
        """A tenth of the time at the drive `before`, and the rest at `drive`."""
        return self.play(signals.step(drive, before), for_s, zone)

    def prbs_test(
        self,
        low: float,
        high: float,
        for_s: float,
        bit_s: float | None = None,
        zone: str | None = None,
    ) -> Recording:
        """Switch between two drives, as a pseudo-random binary sequence."""
        return self.play(signals.prbs(low, high, for_s, bit_s), for_s, zone)

    def release(self) -> bool:
        """Switch off the zones that still run on this script's word. Returns whether any did."""
        return self._lease is not None and self._lease.release()

    def close(self) -> None:
        """Release the rig, and disconnect. If it cannot be reached, its lease runs out."""
        atexit.unregister(self._abandon)
        with contextlib.closing(self._link), contextlib.suppress(Unreachable):
            if self._lease:
                self._lease.close()

    def _abandon(self) -> None:
        with contextlib.suppress(Unreachable):
            if self.release():
                log.warning("The script has ended, so its zones are off. `leave_on` keeps them on.")
        self.close()

    def _while_on(self, snapshot: Snapshot) -> Iterator[Snapshot]:
        """It ends if the rig goes off as planned, and raises if it goes off in any other way.

        It logs the first new warning, such as that a guard is holding the drive back.
        """
        known, warned = snapshot.warnings, False
        while True:
            if not warned and (news := [each for each in snapshot.warnings if each not in known]):
                log.warning(" ".join(news))
                warned = True
            self._check_hold(snapshot)
            if went_off_as_planned(snapshot):
                return
            if snapshot.mode != "on":
                raise explain_ending(snapshot)
            yield snapshot
            snapshot = self._link.following()

    def _check_hold(self, snapshot: Snapshot) -> None:
        """A script must not undo what a person or a guard has done.

        It raises once, so that a script that catches the error may start again.
        """
        if self._lease and self._lease.has_lost(snapshot) and not went_off_as_planned(snapshot):
            raise explain_ending(snapshot)


def _takes_charge(command: Command, now: Snapshot) -> bool:
    """Whether the rig would then run on this command's word."""
    starts = "on" in (command.mode, command.zone_mode) or command.program
    moves = now.mode == "on" and (command.setpoint_c is not None or command.preset)
    return bool(starts or moves or command.drive is not None)


def _as_command(changes: dict[str, Any]) -> Command:
    def plain(value: Any) -> Any:
        if isinstance(value, list | tuple):
            return [*map(plain, value)]
        if isinstance(value, bool) or not isinstance(value, numbers.Real):
            return value
        if not math.isfinite(value):
            raise Refused(f"{value} is no value for a command.")
        return int(value) if isinstance(value, numbers.Integral) else float(value)  # as NumPy's

    try:
        return msgspec.convert({key: plain(value) for key, value in changes.items()}, Command)
    except msgspec.ValidationError as error:
        raise Refused(f"Not a command: {error}.") from None
