import csv
import math
import shutil
import tempfile
from pathlib import Path
from typing import Any

import click
from tqdm import tqdm

from edge.cli.init import KINDS, template
from edge.cli.numbers import CELSIUS, SECONDS
from edge.cli.report import echo_json, json_option
from edge.cli.status import echo_fault
from edge.service.home import Home
from edge.service.rig_file import load_rig
from edge.telemetry.messages import Command
from firmware_sim.outcome import Outcome, describe, judge, plot_moments
from firmware_sim.scenario import Moment, open_scenario

USUAL_RESPONDS = 10
_FILE = click.Path(dir_okay=False, path_type=Path)


@click.command()
@click.argument("rig", metavar="RIG|heater|tec|room", type=_FILE)
@click.option(
    "--setpoint", type=CELSIUS, metavar="C", help="By default, 60 % up the allowed range."
)
@click.option("--program", metavar="NAME", help="Run this program of the rig file instead.")
@click.option("--law", metavar="NAME", help="By default, the rig file's.")
@click.option(
    "--duration", type=SECONDS, metavar="SECONDS", help="By default, ten times respond_s."
)
@click.option("--csv", "csv_path", type=_FILE, help="Write every tick here.")
@click.option("--plot", type=_FILE, help="Draw the run in this PNG file.")
@click.option("--sim", is_flag=True, hidden=True, expose_value=False)
@json_option
def command(rig: Path, csv_path: Path | None, plot: Path | None, as_json: bool, **run: Any) -> None:
    """Run a rig on a virtual clock, with the plant and the faults under [sim] in its file."""
    with tempfile.TemporaryDirectory() as scratch:
        home = Home(Path(scratch) / rig.name, simulated=True)
        if str(rig) in KINDS and not rig.is_file():
            home.rig_path.write_bytes(template(str(rig)))
            rig = home.rig_path
        elif (learned := Home(rig, simulated=True).bundle).exists():
            shutil.copytree(learned, home.bundle)
        moments, outcome = _play(rig, home, **run)
    if csv_path:
        with csv_path.open("w", newline="") as file:
            csv.writer(file).writerows([Moment._fields, *moments])
    if plot:
        plot_moments(moments).savefig(plot, format="png")
    if as_json:
        echo_json(outcome)
    else:
        click.echo(describe(outcome))
        echo_fault(outcome.fault)


def _play(
    path: Path,
    home: Home,
    setpoint: float | None,
    program: str | None,
    law: str | None,
    duration: float | None,
) -> tuple[list[Moment], Outcome]:
    rig = load_rig(path)
    duration_s = duration or USUAL_RESPONDS * rig.zones[0].respond_s
    if setpoint is None and program is None:
        low_c, high_c = rig.zones[0].setpoints_c
        setpoint = round(low_c + 0.6 * (high_c - low_c))
    with open_scenario(rig, home) as scenario:
        scenario.command(Command(mode="on", setpoint_c=setpoint, program=program, law=law))
        total = math.ceil(duration_s / scenario.service.periods_s[0]) * len(rig.zones)
        moments = list(
            tqdm(scenario.play(duration_s), total=total, delay=2, unit=" ticks", leave=False)
        )
        return moments, judge(moments, scenario.service)
