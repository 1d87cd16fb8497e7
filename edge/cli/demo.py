import tempfile
import threading
import time
import tomllib
import webbrowser
from collections import deque
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from typing import NamedTuple

import click
from msgspec import structs

from edge.cli.init import template
from edge.cli.numbers import SPEED
from edge.cli.report import echo_json, json_option
from edge.config.rig_file import parse_rig
from edge.config.simulation import Fault
from edge.durations import DAY_S
from edge.hardware.network import Message
from edge.messages import Command
from edge.service.runner import Runner
from edge.storage.paths import RigPaths
from edge.telemetry.connection import Connection
from edge.telemetry.dashboard.server import serve_dashboard
from edge.telemetry.settings import MqttSettings
from edge.telemetry.topics import EVERY_RIG, topic
from firmware_sim.broker import embedded_broker
from firmware_sim.outcome import describe, judge
from firmware_sim.scenario import Moment, Scenario, coarse_tick_s, open_scenario

HEADLESS_WALL_S = 3.0


class Show(NamedTuple):
    name: str
    start: Command
    speed: float
    pranks: dict[str, Fault]
    scored_s: float
    """How long it runs with --headless."""
    lead_in_s: float = 0.0
    """Played before the page opens, so that the chart of a slow rig is not empty."""


SHOWS = {
    "heater": Show(
        "hotplate",
        Command(mode="on", setpoint_c=70.0),
        speed=10.0,
        pranks={
            "Open a window": Fault(kind="window", for_s=120, value=2),
            "Pull the sensor": Fault(kind="unplug", for_s=90),
        },
        scored_s=600.0,
    ),
    "room": Show(
        "room",
        Command(mode="on", preset="schedule"),
        speed=300.0,
        pranks={
            "Open a window": Fault(kind="window", for_s=900),
            "Pull the sensor": Fault(kind="unplug", for_s=3600),
        },
        scored_s=DAY_S,
        lead_in_s=DAY_S,
    ),
}
"""By the template that each runs."""


@click.command()
@click.argument("kind", type=click.Choice(list(SHOWS)), default="heater")
@click.option("--headless", is_flag=True, help="Run to an end and print the score.")
@click.option("--speed", type=SPEED, metavar="N", help="Run N times as fast as life.")
@click.option(
    "--port", type=click.IntRange(0, 65535), default=0, help="The page's; by default a free one."
)
@click.option("--browser/--no-browser", default=True, help="Open the page.")
@json_option
def command(
    kind: str, headless: bool, speed: float | None, port: int, browser: bool, as_json: bool
) -> None:
    """Watch a simulated hotplate, or a room on a schedule, with a broker and the dashboard."""
    show = SHOWS[kind]
    with ExitStack() as stack:
        settings = stack.enter_context(embedded_broker())
        rig = parse_rig({"name": show.name} | tomllib.loads(template(kind).decode()))
        rig = structs.replace(rig, mqtt=settings)
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        paths, start_unix_s = RigPaths(scratch / "demo.toml", True), time.time() - show.lead_in_s
        scenario = stack.enter_context(open_scenario(rig, paths, coarse_tick_s(rig), start_unix_s))
        scenario.command(show.start)
        if headless:
            _score(
                scenario, settings, show.scored_s, speed or show.scored_s / HEADLESS_WALL_S, as_json
            )
            return
        deque(scenario.play(show.lead_in_s), maxlen=0)
        runner = Runner(scenario.running, speed or show.speed)
        pranks = {
            label: partial(runner.soon, partial(_play, scenario, fault))
            for label, fault in show.pranks.items()
        }
        url = stack.enter_context(serve_dashboard(settings, ("127.0.0.1", port), pranks=pranks))
        click.echo(
            f"The dashboard is at {url} and the broker on port {settings.port}. Ctrl-C ends it."
        )
        if browser:
            threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()
        runner.run()


def _play(scenario: Scenario, fault: Fault) -> None:
    scenario.world.inject(structs.replace(fault, at_s=scenario.world.time_s))


def _score(
    scenario: Scenario, settings: MqttSettings, duration_s: float, speed: float, as_json: bool
) -> None:
    moments: list[Moment] = []
    heard: list[Message] = []

    def pass_time(tick_s: float) -> None:
        moments.extend(scenario.moments())
        scenario.running.pass_time(tick_s)

    runner = Runner(scenario.running._replace(pass_time=pass_time), speed)
    with closing(Connection(settings)) as listener:
        listener.subscribe(topic(settings.prefix, EVERY_RIG, "telemetry"), heard.append)
        listener.start()
        runner.run(duration_s=duration_s)
    outcome = judge(moments, scenario.service)
    if as_json:
        echo_json(structs.asdict(outcome) | {"messages": len(heard)})
    else:
        click.echo(f"{describe(outcome)}\n{len(heard)} telemetry messages came back over MQTT.")
