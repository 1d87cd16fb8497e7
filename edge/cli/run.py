import logging
import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click
from msgspec import structs

from edge.cli.numbers import CELSIUS, SECONDS, SPEED
from edge.cli.report import plans_option
from edge.cli.status import headline
from edge.cli.target import Target, on_a_rig
from edge.errors import InputError
from edge.messages import Command, Snapshot
from edge.service.assembly import Running
from edge.service.plan_log import PlanLog
from edge.service.runner import Runner

LOG_EVERY_S, LOG_EVERY_REAL_S = 600.0, 5.0
"""Of the rig's time, and however fast that runs."""
TICKS_A_SECOND = 100

log = logging.getLogger(__name__)


@click.command()
@on_a_rig
@click.option("--setpoint", type=CELSIUS, metavar="C", help="Switch on and hold this.")
@click.option("--program", metavar="NAME", help="Switch on and run this program.")
@click.option("--schedule", is_flag=True, help="Switch on and follow the rig file's schedule.")
@click.option("--step", type=int, metavar="N", help="Start the program at this step, from 1.")
@click.option("--speed", type=SPEED, metavar="N", help="With --sim, run N times as fast as life.")
@click.option(
    "--duration", type=SECONDS, metavar="TIME", help="End after this, as on an interrupt."
)
@click.option(
    "--allow-uncommissioned",
    is_flag=True,
    help="Start even if the rig's law needs a bundle that it lacks.",
)
@plans_option
def command(
    target: Target,
    setpoint: float | None,
    program: str | None,
    schedule: bool,
    step: int | None,
    speed: float | None,
    duration: float | None,
    allow_uncommissioned: bool,
    plans: Path | None,
) -> None:
    """Run the control service, until it is interrupted. It starts switched off."""
    if speed and not target.sim:
        raise InputError("--speed needs --sim.")
    with _sped_up(target, speed) if speed else target.service() as running:
        service, runner = running.service, Runner(running, speed or 1.0)
        service.plan_log = PlanLog(plans) if plans else None
        if setpoint is not None or program or schedule or step is not None:
            start = Command(mode="on", setpoint_c=setpoint, program=program, step=step)
            held = None if setpoint is None else "hold"
            answer = service.obey(structs.replace(start, preset="schedule" if schedule else held))
            if not answer.accepted:
                raise InputError(answer.reason)
        elif not allow_uncommissioned:
            service.models.build(service.law_name)
        runner.run(Journal().note, duration or math.inf)
        log.info("At the end: %s", headline(service.snapshot()))


@contextmanager
def _sped_up(target: Target, speed: float) -> Iterator[Running]:
    """A slow rig gets longer ticks, as far as it still makes `TICKS_A_SECOND`."""
    from firmware_sim.scenario import coarse_tick_s, open_scenario

    rig = target.rig()
    with open_scenario(rig, target.paths, coarse_tick_s(rig, speed / TICKS_A_SECOND)) as scenario:
        yield scenario.running


class Journal:
    """Logs each change of mode or warning, and now and then how things stand."""

    def __init__(self) -> None:
        self._standing: object = None
        self._due_s = self._due_real_s = -math.inf

    def note(self, snapshot: Snapshot) -> None:
        stale = [sensor.stale for sensor in snapshot.sensors]
        standing = snapshot.mode, snapshot.law, snapshot.fault, len(snapshot.warnings), stale
        due = snapshot.unix_s >= self._due_s and snapshot.host_unix_s >= self._due_real_s
        if due or standing != self._standing:
            self._due_real_s = snapshot.host_unix_s + LOG_EVERY_REAL_S
            self._standing, self._due_s = standing, snapshot.unix_s + LOG_EVERY_S
            notes = filter(None, [snapshot.progress, *snapshot.warnings])
            log.info("%s", " ".join([headline(snapshot), *notes]))
