import csv
import math
from pathlib import Path
from typing import Any

import click

from edge.cli.numbers import CELSIUS, SECONDS, Between
from edge.cli.progress import progress_bar
from edge.cli.report import echo_json, json_option, plans_option
from edge.cli.sandbox import sandbox
from edge.cli.status import echo_fault
from edge.config.rig import Rig
from edge.durations import DAY_S
from edge.errors import InputError
from edge.messages import Command
from edge.quantities import seconds
from edge.service.plan_log import PlanLog
from firmware_sim.outcome import Outcome, describe, judge, plot_moments
from firmware_sim.scenario import Moment, Scenario, coarse_tick_s

USUAL_RESPONDS = 10
FEWEST_TICKS, MAX_TICKS = 4000, 5_000_000
"""A run's tick is lengthened only while it keeps the first, which take about a second."""
_FILE = click.Path(dir_okay=False, path_type=Path)


@click.command()
@click.argument("rig", metavar="RIG|heater|tec|room", type=_FILE)
@click.option(
    "--setpoint", type=CELSIUS, metavar="C", help="By default, the schedule, or 60 % up the range."
)
@click.option("--program", metavar="NAME", help="Run this program of the rig file instead.")
@click.option("--law", metavar="NAME", help="By default, the rig file's.")
@click.option(
    "--duration",
    type=SECONDS,
    metavar="SECONDS",
    help="By default, ten times respond_s, or a schedule's day.",
)
@click.option(
    "--tick",
    type=Between(0.05, 60, seconds),
    metavar="SECONDS",
    help="By default, longer in a long run.",
)
@click.option("--csv", "csv_path", type=_FILE, help="Write every tick here.")
@click.option("--plot", type=_FILE, help="Draw the run in this PNG file.")
@plans_option
@click.option("--sim", is_flag=True, hidden=True, expose_value=False)
@json_option
def command(
    rig: Path,
    csv_path: Path | None,
    plot: Path | None,
    plans: Path | None,
    duration: float | None,
    tick: float | None,
    as_json: bool,
    **run: Any,
) -> None:
    """Run a rig on a virtual clock, with the plant and the faults under [sim] in its file."""

    def duration_s(rig: Rig) -> float:
        scheduled = rig.schedules and run["setpoint"] is None and run["program"] is None
        return duration or (DAY_S if scheduled else USUAL_RESPONDS * rig.zones[0].respond_s)

    def tick_s(rig: Rig) -> float:
        return tick or coarse_tick_s(rig, duration_s(rig) / FEWEST_TICKS)

    with sandbox(rig, tick_s=tick_s) as scenario:
        scenario.service.plan_log = PlanLog(plans) if plans else None
        moments, outcome = _play(scenario, duration_s(scenario.service.rig), **run)
    if csv_path:
        with csv_path.open("w", newline="") as file:
            width = Moment._fields.index("low_c") if math.isnan(moments[0].low_c) else None
            csv.writer(file).writerows(row[:width] for row in [Moment._fields, *moments])
    if plot:
        plot_moments(moments).savefig(plot, format="png")
    if as_json:
        echo_json(outcome)
    else:
        click.echo(describe(outcome))
        echo_fault(outcome.fault)


def _play(
    scenario: Scenario,
    duration_s: float,
    setpoint: float | None,
    program: str | None,
    law: str | None,
) -> tuple[list[Moment], Outcome]:
    zones, schedules = scenario.service.rig.zones, scenario.service.setpoints.schedules
    if setpoint is None and program is None:
        free = [zone for zone in zones if zone.name not in schedules]
        for zone in free:
            usual_c = min(low + 0.6 * (high - low) for low, high in (z.setpoints_c for z in free))
            scenario.command(Command(zone=zone.name, setpoint_c=round(usual_c)))
    scenario.command(Command(mode="on", setpoint_c=setpoint, program=program, law=law))
    total = math.ceil(duration_s / scenario.service.periods_s[0]) * len(zones)
    if total > MAX_TICKS:
        raise InputError(f"That is over {MAX_TICKS:,} ticks. Give a shorter --duration.")
    moments = list(progress_bar(scenario.play(duration_s), total=total, delay=2, unit=" ticks"))
    return moments, judge(moments, scenario.service)
