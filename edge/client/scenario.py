"""One series of setpoints, run on the rig itself under one law after another."""

import contextlib
from collections.abc import Generator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from edge.client.errors import Refused, Unreachable
from edge.client.recording import Recording
from edge.client.rig import RunningRig
from edge.client.snapshots import find_zone
from edge.messages import Snapshot


@dataclass(frozen=True)
class Scenario:
    """From rest at `start_c`, each setpoint in turn for `hold_s`."""

    start_c: float
    setpoints_c: tuple[float, ...]
    hold_s: float
    zone: str | None = None


@dataclass(frozen=True)
class Run:
    recording: Recording
    held_back_unix_s: Sequence[float] = ()
    """When a guard was seen to overrule the law, as it does to test a probe that stands still."""


def run_laws(
    rig: RunningRig, scenario: Scenario, laws: Sequence[str]
) -> Generator[tuple[str, Run], None, None]:
    """Each law's run, as it ends. Its zone is left off, and the rig under the law that it had.

    That law also brings the rig to rest before each run, so that all start alike.
    """
    own = _check(rig, scenario, laws)
    try:
        for law in laws:
            rig.set(scenario.start_c, scenario.zone, own)
            rig.wait_until_stable(zone=scenario.zone)
            yield law, _run(rig, scenario, law)
    finally:
        with contextlib.suppress(Unreachable):  # its lease then switches the zone off
            if rig.release() or rig.status().mode == "off":
                rig.command(law=own)


def _run(rig: RunningRig, scenario: Scenario, law: str) -> Run:
    held_back_unix_s = []

    def watch(snapshot: Snapshot) -> None:
        if find_zone(snapshot, scenario.zone).held_back:
            held_back_unix_s.append(snapshot.unix_s)

    rig.set(scenario.start_c, scenario.zone, law)
    rig.wait(find_zone(rig.status(), scenario.zone).respond_s)  # for the handover to fade
    began_unix_s = rig.status().unix_s
    for setpoint_c in scenario.setpoints_c:
        rig.set(setpoint_c, scenario.zone)
        rig.wait(scenario.hold_s, watch)
    return Run(rig.history(began_unix_s, scenario.zone), held_back_unix_s)


def _check(rig: RunningRig, scenario: Scenario, laws: Sequence[str]) -> str:
    """Refuse now what would be refused hours later. Returns the rig's own law."""
    now = rig.status()
    zone = find_zone(now, scenario.zone)
    known = dict.fromkeys([*now.laws, now.law])
    if now.mode != "off":
        raise Refused(f"The rig is {now.mode}. Switch it off first.")
    if unknown := [law for law in laws if law not in known]:
        raise Refused(f"This rig's laws are: {', '.join(known)}. It has no {unknown[0]}.")
    series_c = [scenario.start_c, *scenario.setpoints_c]
    if not zone.min_setpoint_c <= min(series_c) <= max(series_c) <= zone.max_setpoint_c:
        raise Refused(
            f"The setpoints must be from {zone.min_setpoint_c:g} to {zone.max_setpoint_c:g} °C."
        )
    if any(one == other for one, other in pairwise(series_c)):
        raise Refused("Each setpoint must differ from the one before it, the start included.")
    return now.law
